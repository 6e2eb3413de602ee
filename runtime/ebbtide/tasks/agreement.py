"""On rank 0: checks that all ranks make the same marks, so that a divergence is an error and not a hang."""

from collections import deque
from collections.abc import Callable

from ebbtide.checkpoint.format import Mark
from ebbtide.errors import ReplayError
from ebbtide.tasks.guard import RULE, difference


class Agreement:
    def __init__(self, ranks: int, exactly: bool, on_new: Callable[[Mark], None]) -> None:
        """`on_new` gets each mark once, from whichever rank is furthest ahead."""
        self.position = 0  # all ranks agree up to here
        self._exactly = exactly
        self._on_new = on_new
        self._open: deque[tuple[int, Mark]] = deque()
        self._closed = 0
        self._counts = [0] * ranks

    def hear(self, rank: int, marks: list[Mark]) -> None:
        for mark in marks:
            index = self._counts[rank] - self._closed
            self._counts[rank] += 1
            if index == len(self._open):
                self._open.append((rank, mark))
                self._on_new(mark)
                continue
            other, expected = self._open[index]
            if reason := difference(mark, expected, self._exactly):
                raise ReplayError(f"Ranks {rank} and {other} disagree: {reason}.\n{RULE}")
        for _ in range(min(self._counts) - self._closed):
            self.position = self._open.popleft()[1].position
            self._closed += 1
