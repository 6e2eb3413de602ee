"""The agent's life: it answers requests, goes from one world to the next, and leaves on SIGTERM."""

import asyncio
import contextlib
import secrets
import signal
import time
from collections.abc import Callable

from ebbtide.agent.children import Children
from ebbtide.agent.launching import JOIN_SECONDS
from ebbtide.agent.settings import Settings
from ebbtide.agent.sweeping import Sweeper
from ebbtide.agent.world import World
from ebbtide.protocol import wire
from ebbtide.protocol.agents import Join, Order, Probe, Report, Request, Wish

_LONGEST_POLL_SECONDS = 60
_DEAD_PEER_SECONDS = 10  # a stop needs every rank, so a leaving agent gives it up after this silence
_STOP_SECONDS = 600  # on a laptop no kubelet follows SIGTERM with SIGKILL
_LINGER_SECONDS = 2  # for the other workers' ranks to end, and for the last report to be fetched


class Agent:
    def __init__(self, settings: Settings, sweeper: Sweeper) -> None:
        self._settings, self._sweeper = settings, sweeper
        self._incarnation = secrets.token_hex(6)
        self._world: World | None = None
        self._revision = 0
        self._changed = asyncio.Event()
        self._leaving = asyncio.Event()
        self._dismissed = False
        self._callers: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        self._children = Children(self._sweeper)
        self._leave_on_signals()
        server = await asyncio.start_server(self._accept, sock=self._settings.listener)
        async with asyncio.TaskGroup() as self._worlds:
            await self._leaving.wait()
            if self._world:
                await self._wind_up(self._world)
        server.close()

    def _leave_on_signals(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._leave)
        if self._settings.lifeline is not None:
            loop.add_reader(self._settings.lifeline, self._leave)

    def _leave(self) -> None:
        if self._settings.lifeline is not None:
            asyncio.get_running_loop().remove_reader(self._settings.lifeline)
        self._leaving.set()
        self._tell()

    async def _wind_up(self, world: World) -> None:
        was_running = not world.ended.is_set()
        world.wish(Wish.STOP)
        deadline = time.monotonic() + _STOP_SECONDS
        while not world.ended.is_set():
            await self._wait_until(world.ended.is_set, 1)
            peer_is_dead = max(world.report().suspects.values(), default=0) > _DEAD_PEER_SECONDS
            if peer_is_dead or time.monotonic() > deadline:
                world.wish(Wish.ABORT)
        if was_running:
            await self._wait_until(lambda: self._dismissed, _LINGER_SECONDS)
        await world.clear_away()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answering = wire.answer(reader, writer, self._settings.name, self._settings.secret, self._respond)
        caller = asyncio.create_task(answering)
        self._callers.add(caller)
        caller.add_done_callback(self._callers.discard)

    async def _respond(self, request: Request) -> Report:
        proxy_command: tuple[str, ...] = ()
        match request.body:
            case Order() as order:
                if order.succeeded and self._world:
                    await asyncio.to_thread(self._world.finish_stores)
                self._obey(order)
            case Probe(revision=revision, wait=wait):
                await self._wait_until(lambda: self._revision != revision, min(wait, _LONGEST_POLL_SECONDS))
            case Join() as join:
                proxy_command = await self._proxy_command(join)
        world = self._world.report() if self._world else None
        return Report(self._incarnation, self._revision, self._leaving.is_set(), world, proxy_command)

    def _obey(self, order: Order) -> None:
        if order.wish is Wish.EXIT:
            self._dismissed = True
            if self._world:
                self._world.wish(Wish.EXIT)
            self._leave()
            return
        is_member = any(member.name == self._settings.name for member in order.members)
        is_new = not self._world or order.epoch > self._world.epoch
        if is_member and is_new and not self._leaving.is_set():
            previous = self._world
            self._world = World(order, self._settings, self._children, self._sweeper, self._tell)
            self._worlds.create_task(self._world.run(previous))
            self._tell()
        if self._world and order.epoch == self._world.epoch:
            self._world.wish(order.wish)
            self._world.request_checkpoints(order.checkpoint_requests)

    async def _proxy_command(self, join: Join) -> tuple[str, ...]:
        """A member's order may arrive before ours."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(JOIN_SECONDS):
                await self._wait_until(lambda: bool(self._world and self._world.epoch >= join.epoch), None)
                if self._world and self._world.epoch == join.epoch:
                    return await self._world.launcher.proxy_command(join.member)
        return ()

    async def _wait_until(self, condition: Callable[[], bool], seconds: float | None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()

    def _tell(self) -> None:
        self._revision += 1
        self._changed.set()
        self._changed = asyncio.Event()
