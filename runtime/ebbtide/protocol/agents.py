"""Messages to an agent, from the operator or from a peer, and the report that answers them.

`wire` carries them. An order states what should be, not a step to take, so it can be repeated or
arrive late. Readers ignore unknown fields, and later versions may only add fields with defaults.
Times are Unix seconds.
"""

from enum import IntEnum

import msgspec

from ebbtide.protocol import ranks

VERSION = 1


class Wish(IntEnum):
    """What should become of an epoch's world. Within an epoch it only ever rises."""

    RUN = 0
    STOP = 1  # checkpoint, then end
    ABORT = 2  # end now
    EXIT = 3  # end now, and the agent too: the job is over


class Member(msgspec.Struct, frozen=True):
    """A worker in an epoch. Ranks are numbered in the order of members; the first runs `mpiexec`."""

    name: str
    address: str  # of its agent, as IP:PORT
    ranks: int


class Order(msgspec.Struct, tag=True, frozen=True):
    epoch: int
    members: tuple[Member, ...] = ()
    wish: Wish = Wish.RUN
    checkpoint_requests: int = 0  # each rise asks for one checkpoint
    stop_after: float | None = None  # see `environment.STOP_AFTER`
    succeeded: bool = False  # with EXIT: the store is finished, so the next job there starts afresh


class Probe(msgspec.Struct, tag=True, frozen=True):
    """Asks for a report; waits up to `wait` seconds while its revision is still `revision`."""

    revision: int | None = None
    wait: float = 0


class Join(msgspec.Struct, tag=True, frozen=True):
    """From a member to the first one, which answers with the report's `proxy_command` filled in."""

    epoch: int
    member: int


class Request(msgspec.Struct, frozen=True):
    worker: str  # for whom it is meant, since addresses are reused
    body: Order | Probe | Join
    version: int = VERSION


class RankExit(msgspec.Struct, frozen=True):
    rank: int
    code: int  # negative: killed by that signal
    at: float
    interrupted: bool = False  # the agent ended it, so the code says nothing about the program
    failure: ranks.Failed | None = None
    last_lines: tuple[str, ...] = ()
    used_mpi: bool = True


class WorldReport(msgspec.Struct, frozen=True):
    """One worker's part of an epoch."""

    epoch: int
    wish: Wish = Wish.RUN
    checkpoint_requests: int = 0
    started: bool = False  # all its ranks have been started
    ended_at: float | None = None  # set once none of its ranks runs, or ever will
    ranks_alive: bool = True  # false while only their output waits for its reader
    uses_mpi: bool = False  # a rank has begun MPI_Init, and so waits for all the others
    launch_error: str | None = None
    resumable: bool = False  # a rank has a `Runtime` open that writes checkpoints
    stopped: bool = False  # all finished work is in a checkpoint
    exits: tuple[RankExit, ...] = ()
    suspects: dict[str, float] = {}  # peers that miss heartbeats, and for how many seconds
    opened: ranks.Opened | None = None
    computing_at: float | None = None
    progress: ranks.Progress | None = None
    checkpointed: ranks.Checkpointed | None = None
    checkpoint_error: str | None = None  # until the next commit


class Report(msgspec.Struct, frozen=True):
    incarnation: str  # differs for each agent process
    revision: int = 0  # rises with all news but progress
    leaving: bool = False  # it got SIGTERM
    world: WorldReport | None = None  # of the latest epoch that it was told of
    proxy_command: tuple[str, ...] = ()
    version: int = VERSION
