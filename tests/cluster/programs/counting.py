"""Counts in four tiles until the file `finish` appears. The file `break` makes a task raise."""

import time
from pathlib import Path

import numpy as np

import ebbtide as et


@et.task
def count(tile: et.InOut, total: et.Sum, broken: bool) -> None:
    if broken:
        raise ZeroDivisionError("the counter broke")
    time.sleep(0.05)
    tile += 1
    total += tile.sum()


with et.Runtime() as rt:
    tiles = rt.put(np.zeros(4), tile=(1,))
    steps = 0
    while not rt.once(Path("finish").exists):
        broken, total = rt.once(Path("break").exists), rt.zeros((1,))
        for index in range(4):
            count(tiles.tile(index), total, broken)
        steps += 1
        assert rt.get(total)[0] == 4 * steps
        et.progress(steps, 1_000_000)
    rt.save(tiles, "counts.npy")
