"""Creates and deletes the pods that the lifecycle asked for."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus

from ebbtide_operator.kube.client import PODS, SECRETS, ApiError, Client
from ebbtide_operator.kube.credentials import JobSecret
from ebbtide_operator.kube.observing import Snapshot
from ebbtide_operator.kube.pods import Contradiction, build_pod
from ebbtide_operator.lifecycle import CreateWorker, DeleteWorker, Worker, WorkerState


class PodKeeper:
    """For one job. It remembers why pods were refused, since nothing in the cluster does."""

    def __init__(self, client: Client, secret: JobSecret) -> None:
        self._client = client
        self._secret = secret
        self._secret_is_stored = False
        self._refusals: dict[str, str] = {}

    def refused_workers(self, snapshot: Snapshot) -> list[Worker]:
        wanted = {worker.name for worker in snapshot.job.status.workers if not worker.created}
        missing = wanted - snapshot.pods.keys()
        self._refusals = {name: why for name, why in self._refusals.items() if name in missing}
        return [Worker(name, WorkerState.REFUSED, detail=why) for name, why in self._refusals.items()]

    async def restore_secret(self, snapshot: Snapshot, workers: Sequence[Worker]) -> None:
        """The operator cannot read Secrets, so it learns from a waiting pod that someone deleted this one."""
        if any(w.state is WorkerState.PENDING and self._secret.name in w.detail for w in workers):
            self._secret_is_stored = False
            await self._store_secret(snapshot)

    async def delete(self, snapshot: Snapshot, workers: Sequence[DeleteWorker]) -> None:
        pods = [snapshot.pods[worker.name]["metadata"] for worker in workers if worker.name in snapshot.pods]
        await asyncio.gather(
            *(self._client.delete(PODS.path(p["namespace"], p["name"]), p["uid"]) for p in pods)
        )

    async def create(self, snapshot: Snapshot, workers: Sequence[CreateWorker]) -> bool:
        """True if a worker was refused for the first time."""
        refused_before = len(self._refusals)
        for pool in dict.fromkeys(worker.pool for worker in workers):
            await self._create_alike(snapshot, [worker for worker in workers if worker.pool == pool])
        return len(self._refusals) > refused_before

    async def _create_alike(self, snapshot: Snapshot, workers: list[CreateWorker]) -> None:
        """In batches that double, so that a bad template or a full quota costs few requests."""
        size = 1
        while workers:
            batch, workers = workers[:size], workers[size:]
            answers = await asyncio.gather(*(self._create_one(snapshot, worker) for worker in batch))
            if refusals := {worker.name: why for worker, why in zip(batch, answers, strict=True) if why}:
                untried = dict.fromkeys((worker.name for worker in workers), next(iter(refusals.values())))
                self._refusals |= refusals | untried
                return
            size *= 2

    async def _create_one(self, snapshot: Snapshot, worker: CreateWorker) -> str | None:
        """Why not, if it fails."""
        job = snapshot.job
        if worker.pool is not None and worker.pool not in snapshot.pools:
            return f"there is no HPCNodePool {worker.pool}"
        try:
            pod = build_pod(
                job, worker.name, snapshot.pools[worker.pool] if worker.pool else None, self._secret.name
            )
            await self._store_secret(snapshot)
            if not await self._client.create(PODS.path(job.metadata.namespace), pod):
                return f"a pod named {worker.name} exists, and is not this job's"
        except (ApiError, Contradiction) as error:
            return str(error)
        return None

    async def _store_secret(self, snapshot: Snapshot) -> None:
        if self._secret_is_stored:
            return
        job = snapshot.job
        try:
            await self._client.create(SECRETS.path(job.metadata.namespace), self._secret.manifest(job))
        except ApiError as error:
            # A full quota refuses even a Secret that exists, as it does if the job has had pods.
            if error.status != HTTPStatus.FORBIDDEN or not (snapshot.pods or job.status.start_time):
                raise
        self._secret_is_stored = True
