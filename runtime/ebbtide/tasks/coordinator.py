"""On rank 0: decides when to checkpoint, joins the ranks' cuts into one, and commits it.

One checkpoint is `Cut` -> `Holdings` -> `Assign` -> `Written` -> commit -> `Verdict`.
"""

import time
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from ebbtide.checkpoint.chunks import delete_files
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import VERSION, Key, Manifest, Mark, StoredTile
from ebbtide.checkpoint.log import Log
from ebbtide.protocol import ranks
from ebbtide.tasks.hardware import Hardware
from ebbtide.tasks.journal import Draft, Journal
from ebbtide.tasks.link import AgentLink
from ebbtide.tasks.messages import Assign, Cut, Holdings, Verdict, Written
from ebbtide.tasks.output import flush_output, warn
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.schedule import Schedule
from ebbtide.tasks.world import World

PARKING_SECONDS = 0.3


@dataclass
class Round:
    cut: Cut
    cut_at: float = field(default_factory=time.time)
    holdings: dict[int, Holdings] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    commit: Future[Manifest] | None = None
    # The joint cut, once all holdings are in:
    floor: int = field(init=False)
    finished: set[int] = field(init=False)
    tail: Mark = field(init=False)
    draft: Draft = field(init=False)
    kept: dict[Key, StoredTile] = field(default_factory=dict)


