import pytest

from ebbtide_operator.kube.images import pin_images


def started_from(image, image_id):
    return {
        "spec": {"containers": [{"name": "main", "image": image}]},
        "status": {"containerStatuses": [{"name": "main", "imageID": image_id}]},
    }


@pytest.mark.parametrize(
    ("image", "image_id"),
    [
        ("registry.example.com/heat:1", "registry.example.com/heat@sha256:aa"),
        ("registry.example.com:5000/geo/heat", "registry.example.com:5000/geo/heat@sha256:aa"),
        ("python:3.11", "docker.io/library/python@sha256:aa"),
        ("geo/heat", "docker-pullable://geo/heat@sha256:aa"),
    ],
)
def test_pulled_image_is_pinned_to_its_digest(image, image_id):
    assert pin_images({}, [started_from(image, image_id)], "main") == {image: f"{image}@sha256:aa"}


@pytest.mark.parametrize(
    ("image", "image_id"),
    [
        ("heat:1", ""),
        ("localhost/heat:1", "sha256:aa"),
        ("localhost/heat:1", "docker.io/library/import-2027-01-02@sha256:aa"),
        ("heat:1", "docker.io/library/wheat@sha256:aa"),
        ("heat@sha256:aa", "docker.io/library/heat@sha256:aa"),
    ],
)
def test_image_with_no_digest_to_ask_for_is_left_alone(image, image_id):
    assert pin_images({}, [started_from(image, image_id)], "main") == {}


def test_first_digest_stays_when_the_tag_moves():
    pinned = {"heat:1": "heat:1@sha256:aa"}
    assert pin_images(pinned, [started_from("heat:1", "docker.io/library/heat@sha256:bb")], "main") == pinned
