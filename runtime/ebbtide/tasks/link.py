"""A rank's connection to its agent, if it has one. The messages are in `protocol.ranks`."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec

from ebbtide.protocol import ranks


class AgentLink:
    def __init__(self, path: str | None, hello: ranks.Hello, on_request: Callable[[bool], None]) -> None:
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()
        if path:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect(path)
            self.send(hello)
            listener = threading.Thread(target=self._listen, args=(self._socket, on_request), daemon=True)
            listener.start()

    @property
    def connected(self) -> bool:
        return self._socket is not None

    def send(self, message: ranks.Message) -> None:
        with self._lock, suppress(OSError):  # the listener acts on a lost agent
            if self._socket:
                self._socket.sendall(ranks.encode(message))

    def close(self) -> None:
        with self._lock:
            connection, self._socket = self._socket, None
        if connection:
            with connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _listen(self, connection: socket.socket, on_request: Callable[[bool], None]) -> None:
        with suppress(OSError), connection.makefile("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):  # from a newer agent
                    on_request(msgspec.json.decode(line, type=ranks.ToRank).stop)
        if self.connected:
            os._exit(1)  # nobody is left to end this rank
