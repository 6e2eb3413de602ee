"""HPCNodePool: a kind of node that jobs can name."""

from typing import Literal

from pydantic import Field, StrictInt

from ebbtide_operator.api.resource import API_VERSION, Metadata, Model


class Toleration(Model):
    """A taint that workers tolerate, as in a pod."""

    key: str = Field(min_length=1)
    """The taint's key. It is required: a worker that tolerated everything would ignore notices."""
    operator: Literal["Exists", "Equal"] | None = None
    """`Exists` matches any value. Defaults to `Equal`."""
    value: str | None = None
    """The taint's value, for `Equal`."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    """The taint's effect. Defaults to all."""
    toleration_seconds: StrictInt | None = None
    """How long a `NoExecute` taint is tolerated. Defaults to for ever."""


class HPCNodePoolSpec(Model):
    """A kind of node. Changes apply to workers created afterwards."""

    node_selector: dict[str, str] = Field(default={})
    """Labels that the pool's nodes have."""
    tolerations: list[Toleration] = Field(default=[])
    """Taints of the pool's nodes, besides the usual spot and GPU taints."""
    gpus_per_worker: StrictInt = Field(default=0, ge=0, le=64)
    """How many `nvidia.com/gpu` each worker requests. Defaults to 0."""
    capacity_type: Literal["Spot", "OnDemand"] = "Spot"
    """Whether the nodes can be reclaimed. Defaults to `Spot`."""
    price_per_hour: float | None = Field(default=None, ge=0)
    """What one worker costs for an hour, in any one currency."""
    image: str | None = Field(default=None, min_length=1)
    """Replaces the image of the job's container in this pool, as for a CUDA build of the same code."""


class HPCNodePool(Model):
    """A kind of node that HPCJobs can run on."""

    api_version: Literal["ebbtide.dev/v1alpha1"] = API_VERSION
    kind: Literal["HPCNodePool"] = "HPCNodePool"
    metadata: Metadata
    spec: HPCNodePoolSpec
