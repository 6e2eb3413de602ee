"""Once an epoch's ranks have ended everywhere: is the job done, has it failed, or does it go on?"""

from datetime import timedelta

from ebbtide.protocol.agents import Wish
from ebbtide_operator.api import Phase, WorldStatus
from ebbtide_operator.lifecycle import failing, recording
from ebbtide_operator.lifecycle.situation import Situation, counted, moment


def conclude_epoch_if_over(situation: Situation, world: WorldStatus) -> None:
    status = situation.status
    if _all_ranks_succeeded(situation, world):
        failing.finish(
            situation, Phase.SUCCEEDED, f"the job succeeded after {counted(status.epoch, 'epoch')}"
        )
        return
    ending = world.ending
    if ending is None or not _has_ended_everywhere(situation, aborted=ending.broken_at is not None):
        return
    # Each member has now answered an order sent after the exit, so none of them caused it by dying.
    pause = failing.judge(situation, ending) if len(situation.survivors) == len(world.members) else 0
    if status.finished:
        return
    ends = [moment(report.ended_at) for report in situation.world_reports.values() if report.ended_at]
    ended_at = ending.broken_at or max(ends, default=situation.now)
    status.handover = recording.handover(situation, world, ending.reason, ended_at)
    status.handover.not_before = situation.now + timedelta(seconds=pause) if pause else None
    status.world = None


def _all_ranks_succeeded(situation: Situation, world: WorldStatus) -> bool:
    reports = situation.world_reports.values()
    # A wrapper script may exit 0 after its program failed, or stopped for a checkpoint.
    exits = [rank for report in reports for rank in report.exits]
    good_exits = sum(rank.code == 0 and not rank.interrupted and not rank.failure for rank in exits)
    stopped = any(report.stopped for report in reports)
    return good_exits == sum(member.ranks for member in world.members) and not stopped


def _has_ended_everywhere(situation: Situation, *, aborted: bool) -> bool:
    """The dead are never waited for: the store fences them."""
    reports = map(situation.world_report, situation.survivors)
    return all(
        report and report.ended_at and (report.wish >= Wish.ABORT or not aborted) for report in reports
    )
