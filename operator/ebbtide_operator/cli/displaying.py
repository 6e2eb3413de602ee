"""Shows a local job on stderr: a live line on a terminal, and plain lines anywhere else."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Sequence

from ebbtide_operator.api import HPCJobStatus
from ebbtide_operator.lifecycle import Event
from ebbtide_operator.local.driving import Audience
from ebbtide_operator.local.workers import Output

_PROGRESS_LINE_SECONDS = 5


def say(message: str) -> None:
    # In one write, since the ranks write here too. A closed terminal must not stop the checkpoint.
    with contextlib.suppress(OSError):
        os.write(2, f"ebbtide: {message}\n".encode(errors="replace"))


@contextlib.contextmanager
def display() -> Iterator[Audience]:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from ebbtide_operator.cli.terminal import LiveDisplay

        with LiveDisplay() as live:
            yield live
    else:
        yield _PlainDisplay()


class _PlainDisplay:
    output = Output()

    def __init__(self) -> None:
        self._progress = ""
        self._progress_at = time.monotonic()

    def say(self, message: str) -> None:
        say(message)

    def show(self, status: HPCJobStatus, events: Sequence[Event]) -> None:
        is_time = time.monotonic() - self._progress_at >= _PROGRESS_LINE_SECONDS
        if status.progress and status.progress.summary != self._progress and is_time:
            self._progress, self._progress_at = status.progress.summary, time.monotonic()
            say(f"progress {self._progress}")
        for event in events:
            say(event.message)
