"""What a driver sees of a job, in words that fit both pods and processes."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto

from ebbtide.protocol.agents import Report


class WorkerState(Enum):
    REFUSED = auto()  # creating it failed, as under a quota; it is asked for again
    PENDING = auto()  # it exists but cannot run: no node, no image, no volume
    STARTING = auto()  # it has a place and is on its way
    RUNNING = auto()  # its agent has been started, and has an address
    EXITED = auto()  # its agent ended, and it holds no resources
    CRASHED = auto()  # ended through the job's own fault: over its limits, or an image without Ebbtide
    LOST = auto()  # ended through no fault of the job's, or its node is gone


class Signal(Enum):
    ADVISORY = auto()  # its node is cordoned or at raised risk
    NOTICE = auto()  # its node is going


@dataclass(frozen=True)
class Worker:
    name: str
    state: WorkerState
    address: str | None = None  # of its agent: see `wire.join_address`
    signal: Signal | None = None
    deleting: bool = False  # its deletion has begun, which is a notice too
    detail: str = ""  # for people: why it waits, what the signal is, or how it ended


@dataclass(frozen=True)
class Rules:
    """The lifecycle's patience, in seconds. The defaults suit a cluster."""

    poll: float = 2  # between looks at a job whose agents have no news; progress is no fresher
    gather: float = 20  # for the rest of the first epoch's workers, once `min` are ready
    settle: float = 5  # for workers on their way, so that they join in one epoch
    confirm_silence: float = 1  # of the driver's failed probes, for a worker that a peer suspects
    silence: float = 20  # of failed probes, for a worker that no peer suspects
    verdict: float = 15  # for word that a silent worker exceeded its limits, before it is deleted
    partition: float = 60  # of a peer's suspicion, for a worker that answers the driver
    first_answer: float = 120  # for a new agent to answer, or one that its peers still hear
    boot: float = 600  # for a placed worker to start, before it counts as waiting
    crash_rest: float = 120  # before a spare worker that cannot start is tried again
    launch: float = 60  # for all ranks of an epoch to be started
    stop: float = 600  # for a checkpoint-and-stop
    abort: float = 20  # for killed ranks to be gone
    advisory: float = 300  # of an advisory, before the job moves to the spare worker
    short_life: float = 60  # many workers in a row that go sooner slow down replacement
    retry: float = 1  # before the first retry after a failure; it doubles
    retry_exit_codes: bool = True  # if false, only ranks killed from outside are tried again
    stop_first_epoch_after: float | None = None  # for `ebbtide run --check`


@dataclass(frozen=True)
class Observation:
    name_prefix: str  # workers are named this and a serial number
    workers: Sequence[Worker] = ()  # all that exist, and those whose creation was just refused
    reports: Mapping[str, Report] = field(default_factory=dict)  # a running worker without one is silent
    pools: Set[str] = frozenset()  # the HPCNodePools that exist
    rules: Rules = Rules()
