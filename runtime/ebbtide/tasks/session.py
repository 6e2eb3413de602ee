"""The life of a `Runtime` on one rank: open the store, start the threads, and end them."""

import atexit
import itertools
import os
import signal
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.log import Log, finish
from ebbtide.checkpoint.reader import Checkpoint
from ebbtide.placement.plan import Plan
from ebbtide.protocol import environment, ranks
from ebbtide.tasks.allocator import reuse_freed_blocks
from ebbtide.tasks.background import Background
from ebbtide.tasks.coordinator import Coordinator
from ebbtide.tasks.cuts import Cutter
from ebbtide.tasks.devices import Cpu, Device, cpu_kind, find_gpu
from ebbtide.tasks.executors import Executor
from ebbtide.tasks.failures import end_world
from ebbtide.tasks.flow import Flow
from ebbtide.tasks.guard import Guard, Site
from ebbtide.tasks.hardware import Hardware
from ebbtide.tasks.journal import Journal
from ebbtide.tasks.leader import Leader
from ebbtide.tasks.link import AgentLink
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.schedule import Schedule
from ebbtide.tasks.settings import Settings
from ebbtide.tasks.submission import Submission
from ebbtide.tasks.transfers import Transfers
from ebbtide.tasks.world import World

SWITCH_SECONDS = 500e-6  # each MPI call gives up the GIL, and by default waits 5 ms to get it back

_completed: Counter[Path] = Counter()  # a script's later runtimes each get a folder of their own
_displaced_handlers: dict[int, Any] = {}


def _restore_handlers() -> None:
    while _displaced_handlers:
        signal.signal(*_displaced_handlers.popitem())


os.register_at_fork(after_in_child=_restore_handlers)  # or a process pool could not end its workers


