"""The state that a rank's threads share under one lock: the script, the executors, the background."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import cast
from weakref import WeakSet

from ebbtide.tasks.arrays import Versions
from ebbtide.tasks.graph import Graph, Node, Run, Value
from ebbtide.tasks.guard import Guard
from ebbtide.tasks.journal import Journal
from ebbtide.tasks.locking import YieldingLock
from ebbtide.tasks.messages import Result

# The unmerged parts of a tile's sum, oldest first, each with the number of contributions in it.
Partials = list[tuple[int, Value]]


class Rank:
    def __init__(
        self, number: int, size: int, devices: frozenset[str], guard: Guard, journal: Journal | None
    ) -> None:
        self.number, self.size, self.devices = number, size, devices
        self.lock = cast("threading.Lock", YieldingLock())
        self.work = threading.Condition(self.lock)  # executors wait on it
        self.news = threading.Event()  # the background thread waits on it
        self.graph = Graph(number, devices, self._can_start)
        self.guard = guard
        guard.on_vouched = self.work.notify_all
        self.journal = journal  # only on rank 0, and only with a store

        self.position = 0
        self.entered = -1  # the position at which the script last entered a call
        self.arrays: WeakSet[Versions] = WeakSet()
        self.sums: dict[tuple[Versions, int], Partials] = {}
        self.progress: deque[tuple[int, float, float]] = deque(maxlen=100_000)  # position, done, total
        self.last_task_at: float | None = None

        self.agreed = 0  # on rank 0: all ranks have made the same calls up to here
        self.results_to_share: list[Result] = []
        self.results: dict[int, bytes] = {}

        self.halted = False  # for a checkpoint that ends the epoch
        self.effects_barred = False
        self.in_effect = False
        self.drained = False  # the script has made its last call, and its work here is done
        self.ended = False
        self.failure: BaseException | None = None
        self._script = threading.Condition(self.lock)
        self._awaited: Callable[[], object] | None = None

    @property
    def parked(self) -> bool:
        """While `halted`, a parked script prints nothing more."""
        return self._awaited is not None

    def wait(self, until: Callable[[], object] = lambda: True) -> None:
        """For the script, which holds the lock."""
        self._awaited = until
        try:
            self._script.wait_for(lambda: self.failure or (not self.halted and until()))
        finally:
            self._awaited = None
        if self.failure:
            raise self.failure

    def changed(self) -> None:
        """For any thread that holds the lock and may have ended the script's wait."""
        if self._awaited and (self.failure or self._awaited()):
            self._script.notify()

    def finish(self, node: Node) -> None:
        self.graph.finish(node)
        self.changed()

    def live_values(self) -> Iterator[Value]:
        """All that a finished op made and a later one may read, as far as this rank knows."""
        latest = (value for array in self.arrays for value in array.latest if value)
        partials = (value for parts in self.sums.values() for _, value in parts)
        for values in (latest, partials, self.graph.held_values()):
            yield from (value for value in values if value.ready)

    def _can_start(self, node: Node) -> None:
        if isinstance(node, Run):
            self.work.notify_all()
        elif type(node) is not Node:
            self.news.set()
