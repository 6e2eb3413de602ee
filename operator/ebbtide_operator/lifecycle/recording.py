"""Copies the agents' news into the status: progress, checkpoints, stall and lost work."""

from datetime import datetime

from ebbtide.protocol import ranks
from ebbtide.protocol.agents import WorldReport
from ebbtide_operator.api import CheckpointStatus, Handover, Progress, Reason, WorldStatus
from ebbtide_operator.lifecycle.situation import Situation, moment


def record_news(situation: Situation, world: WorldStatus) -> None:
    reports = situation.world_reports
    if sum(report.started for report in reports.values()) == len(world.members):
        world.running_at = world.running_at or situation.now
        situation.status.start_time = situation.status.start_time or situation.now
    if first_tasks := [report.computing_at for report in reports.values() if report.computing_at]:
        world.computing_at = world.computing_at or moment(min(first_tasks))
    if first := reports.get(world.members[0].name):  # it has rank 0, which speaks for the job
        _record_progress(situation, first)
        if first.opened:
            _record_resumption(situation, world, first.opened)


def handover(situation: Situation, world: WorldStatus, reason: Reason, ended_at: datetime) -> Handover:
    status = situation.status
    # A program that has never opened a Runtime is taken to work from its first instant.
    began = world.computing_at or (world.running_at if status.bitwise is None else None)
    if began is None or any(report.stopped for report in situation.world_reports.values()):
        return Handover(reason=reason, ended_at=ended_at)
    saved = status.last_checkpoint.time if status.last_checkpoint else began
    return Handover(reason=reason, ended_at=ended_at, unsaved_since=max(began, saved))


def lost_work_seconds(previous: Handover | None) -> float:
    return _seconds(previous.unsaved_since, previous.ended_at) if previous and previous.unsaved_since else 0


def _record_progress(situation: Situation, report: WorldReport) -> None:
    status = situation.status
    if progress := report.progress:
        summary = f"{progress.done:.12g}/{progress.total:.12g}"
        status.progress = Progress(done=progress.done, total=progress.total, summary=summary)
    if commit := report.checkpointed:
        status.false_starts = 0
        status.last_checkpoint = CheckpointStatus(
            number=commit.checkpoint,
            time=moment(commit.cut_at),
            seconds=round(commit.seconds, 3),
            bytes_written=commit.bytes_written,
        )


def _record_resumption(situation: Situation, world: WorldStatus, opened: ranks.Opened) -> None:
    """The store knows best: the last report of a lost rank 0 may never have arrived."""
    status = situation.status
    record, previous = status.history[-1], status.handover
    status.bitwise = opened.bitwise
    if opened.checkpoint is not None and opened.cut_at is not None:
        cut_at = moment(opened.cut_at)
        if status.last_checkpoint is None or status.last_checkpoint.time < cut_at:
            status.last_checkpoint = CheckpointStatus(number=opened.checkpoint, time=cut_at)
        if previous and previous.unsaved_since:
            previous.unsaved_since = max(previous.unsaved_since, cut_at)
            record.lost_work_seconds = lost_work_seconds(previous)
    if previous and world.computing_at and record.stall_seconds is None:
        nothing_kept_since = previous.unsaved_since or previous.ended_at
        last_kept = moment(opened.last_task_at) if opened.last_task_at else nothing_kept_since
        record.stall_seconds = _seconds(last_kept, world.computing_at)


def _seconds(start: datetime, end: datetime) -> float:
    """Never negative, although the two may come from different clocks."""
    return max(0.0, round((end - start).total_seconds(), 3))
