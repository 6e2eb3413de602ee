"""Spaces out a check so that it takes a small share of the time, however large the data."""

import time

TIME_SHARE = 0.02


class Pacer:
    """`with pacer:` surrounds the check."""

    def __init__(self) -> None:
        self._started = self._next = 0.0

    def due(self) -> bool:
        return time.perf_counter() >= self._next

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *exception: object) -> None:
        now = time.perf_counter()
        self._next = now + (now - self._started) / TIME_SHARE
