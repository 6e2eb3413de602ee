"""The wave kernel for CPUs. `scheme` gives its equations, and `cuda` is its twin.

It works on blocks of four rows, which share their vertical neighbours in registers, and takes several
time steps in one pass down the grid, each step one block behind the last, so that they meet in cache.
"""

# mypy: allow-untyped-decorators

import contextlib
import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ebbtide.apps.fwi.scheme import (
    BLOCK_ROWS,
    CENTRE_WEIGHT,
    CORRELATE,
    DAMPING,
    DECAY,
    HALF_DAMPING,
    HALF_DECAY,
    HALO_COLUMNS,
    HALO_ROWS,
    MEMORY_X,
    MEMORY_Z,
    NEIGHBOUR_WEIGHTS,
    RECORD,
    SLOPE_WEIGHTS,
    Medium,
)
from ebbtide.apps.fwi.simd import (
    LANES,
    flush_denormals,
    fma,
    load,
    pointer,
    restore_float_mode,
    splat,
    store,
)

xp = np
Floats = NDArray[np.float32]

_STEPS_PER_PASS = 8
_CACHE_LINE = 64

_inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def zeros(shape: tuple[int, ...]) -> Floats:
    """An array that starts on a cache line. Any other gives the same results, more slowly."""
    size = math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[start : start + size].reshape(shape)


class _Step(NamedTuple):
    """Pointers to the planes that one time step works on."""

    u: Any
    other: Any  # u_previous, which u_next replaces
    memory_x: Any
    memory_z: Any
    courant_squared: Any
    damping_z: Any
    damping_x: Any
    history: Any
    recording: bool
    height: int
    pitch: int


@_inlined
def _slope(field: Any, at: int, stride: int) -> Any:
    """The derivative halfway between `at` and the next cell."""
    near = load(field, at + stride) - load(field, at)
    far = load(field, at + 2 * stride) - load(field, at - stride)
    return fma(splat(SLOPE_WEIGHTS[0]), near, splat(SLOPE_WEIGHTS[1]) * far)


@_inlined
def _add_ring(force: Any, u: Any, at: int, distance: int, vertical: Any) -> Any:
    horizontal = load(u, at - distance) + load(u, at + distance)
    return fma(splat(NEIGHBOUR_WEIGHTS[distance - 1]), vertical + horizontal, force)


@_inlined
def _update_memory(step: _Step, top: int, left: int, right: int) -> None:
    pitch, height, x, z = step.pitch, step.height, step.damping_x, step.damping_z
    for row in range(top, top + BLOCK_ROWS):
        # mz runs one row ahead, because the block's last row takes a derivative of it.
        damping_z = splat(z[DAMPING * height + row])
        half_damping_z = splat(z[HALF_DAMPING * height + row + 1])
        half_decay_z = splat(z[HALF_DECAY * height + row + 1])
        for column in range(left, right, LANES):
            at = row * pitch + column
            gain = damping_z - load(x, HALF_DAMPING * pitch + column)
            memory = fma(gain, _slope(step.u, at, 1), load(step.memory_x, at))
            store(step.memory_x, at, memory * load(x, HALF_DECAY * pitch + column))
            gain = load(x, DAMPING * pitch + column) - half_damping_z
            memory = fma(gain, _slope(step.u, at + pitch, pitch), load(step.memory_z, at + pitch))
            store(step.memory_z, at + pitch, memory * half_decay_z)


@_inlined
def _update_field(step: _Step, top: int, left: int, right: int, absorbing: bool, recording: bool) -> None:
    u, pitch, height, x, z = step.u, step.pitch, step.height, step.damping_x, step.damping_z
    for column in range(left, right, LANES):
        at = top * pitch + column
        up4, up3 = load(u, at - 4 * pitch), load(u, at - 3 * pitch)
        up2, up1 = load(u, at - 2 * pitch), load(u, at - pitch)
        centre, down1 = load(u, at), load(u, at + pitch)
        down2, down3 = load(u, at + 2 * pitch), load(u, at + 3 * pitch)
        for below in range(BLOCK_ROWS):
            down4 = load(u, at + 4 * pitch)
            force = splat(CENTRE_WEIGHT) * centre
            force = _add_ring(force, u, at, 1, up1 + down1)
            force = _add_ring(force, u, at, 2, up2 + down2)
            force = _add_ring(force, u, at, 3, up3 + down3)
            force = _add_ring(force, u, at, 4, up4 + down4)
            inertia = (centre + centre) - load(step.other, at)  # a constant 2 would cost a register
            if absorbing:
                row = top + below
                force = force + (_slope(step.memory_x, at - 1, 1) + _slope(step.memory_z, at - pitch, pitch))
                damping = load(x, DAMPING * pitch + column) + splat(z[DAMPING * height + row])
                decay = load(x, DECAY * pitch + column) * splat(z[DECAY * height + row])
                following = fma(load(step.courant_squared, at), force, fma(damping, centre, inertia)) * decay
            else:
                following = fma(load(step.courant_squared, at), force, inertia)
            store(step.other, at, following)
            if recording:
                store(step.history, at, force)
            up4, up3, up2, up1, centre = up3, up2, up1, centre, down1
            down1, down2, down3 = down2, down3, down4
            at += pitch


