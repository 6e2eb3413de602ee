"""kopf's watches, which only say which jobs need a pass. `driving` does the work."""

import asyncio
import functools
import logging
from http import HTTPStatus
from typing import Any, cast

import kopf

from ebbtide_operator.kube.client import (
    JOBS,
    NODES,
    PODS,
    POOLS,
    REQUEST_SECONDS,
    ApiError,
    Manifest,
)
from ebbtide_operator.kube.driving import JobDriver, JobGone, JobKey, Services
from ebbtide_operator.kube.naming import JOB_UID_LABEL, owning_job
from ebbtide_operator.kube.queueing import WorkQueue

# A pass mostly waits: for seconds, if an agent's node is dead.
_PASSES_AT_ONCE = 64
_API_RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._drivers: dict[JobKey, JobDriver] = {}
        self._queue = WorkQueue(self._run_pass)

    def job_changed(self, job: Manifest, deleted: bool) -> None:
        key = JobKey(job["metadata"]["namespace"], job["metadata"]["name"])
        if deleted or key not in self._drivers or not self._drivers[key].has_seen(job):
            self._read_again(key)

    def pod_changed(self, pod: Manifest, deleted: bool) -> None:
        if owner := owning_job(pod):
            key = JobKey(pod["metadata"]["namespace"], owner["name"])
            if key in self._drivers:  # or else the job's own event is still to come
                self._read_again(key)

    def pool_changed(self, pool: Manifest, deleted: bool) -> None:
        for key in self._drivers:
            self._read_again(key)

    def node_changed(self, node: Manifest, deleted: bool) -> None:
        if self._services.nodes.note(node, deleted):
            for key, driver in self._drivers.items():
                if driver.may_use_node(node["metadata"]["name"]):
                    self._queue.add(key)

    async def serve(self) -> None:
        try:
            await self._queue.serve(_PASSES_AT_ONCE)
        finally:
            for driver in self._drivers.values():
                driver.stop_listening()

    def _read_again(self, key: JobKey) -> None:
        if key in self._drivers:
            self._drivers[key].outdate()
        self._queue.add(key)

    async def _run_pass(self, key: JobKey) -> float | None:
        if key not in self._drivers:
            self._drivers[key] = JobDriver(key, self._services, functools.partial(self._queue.add, key))
        try:
            with self._services.metrics.passes.time():
                return await self._drivers[key].run_pass()
        except JobGone:
            del self._drivers[key]
            self._services.metrics.phases.pop(key, None)
            return None
        except ApiError as error:
            if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):  # edited or deleted meanwhile
                return 0.1
            logger.warning("%s: %s", key, error)
            return _API_RETRY_SECONDS


async def watch(services: Services, identity: str) -> None:
    """Drives every job in the cluster, until SIGTERM."""
    dispatcher = Dispatcher(services)
    listeners = {
        JOBS: dispatcher.job_changed,
        PODS: dispatcher.pod_changed,
        POOLS: dispatcher.pool_changed,
        NODES: dispatcher.node_changed,
    }

    async def enqueue(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        listeners[param](cast(Manifest, event["object"]), event["type"] == "DELETED")

    for resource in listeners:
        kopf.on.event(resource.group, resource.version, resource.plural, param=resource)(enqueue)

    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(dispatcher.serve())

        @kopf.on.cleanup()
        async def stop_serving(**_: Any) -> None:
            serving.cancel()

        # kopf's own identity would need a passwd entry for our UID.
        await kopf.operator(
            settings=_settings(), clusterwide=True, standalone=True, identity=cast(Any, identity)
        )
        serving.cancel()


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True  # it would need to watch all CRDs and namespaces
    settings.watching.label_selectors[PODS.group, PODS.version, PODS.plural] = JOB_UID_LABEL
    settings.watching.chunk_size = 500
    settings.watching.server_timeout = 300
    settings.networking.connect_timeout = REQUEST_SECONDS
    settings.networking.request_timeout = 3 * REQUEST_SECONDS
    settings.networking.error_backoffs = [0.2, 0.5, 1, 1, *[2] * 15]
    settings.execution.default_backoff = 1
    settings.queueing.error_delays = [1]
    return settings
