"""Wrote tests/replay/format-1 when run with the argument `stop`. Changing its code breaks that checkpoint."""

import os
import signal
import sys
import time

import numpy as np

import ebbtide as et

GAIN = 2


@et.task
def grow(tile: et.InOut, amount: float):
    tile *= GAIN
    tile += amount


@et.task
def add_up(total: et.Sum, tile: et.In):
    total += tile.sum()


def step(number, state):
    total = rt.zeros((1,))
    for index in range(3):
        grow(state["field"].tile(index), float(state["rng"].integers(10)))
        add_up(total, state["field"].tile(index))
    if number == 5 and sys.argv[1:]:  # with a sum half merged
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    state["totals"].append(float(rt.get(total)[0]))
    print(number, state["totals"][-1])
    return state


with et.Runtime() as rt:
    greeting = rt.once(lambda: {"written by": "format 1" if sys.argv[1:] else "this run"})
    first = {"field": rt.put(np.arange(5.0), tile=(2,)), "rng": np.random.default_rng(1), "totals": []}
    last = rt.iterate(step, first, 8)
    print(greeting, last["totals"], rt.get(last["field"]))
