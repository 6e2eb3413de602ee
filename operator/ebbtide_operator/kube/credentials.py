"""Each job's secret is derived from one key, so the operator needs no right to read users' Secrets."""

import base64
import hashlib
import hmac
import secrets
from dataclasses import dataclass, field

from ebbtide_operator.api import HPCJob
from ebbtide_operator.kube.client import SECRETS, Client, Manifest
from ebbtide_operator.kube.naming import name_prefix, owned_metadata

KEY_SECRET = "ebbtide-operator-key"
FIELD = "secret"


@dataclass(frozen=True)
class JobSecret:
    name: str
    value: str = field(repr=False)

    def manifest(self, job: HPCJob) -> Manifest:
        return _secret(owned_metadata(job, self.name), self.value)


def job_secret(key: bytes, job: HPCJob) -> JobSecret:
    value = hmac.new(key, str(job.metadata.uid).encode(), "sha256").hexdigest()
    # The name follows the value. If the key is ever lost, the agents that refuse the new secret are
    # replaced like any silent worker, by pods that mount a new Secret.
    return JobSecret(name_prefix(job) + hashlib.sha256(value.encode()).hexdigest()[:6], value)


async def load_key(client: Client, namespace: str) -> bytes:
    """Made on first use and not by Helm, so that it outlives an uninstall."""
    while not (stored := await client.get(SECRETS.path(namespace, KEY_SECRET))):
        await client.create(SECRETS.path(namespace), _secret({"name": KEY_SECRET}, secrets.token_hex(32)))
    return base64.b64decode(stored["data"][FIELD])


def _secret(metadata: Manifest, value: str) -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata,
        "immutable": True,
        "stringData": {FIELD: value},
    }
