"""On rank 0: what replay needs besides tiles. That is marks, results, and places where a loop can be entered.

Entries wait here until a checkpoint stores them, or until `iterate` has moved past them.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass
from operator import attrgetter, itemgetter

import msgspec

from ebbtide.checkpoint.chunks import Attempt, write_chunks
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import Manifest, Mark, Page, StoredLoop, StoredPage

_position = attrgetter("position")
_op = itemgetter(0)


@dataclass(frozen=True)
class Entrance:
    """The start of a step of `iterate`, with the state at that moment."""

    entry: int
    step: int
    position: int
    state: bytes
    # Replay enters only at a finished step and goes through it, so that the guard sees one whole step.
    end: int


@dataclass(frozen=True)
class Draft:
    """What one checkpoint takes from the journal."""

    marks: list[Mark]
    results: list[tuple[int, memoryview]]
    entrances: list[Entrance]
    pages: list[StoredPage]
    loops: list[StoredLoop]

    def write(self, store: Directory, attempt: Attempt) -> tuple[list[StoredPage], list[StoredLoop]]:
        states = write_chunks(store, attempt, "states", (memoryview(way.state) for way in self.entrances))
        loops = self.loops + [
            StoredLoop(way.entry, way.step, way.position, state)
            for way, state in zip(self.entrances, states, strict=True)
        ]
        positions = [mark.position for mark in self.marks] + [op + 1 for op, _ in self.results]
        if not positions:
            return self.pages, loops
        chunks = write_chunks(store, attempt, "results", (content for _, content in self.results))
        page = Page(self.marks, dict(zip(map(_op, self.results), chunks, strict=True)))
        (chunk,) = write_chunks(store, attempt, "page", [memoryview(msgspec.msgpack.encode(page))])
        files = sorted({result.file for result in chunks})
        return [*self.pages, StoredPage(min(positions), max(positions), chunk, files)], loops


class Journal:
    def __init__(self, resumed: Manifest | None) -> None:
        self.result_bytes = 0
        self._marks: list[Mark] = []
        self._results: list[tuple[int, memoryview]] = []
        self._offered: deque[Entrance] = deque()
        self._entrances: dict[int, Entrance] = {}
        self._stored_until = resumed.tail.position if resumed else 0
        self._pages = resumed.pages if resumed else []
        self._loops = resumed.loops if resumed else []

    def add_mark(self, mark: Mark) -> None:
        if mark.position > self._stored_until:
            self._marks.append(mark)

    def add_result(self, op: int, content: memoryview) -> None:
        self._results.append((op, content))
        self.result_bytes += content.nbytes

    def offer(self, entrance: Entrance) -> None:
        self._offered.append(entrance)

    def forget_before(self, floor: int) -> None:
        """All ops below `floor` are finished on all ranks, and no draft is being written."""
        while self._offered and self._offered[0].end <= floor:
            way = self._offered.popleft()
            start, stop = way.entry, way.position
            self._entrances = {
                entry: old for entry, old in self._entrances.items() if not start < entry <= stop
            }
            self._entrances[start] = way
            self._loops = [loop for loop in self._loops if not start <= loop.entry <= stop]
            self._pages = [page for page in self._pages if not (start < page.first and page.last <= stop)]
            marks = self._marks
            del marks[bisect_right(marks, start, key=_position) : bisect_right(marks, stop, key=_position)]
            self._drop_results(
                bisect_left(self._results, start, key=_op), bisect_left(self._results, stop, key=_op)
            )

    def draft(self, floor: int, finished: set[int], position: int) -> Draft:
        marks = self._marks[: bisect_right(self._marks, position, key=_position)]
        results = [(op, content) for op, content in self._results if op < floor or op in finished]
        return Draft(marks, results, list(self._entrances.values()), self._pages, self._loops)

    def stored(self, draft: Draft, manifest: Manifest) -> None:
        del self._marks[: len(draft.marks)]
        self._drop_results(0, len(draft.results))
        self._entrances = {}
        self._pages, self._loops = manifest.pages, manifest.loops

    def _drop_results(self, start: int, stop: int) -> None:
        self.result_bytes -= sum(content.nbytes for _, content in self._results[start:stop])
        del self._results[start:stop]
