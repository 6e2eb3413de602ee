"""What the background threads of one world say to each other. All ranks run the same version."""

from typing import Literal

from msgspec import Struct

from ebbtide.checkpoint.format import Key, Mark, StoredTile


class Tagged(Struct, tag=True, array_like=True, frozen=True):
    pass


class Received(Tagged, frozen=True):
    """The receiver holds these values, so the sender need not."""

    serials: list[int]


class Result(Tagged, frozen=True):
    """From rank 0: what `once` returned."""

    op: int
    content: bytes


class Report(Tagged, frozen=True):
    """To rank 0."""

    marks: list[Mark]
    floor: int
    drained: bool


class Floor(Tagged, frozen=True):
    """From rank 0: all ops below it are finished on all ranks."""

    op: int


class Request(Tagged, frozen=True):
    """To rank 0: a checkpoint is wanted."""

    stop: bool


class Cut(Tagged, frozen=True):
    """From rank 0: note what you hold, and send no values, receipts or results until `Assign`."""

    attempt: tuple[int, int]
    stop: bool
    final: bool  # no op is left, so no tile is needed


class Holdings(Tagged, frozen=True):
    floor: int
    finished: list[int]
    tail: Mark
    sizes: list[tuple[Key, int]]
    entered: int
    last_task_at: float | None


class Assign(Tagged, frozen=True):
    """From rank 0, once all ranks have made their cut: write these."""

    keys: list[Key]


class Written(Tagged, frozen=True):
    tiles: list[StoredTile]
    error: str | None = None


class Verdict(Tagged, frozen=True):
    """From rank 0, to end a checkpoint or the world."""

    action: Literal["go on", "stop", "close"]


class Leaving(Tagged, frozen=True):
    """To rank 0, last, so that no message outlives the communicator."""


Message = Received | Result | Report | Floor | Request | Cut | Holdings | Assign | Written | Verdict | Leaving
