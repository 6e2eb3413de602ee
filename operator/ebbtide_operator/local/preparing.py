"""Fits a job to this machine: its size, its command and environment, and its checkpoint directory."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ebbtide.agent.settings import SettingsError, find_mpiexec, search_path
from ebbtide.protocol import environment
from ebbtide_operator.api import CheckpointSpec, HPCJob, HPCJobSpec, Metadata, WorkerCounts
from ebbtide_operator.local.errors import CannotRun

MAX_RANKS = 256
_COMMAND_NOT_FOUND = 127
_REFERENCE = re.compile(r"\$\$|\$\(([^)]+)\)")


@dataclass(frozen=True)
class LocalJob:
    job: HPCJob
    command: Sequence[str]
    variables: Mapping[str, str]  # the whole environment of its workers
    checkpoint_dir: Path
    retry_exit_codes: bool


def job_for_command(command: Sequence[str]) -> HPCJob:
    escaped = [word.replace("$", "$$") for word in command]
    template = {"spec": {"containers": [{"name": "main", "command": escaped}]}}
    script = next((word for word in command[:3] if word.endswith(".py")), command[0])
    spec = HPCJobSpec(workers=WorkerCounts(target=1), template=template)
    return HPCJob(metadata=Metadata(name=Path(script).stem[:40] or "job"), spec=spec)


def prepare(
    job: HPCJob,
    *,
    ranks: int | None = None,
    checkpoint_dir: Path | None = None,
    checkpoint_interval: float | None = None,
    accept_changed_code: bool = False,
) -> LocalJob:
    own_variables = _container_variables(job.spec)
    command = [_expand(word, own_variables) for word in job.spec.command]
    _check_programs(command, {**os.environ, **own_variables})
    directory = checkpoint_dir or _default_checkpoint_dir(job.metadata.name, command, own_variables)
    checkpoint = CheckpointSpec(
        claim_name="local", interval=checkpoint_interval or job.spec.checkpoint.interval
    )
    workers = _worker_counts(job.spec, ranks)
    # All workers have the one pool that is this machine, and none gains by waiting for a place in it.
    changes = {"workers": workers, "checkpoint": checkpoint, "pools": [], "pool_timeout": 0, "suspend": False}
    variables = {
        **os.environ,
        **own_variables,
        environment.JOB_ID: str(uuid.uuid4()),
        environment.CHECKPOINT_DIR: str(directory.absolute()),
    }
    if checkpoint.interval:
        variables[environment.CHECKPOINT_INTERVAL] = str(checkpoint.interval)
    if accept_changed_code:
        variables[environment.ACCEPT_CHANGED_CODE] = "1"
    fitted = job.model_copy(update={"spec": job.spec.model_copy(update=changes)})
    return LocalJob(fitted, command, variables, directory, "backoff_limit" in job.spec.model_fields_set)


@contextlib.contextmanager
def holding(directory: Path) -> Iterator[None]:
    """Keeps a second run from taking the checkpoints away from this one. Leaves no empty folders."""
    try:
        made = [folder for folder in (directory, *directory.parents) if not folder.exists()]
        directory.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(directory, os.O_RDONLY)
    except OSError as error:
        cause = "it is not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise CannotRun(f"cannot keep checkpoints in {directory}: {cause}") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise CannotRun(
            f"another run is using {directory}; wait for it, or choose another directory"
        ) from None
    except OSError:
        pass  # the file system has no locks, and the store's fencing still keeps it safe
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for folder in made:
                folder.rmdir()
        os.close(descriptor)


def _worker_counts(spec: HPCJobSpec, ranks: int | None) -> WorkerCounts:
    ranks = ranks or spec.workers.target * spec.ranks_per_worker
    target, rest = divmod(ranks, spec.ranks_per_worker)
    if ranks > MAX_RANKS:
        raise CannotRun(f"{ranks} ranks are more than the limit of {MAX_RANKS} on one machine; see -n")
    if rest:
        raise CannotRun(f"-n {ranks} is not a multiple of the job's ranksPerWorker, {spec.ranks_per_worker}")
    return WorkerCounts(min=min(spec.workers.min, target), target=target, max=max(spec.workers.max, target))


def _container_variables(spec: HPCJobSpec) -> dict[str, str]:
    """Those that a cluster would look up come from the shell instead."""
    variables: dict[str, str] = {}
    for entry in spec.main_container.get("env", []):
        if "valueFrom" not in entry:
            variables[entry["name"]] = _expand(entry.get("value", ""), variables)
    return variables


def _expand(text: str, variables: Mapping[str, str]) -> str:
    """As Kubernetes does: $(NAME) if it is defined, and $$ for $."""
    try:
        if b"\0" in os.fsencode(text):
            raise CannotRun(f"a command or variable cannot hold a NUL character: {text[:40]!a}")
    except UnicodeEncodeError:
        raise CannotRun(f"{text[:40]!a} cannot be passed on in this locale; set LC_ALL=C.UTF-8") from None
    return _REFERENCE.sub(lambda found: variables.get(found[1], found[0]) if found[1] else "$", text)


def _check_programs(command: Sequence[str], variables: Mapping[str, str]) -> None:
    if not shutil.which(command[0], path=search_path(variables)):
        problem = "command not found"
        if os.path.isfile(command[0]):
            problem = "not an executable on PATH; put its interpreter first, as in `-- python script.py`"
        raise CannotRun(f"{command[0]}: {problem}", _COMMAND_NOT_FOUND)
    try:
        find_mpiexec(variables)
    except SettingsError as error:
        raise CannotRun(str(error)) from None


def _default_checkpoint_dir(name: str, command: Sequence[str], variables: Mapping[str, str]) -> Path:
    identity = hashlib.sha256(json.dumps([name, command, variables], sort_keys=True).encode()).hexdigest()
    label = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:40] or "job"
    return Path(".ebbtide", "checkpoints", f"{label}-{identity[:12]}")
