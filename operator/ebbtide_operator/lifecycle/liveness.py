"""Which workers the job still has.

Kubernetes takes 50 s to call a node dead. A peer's suspicion and the driver's own failed probes
take seconds, and since it needs both, one slow process or one bad link raises no alarm.
"""

from datetime import timedelta

from ebbtide.protocol.agents import Wish
from ebbtide_operator.api import Failure, Reason, WorkerStatus
from ebbtide_operator.lifecycle import failing, pacing
from ebbtide_operator.lifecycle.observation import Signal, WorkerState
from ebbtide_operator.lifecycle.situation import Departure, Situation


def take_roll(situation: Situation) -> None:
    status = situation.status
    suspicion = _suspicion(situation)
    for worker in list(status.workers):
        _note_signs_of_life(situation, worker)
        if departure := _departure(situation, worker, suspicion.get(worker.name, 0)):
            situation.departures[worker.name] = departure
            status.workers.remove(worker)
            pacing.note_departure(situation, worker)
            if departure.reason is Reason.LOST:
                situation.tell("WorkerLost", departure.message, warning=True)
    _count_crash(situation)


def _suspicion(situation: Situation) -> dict[str, float]:
    """For how many seconds each suspect has missed a peer's heartbeats."""
    longest: dict[str, float] = {}
    for world in situation.world_reports.values():
        for name, seconds in world.suspects.items():
            longest[name] = max(seconds, longest.get(name, 0))
    return longest


def _note_signs_of_life(situation: Situation, worker: WorkerStatus) -> None:
    seen = situation.observed.get(worker.name)
    if seen is None or seen.state is WorkerState.REFUSED:
        return
    worker.created = True
    if situation.report(worker.name):
        worker.ready_at, worker.silent_since = worker.ready_at or situation.now, None
    elif seen.state is WorkerState.RUNNING or worker.ready_at:
        worker.silent_since = worker.silent_since or situation.now
    if seen.signal is None:
        worker.advised_at = None
    elif seen.signal is Signal.ADVISORY and worker.advised_at is None:
        worker.advised_at = situation.now
        situation.tell("Advisory", situation.with_detail(worker.name, "is at risk"))
        if situation.status.world and worker.name in situation.member_names:
            situation.status.world.checkpoint_requests += 1


def _departure(situation: Situation, worker: WorkerStatus, suspected_for: float) -> Departure | None:
    name, state = worker.name, situation.state(worker.name)
    last_heard = min(worker.silent_since or situation.now, situation.now - timedelta(seconds=suspected_for))
    if state is WorkerState.CRASHED and not situation.has_notice(name):
        return Departure(Reason.CRASH, situation.with_detail(name, "crashed"), last_heard)
    if state is WorkerState.EXITED:  # an agent exits by itself only on SIGTERM
        return Departure(Reason.NOTICE, situation.with_detail(name, "was shut down"), last_heard)
    if state in (WorkerState.LOST, WorkerState.CRASHED) or (state is None and worker.created):
        return Departure(Reason.LOST, situation.with_detail(name, "is gone"), last_heard)
    if symptom := _symptom(situation, worker, suspected_for):
        return Departure(Reason.LOST, f"worker {name} {symptom}", last_heard)
    return None


def _symptom(situation: Situation, worker: WorkerStatus, suspected_for: float) -> str | None:
    """Why a worker that the driver calls running is of no use."""
    rules, world = situation.rules, situation.status.world
    if worker.silent_since:
        silent_for = situation.seconds_since(worker.silent_since)
        if suspected_for and silent_for >= rules.confirm_silence:
            return "answers neither its peers nor the operator"
        if silent_for >= (rules.silence if worker.ready_at else rules.first_answer):
            return f"has not answered for {silent_for:.0f} s"
        return None
    report = situation.report(worker.name)
    member = next((m for m in world.members if m.name == worker.name), None) if world else None
    if not (world and member and report):
        return None
    if report.incarnation != member.incarnation:
        return "was restarted"
    if suspected_for >= rules.partition:
        return f"has been cut off from its peers for {suspected_for:.0f} s"
    part = situation.world_report(worker.name)
    is_aborting = world.ending and world.ending.broken_at and part and part.wish >= Wish.ABORT
    if (
        part
        and is_aborting
        and not part.ended_at
        and situation.seconds_since(world.ordered_at) >= rules.abort
    ):
        return "cannot end its ranks"
    return None


def _count_crash(situation: Situation) -> None:
    """Members that crash in one epoch are one failure."""
    status = situation.status
    for name, departure in situation.departures.items():
        already_counted = status.failure and status.failure.epoch == status.epoch
        if departure.reason is Reason.CRASH and not (already_counted and name in situation.member_names):
            failure = Failure(
                reason="WorkerCrashed", message=departure.message, epoch=status.epoch, worker=name
            )
            failing.count_failure(situation, failure, may_pass=situation.rules.retry_exit_codes)
            return
