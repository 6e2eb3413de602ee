"""The events of `ebbtide run --event` and of the demo: a worker is taken away, or one comes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from ebbtide_operator.api import HPCJob, HPCJobStatus, parse_duration
from ebbtide_operator.local.errors import CannotRun
from ebbtide_operator.local.workers import LocalWorkers

_KINDS = ("notice", "kill", "add")


@dataclass(frozen=True)
class Disturbance:
    kind: str
    seconds: float = 0  # since the job first ran
    fraction: float = 0  # of the job's progress

    def is_due(self, status: HPCJobStatus, now: datetime) -> bool:
        if status.start_time is None or (now - status.start_time).total_seconds() < self.seconds:
            return False
        if not self.fraction:
            return True
        # Each is to be seen by itself, however fast the machine.
        is_computing = bool(status.world and status.world.computing_at and not status.world.ending)
        return bool(
            is_computing and status.progress and status.progress.done >= self.fraction * status.progress.total
        )


def parse_event(text: str) -> Disturbance:
    when, _, kind = text.rpartition(":")
    kind = kind.strip().lower()
    if not when or kind not in _KINDS:
        raise CannotRun(f"--event {text[:40]}: write SECONDS:notice, SECONDS:kill or SECONDS:add")
    try:
        return Disturbance(kind, seconds=parse_duration(when))
    except ValueError as error:
        raise CannotRun(f"--event {text[:40]}: {error}") from None


class Schedule:
    def __init__(self, disturbances: Iterable[Disturbance], say: Callable[[str], None]) -> None:
        self.to_come = sorted(disturbances, key=lambda each: (each.seconds, each.fraction))
        self._say = say

    def disturb(self, job: HPCJob, workers: LocalWorkers, now: datetime) -> None:
        while self.to_come and self.to_come[0].is_due(job.status, now):
            if self.to_come[0].kind == "add":
                self._add(job, workers)
            elif not self._take_away(job.status, workers, self.to_come[0].kind):
                break
            if self.to_come.pop(0).fraction:
                break
        adds = sum(each.kind == "add" for each in self.to_come)
        is_stalled = not workers.places and self.to_come and self.to_come[0].kind != "add"
        if workers.places < job.spec.workers.min and (not adds or is_stalled):
            self._say("too few workers are left and no event brings one, so one is replaced")
            workers.places = job.spec.workers.min

    def _add(self, job: HPCJob, workers: LocalWorkers) -> None:
        counts = job.spec.workers
        if workers.places >= counts.max:
            self._say(f"no worker is added: the job has its maximum of {counts.max}")
            return
        workers.places += 1
        counts.target = max(counts.target, workers.places)
        self._say("a new worker comes")

    def _take_away(self, status: HPCJobStatus, workers: LocalWorkers, kind: str) -> bool:
        members = [member.name for member in status.world.members] if status.world else []
        candidates = sorted(workers.names_in_place(), key=lambda name: name in members)
        if not candidates:
            return False
        workers.places -= 1
        if kind == "kill":
            workers.kill(candidates[-1])
        else:
            workers.give_notice(candidates[-1])
        return True
