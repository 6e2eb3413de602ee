"""A seeded random program over all modes: `random_program.py SEED loop|iterate|numpy`.

`numpy` makes the same calls one after another on plain arrays, with no runtime.
"""

import os
import sys
import time
from contextlib import nullcontext

import numpy as np

import ebbtide as et
from ebbtide.tasks import graph, guard

# Small limits let a short program reach them.
graph.MAX_PENDING_NODES = int(os.environ.get("WINDOW", graph.MAX_PENDING_NODES))
guard.CALLS_PER_MARK = 8

SHAPE, TILE, GRID, STEPS = (7, 3), (2, 3), 4, 40


def mix(target: et.InOut, source: et.In, weight: float, pause: float):
    target *= 0.75
    time.sleep(pause)  # a cut here would see a half-written tile
    target += weight * np.sin(source.mean())


def fill(target: et.Out, first: et.In, second: et.In):
    target += np.cos(first.mean() - second.mean())


def swirl(one: et.InOut, other: et.InOut, weights):
    one += weights[0] * np.tanh(other.mean())
    other -= weights[1] * np.tanh(one.mean())


def add(total: et.Sum, source: et.In, weight: float):
    total += weight * np.sin(source).mean() / 3


class PlainArray:
    def __init__(self, data):
        self.data = data

    def tile(self, row, column):
        return self.data[2 * row : 2 * row + 2]


class PlainRuntime:
    rank = 0

    def put(self, data, tile):
        return PlainArray(data.copy())

    def zeros(self, shape, tile):
        return PlainArray(np.zeros(shape))

    def get(self, array):
        return getattr(array, "data" if isinstance(array, PlainArray) else "T").copy()

    def once(self, function):
        return function()


def plain_fill(target, first, second):
    target[...] = 0
    fill(target, first, second)


seed, style = int(sys.argv[1]), sys.argv[2]
tasks = (mix, plain_fill, swirl, add) if style == "numpy" else tuple(map(et.task, (mix, fill, swirl, add)))


def step(number, state):
    arrays, rng, level = state
    for _ in range(12):
        one, two, three = (arrays[at // GRID].tile(at % GRID, 0) for at in rng.permutation(3 * GRID)[:3])
        match rng.integers(10):
            case 0 | 1 | 2:
                pause = rng.choice([0, 0.001, 0.06], p=[0.68, 0.3, 0.02])
                tasks[0](one, two, level, 0.0 if style == "numpy" else pause)
            case 3:
                tasks[1](one, two, three)
            case 4:
                tasks[2](one, two, rng.random(2))
            case 5 | 6 | 7:
                for weight in rng.random(rng.integers(1, 7)):
                    tasks[3](one, two if weight < 0.5 else three, float(weight))
            case 8 if rng.random() < 0.3:
                fresh = rng.random() < 0.5
                made = rt.zeros(SHAPE, tile=TILE) if fresh else rt.put(rng.random(SHAPE), tile=TILE)
                arrays[rng.integers(3)] = made
            case 9 if rng.random() < 0.4:
                level = float(np.cos(rt.get(one).mean()))
            case 9 if rng.random() < 0.2:
                level = rt.once(lambda level=level: level / 2)
    return arrays, rng, level


with nullcontext(PlainRuntime()) if style == "numpy" else et.Runtime() as rt:
    rng = np.random.default_rng(seed)
    state = [rt.put(rng.random(SHAPE), tile=TILE) for _ in range(3)], rng, 1.0
    if style == "iterate":
        state = rt.iterate(step, state, STEPS)
    else:
        for number in range(STEPS):
            state = step(number, state)
    result = np.stack([rt.get(array) for array in state[0]])
    rt.once(lambda: np.save("result.npy", result))
