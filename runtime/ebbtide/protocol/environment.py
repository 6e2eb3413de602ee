"""What a rank learns from its environment. The agent sets these; under plain `mpiexec` a user may."""

from collections.abc import Mapping
from importlib import metadata

AGENT_SOCKET = "EBBTIDE_AGENT_SOCKET"  # the Unix socket of the rank's own agent; see `ranks`
JOB_ID = "EBBTIDE_JOB_ID"  # the same in all epochs of a job, and new when it is applied or run again
EPOCH = "EBBTIDE_EPOCH"
CHECKPOINT_DIR = "EBBTIDE_CHECKPOINT_DIR"  # unset: no checkpoints
CHECKPOINT_INTERVAL = "EBBTIDE_CHECKPOINT_INTERVAL"  # seconds; unset: automatic
STOP_AFTER = "EBBTIDE_STOP_AFTER"  # checkpoint and stop after so many seconds, or at the end if sooner
ACCEPT_CHANGED_CODE = "EBBTIDE_ACCEPT_CHANGED_CODE"  # "1": resume although a task's source differs
CPU_EXECUTORS = "EBBTIDE_CPU_EXECUTORS"

EXIT_STOPPED = 75  # EX_TEMPFAIL: the work is checkpointed, and running again resumes it

ONE_BLAS_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def fabric_defaults(environment: Mapping[str, str]) -> dict[str, str]:
    """Plain TCP for the `mpich` wheel, unless the user chose a fabric or a site's own MPI."""
    chosen = ("MPIR_CVAR_CH4_NETMOD", "FI_PROVIDER", "UCX_TLS", "MPI4PY_LIBMPI")
    if any(name in environment for name in chosen) or not any(metadata.distributions(name="mpich")):
        return {}
    return {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
