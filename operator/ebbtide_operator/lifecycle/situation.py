"""One decision in the making: the facts, the status that the policies amend, and words for both."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from ebbtide.protocol.agents import Report, WorldReport
from ebbtide_operator.api import HPCJobSpec, HPCJobStatus, Reason, WorkerStatus
from ebbtide_operator.lifecycle.decision import Event
from ebbtide_operator.lifecycle.observation import Observation, Rules, Signal, Worker, WorkerState


@dataclass(frozen=True)
class Departure:
    reason: Reason
    message: str
    at: datetime


@dataclass
class Situation:
    spec: HPCJobSpec
    status: HPCJobStatus
    observation: Observation
    now: datetime
    events: list[Event] = field(default_factory=list)
    departures: dict[str, Departure] = field(default_factory=dict)  # workers given up in this decision

    @property
    def rules(self) -> Rules:
        return self.observation.rules

    @cached_property
    def observed(self) -> dict[str, Worker]:
        return {worker.name: worker for worker in self.observation.workers}

    @property
    def member_names(self) -> set[str]:
        return {member.name for member in self.status.world.members} if self.status.world else set()

    @property
    def survivors(self) -> list[str]:
        """The members that have not been given up."""
        members = self.member_names
        return [worker.name for worker in self.status.workers if worker.name in members]

    @property
    def world_reports(self) -> dict[str, WorldReport]:
        """From the members that answer and know of the epoch, even if they are just being given up."""
        members = self.status.world.members if self.status.world else []
        return {member.name: world for member in members if (world := self.world_report(member.name))}

    def report(self, name: str) -> Report | None:
        return self.observation.reports.get(name)

    def world_report(self, name: str) -> WorldReport | None:
        report = self.report(name)
        return report.world if report and report.world and report.world.epoch == self.status.epoch else None

    def state(self, name: str) -> WorkerState | None:
        return self.observed[name].state if name in self.observed else None

    def has_notice(self, name: str) -> bool:
        worker, report = self.observed.get(name), self.report(name)
        told_driver = worker is not None and (worker.deleting or worker.signal is Signal.NOTICE)
        return told_driver or (report is not None and report.leaving)

    def is_ready(self, worker: WorkerStatus) -> bool:
        running = self.state(worker.name) is WorkerState.RUNNING
        return running and self.report(worker.name) is not None and not self.has_notice(worker.name)

    def is_waiting(self, worker: WorkerStatus) -> bool:
        state = self.state(worker.name)
        if state is WorkerState.STARTING:
            return self.seconds_since(worker.requested_at) >= self.rules.boot
        return state in (WorkerState.PENDING, WorkerState.REFUSED, WorkerState.CRASHED)

    def with_detail(self, name: str, what: str) -> str:
        detail = self.observed[name].detail if name in self.observed else ""
        if len(detail) > 700:  # a log's last lines say most
            detail = f"{detail[:200]} ... {detail[-495:]}"
        return f"worker {name} {what}" + (f": {detail}" if detail else "")

    def seconds_since(self, moment: datetime) -> float:
        return (self.now - moment).total_seconds()

    def tell(self, reason: str, message: str, *, warning: bool = False) -> None:
        self.events.append(Event(reason, message, warning))


def moment(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(unix_seconds, UTC)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")
