"""What rank 0 does for the whole world: it compares marks, follows progress, and drives checkpoints."""

import time

from ebbtide.protocol import ranks
from ebbtide.tasks import messages
from ebbtide.tasks.agreement import Agreement
from ebbtide.tasks.coordinator import Coordinator
from ebbtide.tasks.link import AgentLink
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.world import World

FLOOR_STRIDE = 4096
PROGRESS_SECONDS = 0.2


class Leader:
    def __init__(
        self, rank: Rank, world: World, link: AgentLink, coordinator: Coordinator | None, exactly: bool
    ) -> None:
        self._rank, self._world, self._link, self._coordinator = rank, world, link, coordinator
        self._agreement = Agreement(
            world.size, exactly, rank.journal.add_mark if rank.journal else lambda _: None
        )
        self._floors = [0] * world.size
        self._announced_floor = 0
        self._drained: set[int] = set()
        self._progress: ranks.Progress | None = None
        self._progress_at = 0.0
        self._over = False

    def hear(self, source: int, message: messages.Message) -> None:
        coordinator = self._coordinator
        match message:
            case messages.Report(marks, floor, drained):
                self._agreement.hear(source, marks)
                self._floors[source] = floor
                if drained:
                    self._drained.add(source)
                self._move_floor()
            case messages.Request(stop) if coordinator:
                coordinator.schedule.request(time.monotonic(), stop)
            case messages.Request(stop=True):  # with no store, the next epoch starts from the beginning
                self._link.send(ranks.Stopped())
                self._end(messages.Verdict("stop"))
            case messages.Holdings() if coordinator:
                coordinator.hear_holdings(source, message)
            case messages.Written() if coordinator:
                coordinator.hear_written(message)

    def advance(self) -> None:
        drained = len(self._drained) == self._world.size
        if self._progress and (drained or time.monotonic() - self._progress_at >= PROGRESS_SECONDS):
            self._link.send(self._progress)
            self._progress, self._progress_at = None, time.monotonic()
        if self._coordinator:
            self._coordinator.advance(drained)
        elif drained:
            self._end(messages.Verdict("close"))

    def _move_floor(self) -> None:
        rank, floor = self._rank, min(self._floors)
        cutting = self._coordinator and self._coordinator.round  # the floor may have passed that cut
        with rank.lock:
            rank.agreed = self._agreement.position
            rank.changed()
            # The script runs ahead of the work, so progress counts only once the work has caught up.
            while rank.progress and rank.progress[0][0] <= floor:
                self._progress = ranks.Progress(*rank.progress.popleft()[1:])
            if rank.journal and not cutting:
                rank.journal.forget_before(floor)
        if floor >= self._announced_floor + FLOOR_STRIDE and not cutting and not self._drained:
            self._announced_floor = floor
            self._world.tell_all(messages.Floor(floor))

    def _end(self, verdict: messages.Verdict) -> None:
        if not self._over:
            self._over = True
            self._world.tell_all(verdict)
