"""Messages between a rank and its own agent: one JSON object a line, over a Unix socket.

A rank connects when its `Runtime` opens and disconnects after `Closed`. If the agent's end closes
first, the rank exits at once. Times are Unix seconds. Readers ignore unknown fields and types.
"""

from typing import Literal

import msgspec

VERSION = 1


class Message(msgspec.Struct, tag=True, frozen=True):
    pass


class Hello(Message, frozen=True):
    """From every rank, first."""

    rank: int
    epoch: int
    version: int = VERSION


class Opened(Message, frozen=True):
    """From rank 0, once the epoch has claimed the store."""

    checkpoint: int | None  # the one being resumed; None on a fresh start
    cut_at: float | None  # when that checkpoint was cut
    last_task_at: float | None  # when the last task that it keeps finished: the stall starts here
    bitwise: bool  # False once the job has run on several CPU models or kinds of device


class Computing(Message, frozen=True):
    """From every rank, when it starts its first task of the epoch: the earliest ends the stall."""

    at: float


class Progress(Message, frozen=True):
    """From rank 0, at most a few times a second."""

    done: float
    total: float


class Checkpointed(Message, frozen=True):
    """From rank 0, after each commit."""

    checkpoint: int
    cut_at: float
    seconds: float
    bytes_written: int


class CheckpointFailed(Message, frozen=True):
    """From rank 0. The job computes on, earlier checkpoints are unharmed, and it tries again."""

    message: str


class Stopped(Message, frozen=True):
    """From rank 0: all finished work is durable, and every rank now exits with `EXIT_STOPPED`."""


class Failed(Message, frozen=True):
    """From a rank where an error began; it prints the message itself and then ends the world.

    `Application`: the user's code raised. `Replay`: the replay rule is broken, or the checkpoint is
    another program's. `Store`: the checkpoint cannot be read. `Fenced`: another epoch has the store.
    `Transport`: MPI failed, most likely because a peer is gone; not the application's fault.
    """

    kind: Literal["Application", "Replay", "Store", "Fenced", "Transport"]
    message: str


class Closed(Message, frozen=True):
    """From every rank: its `Runtime` ended normally. The script may still have lines to run.

    Rank 0 names its store. Its agent marks that finished once the whole job has succeeded.
    """

    store: str | None = None
    job: str = ""
    epoch: int = 0


class CheckpointNow(Message, frozen=True):
    """From the agent to any or all of its ranks; repeating it is harmless.

    With `stop`, the world ends after the commit. It needs every rank alive, and has no time limit.
    """

    stop: bool


FromRank = Hello | Opened | Computing | Progress | Checkpointed | CheckpointFailed | Stopped | Failed | Closed
ToRank = CheckpointNow


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"
