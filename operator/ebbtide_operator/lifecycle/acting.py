"""The actions that bring workers and agents in line with the status."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ebbtide.protocol.agents import Member, Order, Wish, WorldReport
from ebbtide_operator.api import Phase, WorldStatus
from ebbtide_operator.lifecycle.decision import Action, CreateWorker, DeleteWorker, SendOrder
from ebbtide_operator.lifecycle.observation import Worker, WorkerState
from ebbtide_operator.lifecycle.situation import Situation

_SILENT_POLL_SECONDS = 0.2  # no news can come from an agent that does not answer
_DISMISSAL_SECONDS = 15


def actions(situation: Situation) -> tuple[Action, ...]:
    status = situation.status
    if status.finished:
        return tuple(_release_workers(situation))
    orders = list(_orders(situation, status.world)) if status.world else []
    return (*orders, *_creations(situation), *_deletions(situation))


def look_again_at(situation: Situation) -> datetime | None:
    status, seconds = situation.status, situation.rules.poll
    is_at_rest = status.finished or status.phase is Phase.SUSPENDED
    if is_at_rest and not any(map(_holds_resources, situation.observed.values())):
        return None
    if not status.finished and any(worker.silent_since for worker in status.workers):
        seconds = min(seconds, _SILENT_POLL_SECONDS)
    return situation.now + timedelta(seconds=seconds)


def _orders(situation: Situation, world: WorldStatus) -> Iterator[SendOrder]:
    epoch, ending = situation.status.epoch, world.ending
    order = Order(
        epoch=epoch,
        members=tuple(Member(member.name, member.address, member.ranks) for member in world.members),
        wish=Wish.RUN if ending is None else Wish.ABORT if ending.broken_at else Wish.STOP,
        checkpoint_requests=world.checkpoint_requests,
        stop_after=situation.rules.stop_first_epoch_after if epoch == 1 else None,
    )
    survivors = set(situation.survivors)
    for member in world.members:
        answers = member.name in survivors and situation.report(member.name)
        if answers and not _is_obeyed(order, situation.world_report(member.name)):
            # A deadline must not run while its order lies with a driver that died before sending it.
            world.ordered_at = situation.now
            yield SendOrder(member.name, member.address, order)


def _is_obeyed(order: Order, report: WorldReport | None) -> bool:
    if report is None:
        return False
    return report.wish >= order.wish and report.checkpoint_requests >= order.checkpoint_requests


def _creations(situation: Situation) -> Iterator[CreateWorker]:
    for worker in situation.status.workers:
        if not worker.created:
            yield CreateWorker(worker.name, worker.pool)


def _deletions(situation: Situation) -> Iterator[DeleteWorker]:
    status, prefix = situation.status, situation.observation.name_prefix
    kept = {worker.name for worker in status.workers} | {worker.name for worker in status.silent_workers}
    for worker in situation.observed.values():
        serial = worker.name.removeprefix(prefix)
        # Workers that this status has not asked for yet show that it is a stale copy.
        is_newer = serial.isdecimal() and int(serial) >= status.workers_requested
        if worker.name not in kept and not is_newer and _can_be_deleted(worker):
            yield DeleteWorker(worker.name)


def _release_workers(situation: Situation) -> Iterator[Action]:
    """An agent is told to exit rather than deleted, so that its pod keeps the logs."""
    status = situation.status
    kept = {worker.name for worker in status.workers}
    since = status.dismissal_time or status.completion_time or situation.now
    is_late = situation.seconds_since(since) >= _DISMISSAL_SECONDS
    order = Order(status.epoch, wish=Wish.EXIT, succeeded=status.phase is Phase.SUCCEEDED)
    for worker in filter(_holds_resources, situation.observed.values()):
        is_ours = worker.state is WorkerState.RUNNING and worker.name in kept
        report = situation.report(worker.name)
        if is_ours and worker.address and report and not report.leaving:
            status.dismissal_time = situation.now
            yield SendOrder(worker.name, worker.address, order)
        elif (is_late or not is_ours) and _can_be_deleted(worker):
            yield DeleteWorker(worker.name)


def _holds_resources(worker: Worker) -> bool:
    return worker.state not in (WorkerState.EXITED, WorkerState.REFUSED) and not worker.deleting


def _can_be_deleted(worker: Worker) -> bool:
    return worker.state is not WorkerState.REFUSED and not worker.deleting
