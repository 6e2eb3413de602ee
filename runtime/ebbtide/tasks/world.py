"""The MPI world, as the background thread uses it: small messages, and values named by a serial number."""

import os
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ebbtide.protocol.environment import fabric_defaults
from ebbtide.tasks.messages import Message

os.environ.update(fabric_defaults(os.environ))  # the import below starts MPI
from mpi4py import MPI

MpiError = MPI.Exception
Request = MPI.Request
_MESSAGE_TAG = 0


class Offer(NamedTuple):
    """A value that has been sent here. It takes no memory until it is received."""

    source: int
    tag: int
    size: int
    message: MPI.Message


class World:
    def __init__(self) -> None:
        self._comm = MPI.COMM_WORLD.Dup()  # the program's own messages stay apart
        self.rank, self.size = self._comm.Get_rank(), self._comm.Get_size()
        host = self._comm.Split_type(MPI.COMM_TYPE_SHARED)
        self.rank_on_host = host.Get_rank()
        host.Free()
        self._value_tags: int = MPI.COMM_WORLD.Get_attr(MPI.TAG_UB) or 32767
        self._decoder = msgspec.msgpack.Decoder(Message)
        self._to_self: deque[Message] = deque()
        self._sending: list[MPI.Request] = []
        self.offers: list[Offer] = []  # taken away by `transfers`
        self._status = MPI.Status()

    def gather_on_all(self, item: Any) -> list[Any]:
        """Only before the background thread starts."""
        return self._comm.allgather(item)

    def tell(self, rank: int, message: Message) -> None:
        if rank == self.rank:
            self._to_self.append(message)
        else:
            self._sending.append(self._comm.Isend(msgspec.msgpack.encode(message), rank, _MESSAGE_TAG))

    def tell_all(self, message: Message) -> None:
        for rank in range(self.size):
            self.tell(rank, message)

    def messages(self) -> Iterator[tuple[int, Message]]:
        """Those that have come, in each sender's order. Never waits for one: MPI's own waits spin."""
        while self._to_self:
            yield self.rank, self._to_self.popleft()
        while self.size > 1 and (probed := self._comm.Improbe(status=self._status)):
            source, tag, size = self._status.Get_source(), self._status.Get_tag(), self._status.Get_count()
            if tag == _MESSAGE_TAG:
                probed.Recv(content := bytearray(size))
                yield source, self._decoder.decode(content)
            else:
                self.offers.append(Offer(source, tag, size, probed))

    def all_told(self) -> bool:
        if self._sending and MPI.Request.Testall(self._sending):
            self._sending.clear()
        return not (self._sending or self._to_self)

    def send_value(self, rank: int, serial: int, content: memoryview) -> MPI.Request:
        return self._comm.Isend(content, rank, self.tag(serial))

    def tag(self, serial: int) -> int:
        return 1 + serial % self._value_tags

    def close(self) -> None:
        self._comm.Free()


def abort() -> None:
    MPI.COMM_WORLD.Abort(1)
