"""Waiting on real processes, and finding any that were left behind."""

import contextlib
import os
import time
from pathlib import Path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def processes_in(directory):
    """All that were started with `marked_environment(directory)`, and their descendants."""
    mark, found = os.fsencode(f"EBBTIDE_TEST_HOME={directory}\0"), []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (process / "environ").read_bytes():
                found.append(int(process.name))
    return found


def marked_environment(directory):
    return {**os.environ, "EBBTIDE_TEST_HOME": str(directory)}
