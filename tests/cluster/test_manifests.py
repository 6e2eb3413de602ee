"""What `kubectl apply` accepts, and how it refuses the rest."""

import re

import pytest

from tests.cluster.commands import EXAMPLES, CommandFailed
from tests.cluster.jobs import example, main_container, pod_spec
from tests.cluster.kubectl import NOTICE_TAINT

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]

MISTAKES = {
    'unknown field "spec.ranksPerWroker"': lambda m: m["spec"].update(ranksPerWroker=2),
    'unknown field "spec.checkpoint.claim"': lambda m: m["spec"]["checkpoint"].update(claim="x"),
    'unknown field "spec.template.spec.nodeSelecter"': lambda m: pod_spec(m).update(nodeSelecter={}),
    'unknown field "spec.template.spec.containers[0].resources.limit"': lambda m: main_container(m).update(
        resources={"limit": {"cpu": 1}}
    ),
    "spec.workers: Required value": lambda m: m["spec"].pop("workers"),
    "spec.workers.target in body must be of type integer": lambda m: m["spec"]["workers"].update(target="3"),
    "target must not be below min": lambda m: m["spec"]["workers"].update(min=4),
    "target must not be above max": lambda m: m["spec"]["workers"].update(max=2),
    "spec.ranksPerWorker in body should be less than": lambda m: m["spec"].update(ranksPerWorker=10**9),
    'spec.checkpoint.interval: Invalid value: "soon"': lambda m: m["spec"]["checkpoint"].update(
        interval="soon"
    ),
    "spec.pools[1]: Duplicate value": lambda m: m["spec"].update(pools=["a", "a"]),
    "needs a command": lambda m: main_container(m).pop("command"),
    "containers[0].image: Required value": lambda m: main_container(m).pop("image"),
    "containers[0].args[1] in body must be of type string": lambda m: main_container(m).update(
        args=["-n", 4]
    ),
    'requests.memory: Invalid value: "8GB"': lambda m: main_container(m).update(
        resources={"requests": {"memory": "8GB"}}
    ),
}


def test_examples_are_accepted_as_they_are(installed):
    accepted = installed.kubectl("apply", f"--filename={EXAMPLES}", "--dry-run=server")
    assert "hpcjob.ebbtide.dev/marmousi" in accepted


def test_quantities_are_accepted_in_every_form_that_a_pod_takes(installed):
    manifest = example("marmousi.yaml")
    resources = {"requests": {"cpu": 0.5, "memory": "1.5Gi"}, "limits": {"cpu": "500m", "nvidia.com/gpu": 1}}
    main_container(manifest)["resources"] = resources
    assert '"cpu": 0.5' in installed.apply(manifest, "--dry-run=server", "--output=json")


@pytest.mark.parametrize("complaint", MISTAKES)
def test_mistake_is_refused_with_the_name_of_its_field(installed, complaint):
    manifest = example("marmousi.yaml")
    MISTAKES[complaint](manifest)
    with pytest.raises(CommandFailed, match=re.escape(complaint)):
        installed.apply(manifest, "--dry-run=server")


def test_pool_cannot_tolerate_a_notice(installed):
    change = {"spec": {"tolerations": [{"key": NOTICE_TAINT, "operator": "Exists"}]}}
    with pytest.raises(CommandFailed, match=r"spec.tolerations\[0\].key.*cannot be tolerated"):
        installed.patch("hpcnodepool", "cpu-spot", change, "--dry-run=server")


def test_edits_that_a_job_could_not_follow_are_refused(cluster):
    manifest = example("marmousi.yaml")
    manifest["spec"]["suspend"] = True
    cluster.apply(manifest)
    with pytest.raises(CommandFailed, match="target must not be above max"):
        cluster.kubectl("scale", "hpcjob/marmousi", "--replicas=9")
    with pytest.raises(CommandFailed, match="claimName cannot change"):
        cluster.patch("hpcjob", "marmousi", {"spec": {"checkpoint": None}})
    main_container(manifest)["image"] = "localhost/other"
    with pytest.raises(CommandFailed, match="template cannot change"):
        cluster.apply(manifest)
