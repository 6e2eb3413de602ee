"""An HPCJob's status: what users read, and all that the lifecycle remembers."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import ConfigDict, Field

from ebbtide_operator.api.resource import Model


class Phase(StrEnum):
    PENDING = "Pending"
    STARTING = "Starting"
    RUNNING = "Running"
    RESHAPING = "Reshaping"
    SUSPENDED = "Suspended"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"


class Reason(StrEnum):
    """Why one epoch ended, and so why the next began."""

    START = "Start"
    NOTICE = "Notice"
    LOST = "Lost"
    CRASH = "Crash"
    GROWTH = "Growth"
    SHRINK = "Shrink"
    MOVE = "Move"
    RESUME = "Resume"
    CHECK = "Check"
    RESTART = "Restart"


class _Record(Model):
    # After a rollback, an operator reads what a newer one wrote.
    model_config = ConfigDict(extra="ignore")


class Condition(_Record):
    """One aspect of the job's state."""

    type: str
    """Running, WorkersReady, Checkpointing, Succeeded or Failed."""
    status: Literal["True", "False"]
    """Whether it holds."""
    reason: str
    """The cause, in one word."""
    message: str = ""
    """The cause, for people."""
    last_transition_time: datetime
    """When `status` last changed."""


class EpochRecord(_Record):
    """One MPI world of the job."""

    epoch: int
    """Its number, from 1."""
    ranks: int
    """Its size."""
    reason: Reason
    """Why it began."""
    started_at: datetime
    """When it was ordered."""
    pools: list[str] = Field(default=[])
    """The pools of its workers."""
    stall_seconds: float | None = None
    """From the last kept task of the epoch before to its own first new task. Unset until that task."""
    lost_work_seconds: float = 0
    """How long the epoch before went on after its last checkpoint: the work done twice."""


class Progress(_Record):
    """What the program last reported."""

    done: float
    """Units of work finished."""
    total: float
    """Units of work in all."""
    summary: str
    """Both, as in 3/20."""


class CheckpointStatus(_Record):
    """A committed checkpoint."""

    number: int
    """Its number in the store."""
    time: datetime
    """When it was cut."""
    seconds: float | None = None
    """How long it took to write."""
    bytes_written: int | None = None
    """The size of what had changed."""


class Failure(_Record):
    """A failure of the program or of its launch."""

    reason: str
    """The cause, in one word."""
    message: str
    """The cause, with the traceback if a task raised."""
    epoch: int
    """In which epoch."""
    worker: str | None = None
    """On which worker."""
    rank: int | None = None
    """On which rank."""
    exit_code: int | None = None
    """The rank's exit code; 128 + N for signal N."""
    last_lines: list[str] = Field(default=[])
    """The end of the rank's output."""


class WorkerStatus(_Record):
    """A worker that the job has, or has asked for."""

    name: str
    """The name of its pod."""
    pool: str | None = None
    """Its pool."""
    requested_at: datetime
    """When it was asked for."""
    created: bool = False
    """Whether it has been seen to exist. From then on it is never created again."""
    ready_at: datetime | None = None
    """When its agent first answered."""
    silent_since: datetime | None = None
    """Since when its agent has not answered."""
    missed_probes: int = 0
    """How many probes in a row it has missed, up to a few. Time alone would count the operator's absence."""
    advised_at: datetime | None = None
    """Since when its node has been cordoned or at raised risk."""


class SilentWorker(_Record):
    """A worker that was given up for its silence, and is kept a little in case it proves to have crashed."""

    name: str
    """The name of its pod."""
    epoch: int
    """The epoch that it was lost in."""
    given_up_at: datetime
    """When it was given up."""


class MemberStatus(_Record):
    """A worker's part in an epoch."""

    name: str
    """The worker."""
    address: str
    """Where its agent listens."""
    incarnation: str
    """Which agent process it is."""
    ranks: int
    """How many ranks it runs."""


class Ending(_Record):
    """Why and how an epoch is ending."""

    reason: Reason
    """The cause."""
    message: str
    """The cause, for people."""
    broken_at: datetime | None = None
    """When the world broke, so that it ends without a checkpoint. Unset while it stops in good order."""


class WorldStatus(_Record):
    """The epoch under way."""

    members: list[MemberStatus]
    """Its workers, in the order of their ranks."""
    ordered_at: datetime
    """When its agents were last sent a new order. Deadlines count from here."""
    running_at: datetime | None = None
    """When all its ranks had been started."""
    computing_at: datetime | None = None
    """When its first task began."""
    checkpoint_requests: int = 0
    """How many checkpoints advisories have asked for."""
    ending: Ending | None = None
    """Set once it is ending."""


class Handover(_Record):
    """How the previous epoch ended."""

    reason: Reason
    """The cause."""
    ended_at: datetime
    """When its work ended."""
    unsaved_since: datetime | None = None
    """When the work began that no known checkpoint holds. Unset if there is none."""
    not_before: datetime | None = None
    """The end of the pause that follows a failure."""


class HPCJobStatus(_Record):
    """What became of the job. The operator keeps no other state."""

    phase: Phase = Phase.PENDING
    """Pending, Starting, Running, Reshaping, Suspended, Succeeded or Failed."""
    conditions: list[Condition] = Field(default=[])
    """Aspects of its state, with their causes."""
    observed_generation: int | None = None
    """The generation of the spec that this status describes."""
    epoch: int = 0
    """The number of the latest epoch."""
    ranks: int = 0
    """How many ranks run now."""
    ready_workers: int = 0
    """How many workers could take part in an epoch now."""
    selector: str | None = None
    """The label selector of its pods, for the scale subresource."""
    images: dict[str, str] = Field(default={})
    """Each image tag, and the digest that the job keeps to."""
    progress: Progress | None = None
    """What the program last reported."""
    last_checkpoint: CheckpointStatus | None = None
    """The latest checkpoint known to be committed."""
    bitwise: bool | None = None
    """True if results equal an undisturbed run's bit for bit; false if only to rounding, because the
    job ran on several CPU models or kinds of device."""
    history: list[EpochRecord] = Field(default=[])
    """The latest epochs, oldest first."""
    failure: Failure | None = None
    """The latest failure."""
    failures: int = 0
    """How many failures have counted against `backoffLimit`."""
    start_time: datetime | None = None
    """When its first ranks ran."""
    completion_time: datetime | None = None
    """When it succeeded or failed."""
    dismissal_time: datetime | None = None
    """When its agents were last told to exit."""
    workers: list[WorkerStatus] = Field(default=[])
    """The workers that it has, or has asked for."""
    silent_workers: list[SilentWorker] = Field(default=[])
    """The workers that it has just given up, and not yet deleted."""
    workers_requested: int = 0
    """How many workers it ever asked for. Names are never reused."""
    last_request_time: datetime | None = None
    """When it last asked for a worker."""
    short_lived_workers: int = 0
    """How many workers in a row went soon after they came. Many slow down replacement."""
    false_starts: int = 0
    """How many epochs in a row broke with neither the program nor a lost worker to blame."""
    world: WorldStatus | None = None
    """The epoch under way."""
    handover: Handover | None = None
    """How the previous epoch ended."""

    @property
    def finished(self) -> bool:
        return self.phase in (Phase.SUCCEEDED, Phase.FAILED)
