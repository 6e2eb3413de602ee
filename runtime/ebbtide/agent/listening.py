"""The agent's end of one rank's socket; `ebbtide.protocol.ranks` has the messages."""

import asyncio
import contextlib
import socket
from collections.abc import Callable
from pathlib import Path

import msgspec

from ebbtide.protocol import ranks

_LONGEST_MESSAGE = 1 << 20
_decoder: msgspec.json.Decoder[ranks.FromRank] = msgspec.json.Decoder(ranks.FromRank)


class RankSocket:
    """It reads without awaiting, so that `close` cannot miss what a rank said just before it died."""

    def __init__(
        self, path: Path, hear: Callable[[ranks.FromRank], None], hung_up: Callable[[], None]
    ) -> None:
        self._path, self._hear, self._hung_up = path, hear, hung_up
        self._loop = asyncio.get_running_loop()
        self._unread: dict[socket.socket, bytes] = {}  # a connection for each `Runtime`, in turn
        self._listener = listen(path)
        self._loop.add_reader(self._listener, self.catch_up)

    def send(self, message: ranks.ToRank) -> None:
        for connection in self._unread:
            with contextlib.suppress(OSError):
                connection.send(ranks.encode(message))

    def catch_up(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                connection, _ = self._listener.accept()
                connection.setblocking(False)
                self._unread[connection] = b""
                self._loop.add_reader(connection, self.catch_up)
        for connection in list(self._unread):
            self._read(connection)

    def close(self) -> None:
        self.catch_up()
        for each in (self._listener, *self._unread):
            self._loop.remove_reader(each)
            each.close()
        self._unread.clear()
        self._path.unlink(missing_ok=True)

    def _read(self, connection: socket.socket) -> None:
        try:
            while data := connection.recv(1 << 16):
                *lines, rest = (self._unread[connection] + data).split(b"\n")
                self._unread[connection] = rest[:_LONGEST_MESSAGE]
                for line in lines:
                    with contextlib.suppress(msgspec.DecodeError):  # from a newer runtime, or too long
                        self._hear(_decoder.decode(line))
        except BlockingIOError:
            return
        except ConnectionError:
            pass
        self._loop.remove_reader(connection)
        connection.close()
        del self._unread[connection]
        if not self._unread:
            self._hung_up()


def listen(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen(socket.SOMAXCONN)
    listener.setblocking(False)
    return listener
