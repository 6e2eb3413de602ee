"""HPCJob: what a user asks for. `status` holds what became of it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, WithJsonSchema, field_validator, model_validator

from ebbtide_operator.api.durations import Duration
from ebbtide_operator.api.resource import API_VERSION, Metadata, Model
from ebbtide_operator.api.status import HPCJobStatus

MAX_WORKERS = 1024
MAX_RANKS_PER_WORKER = 256

PodTemplate = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]


class WorkerCounts(Model):
    """How many workers (pods) the job runs on."""

    min: StrictInt = Field(default=1, ge=1, le=MAX_WORKERS)
    """No epoch starts on fewer: the job waits, checkpointed. Defaults to 1."""
    target: StrictInt = Field(ge=1, le=MAX_WORKERS)
    """How many the job asks for. `kubectl scale` sets it, and a change starts a new epoch."""
    max: StrictInt = Field(default=MAX_WORKERS, ge=1, le=MAX_WORKERS)
    """The highest `target` allowed. Defaults to 1024."""

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        if self.target < self.min:
            raise ValueError(f"target ({self.target}) must not be below min ({self.min})")
        if self.target > self.max:
            raise ValueError(f"target ({self.target}) must not be above max ({self.max})")
        return self


class CheckpointSpec(Model):
    """Where and how often the job checkpoints."""

    claim_name: str | None = Field(default=None, min_length=1, max_length=253)
    """A PersistentVolumeClaim that all workers can mount. Without one, each epoch starts from scratch."""
    interval: Duration | None = None
    """Time between checkpoints, such as 90s, 5m or 1h30m; a bare number is seconds. Automatic unless set."""

    @field_validator("interval")
    @classmethod
    def _is_positive(cls, interval: float | None) -> float | None:
        if interval == 0:
            raise ValueError("must be longer than 0; leave it out for an automatic interval")
        return interval


class HPCJobSpec(Model):
    """An MPI job that outlives the nodes it runs on."""

    workers: WorkerCounts
    """How many workers (pods) the job runs on."""
    ranks_per_worker: StrictInt = Field(default=1, ge=1, le=MAX_RANKS_PER_WORKER)
    """MPI ranks in each worker. Defaults to 1. A change starts a new epoch."""
    checkpoint: CheckpointSpec = CheckpointSpec()
    """Where and how often the job checkpoints."""
    pools: list[Annotated[str, Field(min_length=1, max_length=253)]] = Field(default=[], max_length=16)
    """HPCNodePools, in order of preference. Without any, the template alone decides where workers go."""
    pool_timeout: Duration = Field(default="30s", validate_default=True)
    """How long a worker may wait for a node before the next pool is asked as well. Defaults to 30s."""
    backoff_limit: StrictInt = Field(default=3, ge=0, le=1000)
    """How often to try again after the program crashes. Defaults to 3. Lost capacity never counts, and
    an exception in a task or a refused replay is never tried again."""
    suspend: bool = False
    """While true, the job is checkpointed and holds no workers."""
    template: PodTemplate
    """A pod template, passed through whole. Each rank runs the `command` and `args` of the container
    named `main`, or else of the first."""

    @field_validator("pools")
    @classmethod
    def _are_distinct(cls, pools: list[str]) -> list[str]:
        for pool in pools:
            if pools.count(pool) > 1:
                raise ValueError(f"{pool!r} is listed twice")
        return pools

    @field_validator("template")
    @classmethod
    def _has_a_command(cls, template: dict[str, Any]) -> dict[str, Any]:
        pod = template.get("spec")
        containers = pod.get("containers") if isinstance(pod, dict) else None
        if not (containers and isinstance(containers, list) and all(isinstance(c, dict) for c in containers)):
            raise ValueError("spec.containers must be a list of at least one container")
        index = _main_index(containers)
        if not containers[index].get("command"):
            raise ValueError(f"spec.containers[{index}].command is missing: it is what each rank runs")
        for field in ("command", "args"):
            words = containers[index].get(field) or []
            if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
                raise ValueError(
                    f"spec.containers[{index}].{field} must be a list of strings, with numbers in quotes"
                )
        return template

    @property
    def main_container_index(self) -> int:
        return _main_index(self.template["spec"]["containers"])

    @property
    def main_container(self) -> dict[str, Any]:
        container: dict[str, Any] = self.template["spec"]["containers"][self.main_container_index]
        return container

    @property
    def command(self) -> list[str]:
        return [*self.main_container["command"], *(self.main_container.get("args") or [])]


def _main_index(containers: list[dict[str, Any]]) -> int:
    return next((index for index, container in enumerate(containers) if container.get("name") == "main"), 0)


class HPCJob(Model):
    """An MPI job that checkpoints when a node is reclaimed, and goes on with the nodes that are left."""

    api_version: Literal["ebbtide.dev/v1alpha1"] = API_VERSION
    kind: Literal["HPCJob"] = "HPCJob"
    metadata: Metadata
    spec: HPCJobSpec
    status: HPCJobStatus = HPCJobStatus()
