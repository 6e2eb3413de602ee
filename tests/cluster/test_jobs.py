"""What users do to jobs, and what jobs do to themselves."""

import re

import numpy as np
import pytest

from tests.cluster.commands import wait_until
from tests.cluster.jobs import Job, main_container, pod_spec, python_job

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]


def test_task_that_raises_fails_the_job_with_its_traceback_and_releases_the_pods(cluster):
    job = Job(cluster, python_job("raising", "counting.py", workers=2))
    job.wait_for_progress(1)
    (job.folder / "break").touch()

    status = job.wait_for_phase("Failed")
    assert status["epoch"] == 1
    assert status["failure"]["exitCode"] != 0
    assert 'raise ZeroDivisionError("the counter broke")' in status["failure"]["message"]
    assert "counting.py" in status["failure"]["message"]
    cluster.kubectl("wait", "hpcjob/raising", "--for=condition=Failed", "--timeout=0")
    job.wait_for_release()
    assert "the counter broke" in cluster.kubectl("logs", status["failure"]["worker"])
    (warning,) = [event for event in job.events() if event["type"] == "Warning"]
    assert (warning["reason"], "the counter broke" in warning["message"]) == ("Failed", True)
    assert cluster.metrics()['ebbtide_jobs{phase="Failed"}'] == 1


def test_longest_name_with_a_sidecar_and_a_read_only_root_scales_and_succeeds(cluster):
    manifest = python_job(f"7.{'long-' * 50}x", "counting.py")
    main = main_container(manifest)
    main["securityContext"]["readOnlyRootFilesystem"] = True
    sidecar = main | {
        "name": "sidecar",
        "args": ["-c", "import signal as s; s.signal(15, lambda *_: 0); s.pause()"],
    }
    pod_spec(manifest)["containers"].insert(0, sidecar)
    job = Job(cluster, manifest)
    assert len(job.name) == 253
    (original,) = job.members(job.wait_for_progress(1)).values()

    cluster.kubectl("scale", "hpcjob", job.name, "--replicas=3")
    grown = job.wait_for_ranks(3)
    assert set(job.members(grown)) == set(cluster.spot_nodes)
    status = job.wait("the first task", lambda status: "stallSeconds" in status["history"][-1])
    print(status["history"])
    assert job.pods()[original["metadata"]["name"]]["metadata"]["uid"] == original["metadata"]["uid"]

    (job.folder / "finish").touch()
    status = job.wait_for_phase("Succeeded")
    assert np.load(job.folder / "counts.npy").tolist() == [status["progress"]["done"]] * 4
    assert "Succeeded" in [event["reason"] for event in job.events()]
    job.wait_for_release()


def test_deleted_job_leaves_nothing_but_its_checkpoints_and_resumes_when_applied_again(cluster):
    manifest = python_job("twice", "counting.py", workers=2)
    job = Job(cluster, manifest)
    done = job.wait_for_progress(1)["progress"]["done"]
    cluster.kubectl("delete", "hpcjob", "twice")
    leftovers = ("pods,secrets", "--selector=ebbtide.dev/job=twice")
    wait_until("its pods and secret to go", lambda: not cluster.get(*leftovers)["items"])

    (job.folder / "finish").touch()  # a job that began afresh would count nothing
    Job(cluster, manifest).wait_for_phase("Succeeded")
    assert np.load(job.folder / "counts.npy").min() >= done


def test_agent_that_cannot_start_fails_the_job_with_its_last_words(cluster):
    manifest = python_job("homeless", "counting.py")
    manifest["spec"]["backoffLimit"] = 0
    main_container(manifest)["env"] = [{"name": "PYTHONHOME", "value": "/nowhere"}]
    failure = Job(cluster, manifest).wait_for_phase("Failed")["failure"]
    assert failure["reason"] == "WorkerCrashed"
    assert "/nowhere" in failure["message"]


def test_jobs_of_different_uids_each_get_a_working_directory_on_an_empty_claim(cluster):
    claim = cluster.provide_claim("empty")
    for uid in (1001, 1002):
        manifest = python_job(f"user-{uid}", "-c", "import os; print(os.getuid(), file=open('uid', 'w'))")
        manifest["spec"]["checkpoint"]["claimName"] = "empty"
        pod_spec(manifest)["securityContext"]["runAsUser"] = uid
        Job(cluster, manifest).wait_for_phase("Succeeded")
        assert (claim / "default" / f"user-{uid}" / "work" / "uid").read_text() == f"{uid}\n"


def test_job_over_its_memory_limit_fails_once_its_retries_are_spent(cluster):
    manifest = python_job("hungry", "-c", "b'x' * 10**9")
    manifest["spec"]["backoffLimit"] = 1
    main_container(manifest)["resources"]["limits"] = {"memory": "150Mi"}
    status = Job(cluster, manifest).wait_for_phase("Failed")
    assert status["failures"] == 2
    # Under cgroup v1 only the rank is killed; under v2, its whole container.
    assert re.search("SIGKILL|OOMKilled", status["failure"]["message"])


def test_job_whose_secret_was_deleted_still_gets_new_workers(cluster):
    job = Job(cluster, python_job("robbed", "counting.py"))
    job.wait_for_ranks(1)
    assert "deleted" in cluster.kubectl("delete", "secrets", "--selector=ebbtide.dev/job=robbed")
    cluster.kubectl("scale", "hpcjob/robbed", "--replicas=2")
    assert job.wait_for_ranks(2)["history"][-1]["reason"] == "Growth"
