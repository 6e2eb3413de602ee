"""Adds to four tiles, step after step, until the file `finish` appears. Tests decide when that is."""

import os
import time

import numpy as np

import ebbtide as et


@et.task
def add(tile: et.InOut, amount: int) -> None:
    if os.path.exists("raise"):
        raise ValueError("the tile has gone [bold]bad[/bold]")
    time.sleep(0.005)
    tile += amount


with et.Runtime() as rt:
    tiles = rt.put(np.zeros(4), tile=(1,))
    steps = 0
    while not rt.once(lambda: os.path.exists("finish")):
        steps += 1
        for index in range(4):
            add(tiles.tile(index), steps)
        total = rt.get(tiles).sum()
        et.progress(steps, 1000)
        if rt.rank == 0:
            print(f"step {steps} on {rt.size}")
    if rt.rank == 0:
        print("correct" if total == 2 * steps * (steps + 1) else "wrong")
