"""The threads that run tasks: some on the CPU, and one for the rank's GPU."""

import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from ebbtide.checkpoint.chunks import read_chunk_into
from ebbtide.checkpoint.directory import Directory
from ebbtide.errors import TaskError
from ebbtide.tasks.arrays import raw_bytes
from ebbtide.tasks.devices import Device
from ebbtide.tasks.graph import Run, Value
from ebbtide.tasks.modes import Mode
from ebbtide.tasks.rank import Rank


def load(value: Value, store: Directory | None) -> Value:
    """A value from the checkpoint is read by each rank that needs it, when it first does."""
    if value.chunk and store and value.host is None and value.device is None:
        array = np.empty(value.region.shape, value.region.dtype)
        read_chunk_into(store, value.chunk, raw_bytes(array))
        value.host = array
    return value


class Executor:
    def __init__(
        self, rank: Rank, device: Device, store: Directory | None, on_first_task: Callable[[], None]
    ) -> None:
        self._rank, self._device, self._store = rank, device, store
        self._on_first_task: Callable[[], None] | None = on_first_task

    def serve(self) -> None:
        rank = self._rank
        run: Run | None = None
        self._device.activate()
        while True:
            with rank.lock:
                if run:
                    rank.last_task_at = time.time()
                    rank.finish(run)
                while (run := self._take()) is None:
                    if rank.ended:
                        return
                    rank.work.wait()
            self._execute(run)

    def _take(self) -> Run | None:
        if self._rank.halted or self._rank.ended:
            return None
        return self._rank.graph.take(
            self._device.name, self._store is not None, self._rank.guard.vouched_until
        )

    def _execute(self, run: Run) -> None:
        device, arguments = self._device, run.arguments
        bodies = run.binding.task.bodies
        if device.xp is not np and bodies[device.name] is bodies.get("cpu"):  # CuPy will not mix with NumPy
            arguments[:] = (device.xp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments)
        for index, mode, region, old, _ in run.accesses:
            if old is None:
                array = device.xp.zeros(region.shape, region.dtype)
            else:
                array = device.fetch(load(old, self._store))
                if mode is Mode.INOUT and not run.in_place:
                    array = array.copy()
            arguments[index] = device.read_only(array) if mode is Mode.IN else array
        if self._on_first_task:
            self._on_first_task()
            self._on_first_task = None
        started = time.perf_counter()
        self._call(run)
        run.binding.task.took(time.perf_counter() - started)
        for index, _, _, _, new in run.accesses:
            if new:
                device.keep(new, arguments[index])

    def _call(self, run: Run) -> None:
        task, body = run.binding.task, run.binding.bodies[self._device.name]
        positional = len(run.arguments) - len(task.keywords)
        keywords: dict[str, Any] = dict(zip(task.keywords, run.arguments[positional:], strict=True))
        try:
            returned = body(*run.arguments[:positional], **keywords)
            self._device.synchronize()
        except BaseException as error:
            users_frames = error.__traceback__ and error.__traceback__.tb_next
            trace = "".join(traceback.format_exception(type(error), error, users_frames)).rstrip()
            raise TaskError(f"{self._subject(run)} raised on rank {self._rank.number}:\n{trace}") from None
        if returned is not None:
            raise TaskError(
                f"{self._subject(run)} returned a value, which would be lost. "
                "Write results into an `Out`, `InOut` or `Sum` tile, as in `tile[...] = result`."
            )

    @staticmethod
    def _subject(run: Run) -> str:
        return f"Task `{run.binding.task.name}`, called at {run.site[0]}:{run.site[1]},"
