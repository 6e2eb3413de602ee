"""The CPU and the GPU as places that hold values, and how a rank tells what hardware it has."""

import os
import platform
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.lib.introspect import opt_func_info

from ebbtide.tasks.fingerprint import hash_of
from ebbtide.tasks.graph import Value
from ebbtide.tasks.output import warn


class Device(Protocol):
    name: str
    xp: Any  # NumPy, or its counterpart

    def activate(self) -> None: ...
    def fetch(self, value: Value) -> Any: ...
    def read_only(self, array: Any) -> Any: ...
    def synchronize(self) -> None: ...
    def keep(self, value: Value, array: Any) -> None: ...


def on_host(value: Value) -> np.ndarray:
    if (host := value.host) is None:
        import cupy

        value.device.device.use()  # each thread starts out on the first GPU
        # The default stream would wait for a running task, which a checkpoint must be able to abandon.
        host = value.host = value.device.get(stream=cupy.cuda.Stream(non_blocking=True))
    return host


class Cpu:
    name = "cpu"
    xp: Any = np

    def activate(self) -> None:
        pass

    def fetch(self, value: Value) -> Any:
        return on_host(value)

    def read_only(self, array: Any) -> Any:
        view = array.view()
        view.setflags(write=False)
        return view

    def synchronize(self) -> None:
        pass

    def keep(self, value: Value, array: Any) -> None:
        value.host = array


class Cuda:
    """One GPU. A task's work is complete before its values are ready, so any thread may copy them out."""

    name = "cuda"

    def __init__(self, cupy: Any, index: int) -> None:
        self.xp = cupy
        self._device = cupy.cuda.Device(index)
        self.model: str = cupy.cuda.runtime.getDeviceProperties(index)["name"].decode()

    def activate(self) -> None:
        self._device.use()

    def fetch(self, value: Value) -> Any:
        if value.device is None:
            value.device = self.xp.asarray(value.host)
        return value.device

    def read_only(self, array: Any) -> Any:
        return array  # CuPy has no such flag

    def synchronize(self) -> None:
        self._device.synchronize()

    def keep(self, value: Value, array: Any) -> None:
        value.device = array


def find_gpu(rank_on_host: int) -> Cuda | None:
    """The ranks of one host take its GPUs in turn."""
    if find_spec("cupy") is None:
        return None
    try:
        import cupy

        count = cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError) as error:  # one image serves nodes with and without a driver
        if Path("/dev/nvidiactl").exists() and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
            warn(f"This rank runs on the CPU alone, since CuPy cannot use the GPU: {error}")
        return None
    return Cuda(cupy, rank_on_host % count) if count else None


def cpu_kind() -> str:
    """Equal wherever the same script computes the same floats: one CPU model, NumPy and C library."""
    info = Path("/proc/cpuinfo")
    first_core = (
        info.read_text().partition("\n\n")[0].splitlines() if info.exists() else [platform.processor()]
    )
    model = [line for line in first_core if line.startswith(("model", "cpu family", "CPU part"))]
    dispatch = {loop["current"] for function in opt_func_info().values() for loop in function.values()}
    return (
        f"{platform.machine()}-{hash_of([model, sorted(dispatch), np.__version__, platform.libc_ver()]):016x}"
    )
