"""Creates and deletes the pods that the lifecycle asked for."""

import asyncio
from collections.abc import Sequence

from ebbtide_operator.kube.client import PODS, SECRETS, ApiError, Client
from ebbtide_operator.kube.credentials import JobSecret
from ebbtide_operator.kube.observing import Snapshot
from ebbtide_operator.kube.pods import Contradiction, build_pod
from ebbtide_operator.lifecycle import CreateWorker, DeleteWorker


async def delete_pods(client: Client, snapshot: Snapshot, workers: Sequence[DeleteWorker]) -> None:
    pods = [snapshot.pods[worker.name]["metadata"] for worker in workers if worker.name in snapshot.pods]
    await asyncio.gather(*(client.delete(PODS.path(p["namespace"], p["name"]), p["uid"]) for p in pods))


async def create_pods(
    client: Client, snapshot: Snapshot, secret: JobSecret, workers: Sequence[CreateWorker]
) -> dict[str, str]:
    """Returns why, for each worker that was refused."""
    if not workers:
        return {}
    try:
        await client.create(SECRETS.path(snapshot.job.metadata.namespace), secret.manifest(snapshot.job))
    except ApiError as error:
        return {worker.name: str(error) for worker in workers}
    refusals: dict[str, str] = {}
    for pool in dict.fromkeys(worker.pool for worker in workers):
        refusals |= await _create_alike(client, snapshot, secret, [w for w in workers if w.pool == pool])
    return refusals


async def _create_alike(
    client: Client, snapshot: Snapshot, secret: JobSecret, workers: list[CreateWorker]
) -> dict[str, str]:
    """In batches that double, so that a bad template or a full quota costs one request, not one a worker."""
    size = 1
    while workers:
        batch, workers = workers[:size], workers[size:]
        answers = await asyncio.gather(*(_create(client, snapshot, secret, worker) for worker in batch))
        if refusals := {worker.name: why for worker, why in zip(batch, answers, strict=True) if why}:
            return refusals | dict.fromkeys(
                (worker.name for worker in workers), next(iter(refusals.values()))
            )
        size *= 2
    return {}


async def _create(client: Client, snapshot: Snapshot, secret: JobSecret, worker: CreateWorker) -> str | None:
    job = snapshot.job
    if worker.pool is not None and worker.pool not in snapshot.pools:
        return f"there is no HPCNodePool {worker.pool}"
    try:
        pod = build_pod(job, worker.name, snapshot.pools[worker.pool] if worker.pool else None, secret.name)
        if not await client.create(PODS.path(job.metadata.namespace), pod):
            return f"a pod named {worker.name} exists, and is not this job's"
    except (ApiError, Contradiction) as error:
        return str(error)
    return None
