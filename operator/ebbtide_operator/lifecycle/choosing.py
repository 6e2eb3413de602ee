"""Which workers an epoch should run on, and whether a running one should make way for them."""

from ebbtide_operator.api import Reason, WorkerStatus, WorldStatus
from ebbtide_operator.lifecycle.situation import Situation


def best_workers(situation: Situation, *, advisory_patience: float = 0) -> list[WorkerStatus]:
    """Up to `target` of the ready workers, oldest first. Only members get the patience."""
    pools, members = situation.spec.pools, situation.member_names

    def drawbacks(worker: WorkerStatus) -> tuple[bool, int, bool]:
        patience = advisory_patience if worker.name in members else 0
        at_risk = worker.advised_at and situation.seconds_since(worker.advised_at) >= patience
        place = pools.index(worker.pool) if worker.pool in pools else len(pools) + (worker.pool is not None)
        return bool(at_risk), place, worker.name not in members

    ready = [worker for worker in situation.status.workers if situation.is_ready(worker)]
    best = {worker.name for worker in sorted(ready, key=drawbacks)[: situation.spec.workers.target]}
    return [worker for worker in ready if worker.name in best]


def reshape_worth_making(situation: Situation, world: WorldStatus) -> tuple[Reason, int] | None:
    """The reason, and the rank count to come."""
    spec, members, reports = situation.spec, situation.member_names, situation.world_reports
    best = best_workers(situation, advisory_patience=situation.rules.advisory)
    same_layout = world.members[0].ranks == spec.ranks_per_worker
    if len(reports) < len(members) or len(best) < spec.workers.min:
        return None
    if any(report.checkpoint_error for report in reports.values()):
        return None
    if same_layout and {worker.name for worker in best} == members:
        return None
    ranks, ranks_now = len(best) * spec.ranks_per_worker, sum(member.ranks for member in world.members)
    reason = Reason.GROWTH if ranks > ranks_now else Reason.SHRINK if ranks < ranks_now else Reason.MOVE
    if len(best) < len(members) or not same_layout:
        return reason, ranks  # the user asked for it
    # Better workers are not worth starting from scratch for.
    if all(report.resumable for report in reports.values()) and _arrivals_have_settled(situation, best):
        return reason, ranks
    return None


def workers_on_their_way(situation: Situation) -> list[WorkerStatus]:
    return [w for w in situation.status.workers if w.ready_at is None and not situation.is_waiting(w)]


def _arrivals_have_settled(situation: Situation, best: list[WorkerStatus]) -> bool:
    members = situation.member_names
    first_arrival = min(worker.ready_at or situation.now for worker in best if worker.name not in members)
    return (
        not workers_on_their_way(situation)
        or situation.seconds_since(first_arrival) >= situation.rules.settle
    )
