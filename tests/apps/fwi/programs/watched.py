"""`ebbtide fwi`, noting in ./shots.log each shot whose gradient is really computed.

HOLD_AFTER lists, for epochs 1, 2 and so on, how many shots a rank computes before it hangs in the next,
so that a test can interrupt it at a known point. A single number is for any epoch.
"""

import functools
import itertools
import os
import threading
import zlib

import typer

from ebbtide.apps.fwi import inversion
from ebbtide.apps.fwi.command import fwi


@functools.cache
def shots_begun():
    """In this process. A task may not name a counter itself."""
    return itertools.count()


class WatchedShot(inversion.Shot):
    def __init__(self, survey, index, velocity):
        super().__init__(survey, index, velocity)
        # Not a global, because a resume is refused when a value that a task names has changed.
        self.epoch = int(os.environ.get("EBBTIDE_EPOCH", 0))
        self.words = f"{self.epoch} {type(velocity).__module__} {zlib.crc32(velocity.tobytes())} {index}"

    def misfit_and_gradient(self, observed):
        quotas = os.environ.get("HOLD_AFTER", "never").split(",")
        if str(next(shots_begun())) == quotas[min(self.epoch, len(quotas)) - 1]:
            self.note("held")
            threading.Event().wait()
        result = super().misfit_and_gradient(observed)
        self.note("finished")
        return result

    def note(self, what):
        with open("shots.log", "a") as log:
            log.write(f"{what} {self.words}\n")


inversion.Shot = WatchedShot
typer.run(fwi)
