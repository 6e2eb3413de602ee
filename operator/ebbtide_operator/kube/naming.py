"""The names and labels of what belongs to a job. A job's name may be too long for either."""

import hashlib

from ebbtide_operator.api import GROUP, HPCJob
from ebbtide_operator.kube.client import Manifest

JOB_LABEL = f"{GROUP}/job"
JOB_UID_LABEL = f"{GROUP}/job-uid"
POOL_LABEL = f"{GROUP}/pool"


def name_prefix(job: HPCJob) -> str:
    """Leaves room for seven characters in a DNS label, and differs when a job is applied anew."""
    stem = job.metadata.name.replace(".", "-")[:46].rstrip("-")
    return f"{stem}-{_digest(str(job.metadata.uid))}-"


def label_value(name: str) -> str:
    return name if len(name) <= 63 else f"{name[:54]}-{_digest(name)}"


def job_labels(job: HPCJob) -> dict[str, str]:
    return {JOB_LABEL: label_value(job.metadata.name), JOB_UID_LABEL: str(job.metadata.uid)}


def pod_selector(uid: str) -> str:
    return f"{JOB_UID_LABEL}={uid}"


def owned_metadata(job: HPCJob, name: str) -> Manifest:
    """For an object that goes when its job does."""
    owner = {
        "apiVersion": job.api_version,
        "kind": job.kind,
        "name": job.metadata.name,
        "uid": job.metadata.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }
    return {
        "name": name,
        "namespace": job.metadata.namespace,
        "labels": job_labels(job),
        "ownerReferences": [owner],
    }


def owning_job(pod: Manifest) -> Manifest | None:
    owners = pod["metadata"].get("ownerReferences", [])
    return next(
        (o for o in owners if o["kind"] == "HPCJob" and o["apiVersion"].startswith(f"{GROUP}/")), None
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
