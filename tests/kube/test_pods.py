import copy

import pytest

from ebbtide_operator.kube.pods import Contradiction, build_pod
from ebbtide_operator.kube.signals import SIGNAL_TAINTS
from tests.kube.manifests import UID, a_job, a_pool

ON_CLAIM = {"checkpoint": {"claimName": "scratch"}}


def build(job, pool=None):
    pod = build_pod(job, "heat-0", pool, "heat-secret")
    return pod, next(container for container in pod["spec"]["containers"] if container["name"] == "main")


def variables(container):
    return {
        variable["name"]: variable.get("value", variable.get("valueFrom")) for variable in container["env"]
    }


def tolerated(pod):
    return {toleration["key"] for toleration in pod["spec"]["tolerations"]}


def test_template_passes_through_and_is_left_unchanged():
    theirs = {"priorityClassName": "low", "terminationGracePeriodSeconds": 5, "enableServiceLinks": True}
    metadata = {"labels": {"team": "geo", "sidecar.istio.io/inject": "true"}, "annotations": {"a": "b"}}
    job = a_job(pod=theirs, metadata=metadata, main={"env": [{"name": "A", "value": "1"}]}, **ON_CLAIM)
    before = copy.deepcopy(job.spec.template)
    pod, main = build(job, a_pool(gpusPerWorker=1))
    assert pod["spec"].items() >= theirs.items()
    assert pod["metadata"]["labels"].items() >= metadata["labels"].items()
    assert pod["metadata"]["annotations"]["a"] == "b"
    assert variables(main)["A"] == "1"
    assert job.spec.template == before


def test_agent_wraps_the_main_container_only():
    job = a_job()
    sidecar = {"name": "logs", "image": "tail", "command": ["tail"]}
    job.spec.template["spec"]["containers"].insert(0, sidecar)
    pod, main = build(job)
    assert main["command"] + main["args"] == [
        "python",
        "-P",
        "-m",
        "ebbtide.agent",
        "--",
        "python",
        "heat.py",
    ]
    assert pod["spec"]["containers"][0] == sidecar


def test_template_cannot_take_a_pod_from_its_job():
    job = a_job(
        metadata={"name": "other", "namespace": "kube-system", "labels": {"ebbtide.dev/job-uid": "other"}},
        pod={"restartPolicy": "Always"},
        main={"env": [{"name": "EBBTIDE_JOB_ID", "value": "other"}]},
    )
    pod, main = build(job)
    assert (pod["metadata"]["name"], pod["metadata"]["namespace"]) == ("heat-0", "science")
    assert pod["metadata"]["labels"]["ebbtide.dev/job-uid"] == variables(main)["EBBTIDE_JOB_ID"] == UID
    assert pod["spec"]["restartPolicy"] == "Never"


def test_api_token_is_mounted_only_for_a_named_service_account():
    assert build(a_job())[0]["spec"]["automountServiceAccountToken"] is False
    assert "automountServiceAccountToken" not in build(a_job(pod={"serviceAccountName": "s3"}))[0]["spec"]


def test_checkpoints_and_working_directory_lie_under_namespace_and_name():
    found = variables(build(a_job(checkpoint={"claimName": "scratch", "interval": "2m"}))[1])
    assert found["EBBTIDE_CHECKPOINT_DIR"] == "/ebbtide/science/heat/checkpoints"
    assert found["EBBTIDE_WORKING_DIR"] == "/ebbtide/science/heat/work"
    assert float(found["EBBTIDE_CHECKPOINT_INTERVAL"]) == 120


def test_working_directory_of_the_template_is_kept():
    assert "EBBTIDE_WORKING_DIR" not in variables(build(a_job(main={"workingDir": "/app"}, **ON_CLAIM))[1])


def test_claim_that_the_template_already_has_is_not_a_second_volume():
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "scratch"}}
    pod, main = build(a_job(pod={"volumes": [volume]}, **ON_CLAIM))
    assert [v for v in pod["spec"]["volumes"] if "persistentVolumeClaim" in v] == [volume]
    assert {"name": "data", "mountPath": "/ebbtide"} in main["volumeMounts"]


def test_read_only_checkpoint_claim_is_a_contradiction():
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "scratch", "readOnly": True}}
    with pytest.raises(Contradiction, match="volume data"):
        build(a_job(pod={"volumes": [volume]}, **ON_CLAIM))


def test_shared_memory_is_mounted_unless_the_template_does():
    assert build(a_job())[0]["spec"]["volumes"] == [{"name": "ebbtide-shm", "emptyDir": {"medium": "Memory"}}]
    mounts = [{"name": "mine", "mountPath": "/dev/shm/"}]
    assert build(a_job(main={"volumeMounts": mounts}))[1]["volumeMounts"] == mounts


def test_only_a_gpu_pool_requests_and_tolerates_gpus():
    job = a_job(main={"resources": {"requests": {"cpu": 4}}})
    pod, main = build(job, a_pool(gpusPerWorker=2, image="heat:1-cuda"))
    assert main["resources"] == {"requests": {"cpu": 4, "nvidia.com/gpu": 2}, "limits": {"nvidia.com/gpu": 2}}
    assert (main["image"], "nvidia.com/gpu" in tolerated(pod)) == ("heat:1-cuda", True)
    for pool in (a_pool(), None):
        pod, main = build(job, pool)
        assert main["resources"] == {"requests": {"cpu": 4}}
        assert (main["image"], "nvidia.com/gpu" in tolerated(pod)) == ("heat:1", False)


def test_spot_taints_are_tolerated_except_on_demand_and_notices_never():
    for pool in (None, a_pool(gpusPerWorker=1)):
        keys = tolerated(build(a_job(), pool)[0])
        assert keys >= {"cloud.google.com/gke-spot", "kubernetes.azure.com/scalesetpriority"}
        assert keys.isdisjoint(SIGNAL_TAINTS)
    on_demand = a_pool(capacityType="OnDemand", tolerations=[{"key": "hpc", "operator": "Exists"}])
    assert tolerated(build(a_job(), on_demand)[0]) == {"hpc"}


def test_selectors_of_pool_and_template_both_hold():
    pod, _ = build(a_job(pod={"nodeSelector": {"zone": "a"}}), a_pool(nodeSelector={"spot": "true"}))
    assert pod["spec"]["nodeSelector"] == {"zone": "a", "spot": "true"}


def test_own_spread_over_nodes_replaces_ours():
    theirs = [{"topologyKey": "kubernetes.io/hostname", "maxSkew": 4, "whenUnsatisfiable": "ScheduleAnyway"}]
    pod, _ = build(a_job(pod={"topologySpreadConstraints": theirs}))
    assert "affinity" not in pod["spec"]
    assert "podAntiAffinity" in build(a_job())[0]["spec"]["affinity"]


def test_later_pods_use_the_pinned_image():
    job = a_job()
    job.status.images = {"heat:1": "heat:1@sha256:aa", "heat:cuda": "heat:cuda@sha256:bb"}
    assert build(job)[1]["image"] == "heat:1@sha256:aa"
    assert build(job, a_pool(image="heat:cuda"))[1]["image"] == "heat:cuda@sha256:bb"
