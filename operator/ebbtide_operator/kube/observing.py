"""Reads a job, its pods and its pools from the API server."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from pydantic import ValidationError

from ebbtide_operator.api import HPCJob, HPCNodePool, explain
from ebbtide_operator.kube.client import PODS, POOLS, Client, Manifest
from ebbtide_operator.kube.naming import owning_job, pod_selector
from ebbtide_operator.kube.nodes import Nodes
from ebbtide_operator.kube.workers import read_worker
from ebbtide_operator.lifecycle import Worker

logger = logging.getLogger(__name__)


@dataclass
class Snapshot:
    """Read from the API server, never from a watch, which could still lack a pod that was just made."""

    manifest: Manifest
    job: HPCJob
    pods: dict[str, Manifest]
    pools: dict[str, HPCNodePool]
    taken_at: float = field(default_factory=time.monotonic)

    @property
    def node_names(self) -> set[str]:
        return {pod["spec"]["nodeName"] for pod in self.pods.values() if "nodeName" in pod["spec"]}

    async def workers(self, nodes: Nodes) -> list[Worker]:
        names = [] if self._is_over() else list(self.node_names)
        on_node = dict(zip(names, await asyncio.gather(*map(nodes.interruption, names)), strict=True))
        container = self.job.spec.main_container["name"]
        return [read_worker(p, container, on_node.get(p["spec"].get("nodeName"))) for p in self.pods.values()]

    def _is_over(self) -> bool:
        return all(pod["status"]["phase"] in ("Succeeded", "Failed") for pod in self.pods.values())


async def take_snapshot(client: Client, manifest: Manifest, job: HPCJob) -> Snapshot:
    uid = manifest["metadata"]["uid"]
    labelled = await client.list(PODS.path(job.metadata.namespace), pod_selector(uid))
    pods = {pod["metadata"]["name"]: pod for pod in labelled if (owning_job(pod) or {}).get("uid") == uid}
    return Snapshot(manifest, job, pods, await _read_pools(client, job.spec.pools))


async def _read_pools(client: Client, names: list[str]) -> dict[str, HPCNodePool]:
    # Listed, not fetched by name: a name is the user's text, and must not become part of a URL.
    manifests = await client.list(POOLS.path()) if names else []
    pools = {}
    for manifest in manifests:
        if (name := manifest["metadata"]["name"]) in names:
            try:
                pools[name] = HPCNodePool.model_validate(manifest)
            except ValidationError as error:
                logger.warning("ignoring pool %s: %s", name, "; ".join(explain(error, HPCNodePool)))
    return pools
