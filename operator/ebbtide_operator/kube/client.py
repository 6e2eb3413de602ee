"""Plain JSON in and out of the API server.

The official client supplies credentials and connections. Its typed calls are left alone: they refuse
`nvidia.com/gpu: 1` and any field newer than themselves, and a user's template must pass unchanged.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

import aiohttp
from kubernetes.aio import client, config

from ebbtide_operator.api import GROUP, VERSION

Manifest = dict[str, Any]

REQUEST_SECONDS = 10.0
_STRICT = {"fieldValidation": "Strict"}  # by default, a field that the server does not know is dropped


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = f"/apis/{self.group}" if self.group else "/api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}/{self.version}{scope}/{self.plural}" + (f"/{name}" if name else "")


JOBS = Resource(GROUP, VERSION, "hpcjobs")
POOLS = Resource(GROUP, VERSION, "hpcnodepools")
EVENTS = Resource("", "v1", "events")
NODES = Resource("", "v1", "nodes")
PODS = Resource("", "v1", "pods")
SECRETS = Resource("", "v1", "secrets")


class ApiError(Exception):
    """The API server said no, or (with status 503) could not be reached."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


class Client:
    def __init__(self, connection: client.ApiClient) -> None:
        self.connection = connection

    @classmethod
    def in_cluster(cls) -> Self:
        config.load_incluster_config()
        return cls(client.ApiClient())

    async def get(self, path: str) -> Manifest | None:
        try:
            return await self._request("GET", path)
        except ApiError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    async def list(self, path: str, labels: str = "") -> list[Manifest]:
        listing = await self._request("GET", path, query={"labelSelector": labels})
        return list(listing["items"])

    async def create(self, path: str, manifest: Manifest) -> bool:
        """False if it exists already."""
        try:
            await self._request("POST", path, manifest, _STRICT)
        except ApiError as error:
            if error.reason == "AlreadyExists":
                return False
            raise
        return True

    async def replace(self, path: str, manifest: Manifest) -> Manifest:
        """Fails with a conflict unless the manifest's `resourceVersion` is still the latest."""
        return await self._request("PUT", path, manifest, _STRICT)

    async def delete(self, path: str, uid: str) -> None:
        """Deletes that very object, and never a later one of the same name."""
        try:
            await self._request("DELETE", path, {"preconditions": {"uid": uid}})
        except ApiError as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
                raise

    async def _request(
        self, method: str, path: str, body: Manifest | None = None, query: Mapping[str, str] | None = None
    ) -> Manifest:
        request = await self.connection.param_serialize(
            method, path, query_params=list((query or {}).items()), body=body, auth_settings=["BearerToken"]
        )
        try:
            response = await self.connection.call_api(*request, _request_timeout=REQUEST_SECONDS)
            content = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            message = f"no answer to {method} {path}: {str(error) or 'timed out'}"
            raise ApiError(HTTPStatus.SERVICE_UNAVAILABLE, "Unreachable", message) from error
        try:
            answer: Manifest = json.loads(content)
        except ValueError:  # a proxy in front of the API server may answer in HTML
            raise ApiError(response.status, "NotJSON", f"{method} {path}: {response.reason}") from None
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise ApiError(response.status, answer.get("reason", ""), answer.get("message", ""))
        return answer
