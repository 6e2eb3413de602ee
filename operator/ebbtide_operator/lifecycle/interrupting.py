"""When the epoch under way must end: broken, with no checkpoint, or stopped in good order."""

from datetime import datetime

from ebbtide_operator.api import Ending, Reason, WorldStatus
from ebbtide_operator.lifecycle import choosing
from ebbtide_operator.lifecycle.situation import Situation, counted, moment

_BY_CHOICE = (Reason.GROWTH, Reason.SHRINK, Reason.MOVE)


def end_epoch_if_needed(situation: Situation, world: WorldStatus) -> None:
    _stop_on_notice(situation, world)
    _break_on_departure(situation, world)
    _break_on_exit(situation, world)
    _break_when_overdue(situation, world)
    if world.ending is None:
        _stop_by_choice(situation, world)


def _stop_on_notice(situation: Situation, world: WorldStatus) -> None:
    noticed = [member.name for member in world.members if situation.has_notice(member.name)]
    # A node that shuts down may kill ranks before anyone hears of it, and that is no crash.
    ending = world.ending
    if noticed and (ending is None or ending.reason in _BY_CHOICE or _is_unexplained(situation, ending)):
        _end(situation, world, Reason.NOTICE, situation.with_detail(noticed[0], "has a notice"))


def _break_on_departure(situation: Situation, world: WorldStatus) -> None:
    members = situation.member_names
    for name, departure in situation.departures.items():
        if name not in members:
            continue
        if world.ending is None and _has_stopped(situation):
            _end(situation, world, Reason.NOTICE, f"worker {name} checkpointed and left")
        elif world.ending is None or (
            world.ending.reason is not Reason.NOTICE and not _has_stopped(situation)
        ):
            _end(situation, world, departure.reason, departure.message)
        _break(world, departure.at)


def _break_on_exit(situation: Situation, world: WorldStatus) -> None:
    """Whose fault it is stays open until every peer has answered the order to abort."""
    if _has_stopped(situation):
        return
    in_mpi = any(report.uses_mpi for report in situation.world_reports.values())
    for name, report in situation.world_reports.items():
        if report.launch_error:
            _end_unless_ending(situation, world, Reason.RESTART, f"worker {name}: {report.launch_error}")
            _break(world, situation.now)
        for rank in report.exits:
            went_wrong = rank.code != 0 or rank.failure or (in_mpi and not rank.used_mpi)
            is_surprise = world.ending is None if rank.interrupted else went_wrong
            if is_surprise:
                _end_unless_ending(situation, world, Reason.CRASH, f"rank {rank.rank} ended unexpectedly")
                _break(world, moment(rank.at))


def _break_when_overdue(situation: Situation, world: WorldStatus) -> None:
    waited, rules = situation.seconds_since(world.ordered_at), situation.rules
    if world.ending is None:
        all_ordered = len(situation.world_reports) == len(world.members)
        if all_ordered and world.running_at is None and waited >= rules.launch:
            message = f"the ranks did not start in {rules.launch:g} s; can the workers reach each other?"
            _end(situation, world, Reason.RESTART, message)
            _break(world, situation.now)
    elif world.ending.broken_at is None and waited >= rules.stop:
        reports = situation.world_reports.values()
        # With the store out of order the ranks compute on, and an abort would lose it all.
        is_retrying = any(report.checkpoint_error for report in reports)
        if not is_retrying and any(report.wish and not report.ended_at for report in reports):
            message = f"epoch {situation.status.epoch} did not stop in {rules.stop:g} s and is aborted"
            situation.tell("StopOverdue", message, warning=True)
            _break(world, situation.now)


def _stop_by_choice(situation: Situation, world: WorldStatus) -> None:
    if situation.spec.suspend:
        _end(situation, world, Reason.RESUME, "the job is being suspended")
    elif _has_stopped(situation):
        is_check = situation.status.epoch == 1 and situation.rules.stop_first_epoch_after is not None
        _end(
            situation,
            world,
            Reason.CHECK if is_check else Reason.RESTART,
            "the ranks checkpointed and stopped",
        )
    elif reshape := choosing.reshape_worth_making(situation, world):
        reason, ranks = reshape
        _end(situation, world, reason, f"the job is going on with {counted(ranks, 'rank')}")


def _has_stopped(situation: Situation) -> bool:
    return any(report.stopped for report in situation.world_reports.values())


def _is_unexplained(situation: Situation, ending: Ending) -> bool:
    nobody_left = len(situation.survivors) == len(situation.member_names)
    return ending.reason in (Reason.CRASH, Reason.RESTART) and nobody_left


def _end_unless_ending(situation: Situation, world: WorldStatus, reason: Reason, message: str) -> None:
    if world.ending is None:
        _end(situation, world, reason, message)


def _end(situation: Situation, world: WorldStatus, reason: Reason, message: str) -> None:
    if reason is Reason.NOTICE:
        situation.tell("Notice", message)
    broken_at = world.ending.broken_at if world.ending else None
    world.ending = Ending(reason=reason, message=message, broken_at=broken_at)


def _break(world: WorldStatus, at: datetime) -> None:
    assert world.ending
    world.ending.broken_at = min(at, world.ending.broken_at or at)
