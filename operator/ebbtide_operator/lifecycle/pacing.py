"""How soon a worker may be replaced: at once, unless replacements keep dying young."""

from ebbtide_operator.api import WorkerStatus
from ebbtide_operator.lifecycle.situation import Situation

_LONGEST_PAUSE_SECONDS = 300
_SPARE_ALLOWANCE = 2  # beyond losing every worker twice


def note_departure(situation: Situation, worker: WorkerStatus) -> None:
    lived_long = worker.ready_at and situation.seconds_since(worker.ready_at) >= situation.rules.short_life
    situation.status.short_lived_workers = 0 if lived_long else situation.status.short_lived_workers + 1


def may_ask_for_workers(situation: Situation) -> bool:
    status = situation.status
    excess = status.short_lived_workers - 2 * situation.spec.workers.target - _SPARE_ALLOWANCE
    if excess <= 0 or status.last_request_time is None:
        return True
    return situation.seconds_since(status.last_request_time) >= doubling(1, excess + 1)


def doubling(first: float, attempt: int) -> float:
    """The pause, in seconds, before the given attempt, counted from 1."""
    return min(first * 2.0 ** min(attempt - 1, 30), _LONGEST_PAUSE_SECONDS)
