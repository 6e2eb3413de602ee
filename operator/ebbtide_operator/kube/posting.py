"""Tells of what happened to a job, as Kubernetes Events and in the log."""

import logging
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from ebbtide_operator.kube.client import EVENTS, ApiError, Client, Manifest
from ebbtide_operator.lifecycle import Event

_MAX_MESSAGE = 1024  # the limit of events.k8s.io

logger = logging.getLogger(__name__)


async def post_events(client: Client, job: Manifest, events: Iterable[Event]) -> None:
    """An Event that cannot be stored is only logged: the status says the same."""
    metadata = job["metadata"]
    title = f"{metadata['namespace']}/{metadata['name']}"
    for event in events:
        logger.info("%s: %s: %r", title, event.reason, event.message[:_MAX_MESSAGE])
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        manifest = {
            "apiVersion": "v1",
            "kind": "Event",
            # Names sort by time, which orders the Events of one second in a listing.
            "metadata": {"name": f"{metadata['name'][:200].rstrip('.-')}.{time.time_ns():x}"},
            "involvedObject": {
                "apiVersion": job["apiVersion"],
                "kind": job["kind"],
                **{field: metadata[field] for field in ("namespace", "name", "uid")},
            },
            "type": "Warning" if event.warning else "Normal",
            "reason": event.reason,
            "message": event.message[:_MAX_MESSAGE],
            "source": {"component": "ebbtide"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        try:
            await client.create(EVENTS.path(metadata["namespace"]), manifest)
        except ApiError as error:
            logger.warning("%s: could not post an Event: %s", title, error)