@dataclass
class Coordinator:
    rank: Rank
    world: World
    link: AgentLink
    store: Directory
    log: Log
    journal: Journal
    schedule: Schedule
    hardware: Hardware
    writer: Executor
    resumed: Manifest | None
    round: Round | None = None
    _attempts: int = 0
    _over: bool = False

    def __post_init__(self) -> None:
        self.latest = self.resumed

    def advance(self, drained: bool) -> None:
        if self.round and self.round.commit and self.round.commit.done():
            self._conclude(self.round, self.round.commit)
        if self.round or self._over:
            return
        now = time.monotonic()
        stop = self.schedule.stop_due(now, drained)
        with self.rank.lock:
            # An effect cut in two would be repeated, so the last checkpoint waits for it to end.
            self.rank.effects_barred = stop
            in_effect = self.rank.in_effect
            self.rank.changed()
        if drained or (stop and not in_effect):
            self._begin(stop, final=drained)
        elif self.schedule.due(now, self.journal.result_bytes):
            self._begin(stop=False, final=False)

    def hear_holdings(self, source: int, holdings: Holdings) -> None:
        round = self.round
        assert round
        round.holdings[source] = holdings
        if len(round.holdings) < self.world.size:
            return
        holdings_of_all, latest = round.holdings.values(), self.latest
        floor = min(held.floor for held in holdings_of_all)
        tails = [held.tail for held in holdings_of_all]
        # A rank that still replays knows neither all that is finished nor all that is live.
        if self.resumed and min(tail.position for tail in tails) < self.resumed.tail.position:
            round.kept = {tile.key: tile for tile in self.resumed.tiles}
        round.floor = max(floor, latest.floor if latest else 0)
        round.tail = max([*([latest.tail] if latest else []), *tails], key=lambda tail: tail.position)
        finished = chain(*(held.finished for held in holdings_of_all), latest.finished if latest else ())
        round.finished = {op for op in finished if op >= round.floor}
        with self.rank.lock:
            self.journal.forget_before(floor)
            round.draft = self.journal.draft(round.floor, round.finished, round.tail.position)
        for rank, keys in self._share_out(round).items():
            self.world.tell(rank, Assign(keys))

    def hear_written(self, written: Written) -> None:
        round = self.round
        assert round
        round.written.append(written)
        if len(round.written) == self.world.size:
            round.commit = self.writer.submit(self._commit, round)
            round.commit.add_done_callback(lambda _: self.rank.news.set())

    def _begin(self, stop: bool, final: bool) -> None:
        self._attempts += 1
        self.schedule.began()
        self.round = Round(Cut((self.log.claim, self._attempts), stop, final))
        self.world.tell_all(self.round.cut)

    def _share_out(self, round: Round) -> dict[int, list[Key]]:
        """Each value that is not stored yet goes to its holder with the least to write."""
        stored = {tile.key: tile for tile in self.latest.tiles} if self.latest else {}
        holders: dict[tuple[Key, int], list[int]] = {}
        for rank, held in round.holdings.items():
            for sized in held.sizes:
                holders.setdefault(sized, []).append(rank)
        keys: dict[int, list[Key]] = {rank: [] for rank in round.holdings}
        load = dict.fromkeys(round.holdings, 0)
        for (key, size), candidates in holders.items():
            if key in stored:
                round.kept[key] = stored[key]
            else:
                chosen = min(candidates, key=load.__getitem__)
                keys[chosen].append(key)
                load[chosen] += size
        return keys

    def _commit(self, round: Round) -> Manifest:
        attempt = round.cut.attempt
        try:
            if error := next((written.error for written in round.written if written.error), None):
                raise OSError(error)
            manifest = self._manifest(round)
        except OSError:
            delete_files(self.store, attempt.__eq__, keep=set())  # or a full disk would stay full
            raise
        self.log.commit(attempt, manifest)
        with suppress(OSError):  # the next commit deletes what is left
            self.log.clean_up(attempt, manifest)
        return manifest

    def _manifest(self, round: Round) -> Manifest:
        pages, loops = round.draft.write(self.store, round.cut.attempt)
        holdings = round.holdings.values()
        task_times = [held.last_task_at for held in holdings] + [
            self.latest.last_task_at if self.latest else None
        ]
        return Manifest(
            format=VERSION,
            number=self.latest.number + 1 if self.latest else 1,
            cut_at=round.cut_at,
            last_task_at=max(filter(None, task_times), default=None),
            floor=round.floor,
            finished=sorted(round.finished),
            tail=round.tail,
            muted_until=max(self._printed_until(round), self.latest.muted_until if self.latest else -1),
            tiles=[*round.kept.values(), *(tile for written in round.written for tile in written.tiles)],
            pages=pages,
            loops=loops,
            cpus=self.hardware.cpus,
            gpus=self.hardware.gpus,
        )

    def _printed_until(self, round: Round) -> int:
        """At a stop, the script gets a moment to reach its next call, so that no line is printed twice."""
        if not round.cut.stop:
            return round.holdings[0].entered
        deadline = time.monotonic() + PARKING_SECONDS
        while not self.rank.parked and time.monotonic() < deadline:
            time.sleep(0.001)
        return self.rank.entered

    def _conclude(self, round: Round, commit: Future[Manifest]) -> None:
        seconds = time.time() - round.cut_at
        try:
            self.latest = commit.result()
        except OSError as error:
            message = f"A checkpoint to {self.store} failed, and will be tried again: {error}"
            warn(message)
            self.link.send(ranks.CheckpointFailed(message))
            self.schedule.failed(time.monotonic())
            self._end(round, durable=False)
            return
        with self.rank.lock:
            self.journal.stored(round.draft, self.latest)
        size = sum(tile.chunk.size for written in round.written for tile in written.tiles)
        self.link.send(ranks.Checkpointed(self.latest.number, round.cut_at, seconds, size))
        self.schedule.succeeded(time.monotonic(), seconds)
        self._end(round, durable=True)

    def _end(self, round: Round, durable: bool) -> None:
        self.round = None
        if round.cut.stop and durable:
            flush_output()
            self.link.send(ranks.Stopped())
            if not self.link.connected:
                warn(f"Stopped, with a checkpoint in {self.store}. Run the same command to resume.")
            verdict = Verdict("stop")
        else:
            verdict = Verdict("close" if round.cut.final else "go on")
        self._over = verdict.action != "go on"
        self.world.tell_all(verdict)
