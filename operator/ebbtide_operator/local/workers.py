"""Workers as agent processes on loopback, on a machine with room for only so many."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ebbtide.protocol import wire, worker
from ebbtide_operator.lifecycle import Signal, Worker, WorkerState

_GRACE_SECONDS = 5  # a worker is deleted only when it has nothing left to save


@dataclass
class _Agent:
    process: subprocess.Popen[bytes]
    address: str
    noticed: bool = False
    kill_at: float | None = None

    @property
    def holds_a_place(self) -> bool:
        return not self.noticed and self.kill_at is None and self.process.poll() is None


@dataclass(frozen=True)
class Output:
    """The descriptors that workers write to. None is our own."""

    stdout: int | None = None
    stderr: int | None = None


class LocalWorkers:
    def __init__(
        self, command: Sequence[str], variables: Mapping[str, str], secret: str, places: int, output: Output
    ) -> None:
        self.places = places
        self._command, self._output = command, output
        # On loopback, MPI outlives a change of the laptop's network.
        self._variables = {"FI_TCP_IFACE": "lo", **variables, worker.SECRET: secret}
        self._waiting: dict[str, str] = {}  # each one's reason
        self._agents: dict[str, _Agent] = {}
        # If we are killed, the pipe's end makes every agent checkpoint and leave.
        self._lifeline, self._held_end = os.pipe()

    def create(self, name: str) -> None:
        if name not in self._agents:
            self._waiting.setdefault(name, "this machine has no place for it")

    def delete(self, name: str) -> None:
        self._waiting.pop(name, None)
        if (agent := self._agents.get(name)) and agent.kill_at is None:
            agent.kill_at = time.monotonic() + _GRACE_SECONDS
            agent.process.terminate()

    def observe(self) -> list[Worker]:
        """Also starts those for which there is a place, as a scheduler would."""
        for name, agent in list(self._agents.items()):
            if agent.kill_at and agent.process.poll() is not None:
                del self._agents[name]
            elif agent.kill_at and agent.kill_at < time.monotonic():
                agent.process.kill()
        for name in list(self._waiting)[: max(0, self.places - len(self.names_in_place()))]:
            try:
                self._agents[name] = self._start(name)
                del self._waiting[name]
            except OSError as error:
                self._waiting[name] = f"it cannot be started: {error.strerror}"
        waiting = [Worker(name, WorkerState.PENDING, detail=why) for name, why in self._waiting.items()]
        return [*(_describe(name, agent) for name, agent in self._agents.items()), *waiting]

    def names_in_place(self) -> list[str]:
        return [name for name, agent in self._agents.items() if agent.holds_a_place]

    def give_notice(self, name: str) -> None:
        self._agents[name].noticed = True

    def kill(self, name: str) -> None:
        """kill -9 of the agent, whose sweeper at once does the same to its ranks."""
        self._agents[name].process.kill()
        self._agents[name].process.wait()

    def close(self, *, at_once: bool) -> None:
        os.close(self._held_end)
        os.close(self._lifeline)
        deadline = time.monotonic() + (0 if at_once else _GRACE_SECONDS)
        for name, agent in self._agents.items():
            try:
                agent.process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                self.kill(name)

    def _start(self, name: str) -> _Agent:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            own = {
                worker.NAME: name,
                worker.LISTEN_FD: str(listener.fileno()),
                worker.LIFELINE_FD: str(self._lifeline),
            }
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ebbtide.agent", "--", *self._command],
                env={**self._variables, **own},
                stdin=subprocess.DEVNULL,
                stdout=self._output.stdout,
                stderr=self._output.stderr,
                pass_fds=(listener.fileno(), self._lifeline),
                start_new_session=True,  # Ctrl-C is for the runner alone
            )
            return _Agent(process, wire.join_address(*listener.getsockname()))


def _describe(name: str, agent: _Agent) -> Worker:
    code = agent.process.poll()
    if code is None:
        state, detail = WorkerState.RUNNING, ""
    elif code == 0:
        state, detail = WorkerState.EXITED, ""
    elif code < 0:
        state, detail = WorkerState.LOST, signal.strsignal(-code) or ""
    else:
        state, detail = WorkerState.CRASHED, f"its agent exited with code {code}"
    notice = Signal.NOTICE if agent.noticed else None
    return Worker(name, state, agent.address, notice, deleting=agent.kill_at is not None, detail=detail)
