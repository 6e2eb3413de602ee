"""Whose fault a broken epoch is, and how many tries that leaves. Lost capacity never comes here."""

import signal

from ebbtide.protocol.agents import RankExit
from ebbtide_operator.api import Ending, Failure, Phase, Reason
from ebbtide_operator.lifecycle import pacing
from ebbtide_operator.lifecycle.situation import Situation, counted

_FALSE_STARTS_ALLOWED = 4
_LONG_EPOCH_SECONDS = 600
_WOULD_RECUR = {"Application": "ProgramRaised", "Replay": "ReplayRefused", "Fenced": "StoreTaken"}
_SENT_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}


def judge(situation: Situation, ending: Ending) -> float:
    """For an epoch whose workers are all alive. Returns the seconds to pause if the job goes on."""
    status, reports = situation.status, situation.world_reports
    exits = sorted(((name, rank) for name in reports for rank in reports[name].exits), key=lambda e: e[1].at)
    for worker, rank in exits:
        if rank.failure and rank.failure.kind in _WOULD_RECUR:
            failure = _failure(situation, _WOULD_RECUR[rank.failure.kind], worker, rank)
            count_failure(situation, failure, may_pass=False)
            return 0
    is_fruitless = ending.broken_at or not any(report.checkpointed for report in reports.values())
    if not is_fruitless or ending.reason not in (Reason.CRASH, Reason.RESTART):
        return 0
    if ending.reason is Reason.CRASH and (culprit := _culprit(exits)):
        worker, rank = culprit
        may_pass = situation.rules.retry_exit_codes or -rank.code in _SENT_FROM_OUTSIDE
        reason = "StoreUnreadable" if rank.failure else "ProgramFailed"
        count_failure(situation, _failure(situation, reason, worker, rank), may_pass=may_pass)
        return pacing.doubling(situation.rules.retry, status.failures)
    ending.reason = Reason.RESTART
    _count_false_start(situation, next((r.failure.message for _, r in exits if r.failure), ending.message))
    return pacing.doubling(situation.rules.retry, status.false_starts)


def count_failure(situation: Situation, failure: Failure, *, may_pass: bool) -> None:
    status, limit = situation.status, situation.spec.backoff_limit
    status.failure = failure
    status.failures += 1
    if may_pass and status.failures <= limit:
        situation.tell("Retrying", f"{headline(failure)}; retry {status.failures} of {limit}", warning=True)
    else:
        finish(situation, Phase.FAILED, headline(failure))


def finish(situation: Situation, phase: Phase, message: str) -> None:
    status = situation.status
    status.phase, status.completion_time, status.world = phase, situation.now, None
    situation.tell(phase.value, message, warning=phase is Phase.FAILED)


def headline(failure: Failure) -> str:
    """One line of the message: a traceback's last says most."""
    lines = failure.message.strip().splitlines() or [failure.reason]
    if "Traceback (most recent call last)" not in failure.message:
        return lines[0][:500]
    return f"rank {failure.rank} raised {lines[-1].strip()[:500]}"


def _culprit(exits: list[tuple[str, RankExit]]) -> tuple[str, RankExit] | None:
    """The first rank to go wrong by itself. The others follow it, with errors from MPI."""
    by_itself = [(worker, rank) for worker, rank in exits if not rank.interrupted and not rank.failure]
    unreadable = [(worker, rank) for worker, rank in exits if rank.failure and rank.failure.kind == "Store"]
    signalled = [(worker, rank) for worker, rank in by_itself if rank.code < 0]
    nonzero = [(worker, rank) for worker, rank in by_itself if rank.code > 0]
    return next(iter(unreadable or signalled or nonzero or by_itself), None)


def _failure(situation: Situation, reason: str, worker: str, rank: RankExit) -> Failure:
    return Failure(
        reason=reason,
        message=rank.failure.message if rank.failure else f"rank {rank.rank} {_how_it_ended(rank.code)}",
        epoch=situation.status.epoch,
        worker=worker,
        rank=rank.rank,
        exit_code=None if rank.interrupted else rank.code if rank.code >= 0 else 128 - rank.code,
        last_lines=list(rank.last_lines),
    )


def _how_it_ended(code: int) -> str:
    if code < 0:
        return f"was killed by {_SIGNAL_NAMES.get(-code, f'signal {-code}')}"
    return f"exited with code {code}" if code else "exited with code 0 while other ranks needed it in MPI"


def _count_false_start(situation: Situation, message: str) -> None:
    status = situation.status
    began = status.world and status.world.running_at
    if began and situation.seconds_since(began) >= _LONG_EPOCH_SECONDS:
        status.false_starts = 0
    status.false_starts += 1
    if status.false_starts <= _FALSE_STARTS_ALLOWED:
        situation.tell("FalseStart", message, warning=True)
        return
    message = f"{counted(status.false_starts, 'epoch')} in a row broke: {message}"
    status.failure = Failure(reason="MPIFailed", message=message, epoch=status.epoch)
    finish(situation, Phase.FAILED, headline(status.failure))
