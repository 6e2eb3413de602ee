"""Leaves nothing behind: no process, no socket, no shared memory, even after kill -9 of the agent.

A forked watcher in a session of its own is told what to sweep, and does so when the agent's end
of their pipe closes. In a pod the kernel does the same; on a laptop nobody else would.
"""

import contextlib
import glob
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path
from typing import Self

import msgspec

_LONGEST_PARENT = 60  # a Unix socket's whole path must fit in about 100 bytes


class _Leftovers(msgspec.Struct):
    groups: set[int] = set()
    patterns: set[str] = set()


class Sweeper:
    """Make it before any thread or event loop exists."""

    def __init__(self) -> None:
        self.directory = _private_directory()
        self._leftovers = _Leftovers()
        reading, writing = os.pipe()
        self._watcher = os.fork()
        if not self._watcher:
            try:
                self._watch(reading)
            finally:
                os._exit(0)
        os.close(reading)
        self._pipe = os.fdopen(writing, "wb", buffering=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._watcher, 0)

    def add_group(self, group: int) -> None:
        self._leftovers.groups.add(group)
        self._tell_watcher()

    def end_group(self, group: int) -> None:
        signal_group(group, signal.SIGKILL)
        self._leftovers.groups.discard(group)
        self._tell_watcher()

    def add_files(self, pattern: str) -> None:
        self._leftovers.patterns.add(pattern)
        self._tell_watcher()

    def sweep(self) -> None:
        """Between epochs, when nothing that the agent started should be left."""
        _sweep(self._leftovers, self.directory)
        self._leftovers = _Leftovers()
        self._tell_watcher()

    def _tell_watcher(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._pipe.write(msgspec.json.encode(self._leftovers) + b"\n")

    def _watch(self, pipe: int) -> None:
        os.setsid()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        # It keeps stderr, so that whoever reads that to its end knows that the sweep is done.
        os.dup2(pipe, 0)
        os.closerange(3, 1 << 16)
        leftovers = _Leftovers()
        with os.fdopen(0, "rb") as lines:
            for line in lines:
                with contextlib.suppress(msgspec.DecodeError):
                    leftovers = msgspec.json.decode(line, type=_Leftovers)
        _sweep(leftovers, self.directory)
        shutil.rmtree(self.directory, ignore_errors=True)


def signal_group(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _sweep(leftovers: _Leftovers, directory: Path) -> None:
    for group in leftovers.groups:
        signal_group(group, signal.SIGKILL)
    for _ in range(20):  # a stray may fork while it is being killed
        strays = _processes_naming(directory)
        if not strays:
            break
        for pid in strays:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
    for pattern in leftovers.patterns:
        for path in glob.glob(pattern):
            with contextlib.suppress(OSError):
                os.unlink(path)


def _processes_naming(directory: Path) -> list[int]:
    """Descendants that left their process group still have the agent's socket in their environment."""
    mark = os.fsencode(f"_SOCKET={directory}/")
    found = []
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in Path(path).read_bytes():
                found.append(int(Path(path).parent.name))
    return found


def _private_directory() -> Path:
    for parent in (os.environ.get("TMPDIR"), "/tmp", "/dev/shm"):
        if parent and len(os.fsencode(os.path.abspath(parent))) <= _LONGEST_PARENT:
            with contextlib.suppress(OSError):
                return Path(tempfile.mkdtemp(prefix="ebbtide-", dir=os.path.abspath(parent)))
    raise OSError("none of $TMPDIR, /tmp and /dev/shm is writable")
