"""Global arrays and their tiles: handles that every rank holds alike. The data is in `graph`'s values."""

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from ebbtide.checkpoint.format import Region
from ebbtide.errors import UsageError

if TYPE_CHECKING:
    from ebbtide.tasks.graph import Value

MAX_TILES = 10_000_000

ShapeLike = SupportsIndex | Sequence[SupportsIndex]


def raw_bytes(array: np.ndarray) -> memoryview:
    """A view of a C-contiguous array, whatever its dtype and however many dimensions it has."""
    return array.reshape(-1).view(np.uint8).data


class Tiling:
    """How an array is cut. Tiles are numbered in C order, and those at the far edges may be smaller."""

    def __init__(self, shape: ShapeLike, dtype: DTypeLike, tile: ShapeLike | None) -> None:
        self.shape = _sizes(shape, "shape")
        self.dtype = np.dtype(dtype)
        self.tile = tuple(max(size, 1) for size in self.shape) if tile is None else _sizes(tile, "tile")
        if self.dtype.kind not in "biufc":
            raise UsageError(f"An array holds numbers or booleans, not {self.dtype}")
        self.dtype = self.dtype.newbyteorder("=")
        if len(self.tile) != len(self.shape) or 0 in self.tile:
            raise UsageError(f"tile={tile} needs a positive size for each dimension of shape {self.shape}")
        self.grid = tuple(max(-(-size // step), 1) for size, step in zip(self.shape, self.tile, strict=True))
        self.count = math.prod(self.grid)
        if self.count > MAX_TILES:
            raise UsageError(f"tile={tile} makes {self.count:,} tiles; the limit is {MAX_TILES:,}")

    def description(self) -> list[Any]:
        return [self.shape, self.dtype.str, self.tile]

    def slices(self, number: int) -> tuple[slice, ...]:
        found = []
        for size, step, tiles in zip(self.shape[::-1], self.tile[::-1], self.grid[::-1], strict=True):
            number, index = divmod(number, tiles)
            found.append(slice(index * step, min(size, (index + 1) * step)))
        return tuple(found[::-1])


class Versions:
    """The latest value of each tile of one array; None is zeros. It lives while a handle to it does."""

    def __init__(self, runtime: object, identity: int, tiling: Tiling) -> None:
        self.runtime = runtime
        self.id = identity
        self.tiling = tiling
        self.latest: list[Value | None] = [None] * tiling.count
        self._regions: dict[int, Region] = {}

    def region(self, number: int) -> Region:
        if (region := self._regions.get(number)) is None:
            slices = self.tiling.slices(number)
            offset = tuple(part.start for part in slices)
            shape = tuple(part.stop - part.start for part in slices)
            region = Region(self.id, self.tiling.shape, self.tiling.dtype.str, offset, shape)
            self._regions[number] = region
        return region


class Handle:
    __slots__ = ("versions",)
    versions: Versions

    @property
    def dtype(self) -> np.dtype:
        return self.versions.tiling.dtype

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise UsageError("This is a handle to distributed data. Pass it to a task, or read it with `rt.get`.")


class Tile(Handle):
    """One tile of an `Array`, to pass to a task or to `get`."""

    __slots__ = ("number",)

    def __init__(self, versions: Versions, number: int) -> None:
        self.versions = versions
        self.number = number

    @property
    def shape(self) -> tuple[int, ...]:
        return self.versions.region(self.number).shape

    @property
    def offset(self) -> tuple[int, ...]:
        """The index of its first element in the whole array."""
        return self.versions.region(self.number).offset

    def __repr__(self) -> str:
        return f"<ebbtide.Tile of shape {self.shape} at {self.offset}, {self.dtype}>"


class Array(Handle):
    """A global array, made by `Runtime.put` or `Runtime.zeros`."""

    __slots__ = ()

    def __init__(self, versions: Versions) -> None:
        self.versions = versions

    @property
    def shape(self) -> tuple[int, ...]:
        return self.versions.tiling.shape

    @property
    def grid(self) -> tuple[int, ...]:
        """The number of tiles along each dimension."""
        return self.versions.tiling.grid

    def tile(self, *index: SupportsIndex) -> Tile:
        """Negative indices count from the end."""
        grid = self.versions.tiling.grid
        if len(index) != len(grid):
            raise IndexError(f"A grid of {grid} tiles takes {len(grid)} indices, not {len(index)}")
        number = 0
        for place, tiles in zip(map(operator.index, index), grid, strict=True):
            if not -tiles <= place < tiles:
                raise IndexError(
                    f"Tile {tuple(map(operator.index, index))} is outside a grid of {grid} tiles"
                )
            number = number * tiles + place % tiles
        return Tile(self.versions, number)

    def __repr__(self) -> str:
        return f"<ebbtide.Array of shape {self.shape} in {self.grid} tiles, {self.dtype}>"


def _sizes(given: Any, name: str) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, given if np.ndim(given) else [given]))
    except TypeError:
        raise UsageError(f"{name}={given!r} must be whole numbers") from None
    if any(size < 0 for size in sizes):
        raise UsageError(f"{name}={given!r} has a negative size")
    return sizes
