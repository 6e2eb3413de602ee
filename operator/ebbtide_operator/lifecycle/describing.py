"""The phase, the counts and the conditions: the status in words for people."""

from ebbtide_operator.api import Condition, Phase
from ebbtide_operator.lifecycle import choosing, failing, pacing, provisioning
from ebbtide_operator.lifecycle.situation import Situation, counted


def describe(situation: Situation) -> None:
    status = situation.status
    status.ranks = sum(member.ranks for member in status.world.members) if status.world else 0
    if status.finished:
        _describe_outcome(situation)
        return
    status.ready_workers = sum(map(situation.is_ready, status.workers))
    status.phase, reason, message = _activity(situation)
    _set(situation, "Running", status.phase is Phase.RUNNING, reason, message)
    _describe_workers(situation)
    _describe_checkpoints(situation)


def _describe_outcome(situation: Situation) -> None:
    status = situation.status
    status.ready_workers = 0
    if status.phase is Phase.FAILED and status.failure:
        reason, message = status.failure.reason, failing.headline(status.failure)
    else:
        reason, message = "Completed", "every rank exited with code 0"
    _set(situation, "Running", False, status.phase.value, message)
    _set(situation, "WorkersReady", False, "Released", "the job is over")
    _set(situation, status.phase.value, True, reason, message)


def _activity(situation: Situation) -> tuple[Phase, str, str]:
    status, world, minimum = situation.status, situation.status.world, situation.spec.workers.min
    not_yet_running = Phase.RESHAPING if status.start_time else Phase.STARTING
    if world and world.ending:
        return Phase.RESHAPING, world.ending.reason.value, world.ending.message
    if world and world.running_at is None:
        return not_yet_running, "Launching", f"epoch {status.epoch} is starting"
    if world:
        message = f"epoch {status.epoch} runs on {counted(status.ranks, 'rank')}"
        can_move = all(report.resumable for report in situation.world_reports.values())
        if len(choosing.best_workers(situation)) > len(world.members) and not can_move:
            message += "; it grows once the program can checkpoint"
        return Phase.RUNNING, "Running", message
    if situation.spec.suspend:
        return Phase.SUSPENDED, "Suspended", "the job is suspended"
    if status.ready_workers < minimum:
        return (
            Phase.PENDING,
            "TooFewWorkers",
            f"{status.ready_workers} of at least {minimum} workers are ready",
        )
    if status.handover and status.handover.not_before and situation.now < status.handover.not_before:
        return not_yet_running, "BackingOff", "pausing before the next try"
    return Phase.PENDING, "Gathering", "waiting a little for the other workers"


def _describe_workers(situation: Situation) -> None:
    spec, status = situation.spec, situation.status
    count = f"{status.ready_workers} of {spec.workers.target} workers are ready"
    missing = [pool for pool in spec.pools if pool not in provisioning.usable_pools(situation)]
    if missing:
        count += f"; there is no HPCNodePool named {' or '.join(missing)}"
    waiting = next(filter(situation.is_waiting, status.workers), None)
    if status.ready_workers >= spec.workers.target:
        reason = "AllReady"
    elif spec.suspend:
        reason = "Suspended"
    elif waiting:
        reason, count = "WorkerWaiting", f"{count}; {situation.with_detail(waiting.name, 'waits')}"
    elif missing and not status.workers:
        reason = "PoolMissing"
    elif not pacing.may_ask_for_workers(situation):
        reason, count = (
            "ReplacementSlowed",
            f"{count}; {status.short_lived_workers} in a row went soon after they came",
        )
    else:
        reason = "WorkersStarting"
    _set(situation, "WorkersReady", reason == "AllReady", reason, count)


def _describe_checkpoints(situation: Situation) -> None:
    reports = situation.world_reports.values()
    if error := next((report.checkpoint_error for report in reports if report.checkpoint_error), None):
        if _set(situation, "Checkpointing", False, "WriteFailed", error):
            situation.tell("CheckpointFailed", error, warning=True)
    elif situation.spec.checkpoint.claim_name is None:
        message = "spec.checkpoint.claimName is not set, so each epoch starts from the beginning"
        _set(situation, "Checkpointing", False, "NoStore", message)
    elif any(report.checkpointed for report in reports):
        _set(situation, "Checkpointing", True, "Committed", "the latest checkpoint was committed")


def _set(situation: Situation, kind: str, holds: bool, reason: str, message: str) -> bool:
    """Returns whether the condition flipped, or is new."""
    conditions = {condition.type: condition for condition in situation.status.conditions}
    before = conditions.get(kind)
    kept = before if before and (before.status == "True") == holds else None
    conditions[kind] = Condition(
        type=kind,
        status="True" if holds else "False",
        reason=reason,
        message=message,
        last_transition_time=kept.last_transition_time if kept else situation.now,
    )
    situation.status.conditions = list(conditions.values())
    return kept is None