@_inlined
def _advance_block(step: _Step, top: int, interior: tuple[int, int, int, int]) -> None:
    first, last = HALO_COLUMNS, step.pitch - HALO_COLUMNS
    left, right = interior[2:] if interior[0] <= top < interior[1] else (last, last)
    strips = ((first, left), (right, last))
    for start, stop in strips:
        _update_memory(step, top, start, stop)
    # Two copies of the hot loop, so that neither has a branch.
    if step.recording:
        _update_field(step, top, left, right, False, True)
    else:
        _update_field(step, top, left, right, False, False)
    for start, stop in strips:
        _update_field(step, top, start, stop, True, step.recording)


@_inlined
def _use_surface(step: _Step, row: int, sources: Any, traces: Any) -> None:
    for column in range(HALO_COLUMNS, step.pitch - HALO_COLUMNS, LANES):
        at = row * step.pitch + column
        source = load(sources, column)
        store(traces, column, load(step.u, at))
        store(step.other, at, fma(load(step.courant_squared, at), source, load(step.other, at)))
        if step.recording:
            store(step.history, at, load(step.history, at) + source)


@_inlined
def _correlate(step: _Step, top: int, image: Any) -> None:
    for at in range(top * step.pitch, (top + BLOCK_ROWS) * step.pitch, LANES):
        store(image, at, fma(load(step.history, at), load(step.u, at), load(image, at)))


@numba.njit(nogil=True, no_cfunc_wrapper=True)
def advance(
    medium: Medium, field: Floats, sources: Floats, traces: Floats, mode: int, history: Floats, image: Floats
) -> None:
    """Take one step for each row of `sources`, and put the surface row before each into `traces`.

    RECORD puts each step's force into `history`. CORRELATE adds u times `history`, last plane first,
    to `image`. The field's first plane is u again after an even number of steps.
    """
    float_mode = flush_denormals()
    height, pitch = medium.courant_squared.shape
    plane, steps = height * pitch, len(sources)
    blocks = (height - 2 * HALO_ROWS) // BLOCK_ROWS
    for first in range(0, steps, _STEPS_PER_PASS):
        depth = min(_STEPS_PER_PASS, steps - first)
        for front in range(blocks + depth - 1):
            for lag in range(max(0, front - blocks + 1), min(depth, front + 1)):
                n, top = first + lag, HALO_ROWS + (front - lag) * BLOCK_ROWS
                step = _Step(
                    pointer(field, n % 2 * plane),
                    pointer(field, (n + 1) % 2 * plane),
                    pointer(field, MEMORY_X * plane),
                    pointer(field, MEMORY_Z * plane),
                    pointer(medium.courant_squared, 0),
                    pointer(medium.damping_z, 0),
                    pointer(medium.damping_x, 0),
                    pointer(history, (steps - 1 - n if mode == CORRELATE else n) * plane),
                    mode == RECORD,
                    height,
                    pitch,
                )
                _advance_block(step, top, medium.interior)
                if top <= medium.surface_row < top + BLOCK_ROWS:
                    _use_surface(
                        step, medium.surface_row, pointer(sources, n * pitch), pointer(traces, n * pitch)
                    )
                if mode == CORRELATE:
                    _correlate(step, top, pointer(image, 0))
    restore_float_mode(float_mode)


# Numba refuses to cache when it finds no writable directory, as in a read-only container.
with contextlib.suppress(RuntimeError):
    advance.enable_caching()
