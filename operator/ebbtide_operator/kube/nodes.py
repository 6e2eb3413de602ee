"""Which nodes are going, without a request for each quiet node at each pass."""

import time
from collections import OrderedDict

from ebbtide_operator.kube.client import NODES, Client, Manifest
from ebbtide_operator.kube.signals import Interruption, Severity, node_interruption

# A kubelet reports every five minutes. A node deleted while the watch was broken is never heard of again.
_TRUST_SECONDS = 600


class Nodes:
    """Trusts the watch only that a node is quiet. Bad news, which costs a worker, is read afresh."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._quiet_at: OrderedDict[str, float] = OrderedDict()

    def note(self, node: Manifest, deleted: bool) -> bool:
        """False if it was quiet and still is."""
        name = node["metadata"]["name"]
        was_quiet = self._quiet_at.pop(name, None) is not None
        if deleted or node_interruption(node):
            return True
        self._quiet_at[name] = time.monotonic()
        return not was_quiet

    async def interruption(self, name: str) -> Interruption | None:
        while self._quiet_at and next(iter(self._quiet_at.values())) < time.monotonic() - _TRUST_SECONDS:
            self._quiet_at.popitem(last=False)
        if name in self._quiet_at:
            return None
        node = await self._client.get(NODES.path(name=name))
        return node_interruption(node) if node else Interruption(Severity.LOST, f"node {name} was deleted")
