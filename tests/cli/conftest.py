import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.processes import marked_environment, processes_in, wait_for


class Invocation:
    def __init__(self, arguments, home, number):
        self._home = home
        self._stdout, self._stderr = home / f"{number}.out", home / f"{number}.err"
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("ebbtide"), *map(str, arguments)],
                # As when it is called by its path, from a venv that is not active.
                env={**marked_environment(home), "PATH": "/usr/bin:/bin"},
                cwd=home,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def code(self):
        return self.process.wait(300)

    @property
    def report(self):
        self.process.wait(300)
        return json.loads((self._home / "report.json").read_text())

    def wait_for_output(self, text):
        wait_for(lambda: text in self.stdout or self.process.poll() is not None)
        assert text in self.stdout, self.stderr


@pytest.fixture
def ebbtide(tmp_path):
    """Starts the command in `tmp_path`, and at the end sees that it left no process behind."""
    started = []

    def start(*arguments):
        started.append(Invocation(arguments, tmp_path, len(started)))
        return started[-1]

    yield start
    for invocation in started:
        invocation.process.kill()
        invocation.process.wait()
    wait_for(lambda: not processes_in(tmp_path), 60)
