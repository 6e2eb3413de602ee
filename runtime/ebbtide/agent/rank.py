"""One rank on this worker: its process, its output, and how it is brought to a stop."""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec

from ebbtide.agent.children import Child, Children
from ebbtide.agent.listening import RankSocket
from ebbtide.agent.pmi import PmiTap
from ebbtide.agent.relaying import Relay, write_lines
from ebbtide.protocol import environment, ranks
from ebbtide.protocol.agents import RankExit

_LAST_LINES_SECONDS = 5  # for a script that has closed its Runtime to finish by itself
_SIGTERM_SECONDS = 3  # from SIGTERM to SIGKILL
_CANNOT_RUN = 127
_LONGEST_FAILURE = 8000  # characters


class Rank:
    def __init__(self, number: int, socket_path: Path, hear: Callable[[ranks.FromRank], None]) -> None:
        self.number = number
        self.runtime_open = False
        self._had_runtime = False
        self._closed_normally = False
        self._stopping = False
        self._interrupted = False
        self._abort_code = 0
        self._failure: ranks.Failed | None = None
        self._child: Child | None = None
        self._deadline: asyncio.TimerHandle | None = None
        self._tell_world = hear
        self._socket_path = socket_path
        self._socket = RankSocket(socket_path, self._hear, self._hung_up)
        self._stdout, self._stderr = Relay(partial(write_lines, 1)), Relay(partial(write_lines, 2))

    def start(
        self, children: Children, command: Sequence[str], variables: Mapping[str, str], pmi: int
    ) -> None:
        variables = {**variables, "PMI_FD": str(pmi), environment.AGENT_SOCKET: str(self._socket_path)}
        try:
            self._child = children.start(
                command, variables, stdout=self._stdout.inlet, stderr=self._stderr.inlet, pass_fds=[pmi]
            )
        except OSError as error:
            os.write(self._stderr.inlet, os.fsencode(f"cannot run {command[0][:500]}: {error.strerror}\n"))

    async def wait(self, pmi: PmiTap) -> RankExit:
        """Returns once the process is gone and all that it said has been passed on."""
        code = await self._child.wait() if self._child else _CANNOT_RUN
        exited_at = time.time()
        self._socket.close()
        await pmi.close()
        if self._had_runtime and not self._closed_normally and code == environment.EXIT_STOPPED:
            self._tell_world(ranks.Stopped())  # rank 0 says so too, but its worker may be gone
        self.runtime_open = False
        await asyncio.gather(self._stdout.finish(), self._stderr.finish())
        if error := self._stdout.error:
            message = f"the output of rank {self.number} could not be written: {error.strerror}"
            self._failure = self._failure or ranks.Failed("Application", message)
        lines = tuple(self._stderr.last_lines() or self._stdout.last_lines())
        return RankExit(
            self.number,
            self._abort_code or code,
            exited_at,
            self._interrupted,
            self._failure,
            lines,
            pmi.used,
        )

    @property
    def is_alive(self) -> bool:
        return self._child is not None and not self._child.exited.done()

    def aborted(self, code: int) -> None:
        """It called `MPI_Abort`, and must not run on."""
        self._abort_code = self._abort_code or code
        if self._child:
            self._child.signal(signal.SIGKILL)

    def checkpoint(self) -> None:
        self._socket.send(ranks.CheckpointNow(stop=self._stopping))

    def stop(self) -> None:
        """With a checkpoint if a `Runtime` is open. Otherwise there is nothing to save."""
        if self.is_alive:
            self._socket.catch_up()
        self._stopping = True
        self._pursue_stop()

    def kill(self) -> None:
        self._interrupt(signal.SIGKILL)

    def _pursue_stop(self) -> None:
        if not self._stopping or self._interrupted:
            return
        if self._deadline:
            self._deadline.cancel()
        if self.runtime_open:
            self.checkpoint()
        else:
            patience = _LAST_LINES_SECONDS if self._had_runtime else 0
            self._deadline = asyncio.get_running_loop().call_later(patience, self._terminate)

    def _terminate(self) -> None:
        self._interrupt(signal.SIGTERM)
        asyncio.get_running_loop().call_later(_SIGTERM_SECONDS, self.kill)

    def _interrupt(self, number: int) -> None:
        if self._child and self.is_alive and not self._abort_code:
            self._interrupted = True
            self._child.signal(number)

    def _hung_up(self) -> None:
        if self.runtime_open:
            self.runtime_open = False
            self._pursue_stop()

    def _hear(self, message: ranks.FromRank) -> None:
        match message:
            case ranks.Hello() | ranks.Closed():
                self._had_runtime = True
                self._closed_normally = isinstance(message, ranks.Closed)
                self.runtime_open = not self._closed_normally
                self._pursue_stop()
            case ranks.Failed():
                shortened = msgspec.structs.replace(message, message=message.message[-_LONGEST_FAILURE:])
                self._failure = self._failure or shortened
        self._tell_world(message)
