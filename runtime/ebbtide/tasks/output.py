"""Standard output during replay, and the runtime's own words on standard error."""

import os
import sys
from contextlib import suppress

STDOUT = 1


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):  # the reader has gone, or the program closed it
            stream.flush()


def warn(message: str) -> None:
    with suppress(OSError, ValueError):
        sys.stderr.write(f"ebbtide: {message}\n")
        sys.stderr.flush()


class Mute:
    """Silences the descriptor, so that it also holds for loggers and compiled code."""

    def __init__(self) -> None:
        flush_output()
        self._saved = os.dup(STDOUT)
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STDOUT)

    def lift(self) -> None:
        flush_output()
        os.dup2(self._saved, STDOUT)
        os.close(self._saved)
