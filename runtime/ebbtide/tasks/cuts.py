"""Each rank's part in a checkpoint: make the cut, then write what `coordinator` assigns.

The cut only notes references. Tasks go on meanwhile, and copy a value that is still being written.
"""

from concurrent.futures import Executor, Future

from ebbtide.checkpoint.chunks import Attempt, write_chunks
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import Key, StoredTile
from ebbtide.tasks.arrays import raw_bytes
from ebbtide.tasks.devices import on_host
from ebbtide.tasks.graph import Value
from ebbtide.tasks.messages import Assign, Cut, Holdings, Report, Written
from ebbtide.tasks.output import flush_output
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.transfers import Transfers
from ebbtide.tasks.world import World


def take_report(rank: Rank) -> Report:
    """Under the lock, so that the floor is never ahead of the marks."""
    marks, rank.guard.marks = rank.guard.marks, []
    return Report(marks, rank.graph.floor(rank.position), rank.drained)


class Cutter:
    def __init__(
        self, rank: Rank, world: World, transfers: Transfers, store: Directory, writer: Executor
    ) -> None:
        self._rank, self._world, self._transfers = rank, world, transfers
        self._store, self._writer = store, writer
        self._wanted: Cut | None = None
        self._attempt: Attempt = (0, 0)
        self._held: dict[Key, Value] = {}
        self._writing: Future[Written] | None = None

    def begin(self, cut: Cut) -> None:
        self._wanted, self._attempt = cut, cut.attempt
        with self._rank.lock:
            self._rank.graph.copy_before_writing = True
            self._rank.halted = cut.stop

    @property
    def waiting(self) -> bool:
        return self._wanted is not None

    def advance(self) -> None:
        if self._wanted and not self._rank.graph.running_in_place:
            self._cut(self._wanted.final)
            self._wanted = None
        if self._writing and self._writing.done():
            self._hold({})
            flush_output()  # the world may end as soon as rank 0 has heard from all
            self._world.tell(0, self._writing.result())
            self._writing = None

    def write(self, assigned: Assign) -> None:
        self._transfers.paused = False
        self._hold({key: self._held[key] for key in assigned.keys})
        self._writing = self._writer.submit(self._write, list(self._held.values()))
        self._writing.add_done_callback(lambda _: self._rank.news.set())

    def go_on(self) -> None:
        with self._rank.lock:
            self._rank.halted = False
            self._rank.work.notify_all()
            self._rank.changed()

    def _cut(self, final: bool) -> None:
        rank = self._rank
        self._transfers.paused = True
        with rank.lock:
            self._held = {} if final else {value.key: value for value in rank.live_values()}
            for value in self._held.values():
                value.pinned = True
            rank.graph.copy_before_writing = False
            report, tail = take_report(rank), rank.guard.tail(rank.position)
            finished, entered, last_task_at = list(rank.graph.finished), rank.entered, rank.last_task_at
        sizes = [(key, value.nbytes) for key, value in self._held.items()]
        self._world.tell(0, report)
        self._world.tell(0, Holdings(report.floor, finished, tail, sizes, entered, last_task_at))

    def _hold(self, values: dict[Key, Value]) -> None:
        for key, value in self._held.items():
            value.pinned = key in values
        self._held = values

    def _write(self, values: list[Value]) -> Written:
        contents = (raw_bytes(on_host(value)) for value in values)
        try:
            chunks = write_chunks(self._store, self._attempt, f"tiles{self._world.rank}", contents)
        except OSError as error:
            return Written([], str(error))
        return Written(
            [StoredTile(value.key, value.region, chunk) for value, chunk in zip(values, chunks, strict=True)]
        )
