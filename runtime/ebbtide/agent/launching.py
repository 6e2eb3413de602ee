"""Runs this worker's share of Hydra for one epoch, up to the seats that `world` puts ranks in."""

import asyncio
import marshal
import signal
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ebbtide.agent import hydra
from ebbtide.agent.children import Child, Children
from ebbtide.agent.listening import listen
from ebbtide.agent.relaying import Relay
from ebbtide.agent.settings import Settings
from ebbtide.agent.sweeping import Sweeper
from ebbtide.protocol import wire
from ebbtide.protocol.agents import Join, Order, Request

JOIN_SECONDS = 2
_RETRY_SECONDS = 0.1
_SEAT_GONE = "Hydra ended a rank before it began"
_T = TypeVar("_T")


class LaunchError(Exception):
    pass


@dataclass(frozen=True)
class Seat:
    connection: socket.socket  # closing it tells Hydra that the rank has ended
    pmi: socket.socket
    variables: dict[str, str]

    async def wait_until_killed(self) -> None:
        await asyncio.get_running_loop().sock_recv(self.connection, 1)


class Launcher:
    def __init__(self, order: Order, settings: Settings, children: Children, sweeper: Sweeper) -> None:
        self._order, self._settings, self._children, self._sweeper = order, settings, children, sweeper
        self._index = [member.name for member in order.members].index(settings.name)
        self._proxy_commands: list[tuple[str, ...]] = []
        self._all_read = asyncio.Event()
        self._daemons: dict[Child, asyncio.Task[str]] = {}

    async def proxy_command(self, member: int) -> tuple[str, ...]:
        """On the first member, once mpiexec has printed it."""
        await self._all_read.wait()
        return self._proxy_commands[member] if 0 <= member < len(self._proxy_commands) else ()

    async def take_seats(self) -> list[Seat]:
        path = self._sweeper.directory / f"{self._order.epoch}-seats"
        try:
            with listen(path) as listener, ExitStack() as sockets:
                if self._index == 0:
                    self._start(hydra.mpiexec_command(self._settings.mpiexec, self._order.members), path)
                proxy = await self._unless_hydra_ends(asyncio.create_task(self._fetch_proxy_command()))
                self._start(hydra.with_own_proxy(proxy, self._settings.mpiexec), path)
                accepting = asyncio.create_task(self._accept_seats(listener, sockets))
                seats = await self._unless_hydra_ends(accepting)
                sockets.pop_all()
                return seats
        except OSError as error:
            raise LaunchError(f"MPI could not be started: {error}") from None
        finally:
            path.unlink(missing_ok=True)

    async def wait(self) -> None:
        """Until Hydra has ended. Ranks on other workers need it even when ours are done."""
        if self._daemons:
            await asyncio.wait(self._daemons.values())

    def kill(self) -> None:
        for daemon in self._daemons:
            daemon.signal(signal.SIGKILL)

    def _start(self, command: Sequence[str], seat_socket: Path) -> None:
        loop = asyncio.get_running_loop()

        def read(lines: bytes) -> None:
            loop.call_soon_threadsafe(self._read, lines)

        stdout, stderr = Relay(read), Relay(lambda _: None)
        variables = {**self._settings.rank_environment, **hydra.seat_environment(seat_socket)}
        child = self._children.start(command, variables, stdout=stdout.inlet, stderr=stderr.inlet)

        async def last_words() -> str:
            code = await child.wait()
            await asyncio.gather(stdout.finish(), stderr.finish())
            return " ".join([f"{command[0]} ended with code {code}.", *stderr.last_lines()[:3]])

        self._daemons[child] = asyncio.create_task(last_words())

    def _read(self, lines: bytes) -> None:
        self._proxy_commands += hydra.proxy_commands(lines)
        if len(self._proxy_commands) >= len(self._order.members):
            self._all_read.set()

    async def _unless_hydra_ends(self, task: asyncio.Task[_T]) -> _T:
        try:
            await asyncio.wait([task, *self._daemons.values()], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            ended = next(words.result() for words in self._daemons.values() if words.done())
            raise LaunchError(f"MPI could not be started: {ended}")
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _fetch_proxy_command(self) -> tuple[str, ...]:
        """From the first member itself, so that a start needs nothing more of the operator."""
        first = self._order.members[0]
        request = Request(first.name, Join(self._order.epoch, self._index))
        while True:
            try:
                report = await wire.ask(first.address, self._settings.secret, request, 2 * JOIN_SECONDS)
                if report.proxy_command:
                    return report.proxy_command
            except wire.NoAnswer:
                pass
            await asyncio.sleep(_RETRY_SECONDS)

    async def _accept_seats(self, listener: socket.socket, sockets: ExitStack) -> list[Seat]:
        seats = []
        for _ in range(self._order.members[self._index].ranks):
            await _until_readable(listener)
            connection = sockets.enter_context(listener.accept()[0])
            connection.setblocking(False)
            await _until_readable(connection)
            header, descriptors, _, _ = socket.recv_fds(connection, 4, 1)
            if not descriptors:
                raise ConnectionError(_SEAT_GONE)
            pmi = sockets.enter_context(socket.socket(fileno=descriptors[0]))
            variables = marshal.loads(await _receive(connection, int.from_bytes(header, "big")))
            seats.append(Seat(connection, pmi, hydra.variables_for_rank(variables)))
        return seats


async def _until_readable(source: socket.socket) -> None:
    """asyncio has no call that receives descriptors, and its `sock_accept` fails if cancelled late."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(source, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(source)


async def _receive(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := await asyncio.get_running_loop().sock_recv(connection, size - len(data))):
            raise ConnectionError(_SEAT_GONE)
        data += more
    return data