class Session:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests: deque[bool] = deque()
        self._undo = ExitStack()
        self._log: Log | None = None
        self.world = World()
        hello = ranks.Hello(self.world.rank, settings.epoch)
        self._link = AgentLink(settings.agent_socket, hello, self._requests.append)
        try:
            self._open()
        except BaseException as error:
            end_world(error, self.world, self._link)
            self._undo.close()
            raise

    def fail(self, error: BaseException) -> None:
        """From any thread, without the lock."""
        end_world(error, self.world, self._link)
        with self.rank.lock:
            self.rank.failure = self.rank.failure or error
            self.rank.changed()
        self._end_threads()

    def close(self, site: Site) -> None:
        """Wait for all work on all ranks."""
        flow, rank = self.flow, self.rank
        try:
            with flow:
                flow.reserve()
                rank.guard.mark(rank.position, "close", site)
                rank.news.set()
                rank.wait(lambda: not rank.graph.pending)
            self.submission.check_bindings()
            with flow.fatally(), rank.lock:
                rank.drained = True
                rank.news.set()
                rank.wait(lambda: rank.ended)
            self._note_completion()
        finally:
            self.release()

    def release(self) -> None:
        self._end_threads()
        self._undo.close()

    def _note_completion(self) -> None:
        settings = self._settings
        store = self.store if self._log else None
        self._link.send(ranks.Closed(str(store.root) if store else None, settings.job, settings.epoch))
        if store and not self._link.connected:
            atexit.register(_finish_unless_script_raised, store, settings)
        if settings.checkpoint_dir:
            _completed[settings.checkpoint_dir] += 1

    def _open(self) -> None:
        settings, world = self._settings, self.world
        self._undo.callback(world.close)
        self._undo.callback(self._link.close)
        self._configure_process()
        self.store = self._store()
        if self.store and world.rank == 0:
            self._log = Log(self.store, settings.job, settings.epoch)
        gpu = find_gpu(world.rank_on_host)
        gathered = world.gather_on_all(
            ((cpu_kind(), gpu.model if gpu else ""), self._log and self._log.manifest)
        )
        kinds, manifest_chunk = [kind for kind, _ in gathered], gathered[0][1]
        checkpoint = Checkpoint(self.store, manifest_chunk) if self.store and manifest_chunk else None
        resumed = checkpoint.manifest if checkpoint else None
        hardware = Hardware.of(kinds, resumed)
        devices_by_rank = [frozenset({"cpu", "cuda"} if model else {"cpu"}) for _, model in kinds]

        guard = Guard(checkpoint, hardware.one_cpu, settings.accept_changed_code)
        journal = Journal(resumed) if self._log else None
        self.rank = Rank(world.rank, world.size, devices_by_rank[world.rank], guard, journal)
        self.flow = Flow(self.rank, Plan(devices_by_rank), checkpoint, self.fail)
        self.submission = Submission(self.flow)
        self._undo.callback(self.flow.unmute)
        if world.rank == 0:
            self._link.send(
                ranks.Opened(resumed.number, resumed.cut_at, resumed.last_task_at, hardware.bitwise)
                if resumed
                else ranks.Opened(None, None, None, hardware.bitwise)
            )

        self._start_background(hardware, checkpoint)
        self._start_executors([*(Cpu() for _ in range(settings.cpu_executors)), *([gpu] if gpu else [])])

    def _store(self) -> Directory | None:
        if (directory := self._settings.checkpoint_dir) is None:
            return None
        earlier = _completed[directory]
        return Directory(directory / f"runtime-{earlier + 1}" if earlier else directory)

    def _configure_process(self) -> None:
        reuse_freed_blocks()
        # BLAS's thread count changes its bits. The variables reach libraries that load later.
        os.environ.update(environment.ONE_BLAS_THREAD)
        self._undo.enter_context(threadpool_limits(1))
        if self.world.size > 1:
            self._undo.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(SWITCH_SECONDS)
        if self._settings.checkpoint_dir and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                _displaced_handlers[number] = signal.signal(number, self._on_signal)
            self._undo.callback(_restore_handlers)

    def _on_signal(self, number: int, frame: object) -> None:
        self._requests.append(True)
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)  # a second Ctrl-C does not wait

    def _start_background(self, hardware: Hardware, checkpoint: Checkpoint | None) -> None:
        rank, world, store, settings = self.rank, self.world, self.store, self._settings
        writer = self._undo.enter_context(ThreadPoolExecutor(1, "ebbtide-writer"))
        transfers = Transfers(rank, world)
        cutter = Cutter(rank, world, transfers, store, writer) if store else None
        coordinator = None
        if store and self._log and rank.journal:
            schedule = Schedule(time.monotonic(), settings.checkpoint_interval, settings.stop_after)
            resumed = checkpoint.manifest if checkpoint else None
            coordinator = Coordinator(
                rank, world, self._link, store, self._log, rank.journal, schedule, hardware, writer, resumed
            )
        leader = Leader(rank, world, self._link, coordinator, hardware.one_cpu) if world.rank == 0 else None
        background = Background(rank, world, transfers, cutter, leader, self._requests)
        self._undo.callback(self._start_thread("background", background.serve).join)

    def _start_executors(self, devices: list[Device]) -> None:
        started = itertools.count()

        def on_first_task() -> None:
            if next(started) == 0:
                self._link.send(ranks.Computing(time.time()))

        for device in devices:
            self._start_thread(device.name, Executor(self.rank, device, self.store, on_first_task).serve)

    def _start_thread(self, name: str, serve: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                serve()
            except BaseException as error:
                self.fail(error)
            self._end_threads()

        thread = threading.Thread(target=guarded, name=f"ebbtide-{name}", daemon=True)
        thread.start()
        return thread

    def _end_threads(self) -> None:
        with self.rank.lock:
            self.rank.ended = True
            self.rank.halted = False
            self.rank.work.notify_all()
            self.rank.changed()
        self.rank.news.set()


def _finish_unless_script_raised(store: Directory, settings: Settings) -> None:
    if not hasattr(sys, "last_value"):  # set by an uncaught exception
        finish(store, settings.job, settings.epoch)
