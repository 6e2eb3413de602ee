"""Which workers the job still has.

Kubernetes takes 50 s to call a node dead. A peer's suspicion and the driver's own failed probes
take seconds, and since it needs both, one slow process or one bad link raises no alarm.
"""

from collections import Counter
from datetime import timedelta

from ebbtide.protocol.agents import Wish
from ebbtide_operator.api import Reason, WorkerStatus
from ebbtide_operator.lifecycle import crashing, pacing
from ebbtide_operator.lifecycle.observation import Signal, WorkerState
from ebbtide_operator.lifecycle.situation import Departure, Situation

_PROBES_TO_BE_SURE = 5


def take_roll(situation: Situation) -> None:
    status = situation.status
    links = _broken_links(situation)
    cut_off = _most_cut_off(situation, links)
    has_options = crashing.has_options(situation)
    for worker in list(status.workers):
        _note_signs_of_life(situation, worker)
        suspected_for = max((seconds for _, name, seconds in links if name == worker.name), default=0)
        departure = _departure(situation, worker, suspected_for, worker.name == cut_off)
        if departure and not crashing.is_resting(situation, worker, has_options):
            situation.departures[worker.name] = departure
            status.workers.remove(worker)
            pacing.note_departure(situation, worker)
            if departure.reason is Reason.LOST:
                situation.tell("WorkerLost", departure.message, warning=True)
                crashing.await_verdict(situation, worker)
    crashing.count_crashes(situation, has_options)


def _broken_links(situation: Situation) -> list[tuple[str, str, float]]:
    """Who has missed whose heartbeats, and for how many seconds."""
    survivors = set(situation.survivors)
    return [
        (accuser, name, seconds)
        for accuser, world in situation.world_reports.items()
        for name, seconds in world.suspects.items()
        if {accuser, name} <= survivors
    ]


def _most_cut_off(situation: Situation, links: list[tuple[str, str, float]]) -> str | None:
    """A worker that is cut off accuses all the others, so only the one in the most broken links goes."""
    if not any(seconds >= situation.rules.partition for *_, seconds in links):
        return None
    ends = Counter(name for accuser, suspect, _ in links for name in (suspect, accuser))
    return ends.most_common(1)[0][0]


def _note_signs_of_life(situation: Situation, worker: WorkerStatus) -> None:
    seen = situation.observed.get(worker.name)
    if seen is None or seen.state is WorkerState.REFUSED:
        return
    worker.created = True
    if situation.report(worker.name):
        worker.ready_at, worker.silent_since = worker.ready_at or situation.now, None
        worker.missed_probes = 0
    elif seen.state is WorkerState.RUNNING or worker.ready_at:
        worker.silent_since = worker.silent_since or situation.now
        worker.missed_probes = min(worker.missed_probes + 1, _PROBES_TO_BE_SURE)
    if seen.signal is None:
        worker.advised_at = None
    elif seen.signal is Signal.ADVISORY and worker.advised_at is None:
        worker.advised_at = situation.now
        situation.tell("Advisory", situation.with_detail(worker.name, "is at risk"))
        if situation.status.world and worker.name in situation.member_names:
            situation.status.world.checkpoint_requests += 1


def _departure(
    situation: Situation, worker: WorkerStatus, suspected_for: float, cut_off: bool
) -> Departure | None:
    name, state = worker.name, situation.state(worker.name)
    last_heard = min(worker.silent_since or situation.now, situation.now - timedelta(seconds=suspected_for))
    if state is WorkerState.CRASHED and not situation.has_notice(name):
        return Departure(Reason.CRASH, situation.with_detail(name, "crashed"), last_heard)
    if state is WorkerState.EXITED:  # an agent exits by itself only on SIGTERM
        return Departure(Reason.NOTICE, situation.with_detail(name, "was shut down"), last_heard)
    if state in (WorkerState.LOST, WorkerState.CRASHED) or (state is None and worker.created):
        return Departure(Reason.LOST, situation.with_detail(name, "is gone"), last_heard)
    if symptom := _symptom(situation, worker, suspected_for, cut_off):
        return Departure(Reason.LOST, f"worker {name} {symptom}", last_heard)
    return None


def _symptom(situation: Situation, worker: WorkerStatus, suspected_for: float, cut_off: bool) -> str | None:
    """Why a worker that the driver calls running is of no use."""
    rules, world = situation.rules, situation.status.world
    if worker.silent_since:
        silent_for = situation.seconds_since(worker.silent_since)
        if suspected_for and silent_for >= rules.confirm_silence:
            return "answers neither its peers nor the operator"
        is_patient = not worker.ready_at or _is_heard_by_peers(situation, worker)
        patience = rules.first_answer if is_patient else rules.silence
        if silent_for >= patience and worker.missed_probes == _PROBES_TO_BE_SURE:
            return f"has not answered for {silent_for:.0f} s"
        return None
    report = situation.report(worker.name)
    member = next((m for m in world.members if m.name == worker.name), None) if world else None
    if not (world and member and report):
        return None
    if report.incarnation != member.incarnation:
        return "was restarted"
    if cut_off:
        return f"has been cut off from its peers for {rules.partition:.0f} s"
    part = situation.world_report(worker.name)
    is_aborting = world.ending and world.ending.broken_at and part and part.wish >= Wish.ABORT
    if (
        part
        and is_aborting
        and part.ranks_alive
        and not part.ended_at
        and situation.seconds_since(world.ordered_at) >= rules.abort
    ):
        return "cannot end its ranks"
    return None


def _is_heard_by_peers(situation: Situation, worker: WorkerStatus) -> bool:
    """The epoch computes on, and a peer that answers would have accused it."""
    world, reports = situation.status.world, situation.world_reports.values()
    is_running = world is not None and world.ending is None and worker.name in situation.member_names
    return is_running and any(not report.ended_at for report in reports)
