"""Keeps a job to the image that it began with, though its tag moves."""

from collections.abc import Iterable, Mapping

from ebbtide_operator.kube.client import Manifest


def pin_images(pinned: Mapping[str, str], pods: Iterable[Manifest], container: str) -> dict[str, str]:
    """Adds, for each tag not pinned yet, the digest that a pod's `container` was started from."""
    found = {}
    for pod in pods:
        images = (c["image"] for c in pod["spec"]["containers"] if c["name"] == container)
        statuses = (c for c in pod["status"].get("containerStatuses", []) if c["name"] == container)
        for image, status in zip(images, statuses, strict=False):
            source, _, digest = status.get("imageID", "").partition("@")
            # An image that was loaded into the node, or pulled under another name, has no digest
            # that other nodes could ask this repository for.
            if "@" not in image and digest and f"/{source}".endswith(f"/{_repository(image)}"):
                found[image] = f"{image}@{digest}"
    return {**found, **pinned}


def _repository(image: str) -> str:
    name, _, tag = image.rpartition(":")
    return image if not name or "/" in tag else name
