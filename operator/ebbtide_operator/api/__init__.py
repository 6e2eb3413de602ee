"""The HPCJob and HPCNodePool resources: the single source of the CRDs."""

from ebbtide_operator.api.durations import parse_duration
from ebbtide_operator.api.explaining import explain
from ebbtide_operator.api.job import (
    MAX_RANKS_PER_WORKER,
    MAX_WORKERS,
    CheckpointSpec,
    HPCJob,
    HPCJobSpec,
    WorkerCounts,
)
from ebbtide_operator.api.pool import HPCNodePool, HPCNodePoolSpec, Toleration
from ebbtide_operator.api.resource import API_VERSION, GROUP, VERSION, Metadata, Model
from ebbtide_operator.api.status import (
    CheckpointStatus,
    Condition,
    Ending,
    EpochRecord,
    Failure,
    Handover,
    HPCJobStatus,
    MemberStatus,
    Phase,
    Progress,
    Reason,
    SilentWorker,
    WorkerStatus,
    WorldStatus,
)

__all__ = [
    "API_VERSION",
    "GROUP",
    "MAX_RANKS_PER_WORKER",
    "MAX_WORKERS",
    "VERSION",
    "CheckpointSpec",
    "CheckpointStatus",
    "Condition",
    "Ending",
    "EpochRecord",
    "Failure",
    "HPCJob",
    "HPCJobSpec",
    "HPCJobStatus",
    "HPCNodePool",
    "HPCNodePoolSpec",
    "Handover",
    "MemberStatus",
    "Metadata",
    "Model",
    "Phase",
    "Progress",
    "Reason",
    "SilentWorker",
    "Toleration",
    "WorkerCounts",
    "WorkerStatus",
    "WorldStatus",
    "explain",
    "parse_duration",
]
