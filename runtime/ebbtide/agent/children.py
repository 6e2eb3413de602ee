"""Starts processes and reaps them all, including the orphans that fall to pid 1.

asyncio's own subprocesses will not do: reaping orphans would steal their exit codes.
"""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ebbtide.agent.sweeping import Sweeper, signal_group


@dataclass(frozen=True)
class Child:
    process: subprocess.Popen[bytes]
    exited: asyncio.Future[int]

    def signal(self, number: int) -> None:
        if not self.exited.done():
            signal_group(self.process.pid, number)

    async def wait(self) -> int:
        return await asyncio.shield(self.exited)


class Children:
    def __init__(self, sweeper: Sweeper) -> None:
        self._sweeper = sweeper
        self._running: dict[int, Child] = {}
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)
        self._reap_now_and_then()

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        stdout: int,
        stderr: int,
        pass_fds: Sequence[int] = (),
    ) -> Child:
        """The child leads a process group, which ends with it."""
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
            start_new_session=True,
        )
        self._sweeper.add_group(process.pid)
        child = self._running[process.pid] = Child(process, asyncio.get_running_loop().create_future())
        return child

    def _reap_now_and_then(self) -> None:
        """asyncio drops a signal while its wake-up pipe is full."""
        self._reap()
        asyncio.get_running_loop().call_later(1, self._reap_now_and_then)

    def _reap(self) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if child := self._running.pop(pid, None):
                self._sweeper.end_group(pid)
                child.process.returncode = os.waitstatus_to_exitcode(status)
                child.exited.set_result(child.process.returncode)
