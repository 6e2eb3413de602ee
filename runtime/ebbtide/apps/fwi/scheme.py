"""The finite-difference scheme and its memory layout, shared by the `cpu` and `cuda` kernels.

With c = (velocity * dt / spacing)^2 and dampings sx, sz that are zero outside the absorbing layer:

    mx <- (mx + (sz - sx) Dx u) / (1 + sx)        half a cell to the right; mz likewise, half a cell down
    force = Laplacian(u) + Dx mx + Dz mz + source
    (1 + sx) (1 + sz) u_next = c force + (2 + sx + sz) u - u_previous

This is a perfectly matched layer in which each axis is stretched by 1 + s / (1 - delay). Divided by c,
the operator is symmetric in space and invariant in time, so its exact adjoint is the same kernel fed
with time-reversed data.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A NumPy array for the CPU kernel, a CuPy array for the CUDA kernel.
DeviceArray = Any

# Second derivative, 8th order: the weights of the neighbours at distances 1 to 4.
NEIGHBOUR_WEIGHTS = (8 / 5, -1 / 5, 8 / 315, -1 / 560)
CENTRE_WEIGHT = -4 * sum(NEIGHBOUR_WEIGHTS)
# Staggered first derivative, 4th order, at distances 1/2 and 3/2. Applied twice it is nowhere larger
# than the second derivative above, which the layer needs to be stable.
SLOPE_WEIGHTS = (9 / 8, -1 / 24)
# The largest stable velocity * dt / spacing.
COURANT_LIMIT = (2 / (4 * (NEIGHBOUR_WEIGHTS[0] + NEIGHBOUR_WEIGHTS[2]))) ** 0.5

# Zero cells around the grid. The columns are twice the stencil's reach, to keep rows aligned.
HALO_ROWS, HALO_COLUMNS = 4, 8
# The CPU kernel advances this many cells at once, so the grid is a whole number of such blocks.
BLOCK_ROWS, BLOCK_COLUMNS = 4, 8

LAYER_CELLS = 14
# The damping per step at the outer edge of the layer, for a time step at the stability limit.
PEAK_DAMPING = 2.5

# What a kernel does with `history` besides stepping.
PROPAGATE, RECORD, CORRELATE = range(3)
# The rows of a damping profile: s and 1 / (1 + s), on the cells and half a cell further.
DAMPING, DECAY, HALF_DAMPING, HALF_DECAY = range(4)
# The planes of a wavefield: u at even and odd steps, then the layer's memory.
MEMORY_X, MEMORY_Z, PLANES = 2, 3, 4


class Medium(NamedTuple):
    """What a kernel needs to know of the earth, on the padded grid."""

    courant_squared: DeviceArray
    damping_z: DeviceArray
    damping_x: DeviceArray
    # Top, bottom, left and right bounds of the blocks that the layer does not reach.
    interior: tuple[int, int, int, int]
    # Sources and receivers lie on this row.
    surface_row: int


@dataclass(frozen=True)
class Grid:
    """A model of nz by nx cells, inside an absorbing layer, inside a halo."""

    nz: int
    nx: int
    layer: int = LAYER_CELLS

    @property
    def shape(self) -> tuple[int, int]:
        return (
            _round_up(self.nz + 2 * self.layer, BLOCK_ROWS) + 2 * HALO_ROWS,
            _round_up(self.nx + 2 * self.layer, BLOCK_COLUMNS) + 2 * HALO_COLUMNS,
        )

    @property
    def rows(self) -> slice:
        return slice(HALO_ROWS + self.layer, HALO_ROWS + self.layer + self.nz)

    @property
    def columns(self) -> slice:
        return slice(HALO_COLUMNS + self.layer, HALO_COLUMNS + self.layer + self.nx)

    @property
    def with_layer(self) -> tuple[slice, slice]:
        return (
            slice(HALO_ROWS, self.rows.stop + self.layer),
            slice(HALO_COLUMNS, self.columns.stop + self.layer),
        )

    def medium(self, kernels: Any, courant: DeviceArray) -> Medium:
        """Continue velocity * dt / spacing into the layer. Beyond it c = 0, which holds u at zero."""
        xp = kernels.xp
        squared = kernels.zeros(self.shape)
        squared[self.with_layer] = xp.pad(courant * courant, self.layer, mode="edge")
        return Medium(
            squared,
            xp.asarray(self._damping(self.rows, self.shape[0])),
            xp.asarray(self._damping(self.columns, self.shape[1])),
            (
                *self._undamped(self.rows, self.shape[0], HALO_ROWS, BLOCK_ROWS),
                *self._undamped(self.columns, self.shape[1], HALO_COLUMNS, BLOCK_COLUMNS),
            ),
            self.rows.start,
        )

    def fold(self, padded: DeviceArray) -> DeviceArray:
        """The adjoint of continuing a model into the layer: each edge cell collects its copies."""
        folded = padded[self.with_layer]
        for size in (self.nz, self.nx):
            inner = folded[self.layer : self.layer + size].copy()
            inner[0] += folded[: self.layer].sum(axis=0)
            inner[-1] += folded[self.layer + size :].sum(axis=0)
            folded = inner.T
        return folded

    def _damping(self, model: slice, size: int) -> NDArray[np.float32]:
        profile = []
        for position in (np.arange(size), np.arange(size) + 0.5):
            depth = np.maximum(model.start - position, position - (model.stop - 1)).clip(0, self.layer)
            damping = PEAK_DAMPING * (depth / max(self.layer, 1)) ** 3
            profile += [damping, 1 / (1 + damping)]
        return np.array(profile, np.float32)

    def _undamped(self, model: slice, size: int, halo: int, block: int) -> tuple[int, int]:
        if not self.layer:
            return halo, size - halo
        # The derivative of the layer's memory reaches two cells into the model.
        start = _round_up(model.start + 2, block)
        return start, max(start, (model.stop - 2) // block * block)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
