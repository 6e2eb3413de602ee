"""The thread that does all of a rank's MPI and checkpointing, whatever the script is doing."""

import time
from collections import deque
from dataclasses import dataclass, field

from ebbtide.protocol.environment import EXIT_STOPPED
from ebbtide.tasks import messages
from ebbtide.tasks.cuts import Cutter, take_report
from ebbtide.tasks.exits import exit_at_once
from ebbtide.tasks.leader import Leader
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.transfers import Transfers
from ebbtide.tasks.world import World

# MPI has to be polled. The pause grows with the time since anything happened.
SHORTEST_PAUSE = 50e-6
BUSY_PAUSE = 500e-6
LONGEST_PAUSE = 0.005
ALONE_PAUSE = 0.02
FLOOR_REPORT_SECONDS = 0.05


@dataclass
class Background:
    rank: Rank
    world: World
    transfers: Transfers
    cutter: Cutter | None  # None without a store
    leader: Leader | None  # None except on rank 0
    requests: deque[bool]  # for a checkpoint, each saying whether to stop
    _verdict: str = "go on"
    _staying: set[int] = field(default_factory=set)
    _reported: tuple[int, bool] = (0, False)
    _reported_at: float = 0.0

    def serve(self) -> None:
        self._staying = set(range(self.world.size)) if self.leader else set()
        active_at = time.monotonic()
        while not self.rank.ended:
            self.rank.news.clear()
            busy = self._step()
            told = self.world.all_told()
            if told and self._verdict == "stop":
                exit_at_once(EXIT_STOPPED)
            if told and self._verdict == "close" and not self._staying:
                return
            if busy:
                active_at = time.monotonic()
            else:
                self.rank.news.wait(self._pause(time.monotonic() - active_at, told))

    def _pause(self, idle_seconds: float, told: bool) -> float:
        if not told or self.transfers.in_flight or (self.cutter and self.cutter.waiting):
            return min(BUSY_PAUSE, max(SHORTEST_PAUSE, idle_seconds / 8))
        if self.world.size == 1:
            return ALONE_PAUSE
        return min(LONGEST_PAUSE, max(SHORTEST_PAUSE, idle_seconds / 8))

    def _step(self) -> bool:
        if self._verdict == "go on":
            while self.requests:
                self.world.tell(0, messages.Request(self.requests.popleft()))
            self._report()
        busy = False
        for source, message in self.world.messages():
            busy |= not isinstance(message, messages.Report) or bool(message.marks)
            self._hear(source, message)
        if self._verdict == "go on":
            busy |= self.transfers.advance()
            if self.cutter:
                self.cutter.advance()
            if self.leader:
                self.leader.advance()
        return busy

    def _report(self) -> None:
        rank, now = self.rank, time.monotonic()
        urgent = rank.guard.marks or rank.drained != self._reported[1]
        if not urgent and now - self._reported_at < FLOOR_REPORT_SECONDS:
            return
        with rank.lock:
            report = take_report(rank)
        if report.marks or (report.floor, report.drained) != self._reported:
            self.world.tell(0, report)
        self._reported, self._reported_at = (report.floor, report.drained), now

    def _hear(self, source: int, message: messages.Message) -> None:
        rank = self.rank
        match message:
            case messages.Received():
                self.transfers.acknowledged(source, message)
            case messages.Result(op, content):
                with rank.lock:
                    rank.results[op] = content
                    rank.changed()
            case messages.Floor(floor):
                with rank.lock:
                    rank.graph.finished = [op for op in rank.graph.finished if op >= floor]
            case messages.Cut() if self.cutter:
                self.cutter.begin(message)
            case messages.Assign() if self.cutter:
                self.cutter.write(message)
            case messages.Verdict("go on") if self.cutter:
                self.cutter.go_on()
            case messages.Verdict(action):
                self._verdict = action
                if action == "close":
                    self.world.tell(0, messages.Leaving())
            case messages.Leaving():
                self._staying.remove(source)
            case _:
                assert self.leader
                self.leader.hear(source, message)
