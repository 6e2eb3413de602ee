"""The checkpoint that an epoch resumes from. Tiles and journal pages are read only when needed."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from ebbtide.checkpoint.chunks import read_struct
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import Chunk, Manifest, Mark, Page


class Checkpoint:
    def __init__(self, store: Directory, manifest: Chunk) -> None:
        self.store = store
        self.manifest = read_struct(store, manifest, Manifest)
        self.tiles = {tile.key: tile.chunk for tile in self.manifest.tiles}
        self.loops = {loop.entry: loop for loop in self.manifest.loops}
        self._finished = set(self.manifest.finished)
        self._read_page = lru_cache(maxsize=4)(lambda chunk: read_struct(store, chunk, Page))
        self._unread = list(self.manifest.pages)

    def finished(self, op: int) -> bool:
        return op < self.manifest.floor or op in self._finished

    def mark_after(self, position: int) -> Mark:
        """The first mark past `position`; at the end of the journal, the tail."""
        for page in self._pages_past(position):
            index = bisect_right(page.marks, position, key=lambda mark: mark.position)
            if index < len(page.marks):
                return page.marks[index]
        return self.manifest.tail

    def result(self, op: int) -> Chunk:
        return next(page.results[op] for page in self._pages_past(op) if op in page.results)

    def _pages_past(self, position: int) -> Iterator[Page]:
        # Replay only moves forward, though a call asks for its result just after its mark.
        while self._unread and self._unread[0].last < position:
            del self._unread[0]
        return (self._read_page(page.chunk) for page in self._unread if page.last > position)
