"""One pass over one job: observe, decide, write the status, act, tell. `watching` says when."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from ebbtide_operator.agents import AgentClient
from ebbtide_operator.api import Condition, HPCJob, HPCJobStatus, Phase, explain
from ebbtide_operator.kube.acting import PodKeeper
from ebbtide_operator.kube.client import JOBS, Client, Manifest
from ebbtide_operator.kube.credentials import job_secret
from ebbtide_operator.kube.images import pin_images
from ebbtide_operator.kube.metrics import Metrics
from ebbtide_operator.kube.naming import name_prefix, pod_selector
from ebbtide_operator.kube.nodes import Nodes
from ebbtide_operator.kube.observing import Snapshot, take_snapshot
from ebbtide_operator.kube.posting import post_events
from ebbtide_operator.lifecycle import (
    CreateWorker,
    Decision,
    DeleteWorker,
    Event,
    Observation,
    decide,
)

PROGRESS_SECONDS = 5  # between status writes for progress alone
RESYNC_SECONDS = 60  # a broken watch can lose events; no snapshot is trusted for longer
FINISHED_RESYNC_SECONDS = 3600
SPEC_VALID = "SpecValid"


class JobKey(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class Services(NamedTuple):
    """What all jobs' drivers share."""

    client: Client
    nodes: Nodes
    metrics: Metrics
    key: bytes


class _Hands(NamedTuple):
    """Bound to a job's secret, so a job that is applied again under its old name gets new ones."""

    uid: str | None
    agents: AgentClient
    pods: PodKeeper


class JobGone(Exception):
    pass


class JobDriver:
    """All that it remembers only saves requests: a new driver takes over from the job's status."""

    def __init__(self, key: JobKey, services: Services, wake: Callable[[], None]) -> None:
        self._key = key
        self._client, self._nodes, self._metrics, self._operator_key = services
        self._wake = wake
        self._path = JOBS.path(*key)
        self._snapshot: Snapshot | None = None
        self._outdated = True
        self._hands: _Hands | None = None
        self._listening: asyncio.Task[None] | None = None
        self._written_at = -float(PROGRESS_SECONDS)

    def outdate(self) -> None:
        self._outdated = True

    def has_seen(self, job: Manifest) -> bool:
        seen = self._snapshot.manifest["metadata"]["resourceVersion"] if self._snapshot else None
        return bool(seen == job["metadata"]["resourceVersion"])

    def may_use_node(self, name: str) -> bool:
        return self._snapshot is None or self._outdated or name in self._snapshot.node_names

    def stop_listening(self) -> None:
        if self._listening:
            self._listening.cancel()

    async def run_pass(self) -> float:
        """Returns the seconds until the next pass, unless something changes sooner."""
        self.stop_listening()
        try:
            snapshot = await self._read()
            return await self._drive(snapshot) if snapshot else RESYNC_SECONDS
        except Exception:
            self.outdate()
            raise

    async def _read(self) -> Snapshot | None:
        """None if the job is invalid. Its workers are then left alone until it is put right."""
        if (
            self._outdated
            or not self._snapshot
            or time.monotonic() - self._snapshot.taken_at > RESYNC_SECONDS
        ):
            self._snapshot, self._outdated = None, False
            manifest = await self._client.get(self._path)
            if manifest is None or "deletionTimestamp" in manifest["metadata"]:
                raise JobGone
            try:
                job = HPCJob.model_validate(manifest, by_name=False)
            except ValidationError as error:
                await self._report_invalid(manifest, "; ".join(explain(error, HPCJob)))
                return None
            job.status.conditions = [c for c in job.status.conditions if c.type != SPEC_VALID]
            self._snapshot = await take_snapshot(self._client, manifest, job)
        return self._snapshot

    async def _drive(self, snapshot: Snapshot) -> float:
        job = snapshot.job
        if not self._hands or self._hands.uid != job.metadata.uid:
            secret = job_secret(self._operator_key, job)
            self._hands = _Hands(job.metadata.uid, AgentClient(secret.value), PodKeeper(self._client, secret))
        _, agents, pods = self._hands

        workers = await snapshot.workers(self._nodes) + pods.refused_workers(snapshot)
        reports = await agents.probe(job, workers)
        observation = Observation(name_prefix(job), workers, reports, snapshot.pools.keys())
        decision = decide(job, observation, datetime.now(UTC))

        await self._write_status(snapshot, decision.status)
        try:
            await agents.send(decision.actions)
            await self._change_pods(snapshot, pods, decision)
            await pods.restore_secret(snapshot, workers)
        finally:
            self._metrics.count_events(decision.events)
            await post_events(self._client, snapshot.manifest, decision.events)

        self._listening = asyncio.create_task(self._listen(agents))
        if decision.look_again_at is None:
            return FINISHED_RESYNC_SECONDS if decision.status.finished else RESYNC_SECONDS
        return min((decision.look_again_at - datetime.now(UTC)).total_seconds(), RESYNC_SECONDS)

    async def _write_status(self, snapshot: Snapshot, status: HPCJobStatus) -> None:
        job = snapshot.job
        status.selector = pod_selector(str(job.metadata.uid))
        status.images = pin_images(job.status.images, snapshot.pods.values(), job.spec.main_container["name"])
        stored, wanted = snapshot.manifest.get("status", {}), status.to_manifest()
        changed = {field for field in stored | wanted if stored.get(field) != wanted.get(field)}
        if changed - {"progress"} or (changed and time.monotonic() - self._written_at >= PROGRESS_SECONDS):
            snapshot.manifest = await self._replace_status(snapshot.manifest, wanted)
            self._metrics.count_changes(job.status, status)
            job.status = status
        self._metrics.phases[self._key] = status.phase

    async def _replace_status(self, manifest: Manifest, status: Manifest) -> Manifest:
        replaced = await self._client.replace(f"{self._path}/status", manifest | {"status": status})
        self._written_at = time.monotonic()
        return replaced

    async def _change_pods(self, snapshot: Snapshot, pods: PodKeeper, decision: Decision) -> None:
        new = [action for action in decision.actions if isinstance(action, CreateWorker)]
        old = [action for action in decision.actions if isinstance(action, DeleteWorker)]
        if new or old:
            self.outdate()
        await pods.delete(snapshot, old)
        if await pods.create(snapshot, new):
            self._wake()  # no watch tells of a pod that was never made

    async def _listen(self, agents: AgentClient) -> None:
        await agents.wait_for_news()
        self._wake()

    async def _report_invalid(self, manifest: Manifest, problems: str) -> None:
        """For what the CRD's schema cannot express, such as a length of time that is out of range."""
        status = manifest.get("status", {"phase": Phase.PENDING})
        conditions = status.get("conditions", [])
        if any(c["type"] == SPEC_VALID and c["message"] == problems for c in conditions):
            return
        invalid = Condition(
            type=SPEC_VALID,
            status="False",
            reason="InvalidSpec",
            message=problems,
            last_transition_time=datetime.now(UTC),
        )
        conditions = [*(c for c in conditions if c["type"] != SPEC_VALID), invalid.to_manifest()]
        await self._replace_status(manifest, status | {"conditions": conditions})
        await post_events(self._client, manifest, [Event(invalid.reason, problems, warning=True)])
