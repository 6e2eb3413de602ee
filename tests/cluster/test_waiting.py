"""A job that cannot start says why, and costs nothing meanwhile."""

import pytest

from tests.cluster.commands import wait_until
from tests.cluster.jobs import Job, main_container, pod_spec, python_job

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]

OBSTACLES = {
    "ErrImageNeverPull": lambda m: main_container(m).update(
        image="localhost/absent", imagePullPolicy="Never"
    ),
    "Insufficient cpu": lambda m: main_container(m).update(resources={"requests": {"cpu": 10_000}}),
    'persistentvolumeclaim "absent" not found': lambda m: m["spec"].update(
        checkpoint={"claimName": "absent"}
    ),
    "violates PodSecurity": lambda m: main_container(m).pop("securityContext"),
    "spec.dnsPolicy: Unsupported value": lambda m: pod_spec(m).update(dnsPolicy="Sometimes"),
    "no HPCNodePool named absent": lambda m: m["spec"].update(pools=["absent"]),
    "nodeSelector has karpenter.sh/capacity-type=reserved": lambda m: pod_spec(m).update(
        nodeSelector={"karpenter.sh/capacity-type": "reserved"}
    ),
}


def test_each_obstacle_is_named_in_a_condition_and_then_nothing_more_is_written(cluster):
    jobs = {}
    for number, (cause, obstruct) in enumerate(OBSTACLES.items()):
        manifest = python_job(f"obstructed-{number}", "counting.py", workers=2)
        obstruct(manifest)
        jobs[cause] = Job(cluster, manifest)
    for cause, job in jobs.items():
        assert job.wait_for_condition("WorkersReady", cause)["status"] == "False"
        assert (job.status()["phase"], job.status()["failures"]) == ("Pending", 0)

    def passes():
        return cluster.metrics()["ebbtide_pass_seconds_count"]

    def versions():
        return [job["metadata"]["resourceVersion"] for job in cluster.get("hpcjobs")["items"]]

    def three_passes_each_write_nothing():
        before, enough = versions(), passes() + 3 * len(jobs)
        wait_until("three passes of each job", lambda: passes() >= enough)
        return versions() == before

    # Pods may still be settling at first.
    wait_until("the writes to end", three_passes_each_write_nothing, seconds=60)


def test_job_refused_by_a_quota_starts_when_the_quota_is_lifted(cluster):
    cluster.kubectl("create", "quota", "no-pods", "--hard=pods=0")
    try:
        cluster.kubectl("wait", "quota/no-pods", "--for=jsonpath={.status.hard.pods}=0")
        job = Job(cluster, python_job("rationed", "-c", "pass", workers=2))
        job.wait_for_condition("WorkersReady", "exceeded quota: no-pods")
    finally:
        cluster.kubectl("delete", "quota", "no-pods")
    assert job.wait_for_phase("Succeeded")["failures"] == 0


def test_value_that_only_the_operator_can_judge_is_named_until_it_is_put_right(cluster):
    manifest = python_job("hasty", "-c", "pass")
    manifest["spec"]["checkpoint"]["interval"] = "0s"
    job = Job(cluster, manifest)
    assert job.wait_for_condition("SpecValid", "spec.checkpoint.interval")["status"] == "False"

    cluster.patch("hpcjob", "hasty", {"spec": {"checkpoint": {"interval": "1m"}}})
    status = job.wait_for_phase("Succeeded")
    assert "SpecValid" not in [condition["type"] for condition in status["conditions"]]
