"""The script's sequence of calls: their ops, the arrays that they make, and replay. All ranks go alike.

An op that the checkpoint has finished makes no node: its values come from the store, if any is needed.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import TracebackType

import numpy as np

from ebbtide.checkpoint.format import Key, Region
from ebbtide.checkpoint.reader import Checkpoint
from ebbtide.errors import UsageError
from ebbtide.placement.plan import Plan
from ebbtide.tasks.arrays import Array, Handle, Tiling, Versions
from ebbtide.tasks.fingerprint import leaves_of
from ebbtide.tasks.graph import ANYWHERE, Value
from ebbtide.tasks.guard import Site, refusal
from ebbtide.tasks.output import Mute, warn
from ebbtide.tasks.rank import Rank

SLOW_REPLAY_SECONDS = 1.0
LONG_REPLAY_OPS = 1000  # with fewer, the time went on the script's own set-up


@dataclass
class Scope:
    """An `iterate` loop in progress. Its steps write only arrays of its state, or made since its entry."""

    entry: int
    carried: dict[int, Versions]
    generators: int  # the global ones, which its steps must leave alone


def site_of_caller(depth: int) -> Site:
    frame = sys._getframe(depth + 1)
    return frame.f_code.co_filename, frame.f_lineno


class Flow:
    """`with flow:` surrounds each call: it takes the lock, and first waits until the call may be made."""

    def __init__(
        self, rank: Rank, plan: Plan, checkpoint: Checkpoint | None, fail: Callable[[BaseException], None]
    ) -> None:
        self.rank, self.plan, self.checkpoint, self.fail = rank, plan, checkpoint, fail
        self.identity = object()  # what arrays and bindings hold, so that they keep no runtime alive
        self.scopes: list[Scope] = []
        self.own_progress = False  # the program reports progress, so `iterate` does not
        self.mute = Mute() if checkpoint and checkpoint.manifest.muted_until >= 0 else None
        self._opened_at = time.thread_time()
        self._suggested = False

    def __enter__(self) -> None:
        rank = self.rank
        if self.mute and self.checkpoint and rank.position >= self.checkpoint.manifest.muted_until:
            self.unmute()
            slow = time.thread_time() - self._opened_at > SLOW_REPLAY_SECONDS
            if slow and rank.position > LONG_REPLAY_OPS and not self.scopes:
                self.suggest_iterate(f"Replay took over {SLOW_REPLAY_SECONDS:g} s")
        rank.lock.acquire()
        try:
            rank.entered = rank.position
            # Tasks that the guard has yet to vouch for cannot run, so waiting for them would never end.
            if rank.graph.full() and rank.position <= rank.guard.vouched_until:
                rank.wait(rank.graph.half_empty)
            elif rank.halted or rank.failure:
                rank.wait()
        except BaseException:
            rank.lock.release()
            raise

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.rank.lock.release()
        if error:
            self.fail(error)

    @contextmanager
    def fatally(self) -> Iterator[None]:
        """For the rest of a call. Once one is half made, the program must not catch an error and go on."""
        try:
            yield
        except BaseException as error:
            self.fail(error)
            raise

    def report_progress(self, done: float, total: float) -> None:
        if self.rank.number == 0 and not self.mute:
            self.rank.progress.append((self.rank.position, done, total))

    def unmute(self) -> None:
        if self.mute:
            self.mute.lift()
            self.mute = None

    def suggest_iterate(self, because: str) -> None:
        if self.rank.number == 0 and not self._suggested:
            self._suggested = True
            warn(f"{because}. With `rt.iterate` for the main loop, a resume would skip its finished steps.")

    def reserve(self, ops: int = 1) -> int:
        self.rank.position += ops
        return self.rank.position - ops

    def restored(self, op: int) -> bool:
        return self.checkpoint is not None and self.checkpoint.finished(op)

    def stored_value(self, key: Key, region: Region) -> Value:
        """It has no chunk, and is never ready, if all of its readers had finished."""
        assert self.checkpoint
        value = Value(key, region, ANYWHERE, self.checkpoint.tiles.get(key))
        value.ready = value.chunk is not None
        return value

    def bring(self, op: int, value: Value, rank: int, site: Site) -> None:
        if value.owner == ANYWHERE and not value.ready:
            assert self.checkpoint
            self.rank.guard.mark(self.rank.position, "task", site)  # most likely names the difference
            raise refusal(self.checkpoint, "the calls differ")
        self.rank.graph.bring(op, value, rank)

    def new_array(self, identity: int, tiling: Tiling) -> Versions:
        versions = Versions(self.identity, identity, tiling)
        self.rank.arrays.add(versions)
        return versions

    def owned(self, handle: object, where: str) -> Versions:
        if not isinstance(handle, Handle):
            raise UsageError(
                f"{where} takes an array made by `rt.put` or `rt.zeros`, not a `{type(handle).__name__}`"
            )
        if handle.versions.runtime is not self.identity:
            raise UsageError(f"{where} was given an array of another Runtime")
        return handle.versions

    def zeros(self, tiling: Tiling, site: Site) -> Array:
        with self:
            versions = self.new_array(self.reserve(), tiling)
            self.rank.guard.calls.append(tiling.description())
            self.rank.guard.passed(self.rank.position, site)
        return Array(versions)

    def put(self, data: np.ndarray, tiling: Tiling, site: Site) -> Array:
        """Each tile is an op of its own, finished once its owner has copied it."""
        rank = self.rank
        leaves = leaves_of(data)
        first = rank.position + bool(rank.guard.calls)
        copies = {
            number: np.array(data[tiling.slices(number)], tiling.dtype, order="C")
            for number in range(tiling.count)
            if self.plan.home(number, tiling.count) == rank.number and not self.restored(first + number)
        }
        with self:
            self.end_segment(site)
            versions = self.new_array(self.reserve(tiling.count), tiling)
            rank.guard.calls.append(tiling.description())
            rank.guard.arguments += leaves
            rank.guard.mark(rank.position, "put", site)
            for number in range(tiling.count):
                key, region = (first + number, 0), versions.region(number)
                if self.restored(first + number):
                    versions.latest[number] = self.stored_value(key, region)
                    continue
                versions.latest[number] = value = Value(key, region, self.plan.home(number, tiling.count))
                if number in copies:
                    value.host, value.ready, value.unread_input = copies[number], True, True
                    rank.graph.finished.append(first + number)
        return Array(versions)

    def end_segment(self, site: Site) -> None:
        """Give the next call a mark of its own, so that a difference in it is named exactly."""
        if self.rank.guard.calls:
            self.reserve()
            self.rank.guard.mark(self.rank.position, "task", site)
