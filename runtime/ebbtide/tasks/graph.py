"""This rank's share of the dependency graph: no threads, no MPI. Callers hold the rank's lock.

A *value* is one version of a tile, and never changes. A *node* is work of this rank that reads or
makes values. A value is held, by reference counting alone, while it is the latest of its tile or a
pending node reads it. A send stays pending until the receiver holds the value, so at every moment
some rank holds each value that an unfinished op needs: that is what a checkpoint saves.
"""

import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any

import numpy as np

from ebbtide.checkpoint.format import Chunk, Key, Region
from ebbtide.tasks.modes import Mode

if TYPE_CHECKING:
    from ebbtide.tasks.binding import Binding

ANYWHERE = -1  # the owner of a value that any rank can read from the checkpoint

# How far the script may run ahead of the work.
MAX_PENDING_NODES = 8192
MAX_PENDING_BYTES = 1 << 30
MAX_UNMERGED_BYTES = 1 << 30


class Value:
    __slots__ = (
        "chunk",
        "copies",
        "device",
        "host",
        "key",
        "next_writer",
        "owner",
        "pinned",
        "readers",
        "ready",
        "region",
        "unmerged",
        "unread_input",
        "waiters",
    )

    def __init__(self, key: Key, region: Region, owner: int, chunk: Chunk | None = None) -> None:
        self.key = key
        self.region = region
        self.owner = owner
        self.chunk = chunk
        self.copies = 0  # a bit for each rank that it is sent to
        self.ready = owner == ANYWHERE
        self.host: np.ndarray | None = None
        self.device: Any = None
        self.readers = 0
        self.waiters: list[Node] = []
        self.next_writer: Node | None = None
        self.pinned = False  # a checkpoint is reading it, so a writer must copy it
        self.unmerged = 0  # its bytes, while it is a `Sum` contribution that counts against the limit
        self.unread_input = False  # given to `put`, and not yet counted against the window

    @property
    def nbytes(self) -> int:
        return math.prod(self.region.shape) * np.dtype(self.region.dtype).itemsize


class Node:
    """As it is, a wait by the script for its inputs: `get`, `save` or `once`."""

    __slots__ = ("blockers", "inputs", "op", "outputs", "weight")

    def __init__(
        self, op: int, inputs: Sequence[Value], outputs: Sequence[Value] = (), weight: int = 0
    ) -> None:
        self.op = op
        self.inputs = inputs
        self.outputs = outputs
        self.weight = weight  # bytes that are held because it is pending
        self.blockers = 0


class Send(Node):
    __slots__ = ("peer", "serial")
    peer: int
    serial: int


class Receive(Node):
    __slots__ = ("serial",)
    serial: int


# A parameter's index and mode, its tile's region, and the values before (None: zeros) and after.
Access = tuple[int, Mode, Region, Value | None, Value | None]


class Run(Node):
    __slots__ = ("accesses", "arguments", "binding", "device", "in_place", "site")
    accesses: list[Access]
    arguments: list[Any]
    binding: "Binding"
    device: str
    in_place: bool
    site: tuple[str, int]


