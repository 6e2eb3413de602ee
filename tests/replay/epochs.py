"""Runs a program as real MPI ranks, an epoch at a time, with no agent."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ebbtide.tasks.exits import unlink_shared_memory

PROGRAMS = Path(__file__).parent / "programs"
MPIEXEC = Path(sys.executable).with_name("mpiexec")
PREAMBLE = "import os, signal, sys, time\nimport numpy as np\nimport ebbtide as et\n"
# Each rank notes its pid, so that a test can signal the very processes that it started.
RANK = 'echo $$ >> "$0" && exec "$@"'


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.002)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Epoch:
    def __init__(self, job, command, ranks, environment):
        self._files = [job.folder / f"epoch-{job.epochs}.{kind}" for kind in ("out", "err", "pids")]
        out, err, pids = self._files
        launcher = [MPIEXEC, "-n", str(ranks), "-outfile-pattern", out] if ranks > 1 else []
        with out.open("w") as stdout, err.open("w") as stderr:
            self._process = subprocess.Popen(
                [*launcher, "sh", "-c", RANK, pids, *command],
                cwd=job.folder,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=stderr if launcher else stdout,  # mpiexec's own banners are not the program's output
                stderr=stderr,
            )

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def out(self):
        return self._files[0].read_text()

    def signal(self, number, ranks=slice(None)):
        for pid in self._files[2].read_text().split()[ranks] if self.running else ():
            if number == signal.SIGKILL:
                unlink_shared_memory(int(pid))
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)

    def outcome(self):
        try:
            code = self._process.wait(120)
        finally:
            self.signal(signal.SIGKILL)
        return Outcome(code, self.out, self._files[1].read_text())


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "store"
        self.epochs = 0
        folder.mkdir(parents=True, exist_ok=True)

    def script(self, source):
        path = self.folder / "script.py"
        path.write_text(PREAMBLE + textwrap.dedent(source))
        return path

    def start(self, program, *arguments, ranks=1, **variables):
        """Lower-case keywords set EBBTIDE_ variables, and upper-case ones any other."""
        self.epochs += 1
        variables = {"checkpoint_dir": self.store, "PYTHONUNBUFFERED": 1, "FI_TCP_IFACE": "lo"} | variables
        environment = {
            name if name.isupper() else f"EBBTIDE_{name.upper()}": str(value)
            for name, value in variables.items()
        }
        return Epoch(self, [sys.executable, program, *map(str, arguments)], ranks, environment)

    def run(self, program, *arguments, **options):
        return self.start(program, *arguments, **options).outcome()

    def commits(self):
        return sum('"commit"' in path.read_text() for path in self.store.glob("log/*.json"))

    def chunks(self):
        return {path.name: path.read_bytes() for path in self.store.glob("chunks/*")}
