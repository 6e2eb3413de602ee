"""Workers that end through the job's own fault: over their limits, or unable to start."""

from ebbtide_operator.api import Failure, Reason, SilentWorker, WorkerStatus
from ebbtide_operator.lifecycle import failing, provisioning
from ebbtide_operator.lifecycle.observation import WorkerState
from ebbtide_operator.lifecycle.situation import Situation


def is_resting(situation: Situation, worker: WorkerStatus, has_options: bool) -> bool:
    """A worker that cannot start, where the job has others to turn to, waits like one that finds no node."""
    crashed = situation.state(worker.name) is WorkerState.CRASHED and worker.ready_at is None
    is_recent = situation.seconds_since(worker.requested_at) < situation.rules.crash_rest
    return crashed and is_recent and has_options


def await_verdict(situation: Situation, worker: WorkerStatus) -> None:
    """An agent that is killed for memory falls silent before its kubelet says why."""
    status = situation.status
    if worker.silent_since and situation.state(worker.name) is WorkerState.RUNNING:
        status.silent_workers.append(
            SilentWorker(name=worker.name, epoch=status.epoch, given_up_at=situation.now)
        )


def count_crashes(situation: Situation, has_options: bool) -> None:
    status, members = situation.status, situation.member_names
    for silent in list(status.silent_workers):
        state = situation.state(silent.name)
        if state is WorkerState.CRASHED and not situation.has_notice(silent.name):
            _count_once(situation, silent.name, silent.epoch)
        if (
            state is not WorkerState.RUNNING
            or situation.seconds_since(silent.given_up_at) >= situation.rules.verdict
        ):
            status.silent_workers.remove(silent)
    crashed = [name for name, departure in situation.departures.items() if departure.reason is Reason.CRASH]
    if culprit := next((name for name in crashed if name in members), None):
        _count_once(situation, culprit, status.epoch)
    elif crashed and has_options:
        situation.tell("WorkerCrashed", situation.departures[crashed[0]].message, warning=True)
    elif crashed:
        _count(situation, crashed[0], status.epoch)


def has_options(situation: Situation) -> bool:
    """Enough workers are ready, or a pool is left in which none has crashed."""
    workers = situation.status.workers
    if sum(map(situation.is_ready, workers)) >= situation.spec.workers.min:
        return True
    bad = {worker.pool for worker in workers if situation.state(worker.name) is WorkerState.CRASHED}
    return not bad.issuperset(provisioning.usable_pools(situation))


def _count_once(situation: Situation, name: str, epoch: int) -> None:
    """Members that crash in one epoch are one failure."""
    if not (situation.status.failure and situation.status.failure.epoch >= epoch):
        _count(situation, name, epoch)


def _count(situation: Situation, name: str, epoch: int) -> None:
    message = situation.with_detail(name, "crashed")
    failure = Failure(reason="WorkerCrashed", message=message, epoch=epoch, worker=name)
    failing.count_failure(situation, failure, may_pass=situation.rules.retry_exit_codes)
