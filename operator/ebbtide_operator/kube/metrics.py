"""What /metrics shows. Counters follow stored changes of status, and so count nothing twice."""

from collections.abc import Hashable, Iterable
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from ebbtide_operator.api import HPCJobStatus, Phase, Reason
from ebbtide_operator.lifecycle import Event

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 60, 150, 300, 600, 1800)
_PASS_SECONDS = (0.005, 0.025, 0.1, 0.5, 2, 10)


class Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.phases: dict[Hashable, Phase] = {}
        counter = partial(Counter, namespace="ebbtide", registry=registry)
        histogram = partial(Histogram, namespace="ebbtide", registry=registry, buckets=_SECONDS)
        self._epochs = counter("epochs", "Epochs begun, by cause.", ["reason"])
        self._notices = counter("notices", "Notices that ended an epoch.")
        self._stall = histogram("stall_seconds", "From an epoch's last kept task to the next new task.")
        self._lost_work = counter("lost_work_seconds", "Running time that no checkpoint held.")
        self._checkpoints = counter("checkpoints", "Checkpoints seen to be committed.")
        self._writing = histogram("checkpoint_seconds", "Time to write a checkpoint.")
        self.passes = histogram("pass_seconds", "Time to look at one job and act.", buckets=_PASS_SECONDS)
        jobs = Gauge("jobs", "Jobs, by phase.", ["phase"], namespace="ebbtide", registry=registry)
        for phase in Phase:
            jobs.labels(phase).set_function(partial(self._jobs_in, phase))
        for reason in Reason:
            self._epochs.labels(reason)  # a series must exist at 0 for its first rise to show in a rate

    def count_changes(self, before: HPCJobStatus, after: HPCJobStatus) -> None:
        known = {record.epoch: record for record in before.history}
        for record in after.history:
            earlier = known.get(record.epoch)
            if earlier is None:
                self._epochs.labels(record.reason).inc()
            # Until an epoch computes, its lost work is only an estimate, which the store may lower.
            is_newly_timed = earlier is None or earlier.stall_seconds is None
            if record.stall_seconds is not None and is_newly_timed and record.reason is not Reason.START:
                self._stall.observe(record.stall_seconds)
                self._lost_work.inc(record.lost_work_seconds)
        checkpoint = after.last_checkpoint
        if checkpoint and checkpoint != before.last_checkpoint and checkpoint.seconds is not None:
            self._checkpoints.inc()
            self._writing.observe(checkpoint.seconds)

    def count_events(self, events: Iterable[Event]) -> None:
        self._notices.inc(sum(event.reason == Reason.NOTICE for event in events))

    def _jobs_in(self, phase: Phase) -> float:
        return sum(current is phase for current in self.phases.values())
