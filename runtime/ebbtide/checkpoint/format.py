"""Everything that is stored, as `docs/checkpoints.md` describes it. Nothing here names a rank or device.

Each call of a program takes one or more consecutive *ops*, numbered from 0. A *position* is the number
of ops taken so far. A *key* names one version of a tile: the op that wrote it, and which of its outputs.
"""

from typing import Literal

from msgspec import Struct

VERSION = 1

Key = tuple[int, int]


class Chunk(Struct, frozen=True, array_like=True):
    """Bytes in an immutable file."""

    file: str
    offset: int
    size: int
    xxh3: int


class Versioned(Struct, frozen=True):
    format: int


class Record(Versioned, frozen=True):
    """One entry of the log. The last one alone tells the state of the store."""

    action: Literal["claim", "commit", "finish"]
    job: str
    epoch: int
    writer: str  # random, so that a writer knows its own records
    manifest: Chunk | None


class Region(Struct, frozen=True, array_like=True):
    """Where a tile lies in its global array, which is named by the op that created it."""

    array: int
    array_shape: tuple[int, ...]
    dtype: str
    offset: tuple[int, ...]
    shape: tuple[int, ...]


class StoredTile(Struct, frozen=True, array_like=True):
    key: Key
    region: Region
    chunk: Chunk


class Fingerprint(Struct, frozen=True, array_like=True):
    """Plain data, reduced so that it can be compared exactly or to rounding."""

    structure: int  # all but the floats
    floats: int
    sketch: tuple[float, ...]  # weighted sums, which rounding barely moves


class FunctionPrint(Struct, frozen=True, array_like=True):
    name: str
    bytecode: int
    source: int
    named: tuple[tuple[str, Fingerprint], ...]  # the plain values that it names


class Mark(Struct, frozen=True, array_like=True):
    """What the program did since the mark before."""

    position: int
    call: str
    site: str
    calls: int
    arguments: Fingerprint
    functions: tuple[FunctionPrint, ...]


class Page(Struct, frozen=True):
    """What one checkpoint added to the journal."""

    marks: list[Mark]
    results: dict[int, Chunk]  # of `get` and `once`, by op


class StoredPage(Struct, frozen=True):
    first: int  # the least and the greatest position that it bears on
    last: int
    chunk: Chunk
    files: list[str]  # those that its results lie in


class StoredLoop(Struct, frozen=True):
    """Replay may jump from the `iterate` call that ends at `entry` to the start of `step`."""

    entry: int
    step: int
    position: int
    state: Chunk


class Manifest(Versioned, frozen=True):
    number: int
    cut_at: float
    last_task_at: float | None
    floor: int  # all ops below it are finished
    finished: list[int]  # and so are these
    tail: Mark  # ends at the furthest position that any rank had reached
    muted_until: int
    tiles: list[StoredTile]
    pages: list[StoredPage]
    loops: list[StoredLoop]
    cpus: list[str]  # every kind that has run the job
    gpus: list[str]  # likewise; "" stands for a rank with none

    def files(self) -> set[str]:
        chunks = [tile.chunk for tile in self.tiles] + [page.chunk for page in self.pages]
        chunks += [loop.state for loop in self.loops]
        return {chunk.file for chunk in chunks}.union(*(page.files for page in self.pages))
