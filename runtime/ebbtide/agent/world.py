"""This worker's part of one epoch: from the order, through its ranks, to the report."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from ebbtide.agent.children import Children
from ebbtide.agent.heartbeats import Heartbeats
from ebbtide.agent.launching import Launcher, LaunchError, Seat
from ebbtide.agent.pmi import PmiTap
from ebbtide.agent.rank import Rank
from ebbtide.agent.settings import Settings
from ebbtide.agent.sweeping import Sweeper
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.log import finish
from ebbtide.protocol import environment, ranks
from ebbtide.protocol.agents import Order, Wish, WorldReport

_LAST_WORDS_SECONDS = 1  # for a rank to end by itself once Hydra has given up the world
_WATCH_AFTER_END_SECONDS = 60  # a dead peer may be why it ended, and somebody has to say so
_LONGEST_ERROR = 1000  # characters


class World:
    def __init__(
        self, order: Order, settings: Settings, children: Children, sweeper: Sweeper, tell: Callable[[], None]
    ) -> None:
        self._order, self._settings, self._children, self._sweeper = order, settings, children, sweeper
        self._tell = tell
        self._report = WorldReport(order.epoch, checkpoint_requests=order.checkpoint_requests)
        self._ranks: list[Rank] = []
        self._closed: list[ranks.Closed] = []
        self._heartbeats = Heartbeats(order.members, settings.name, settings.secret, tell)
        self._watching = asyncio.create_task(self._heartbeats.run())
        self._seating: asyncio.Task[list[Seat]] | None = None
        self.launcher = Launcher(order, settings, children, sweeper)
        self.ended = asyncio.Event()

    @property
    def epoch(self) -> int:
        return self._order.epoch

    def report(self) -> WorldReport:
        saves = bool(self._settings.rank_environment.get(environment.CHECKPOINT_DIR))
        return msgspec.structs.replace(
            self._report,
            resumable=saves and any(rank.runtime_open for rank in self._ranks),
            ranks_alive=any(rank.is_alive for rank in self._ranks),
            suspects={} if self._watching.done() else self._heartbeats.suspects(),
        )

    def wish(self, wish: Wish) -> None:
        if wish <= self._report.wish:
            return
        self._note(wish=wish)
        if self._seating:
            self._seating.cancel()
        if wish is not Wish.STOP:
            for rank in self._ranks:
                rank.kill()
            self.launcher.kill()
        else:
            for rank in self._ranks:
                rank.stop()

    def request_checkpoints(self, count: int) -> None:
        if count > self._report.checkpoint_requests:
            self._note(checkpoint_requests=count)
            for rank in self._ranks:
                rank.checkpoint()

    async def run(self, previous: "World | None") -> None:
        try:
            if previous:
                await previous.clear_away()
            if seats := await self._take_seats():
                await asyncio.gather(*(self._run_rank(seat, len(seats)) for seat in seats))
        finally:
            self._note(ended_at=time.time())
            self.ended.set()
            asyncio.get_running_loop().call_later(_WATCH_AFTER_END_SECONDS, self._watching.cancel)
        await self.launcher.wait()

    def finish_stores(self) -> None:
        """Blocks on the file system."""
        while self._closed:
            if (closed := self._closed.pop()).store:
                finish(Directory(Path(closed.store)), closed.job, closed.epoch)

    async def clear_away(self) -> None:
        self.wish(Wish.ABORT)
        self._watching.cancel()
        await self.ended.wait()
        await self.launcher.wait()
        self._sweeper.sweep()

    async def _take_seats(self) -> list[Seat]:
        if self._report.wish is not Wish.RUN:
            return []
        self._seating = asyncio.create_task(self.launcher.take_seats())
        await asyncio.wait([self._seating])
        try:
            return self._seating.result()
        except LaunchError as error:
            self._note(launch_error=str(error)[:_LONGEST_ERROR])
        except asyncio.CancelledError:
            pass
        self.launcher.kill()
        return []

    async def _run_rank(self, seat: Seat, local_ranks: int) -> None:
        with seat.connection, seat.pmi:
            if self._report.wish is not Wish.RUN:
                return
            number = int(seat.variables["PMI_RANK"])
            rank = Rank(number, self._sweeper.directory / f"{self.epoch}-{number}", self._hear)
            pmi = PmiTap(seat.pmi, self._sweeper.add_files, rank.aborted, lambda: self._note(uses_mpi=True))
            with pmi.ranks_end:
                rank.start(
                    self._children, self._settings.command, self._variables(seat), pmi.ranks_end.fileno()
                )
            self._ranks.append(rank)
            self._note(started=len(self._ranks) == local_ranks)

            following = asyncio.create_task(self._follow_hydra(seat, rank))
            ending = await rank.wait(pmi)
            following.cancel()
            await asyncio.wait([following])
            self._note(exits=(*self._report.exits, ending))

    def _variables(self, seat: Seat) -> dict[str, str]:
        variables = {**self._settings.rank_environment, **seat.variables, environment.EPOCH: str(self.epoch)}
        if self._order.stop_after is not None:
            variables[environment.STOP_AFTER] = str(self._order.stop_after)
        return variables

    async def _follow_hydra(self, seat: Seat, rank: Rank) -> None:
        with contextlib.suppress(ConnectionError):
            await seat.wait_until_killed()
        await asyncio.sleep(_LAST_WORDS_SECONDS)
        rank.kill()

    def _hear(self, message: ranks.FromRank) -> None:
        match message:
            case ranks.Progress():
                self._report = msgspec.structs.replace(self._report, progress=message)
            case ranks.Opened():
                self._note(opened=self._where_work_resumed(message))
            case ranks.Computing(at=at):
                self._note(computing_at=min(at, self._report.computing_at or at))
            case ranks.Checkpointed():
                self._note(checkpointed=message, checkpoint_error=None)
            case ranks.CheckpointFailed():
                self._note(checkpoint_error=message.message[:_LONGEST_ERROR])
            case ranks.Stopped():
                self._note(stopped=True)
            case _:
                if isinstance(message, ranks.Closed):
                    self._closed.append(message)
                self._tell()

    def _where_work_resumed(self, latest: ranks.Opened) -> ranks.Opened:
        """Of a script's several `Runtime`s, the last to resume before the epoch's first task."""
        earlier = self._report.opened
        if earlier is None:
            return latest
        resumed = latest if latest.checkpoint is not None and not self._report.computing_at else earlier
        return msgspec.structs.replace(resumed, bitwise=earlier.bitwise and latest.bitwise)

    def _note(self, **news: Any) -> None:
        self._report = msgspec.structs.replace(self._report, **news)
        self._tell()
