"""What a driver is to do. It stores the status first; then it acts, and tells of the events.

Actions follow from the status and the observation alone, so any that a driver misses, or fails
at, come again with the next decision.
"""

from dataclasses import dataclass
from datetime import datetime

from ebbtide.protocol.agents import Order
from ebbtide_operator.api import HPCJobStatus


@dataclass(frozen=True)
class CreateWorker:
    name: str
    pool: str | None


@dataclass(frozen=True)
class DeleteWorker:
    name: str


@dataclass(frozen=True)
class SendOrder:
    worker: str
    address: str
    order: Order


Action = CreateWorker | DeleteWorker | SendOrder


@dataclass(frozen=True)
class Event:
    reason: str
    message: str
    warning: bool = False


@dataclass(frozen=True)
class Decision:
    status: HPCJobStatus
    actions: tuple[Action, ...]
    events: tuple[Event, ...]
    look_again_at: datetime | None  # or sooner, when a worker changes or an agent has news
