"""`ebbtide run --check`: stop early, resume on another number of ranks, and run on."""

from collections.abc import Mapping

from ebbtide.protocol.agents import Report
from ebbtide_operator.api import HPCJob, HPCJobStatus, Phase, WorkerCounts
from ebbtide_operator.local.workers import LocalWorkers

STOP_AFTER_SECONDS = 2.0


def resize_once_stopped(job: HPCJob, workers: LocalWorkers, reports: Mapping[str, Report]) -> None:
    """Call it before each decision, since the one that sees the stop may start the next epoch."""
    world = job.status.world
    if job.status.epoch == 1 and world and any(r.world and r.world.stopped for r in reports.values()):
        count = len(world.members) - 1 or 2
        job.spec.workers = WorkerCounts(min=count, target=count)
        workers.places = count


def verdict(status: HPCJobStatus) -> tuple[bool, str]:
    """For a finished job: whether the check passed, and that in words."""
    before, after = status.history[0].ranks if status.history else 0, status.history[1:2]
    if not after or after[0].ranks == before:
        if status.phase is Phase.FAILED:
            return False, "check failed: the program failed before it could be resumed"
        return (
            False,
            "check failed: the program never stopped at a checkpoint; does it open an ebbtide.Runtime?",
        )
    change = f"the checkpoint of -n {before} with -n {after[0].ranks}"
    if status.phase is Phase.FAILED:
        return False, f"check failed: the program did not get to its end after resuming {change}"
    return True, f"check passed: the program ran to its end after resuming {change}"
