"""When the next epoch starts. Whatever ended the last one, this is the same step."""

from ebbtide_operator.api import EpochRecord, MemberStatus, Reason, WorkerStatus, WorldStatus
from ebbtide_operator.lifecycle import choosing, provisioning, recording
from ebbtide_operator.lifecycle.situation import Situation, counted

_HISTORY_LENGTH = 32


def start_epoch_if_possible(situation: Situation) -> None:
    spec, status, previous = situation.spec, situation.status, situation.status.handover
    if status.world or spec.suspend:
        return
    if previous and previous.not_before and situation.now < previous.not_before:
        return
    workers = choosing.best_workers(situation)
    if len(workers) < spec.workers.min or _is_gathering(situation, workers):
        return

    status.epoch += 1
    status.world = WorldStatus(members=[_member(situation, w) for w in workers], ordered_at=situation.now)
    record = EpochRecord(
        epoch=status.epoch,
        ranks=len(workers) * spec.ranks_per_worker,
        reason=previous.reason if previous else Reason.START,
        started_at=situation.now,
        pools=list(dict.fromkeys(worker.pool for worker in workers if worker.pool)),
        stall_seconds=None if previous else 0,
        lost_work_seconds=recording.lost_work_seconds(previous),
    )
    status.history = [*status.history, record][-_HISTORY_LENGTH:]
    ranks = counted(record.ranks, "rank")
    situation.tell("EpochStarted", f"epoch {status.epoch} starts on {ranks} ({record.reason})")


def _is_gathering(situation: Situation, workers: list[WorkerStatus]) -> bool:
    """Survivors go on at once. Workers that are all new give those asked for with them time to come."""
    status, counts = situation.status, situation.spec.workers
    arrivals = sorted(worker.ready_at or situation.now for worker in workers)
    if len(workers) == counts.target or (status.history and arrivals[0] <= status.history[-1].started_at):
        return False
    absent = [worker for worker in status.workers if not situation.is_ready(worker)]
    some_may_come = len(provisioning.stuck_workers(situation, absent)) < len(absent)
    return some_may_come and situation.seconds_since(arrivals[counts.min - 1]) < situation.rules.gather


def _member(situation: Situation, worker: WorkerStatus) -> MemberStatus:
    address = situation.observed[worker.name].address
    assert address, "a worker that answered has an address"
    incarnation = situation.observation.reports[worker.name].incarnation
    return MemberStatus(
        name=worker.name, address=address, incarnation=incarnation, ranks=situation.spec.ranks_per_worker
    )
