"""`ebbtide fwi`, except that it begins no more iterations than the file `allowed` says.

So a test can be sure that work is left when a fault lands. Waiting changes none of the program's calls.
"""

import runpy
import time
from pathlib import Path

import ebbtide as et

iterate = et.Runtime.iterate


def iterate_when_allowed(rt, body, state, steps):
    def step_when_allowed(step, state):
        while step >= int(Path("allowed").read_text()):
            time.sleep(0.05)
        return body(step, state)

    return iterate(rt, step_when_allowed, state, steps)


et.Runtime.iterate = iterate_when_allowed
runpy.run_module("ebbtide.apps.fwi", run_name="__main__")
