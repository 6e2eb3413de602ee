"""Stands between a rank and Hydra on their PMI socket, to overhear three things.

Any word shows that the rank uses MPI. The world's name tells which shared memory to sweep. And
`MPI_Abort` only sends its exit code this way and then returns, trusting the launcher to kill the rank.
"""

import asyncio
import contextlib
import re
import socket
from collections.abc import Callable

_WORLD_NAME = re.compile(rb"cmd=my_kvsname .*?kvsname=(\S+)")
_ABORT = re.compile(rb"cmd=abort\b(?: exitcode=(-?\d+))?")


class PmiTap:
    def __init__(
        self,
        hydra: socket.socket,
        on_shared_memory: Callable[[str], None],
        on_abort: Callable[[int], None],
        on_first_use: Callable[[], None],
    ) -> None:
        self._hydra, self._on_shared_memory, self._on_abort = hydra, on_shared_memory, on_abort
        self._on_first_use = on_first_use
        self.used = False
        self._ours, self.ranks_end = socket.socketpair()
        self._ours.setblocking(False)
        self._hydra.setblocking(False)
        self._requests = asyncio.create_task(_forward(self._ours, self._hydra, self._hear_request))
        self._answers = asyncio.create_task(_forward(self._hydra, self._ours, self._hear_answer))

    async def close(self) -> None:
        """Once the rank is dead. What it sent before is still heard."""
        with contextlib.suppress(OSError):
            self._ours.shutdown(socket.SHUT_RD)
        self._answers.cancel()
        await asyncio.wait([self._requests, self._answers])
        self._ours.close()
        self._hydra.close()

    def _hear_request(self, data: bytes) -> None:
        if not self.used:
            self.used = True
            self._on_first_use()
        if abort := _ABORT.search(data):
            self._on_abort(int(abort[1] or 1) % 256 or 1)

    def _hear_answer(self, data: bytes) -> None:
        if named := _WORLD_NAME.search(data):
            self._on_shared_memory(f"/dev/shm/mpich_*_{_fnv1a(named[1]):x}_*")


async def _forward(source: socket.socket, sink: socket.socket, hear: Callable[[bytes], None]) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        while data := await loop.sock_recv(source, 1 << 16):
            hear(data)
            await loop.sock_sendall(sink, data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _fnv1a(data: bytes) -> int:
    """The hash of the world's name that MPICH puts in the names of its files."""
    digest = 0x811C9DC5
    for byte in data:
        digest = (digest ^ byte) * 0x01000193 & 0xFFFFFFFF
    return digest
