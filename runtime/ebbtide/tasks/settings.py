"""A rank's settings: what the program passes to `Runtime`, under what the job's environment says."""

import math
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from ebbtide.errors import UsageError
from ebbtide.protocol import environment

MAX_CPU_EXECUTORS = 1024
_PROCESS_ID = uuid.uuid4().hex  # the job's id, when no agent gives one


@dataclass(frozen=True)
class Settings:
    agent_socket: str | None
    job: str
    epoch: int
    checkpoint_dir: Path | None
    checkpoint_interval: float | None
    stop_after: float | None
    accept_changed_code: bool
    cpu_executors: int

    @classmethod
    def read(
        cls,
        checkpoint_dir: str | os.PathLike[str] | None,
        checkpoint_interval: float | None,
        accept_changed_code: bool,
        cpu_executors: int,
    ) -> "Settings":
        directory = os.environ.get(environment.CHECKPOINT_DIR) or checkpoint_dir
        executors = _positive(environment.CPU_EXECUTORS, "cpu_executors", cpu_executors) or 1
        if executors != int(executors) or executors > MAX_CPU_EXECUTORS:
            raise UsageError(f"A rank has from 1 to {MAX_CPU_EXECUTORS} CPU executors, not {executors:g}")
        return cls(
            agent_socket=os.environ.get(environment.AGENT_SOCKET),
            job=os.environ.get(environment.JOB_ID, _PROCESS_ID),
            epoch=int(os.environ.get(environment.EPOCH, 0)),
            checkpoint_dir=Path(directory).expanduser() if directory else None,
            checkpoint_interval=_positive(
                environment.CHECKPOINT_INTERVAL, "checkpoint_interval", checkpoint_interval
            ),
            stop_after=_positive(environment.STOP_AFTER, "", None),
            accept_changed_code=accept_changed_code or os.environ.get(environment.ACCEPT_CHANGED_CODE) == "1",
            cpu_executors=int(executors),
        )


def _positive(variable: str, parameter: str, given: float | None) -> float | None:
    name, value = (variable, text) if (text := os.environ.get(variable)) else (parameter, given)
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise UsageError(f"{name} must be a positive number, not {value!r}")
    return number
