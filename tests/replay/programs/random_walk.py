"""Draws random numbers, keeps Python state, prints and writes files: `random_walk.py loop|iterate STEPS`."""

import json
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import ebbtide as et

DECAY = np.exp(-np.linspace(0.01, 0.2, 4096)).reshape(64, 64)  # its last bits depend on the CPU


@dataclass
class Walk:
    positions: et.Array
    rng: np.random.Generator
    spreads: list = field(default_factory=list)
    best: tuple = (0.0, -1)


@et.task
def kick(tile: et.InOut, decay: et.In, seed: int, strength: float):
    time.sleep(0.01)
    tile *= decay
    tile += strength * np.random.default_rng(seed).standard_normal(tile.shape)


@et.task
def spread(total: et.Sum, tile: et.In):
    total += (tile * tile).sum()


def append(line):
    with open("out/appended.txt", "a") as file:
        print(line, file=file)


def step(number, walk):
    total = rt.zeros((1,))
    for row in range(4):
        strength = float(np.exp(walk.rng.normal(size=16))[3])
        kick(walk.positions.tile(row, 0), decay.tile(row, 0), int(walk.rng.integers(2**62)), strength)
        spread(total, walk.positions.tile(row, 0))
    walk.spreads.append(float(rt.get(total)[0]))
    walk.best = max(walk.best, (walk.spreads[-1], number))
    if rt.rank == 0:
        print(f"step {number}: {walk.spreads[-1]!r}")
    if number % 5 == 0:
        rt.save(walk.positions, f"out/positions-{number}.npy")
    rt.once(lambda: append(f"{number} {walk.spreads[-1]!r}"))
    return walk


style, steps = sys.argv[1], int(sys.argv[2])
with et.Runtime() as rt:
    decay = rt.put(DECAY, tile=(16, 64))
    walk = Walk(rt.zeros((64, 64), tile=(16, 64)), np.random.default_rng(7))
    if style == "iterate":
        walk = rt.iterate(step, walk, steps)
    else:
        for number in range(steps):
            walk = step(number, walk)
            et.progress(number + 1, steps)
    summary = {"spreads": walk.spreads, "best": walk.best, "next": walk.rng.random()}
    rt.once(lambda: Path("out/summary.json").write_text(json.dumps(summary)))
