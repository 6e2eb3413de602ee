"""At most one operator acts at a time: the one that holds the Lease.

The official client's election cannot be used: in version 37 it fails to create its Lease, and it counts
itself the leader while a renewal hangs.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from ebbtide_operator.kube.client import ApiError, Client, Resource

LEASES = Resource("coordination.k8s.io", "v1", "leases")
NAME = "ebbtide-operator"

LEASE_SECONDS = 15  # a rival takes over once it has seen no renewal for so long, by its own clock
GIVE_UP_SECONDS = 10  # so the leader stops sooner than that
RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    pass


class Lease:
    def __init__(self, client: Client, namespace: str, identity: str) -> None:
        self._client, self._namespace, self._identity = client, namespace, identity
        self._path = LEASES.path(namespace, NAME)
        self._rival_version = ""
        self._rival_seen_at = 0.0
        self._renewed_at = 0.0

    async def hold_during(self, work: Callable[[], Awaitable[None]]) -> None:
        """Waits for the Lease, and does `work` for as long as it can be renewed."""
        logger.info("waiting for the Lease %s/%s", self._namespace, NAME)
        await self._claim()
        logger.info("leading as %s", self._identity)
        try:
            async with asyncio.TaskGroup() as tasks:
                renewing = tasks.create_task(self._keep())
                await work()
                renewing.cancel()
        finally:
            await self._release()

    async def _keep(self) -> None:
        with contextlib.suppress(TimeoutError):
            while True:
                async with asyncio.timeout(self._renewed_at + GIVE_UP_SECONDS - time.monotonic()):
                    await asyncio.sleep(RETRY_SECONDS)
                    await self._claim()
        raise LeaseLost(f"could not renew the Lease {self._namespace}/{NAME} in {GIVE_UP_SECONDS} s")

    async def _claim(self) -> None:
        while True:
            began = time.monotonic()
            try:
                if await self._try_to_claim():
                    self._renewed_at = began
                    return
            except ApiError as error:
                logger.warning("could not claim the Lease: %s", error)
            await asyncio.sleep(RETRY_SECONDS)

    async def _try_to_claim(self) -> bool:
        ours = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
        lease = await self._client.get(self._path)
        if lease is None:
            manifest = {"metadata": {"name": NAME}, "spec": ours}
            return await self._client.create(LEASES.path(self._namespace), manifest)
        if lease["spec"].get("holderIdentity") not in (None, "", self._identity):
            if lease["metadata"]["resourceVersion"] != self._rival_version:
                self._rival_version, self._rival_seen_at = (
                    lease["metadata"]["resourceVersion"],
                    time.monotonic(),
                )
            if time.monotonic() - self._rival_seen_at < LEASE_SECONDS:
                return False
        await self._client.replace(self._path, lease | {"spec": ours})
        return True

    async def _release(self) -> None:
        """Spares the successor the wait for the Lease to run out."""
        with contextlib.suppress(ApiError):
            lease = await self._client.get(self._path)
            if lease and lease["spec"].get("holderIdentity") == self._identity:
                await self._client.replace(self._path, lease | {"spec": {}})
