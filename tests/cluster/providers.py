"""Two ways to get a real cluster of four nodes, behind one interface."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from packaging.requirements import Requirement

from tests.cluster.commands import REPOSITORY, CommandFailed, run

HOME = Path(os.environ.get("CLUSTER_HOME", Path(tempfile.gettempdir(), "ebbtide-cluster")))
LOCK = Path(tempfile.gettempdir(), "ebbtide-cluster.lock")  # names of cgroups and containers are machine-wide
HERE = Path(__file__).parent
IMAGES = {"operator": "localhost/ebbtide-operator:dev", "worker": "localhost/ebbtide-worker:dev"}


class Provider(ABC):
    nodes: list[str]
    shared_folder: Path  # here
    shared_folder_on_nodes: str
    down_command: list[str]

    @abstractmethod
    def obstacle(self):
        """Why it cannot work on this machine, if it cannot."""

    @abstractmethod
    def up(self):
        """Builds `IMAGES` from the Dockerfile, and starts a cluster whose nodes have them."""

    @abstractmethod
    def run(self, *command, stdin=""):
        """Runs kubectl or helm against the cluster."""

    @abstractmethod
    def power_off(self, node): ...

    @abstractmethod
    def power_on(self, node): ...

    @contextlib.contextmanager
    def running(self):
        HOME.mkdir(parents=True, exist_ok=True)
        with open(LOCK, "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # whatever is up once we hold it was left by a dead run
            run(*self.down_command)
            # It waits for its input to end, so it acts however pytest ends, SIGKILL included.
            undertaker = subprocess.Popen(
                ["sh", "-c", 'cat; exec "$@"', "sh", *self.down_command],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            try:
                self.up()
                yield self
            finally:
                undertaker.communicate()
            assert undertaker.returncode == 0, f"the cluster is still up: run {' '.join(self.down_command)}"


class Kind(Provider):
    name = "ebbtide-test"

    def __init__(self):
        self.nodes = [f"{self.name}-worker{suffix}" for suffix in ("", 2, 3, 4)]
        self._kubeconfig = HOME / "kind.conf"
        self._options = ["--name", self.name, "--kubeconfig", str(self._kubeconfig)]
        self.shared_folder_on_nodes = "/shared"
        self.down_command = ["kind", "delete", "cluster", *self._options]

    def obstacle(self):
        if missing := [tool for tool in ("docker", "kind", "kubectl", "helm") if not shutil.which(tool)]:
            return f"{', '.join(missing)} not on PATH"
        try:
            run("docker", "info", timeout=60)
        except (CommandFailed, subprocess.TimeoutExpired):
            return "no Docker engine answers"
        return None

    def up(self):
        for target, image in IMAGES.items():
            run("docker", "build", "--target", target, "--tag", image, ".")
        # A new folder each time, since what the pods write there is not ours to remove.
        root = Path(tempfile.mkdtemp(prefix="kind-", dir=HOME))
        self.shared_folder = root / ".ebbtide" / "shared"
        self.shared_folder.mkdir(parents=True)
        self.shared_folder.chmod(0o1777)
        run(
            "kind",
            "create",
            "cluster",
            *self._options,
            "--config",
            HERE / "kind.yaml",
            "--wait",
            "3m",
            cwd=root,
        )
        run(
            "kind",
            "load",
            "docker-image",
            "--name",
            self.name,
            "--nodes",
            ",".join(self.nodes),
            *IMAGES.values(),
        )

    def run(self, *command, stdin=""):
        return run(*command, stdin=stdin, env=os.environ | {"KUBECONFIG": str(self._kubeconfig)})

    def power_off(self, node):
        run("docker", "kill", node)

    def power_on(self, node):
        run("docker", "start", node)


class Namespaces(Provider):
    script = HERE / "namespaces" / "cluster.sh"

    def __init__(self):
        self.nodes = [f"node{number}" for number in (1, 2, 3, 4)]
        self.shared_folder = HOME / "state" / "shared"
        self.shared_folder_on_nodes = str(self.shared_folder)
        self._command = ["env", f"CLUSTER_HOME={HOME}", f"NODES={len(self.nodes)}", str(self.script)]
        self.down_command = [*self._command, "down"]

    def obstacle(self):
        if sys.platform != "linux" or os.geteuid() != 0:
            return "needs root on Linux"
        if not Path("/sys/fs/cgroup/memory").is_dir():
            return "needs cgroup v1"
        if missing := [tool for tool in ("micromamba", "apt-get") if not shutil.which(tool)]:
            return f"{', '.join(missing)} not on PATH"
        return None

    def up(self):
        run(*self._command, "install")
        run(*self._command, "base")
        _download_wheels(HOME / "wheels")
        for target, image in IMAGES.items():
            run(*self._command, "build", image, REPOSITORY, "--target", target)
        run(*self._command, "up")

    def run(self, *command, stdin=""):
        return run(*self._command, "run", *command, stdin=stdin)

    def power_off(self, node):
        run(*self._command, "kill-node", node.removeprefix("node"))

    def power_on(self, node):
        run(*self._command, "start-node", node.removeprefix("node"))


def _download_wheels(folder):
    """All that pip can see in an image build: the lock file, for the base image's Python."""
    lock = (REPOSITORY / "requirements.lock").read_text()
    done = folder / f"complete-{hashlib.sha256(lock.encode()).hexdigest()[:16]}"
    if done.exists():
        return
    python = {"python_version": "3.11", "python_full_version": "3.11.2"}
    pins = [Requirement(line) for line in lock.splitlines()]
    wanted = [f"{pin.name}{pin.specifier}" for pin in pins if not pin.marker or pin.marker.evaluate(python)]
    options = ["--no-deps", "--only-binary=:all:", "--python-version", python["python_version"]]
    run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *options, *wanted)
    done.touch()
