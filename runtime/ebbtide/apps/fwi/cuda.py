"""The wave kernel for CUDA devices: `wave.cu` behind the interface of `cpu`."""

import functools
from importlib import resources
from typing import Any

import cupy
import numpy as np

from ebbtide.apps.fwi import scheme
from ebbtide.apps.fwi.scheme import DeviceArray, Medium

xp = cupy

_THREADS_X, _THREADS_Y = 32, 8
# As on the CPU, fuse only where the source says so. CuPy adds the option that flushes denormals.
OPTIONS = ("--fmad=false",)
_SHARED_NAMES = (
    *("CENTRE_WEIGHT", "NEIGHBOUR_WEIGHTS", "SLOPE_WEIGHTS", "HALO_ROWS", "HALO_COLUMNS"),
    *("RECORD", "CORRELATE", "DAMPING", "DECAY", "HALF_DAMPING", "HALF_DECAY", "MEMORY_X", "MEMORY_Z"),
)


def source() -> str:
    defines = "".join(f"#define {name} {_literal(getattr(scheme, name))}\n" for name in _SHARED_NAMES)
    return defines + resources.files(__package__).joinpath("wave.cu").read_text()


def _literal(value: float | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(_literal, value)) + "}"
    return f"({value!r}f)" if isinstance(value, float) else str(value)


@functools.cache
def _kernel(name: str) -> Any:
    return cupy.RawKernel(source(), name, options=OPTIONS)


def zeros(shape: tuple[int, ...]) -> DeviceArray:
    return cupy.zeros(shape, np.float32)


def advance(
    medium: Medium,
    field: DeviceArray,
    sources: DeviceArray,
    traces: DeviceArray,
    mode: int,
    history: DeviceArray,
    image: DeviceArray,
) -> None:
    """See `cpu.advance`."""
    height, pitch = medium.courant_squared.shape
    threads = (_THREADS_X, _THREADS_Y)
    blocks = (-(-pitch // _THREADS_X), -(-height // _THREADS_Y))
    grid = (field, medium.damping_z, medium.damping_x, *map(np.int32, (height, pitch, *medium.interior)))
    rest = (
        *(np.int32(len(sources)), medium.courant_squared, np.int32(medium.surface_row)),
        *(sources, traces, np.int32(mode), history, image),
    )
    for step in range(len(sources)):
        _kernel("update_memory")(blocks, threads, (*grid, np.int32(step)))
        _kernel("update_field")(blocks, threads, (*grid, np.int32(step), *rest))