class Graph:
    def __init__(self, rank: int, devices: frozenset[str], wake: Callable[[Node], None]) -> None:
        self.rank = rank
        self.pending: OrderedDict[Node, None] = OrderedDict()
        self.transfers: deque[Send | Receive] = deque()  # those that can start
        self.finished: list[int] = []  # ops finished here that not every rank is known to be past
        self.running_in_place = 0
        self.copy_before_writing = False  # set while a checkpoint waits for `running_in_place` to clear
        self._wake = wake
        self._runnable: dict[str, list[tuple[int, Run]]] = {device: [] for device in devices}
        self._held_back: list[tuple[int, Run]] = []
        self._pending_bytes = 0
        self._unmerged_bytes = 0
        self._sent: Counter[int] = Counter()
        self._received: Counter[int] = Counter()

    def full(self) -> bool:
        return len(self.pending) >= MAX_PENDING_NODES or self._pending_bytes >= MAX_PENDING_BYTES

    def half_empty(self) -> bool:
        return len(self.pending) <= MAX_PENDING_NODES // 2 and self._pending_bytes <= MAX_PENDING_BYTES // 2

    def floor(self, position: int) -> int:
        """All of this rank's ops below it are finished."""
        return next(iter(self.pending)).op if self.pending else position

    def held_values(self) -> Iterator[Value]:
        return (value for node in self.pending for value in node.inputs)

    def bring(self, op: int, value: Value, rank: int) -> None:
        """Have `value` reach `rank`. Both ends count their transfers alike, which pairs them."""
        if value.owner in (ANYWHERE, rank) or value.copies >> rank & 1:
            return
        value.copies |= 1 << rank
        if self.rank == value.owner:
            send = Send(op, [value], weight=value.nbytes)
            send.peer, send.serial = rank, self._sent[rank]
            self._sent[rank] += 1
            self.add(send)
        elif self.rank == rank:
            receive = Receive(op, (), [value], value.nbytes)
            receive.serial = self._received[value.owner]
            self._received[value.owner] += 1
            self.add(receive)

    def add(self, node: Node, replaces: Sequence[Value] = ()) -> None:
        """A node waits for the readers of the values that it `replaces`, so versions do not pile up."""
        for value in replaces:
            if value.readers:
                value.next_writer = node
                node.blockers += 1
        for value in node.inputs:
            if value not in replaces:
                value.readers += 1
            if not value.ready:
                value.waiters.append(node)
                node.blockers += 1
            if value.unread_input:
                value.unread_input = False
                node.weight += value.nbytes
        self.pending[node] = None
        self._pending_bytes += node.weight
        if not node.blockers:
            self._unblocked(node)

    def take(self, device: str, abandonable: bool, below: float = math.inf) -> Run | None:
        """The oldest task that `device` can start. An `abandonable` long task leaves its inputs whole."""
        runnable = self._runnable[device]
        while runnable and runnable[0][0] < below:
            run = heappop(runnable)[1]
            contributions = [value for value in run.outputs if value.unmerged]
            if contributions and self._unmerged_bytes >= MAX_UNMERGED_BYTES and run.op > self.floor(run.op):
                heappush(self._held_back, (run.op, run))
                continue
            self._unmerged_bytes += sum(value.unmerged for value in contributions)
            overwritten = [old for _, mode, _, old, _ in run.accesses if old and mode is Mode.INOUT]
            run.in_place = bool(overwritten) and not (
                self.copy_before_writing
                or (abandonable and run.binding.task.is_long())
                or any(value.pinned for value in overwritten)
            )
            self.running_in_place += run.in_place
            return run
        return None

    def finish(self, node: Node) -> None:
        del self.pending[node]
        self._pending_bytes -= node.weight
        replaced: Sequence[Value | None] = ()
        if isinstance(node, Run):
            self.finished.append(node.op)
            self.running_in_place -= node.in_place
            replaced = [old for _, mode, _, old, _ in node.accesses if mode is Mode.INOUT]
        for value in node.outputs:
            value.ready = True
            for waiter in value.waiters:
                self._unblock(waiter)
            value.waiters.clear()
        for value in node.inputs:
            self._unmerged_bytes -= value.unmerged  # a contribution has one reader: its merge or its send
            if value not in replaced:
                value.readers -= 1
                if not value.readers and value.next_writer:
                    self._unblock(value.next_writer)
                    value.next_writer = None
        if self._held_back:
            self._unblocked(heappop(self._held_back)[1])  # `take` judges it again

    def _unblock(self, node: Node) -> None:
        node.blockers -= 1
        if not node.blockers:
            self._unblocked(node)

    def _unblocked(self, node: Node) -> None:
        if isinstance(node, Run):
            heappush(self._runnable[node.device], (node.op, node))
        elif isinstance(node, Send | Receive):
            self.transfers.append(node)
        self._wake(node)
