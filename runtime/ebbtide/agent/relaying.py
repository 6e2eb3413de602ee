"""Copies a process's output to the worker's own, and remembers how it ended.

Threads do this, so that a slow reader holds up the program but never the agent's heartbeats.
"""

import asyncio
import contextlib
import fcntl
import os
import select
import sys
import termios
import threading
from collections.abc import Callable

_TAIL_BYTES = 4096
_TAIL_LINES = 20
_LONGEST_LINE = 1 << 16
_PARTIAL_LINE_SECONDS = 0.5
_writing = {1: threading.Lock(), 2: threading.Lock()}


class Relay:
    """Hands what is written to `inlet` to `deliver`, in whole lines wherever it can."""

    def __init__(self, deliver: Callable[[bytes], None]) -> None:
        self._deliver = deliver
        self._outlet, self.inlet = os.pipe()
        self._finishing, self._finish = os.pipe()
        self.error: OSError | None = None
        self._tail = b""
        self._done = asyncio.Event()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._run, args=(loop,), daemon=True).start()

    async def finish(self) -> None:
        """Delivers all that was written so far. A stray process may hold the pipe open for ever."""
        os.close(self._finish)  # first, or the thread would spin on the end of the other pipe
        os.close(self.inlet)
        await self._done.wait()

    def last_lines(self) -> list[str]:
        lines = self._tail.decode(errors="replace").replace("\0", "").splitlines()
        return [line for line in lines if line.strip()][-_TAIL_LINES:]

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        # If our own reader is gone, closing the pipe tells the program, as it would in a shell.
        try:
            self._copy()
        except OSError as error:
            self.error = None if isinstance(error, BrokenPipeError) else error
        os.close(self._outlet)
        os.close(self._finishing)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._done.set)

    def _copy(self) -> None:
        poller = select.poll()
        poller.register(self._outlet, select.POLLIN)
        poller.register(self._finishing, select.POLLIN)
        held = b""
        while True:
            ready = dict(poller.poll(_PARTIAL_LINE_SECONDS * 1000 if held else None))
            waiting = int.from_bytes(fcntl.ioctl(self._outlet, termios.FIONREAD, bytes(4)), sys.byteorder)
            data = os.read(self._outlet, waiting) if waiting else b""
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
            held += data
            finishing = self._finishing in ready
            end = max(held.rfind(b"\n"), held.rfind(b"\r")) + 1
            if finishing or not data or len(held) - end > _LONGEST_LINE:
                end = len(held)
            if end:
                self._deliver(held[:end])
            held = held[end:]
            if finishing:
                return


def write_lines(descriptor: int, data: bytes) -> None:
    """In pieces that a pipe keeps whole, since the workers of a local job share one."""
    while data:
        end = data.rfind(b"\n", 0, select.PIPE_BUF) + 1 or data.find(b"\n") + 1 or len(data)
        piece, data = data[:end], data[end:]
        with _writing[descriptor]:
            while piece:
                try:
                    piece = piece[os.write(descriptor, piece) :]
                except BlockingIOError:
                    select.select([], [descriptor], [])
