"""How an error ends a job.

A lone rank with no agent raises it in the script. Otherwise the rank prints it and ends the whole world at
once, since its peers may be waiting for it.
"""

import contextlib
import threading
import time
import traceback
from pathlib import Path
from typing import Literal

from ebbtide.errors import FencedError, ReplayError, StoreError, TaskError
from ebbtide.protocol import ranks
from ebbtide.tasks.exits import exit_at_once, tidy_up
from ebbtide.tasks.link import AgentLink
from ebbtide.tasks.output import warn
from ebbtide.tasks.world import MpiError, World, abort

Kind = Literal["Application", "Replay", "Store", "Fenced", "Transport"]
KINDS: dict[type, Kind] = {
    ReplayError: "Replay",
    StoreError: "Store",
    FencedError: "Fenced",
    MpiError: "Transport",
}

HEAD_START_SECONDS = 0.5  # for rank 0, so that an error that all ranks meet is printed once
DRAIN_SECONDS = 0.1  # for the launcher to pass on the message before it kills the rank
_PLUMBING = (str(Path(__file__).parent), threading.__file__, contextlib.__file__)
_ending = threading.Lock()


def describe(error: BaseException) -> str:
    """The user's frames and the message."""
    if isinstance(error, TaskError | StoreError | FencedError):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    # The error has not reached the top of its thread yet, so the outer frames are not in its traceback.
    caller = error.__traceback__.tb_frame.f_back if error.__traceback__ else None
    frames = [*(traceback.extract_stack(caller) if caller else []), *report.stack]
    report.stack[:] = [frame for frame in frames if not frame.filename.startswith(_PLUMBING)]
    if isinstance(error, ReplayError):
        return "\n".join(
            [str(error), *(f"It was found at {at.filename}:{at.lineno}." for at in report.stack[-1:])]
        )
    return "".join(report.format()).rstrip()


def end_world(error: BaseException, world: World, link: AgentLink) -> None:
    """Returns only if the rank is alone."""
    if world.size == 1 and not link.connected:
        return
    _ending.acquire()  # a second thread that fails waits here for the end
    if world.rank != 0:
        time.sleep(HEAD_START_SECONDS)
    message = describe(error).encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8
    tidy_up()
    warn(message)
    link.send(ranks.Failed(KINDS.get(type(error), "Application"), message))
    if world.size > 1:
        time.sleep(DRAIN_SECONDS)
        abort()
    exit_at_once(1)
