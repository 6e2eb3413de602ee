"""Which job to look at next. A request is only a key, so passes act on what is, not on what happened."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

logger = logging.getLogger(__name__)


class WorkQueue(Generic[Key]):
    """Runs `work(key)` after each `add(key)`: merged while it waits, and never twice at once for a key.

    `work` returns in how many seconds it wants to run again, if at all. If it raises, it is tried again
    with a growing delay.
    """

    def __init__(
        self,
        work: Callable[[Key], Awaitable[float | None]],
        first_retry_seconds: float = 0.1,
        last_retry_seconds: float = 10.0,
    ) -> None:
        self._work = work
        self._first_retry = first_retry_seconds
        self._last_retry = last_retry_seconds
        self._ready: asyncio.Queue[Key] = asyncio.Queue()
        self._wanted: set[Key] = set()
        self._active: set[Key] = set()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._retry_seconds: dict[Key, float] = {}

    def add(self, key: Key) -> None:
        if key not in self._wanted and key not in self._active:
            self._ready.put_nowait(key)
        self._wanted.add(key)

    async def serve(self, concurrency: int) -> None:
        try:
            async with asyncio.TaskGroup() as servers:
                for _ in range(concurrency):
                    servers.create_task(self._serve_one_at_a_time())
        finally:
            for timer in self._timers.values():
                timer.cancel()

    async def _serve_one_at_a_time(self) -> None:
        while True:
            key = await self._ready.get()
            self._wanted.remove(key)
            self._active.add(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            delay = await self._attempt(key)
            self._active.remove(key)
            if key in self._wanted:
                self._ready.put_nowait(key)
            elif delay is not None:
                self._timers[key] = asyncio.get_running_loop().call_later(delay, self.add, key)

    async def _attempt(self, key: Key) -> float | None:
        retry = self._retry_seconds.pop(key, self._first_retry)
        try:
            return await self._work(key)
        except Exception:  # one job's trouble must not stop the others
            logger.exception("%s: the pass failed; trying again in %.1f s", key, retry)
            self._retry_seconds[key] = min(2 * retry, self._last_retry)
            return retry
