"""The calls whose outcome is logged, and which replay answers from the log: `get`, `once` and `save`."""

import math
import os
import uuid
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ebbtide.checkpoint.chunks import read_chunk, read_chunk_into
from ebbtide.checkpoint.directory import Directory
from ebbtide.errors import ReplayError
from ebbtide.tasks import plain
from ebbtide.tasks.arrays import Handle, Tile, raw_bytes
from ebbtide.tasks.definition import open_submission
from ebbtide.tasks.devices import on_host
from ebbtide.tasks.executors import load
from ebbtide.tasks.graph import Node
from ebbtide.tasks.guard import Site, spell
from ebbtide.tasks.messages import Result
from ebbtide.tasks.pacer import Pacer
from ebbtide.tasks.submission import Submission
from ebbtide.tasks.survey import Survey, global_generators

LARGE_LOG_BYTES = 1 << 30


class Results:
    def __init__(self, submission: Submission, store: Directory | None) -> None:
        self._submission, self._store = submission, store
        self._flow, self._rank = submission.flow, submission.rank
        self._watches: defaultdict[Site, Pacer] = defaultdict(Pacer)
        self._kept_bytes = 0  # of results outside `iterate`, which stay in the store

    def get(self, handle: Any, site: Site) -> np.ndarray:
        flow = self._flow
        op, node = self._begin("get", handle, range(self._rank.size), site)
        if self._store and not flow.scopes:
            self._kept_bytes += math.prod(handle.shape) * handle.dtype.itemsize
            if self._kept_bytes > LARGE_LOG_BYTES:
                flow.suggest_iterate("Over 1 GiB that `get` returned is kept for replay")
        with flow.fatally():
            if node is None:
                assert flow.checkpoint
                array = np.empty(handle.shape, handle.dtype)
                read_chunk_into(flow.checkpoint.store, flow.checkpoint.result(op), raw_bytes(array))
                return array
            array = self._assemble(handle, node)
            self._finish(node, raw_bytes(array.copy()) if self._rank.journal else None)
            return array

    def once(self, function: Callable[[], object], site: Site, home: dict[str, Any]) -> Any:
        op, node = self._begin("once", None, range(0), site)
        return self._effect(op, node, lambda _: self._call_watched(function, site, home))

    def save(self, handle: Any, path: Path, site: Site) -> None:
        op, node = self._begin("save", handle, range(1), site, path.name)
        self._effect(op, node, lambda node: _write_atomically(self._assemble(handle, node), path))

    def _begin(
        self, call: str, handle: Handle | None, readers: range, site: Site, file: str = ""
    ) -> tuple[int, Node | None]:
        """Waits until the data is here. No node means that the checkpoint has the result."""
        flow, rank = self._flow, self._rank
        array = flow.owned(handle, f"`{call}`") if readers else None
        number = handle.number if isinstance(handle, Tile) else None
        with flow:
            self._submission.settle(site)
            op = flow.reserve()
            rank.guard.calls.append((array and array.id, number, os.fsencode(file)))
            rank.guard.mark(rank.position, call, site)
            node = None
            if not flow.restored(op):
                tiles = [] if array is None else array.latest if number is None else [array.latest[number]]
                values = [value for value in tiles if value]
                for value in values:
                    for reader in readers:
                        flow.bring(op, value, reader, site)
                rank.graph.add(node := Node(op, values if rank.number in readers else ()))
            if node and (rank.size > 1 or call != "get"):
                rank.news.set()
            if node:
                rank.wait(lambda: not node.blockers)
        return op, node

    def _call_watched(self, function: Callable[[], object], site: Site, home: dict[str, Any]) -> object:
        """What the function changed in this process, other ranks and later epochs would not see."""
        pacer, scopes = self._watches[site], self._flow.scopes
        survey = None
        if pacer.due():
            with pacer:
                survey = Survey(home, function)
        generators = scopes and global_generators()
        returned = function()
        for scope in scopes:
            if scope.generators == generators:  # here they are a source of seeds, like the clock
                scope.generators = global_generators()
        if survey and (name := survey.changed()):
            raise ReplayError(
                f"The function given to `once` at {spell(site)} changed `{name}`. It runs on one rank, and "
                "not at all on a resume. Return the value, and make the change outside it."
            )
        return returned

    def _assemble(self, handle: Tile, node: Node) -> np.ndarray:
        whole = np.zeros(handle.shape, handle.dtype)
        for value in node.inputs:
            region = value.region
            place = (
                slice(start, start + size) for start, size in zip(region.offset, region.shape, strict=True)
            )
            whole[... if isinstance(handle, Tile) else tuple(place)] = on_host(load(value, self._store))
        return whole

    def _effect(self, op: int, node: Node | None, perform: Callable[[Node], object]) -> Any:
        flow, rank = self._flow, self._rank
        content: bytes | bytearray
        with flow.fatally():
            if node is None:
                assert flow.checkpoint
                content = read_chunk(flow.checkpoint.store, flow.checkpoint.result(op))
            elif rank.number == 0:
                content = self._perform(node, perform)
            else:
                with rank.lock:
                    rank.wait(lambda: op in rank.results)
                    content = rank.results.pop(op)
                self._finish(node, None)
            return plain.rebuild(plain.loads(content))  # on rank 0 too, so that all hold the same objects

    def _perform(self, node: Node, perform: Callable[[Node], object]) -> bytes:
        rank = self._rank
        with rank.lock:
            rank.wait(lambda: rank.agreed > node.op and not rank.effects_barred)
            rank.in_effect = True
        token = open_submission.set(None)
        try:
            returned = perform(node)
        finally:
            open_submission.reset(token)
        try:
            content = plain.dumps(plain.flatten(returned))
        except plain.NotPlainError as error:
            raise ReplayError(error.explained("The result of `once`")) from None
        self._finish(node, memoryview(content), Result(node.op, content))
        return content

    def _finish(self, node: Node, logged: memoryview | None, shared: Result | None = None) -> None:
        """The op counts as finished once rank 0 has logged it."""
        rank = self._rank
        with rank.lock:
            if rank.journal and logged is not None:
                rank.journal.add_result(node.op, logged)
                rank.graph.finished.append(node.op)
            rank.finish(node)
            if shared:
                rank.in_effect = False
                rank.results_to_share.append(shared)
                rank.news.set()
            rank.wait()


def _write_atomically(array: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            np.save(file, array)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
