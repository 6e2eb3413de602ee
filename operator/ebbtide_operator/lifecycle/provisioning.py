"""Which workers to ask for, in which pool, and which to let go.

A worker that waits too long for a node stays, since a Pending pod is what makes an autoscaler buy
one, and the next pool is asked as well. If it ever runs, the job moves back.
"""

from ebbtide_operator.api import WorkerStatus
from ebbtide_operator.lifecycle import choosing, pacing
from ebbtide_operator.lifecycle.situation import Situation, counted


def match_workers_to_target(situation: Situation) -> None:
    status, members = situation.status, situation.member_names
    if situation.spec.suspend:
        status.workers = [worker for worker in status.workers if worker.name in members]
        return
    for worker in status.workers:
        if situation.has_notice(worker.name) and worker.name not in members:
            pacing.note_departure(situation, worker)
    status.workers = [w for w in status.workers if w.name in members or not situation.has_notice(w.name)]

    in_use = members | {worker.name for worker in choosing.best_workers(situation)}
    kept = set(in_use)
    may_ask = pacing.may_ask_for_workers(situation)
    wanted = situation.spec.workers.target
    for pool in usable_pools(situation):
        staff = _dependable_workers(situation, pool, in_use)[:wanted]
        missing = wanted - len(staff)
        wanted = len(stuck_workers(situation, staff))
        if missing and may_ask:
            staff += _ask_for(situation, pool, missing)
        kept.update(worker.name for worker in staff)
    status.workers = [worker for worker in status.workers if worker.name in kept]


def usable_pools(situation: Situation) -> list[str | None]:
    if not situation.spec.pools:
        return [None]
    return [pool for pool in situation.spec.pools if pool in situation.observation.pools]


def stuck_workers(situation: Situation, workers: list[WorkerStatus]) -> list[WorkerStatus]:
    """Once one worker of a pool has waited too long, no other that waits there will fare better."""
    waiting = [worker for worker in workers if situation.is_waiting(worker)]
    timeout = situation.spec.pool_timeout
    full = {worker.pool for worker in waiting if situation.seconds_since(worker.requested_at) >= timeout}
    return [worker for worker in waiting if worker.pool in full]


def _dependable_workers(situation: Situation, pool: str | None, in_use: set[str]) -> list[WorkerStatus]:
    """Most useful first. One that is in use but doomed or at risk needs a replacement, so is left out."""

    def is_dependable(worker: WorkerStatus) -> bool:
        return not situation.has_notice(worker.name) and not (worker.advised_at and worker.name in in_use)

    def drawbacks(worker: WorkerStatus) -> tuple[bool, ...]:
        idle, at_risk = worker.name not in in_use, worker.advised_at is not None
        return idle, at_risk, worker.ready_at is None, situation.is_waiting(worker)

    return sorted((w for w in situation.status.workers if w.pool == pool and is_dependable(w)), key=drawbacks)


def _ask_for(situation: Situation, pool: str | None, count: int) -> list[WorkerStatus]:
    status, prefix = situation.status, situation.observation.name_prefix
    serials = range(status.workers_requested, status.workers_requested + count)
    workers = [WorkerStatus(name=f"{prefix}{n}", pool=pool, requested_at=situation.now) for n in serials]
    status.workers += workers
    status.workers_requested += count
    status.last_request_time = situation.now
    situation.tell(
        "WorkersRequested", f"asked for {counted(count, 'worker')}" + (f" in {pool}" if pool else "")
    )
    return workers
