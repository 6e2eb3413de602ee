"""A hot plate cools until it is nearly even. Try `ebbtide run -n 3 --event 1:notice -- python heat.py`."""

import numpy as np

import ebbtide as et

SIZE, STRIPS, STEPS = 1024, 8, 1000


@et.task
def diffuse(new: et.Out, above: et.In, strip: et.In, below: et.In) -> None:
    tall = np.vstack([above[-1:], strip, below[:1]])
    sides = np.roll(strip, 1, axis=1) + np.roll(strip, -1, axis=1)
    new[...] = 0.2 * (strip + tall[:-2] + tall[2:] + sides)


@et.task
def add_squares(total: et.Sum, strip: et.In) -> None:
    total += (strip * strip).sum()


def step(number, plates):
    old, new = plates
    for row in range(STRIPS):
        diffuse(new.tile(row, 0), old.tile(row - 1, 0), old.tile(row, 0), old.tile((row + 1) % STRIPS, 0))
    if number % 200 == 0:
        total = rt.zeros((1,))
        for row in range(STRIPS):
            add_squares(total, new.tile(row, 0))
        variance = rt.get(total)[0] / SIZE**2
        if rt.rank == 0:
            print(f"step {number}: variance {variance:.17g}")
    return new, old


with et.Runtime() as rt:
    tile = (SIZE // STRIPS, SIZE)
    start = np.random.default_rng(seed=1).standard_normal((SIZE, SIZE))
    plate, _ = rt.iterate(step, (rt.put(start, tile), rt.zeros(start.shape, tile=tile)), STEPS)
    rt.save(plate, "plate.npy")
