import asyncio
import socket
import subprocess
import sys

import pytest

from ebbtide.protocol import wire, worker
from ebbtide.protocol.agents import Member, Order, Probe, Request
from tests.agent.processes import marked_environment, processes_in, wait_for

SECRET = "the-secret-of-this-job"


class RealAgent:
    def __init__(self, name, command, home, variables, wrapper):
        self.name = name
        self._stdout, self._stderr = home / f"{name}.out", home / f"{name}.err"
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            self._stdout.open("wb") as stdout,
            self._stderr.open("wb") as stderr,
        ):
            self.address = wire.join_address(*listener.getsockname())
            own = {worker.NAME: name, worker.SECRET: SECRET, worker.LISTEN_FD: str(listener.fileno())}
            self.process = subprocess.Popen(
                [*wrapper, sys.executable, "-m", "ebbtide.agent", "--", *command],
                env={**marked_environment(home), **own, **variables},
                cwd=home,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[listener.fileno()],
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def world(self):
        return self.ask(Probe()).world

    def ask(self, body, secret=SECRET):
        return asyncio.run(wire.ask(self.address, secret, Request(self.name, body), 60))

    def ended(self):
        wait_for(lambda: self.world.ended_at)
        return self.world


class Gang:
    def __init__(self, home):
        self.home, self.agents = home, []

    def start(self, count, *command, wrapper=(), **variables):
        self.agents = [RealAgent(f"w{n}", command, self.home, variables, wrapper) for n in range(count)]
        return self.agents

    def order(self, epoch=1, agents=None, ranks=1, **fields):
        agents = agents or self.agents
        order = Order(epoch, tuple(Member(agent.name, agent.address, ranks) for agent in agents), **fields)
        for agent in reversed(agents):  # the first member, which the others need, hears last
            agent.ask(order)


@pytest.fixture
def gang(tmp_path):
    """Every test also shows that kill -9 of its agents leaves no process behind."""
    gang = Gang(tmp_path)
    yield gang
    for agent in gang.agents:
        agent.process.kill()
        agent.process.wait()
    wait_for(lambda: not processes_in(tmp_path), 30)
