"""When a checkpoint is due. Pure: the caller gives the time."""

import math

SHORTEST_AUTOMATIC_INTERVAL = 30.0
AUTOMATIC_TIME_SHARE = 0.02  # at most this much of a run is spent with a checkpoint under way
RETRY_SECONDS = 5.0
MAX_UNSTORED_RESULT_BYTES = 256 << 20  # results of `get` wait in memory until they are stored


class Schedule:
    def __init__(self, now: float, interval: float | None, stop_after: float | None) -> None:
        self._interval = interval
        self._next = now + (interval or SHORTEST_AUTOMATIC_INTERVAL)
        self._stop_at = math.inf if stop_after is None else now + stop_after
        self._not_before = now
        self._requested = False

    def request(self, now: float, stop: bool) -> None:
        if stop and now >= self._stop_at:
            return
        self._requested = True
        if stop:
            self._stop_at = now

    def stop_due(self, now: float, drained: bool) -> bool:
        return self._stop_at < math.inf if drained else now >= max(self._stop_at, self._not_before)

    def due(self, now: float, unstored_result_bytes: int) -> bool:
        wanted = self._requested or now >= self._next or unstored_result_bytes >= MAX_UNSTORED_RESULT_BYTES
        return wanted and now >= self._not_before

    def began(self) -> None:
        self._requested = False

    def succeeded(self, now: float, seconds: float) -> None:
        self._next = now + (
            self._interval or max(SHORTEST_AUTOMATIC_INTERVAL, seconds / AUTOMATIC_TIME_SHARE)
        )

    def failed(self, now: float) -> None:
        self._next = self._not_before = now + RETRY_SECONDS
