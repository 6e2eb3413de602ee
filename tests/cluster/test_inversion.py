"""The seismic inversion as an HPCJob, through each way of losing a node."""

import json
import time

import numpy as np
import pytest

from ebbtide.apps.fwi.models import generate_model
from tests.cluster.commands import EXAMPLES
from tests.cluster.jobs import Job, example, main_container
from tests.cluster.kubectl import OPERATOR_NAMESPACE
from tests.shared_data import shared_file

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]

MODEL = "marmousi2-vp-25m.npy"
ITERATIONS = 22


@pytest.fixture(scope="module")
def model(installed, tmp_path_factory):
    """Copied to the claim as the manual says."""
    try:
        source = shared_file(f"seismic/{MODEL}")
    except pytest.skip.Exception:  # losing nodes is as well worth testing on another earth
        source = tmp_path_factory.mktemp("generated") / MODEL
        np.save(source, generate_model())
    installed.kubectl("apply", f"--filename={EXAMPLES / 'scratch-shell.yaml'}")
    installed.kubectl("wait", "pod/scratch-shell", "--for=condition=Ready", "--timeout=2m")
    installed.kubectl("cp", source, f"scratch-shell:/ebbtide/{MODEL}")
    installed.kubectl("delete", "pod/scratch-shell")
    return f"/ebbtide/{MODEL}"


def arguments(model, iterations):
    survey = [f"--model={model}", "--spacing=25", "--shots=6", "--duration=2"]
    return [*survey, f"--iterations={iterations}", "--out=result"]


@pytest.fixture(scope="module")
def undisturbed(installed, model):
    """The results of plain `ebbtide fwi` on two workers."""
    manifest = example("marmousi.yaml", "undisturbed")
    manifest["spec"]["workers"]["target"] = 2
    main_container(manifest)["args"] = arguments(model, ITERATIONS)
    job = Job(installed, manifest)
    status = job.wait_for_phase("Succeeded", seconds=600)
    assert status["epoch"] == 1
    return job.folder / "result"


class PacedJob(Job):
    def __init__(self, cluster, manifest, model, iterations):
        main_container(manifest).update(command=["python", "paced_fwi.py"], args=arguments(model, iterations))
        super().__init__(cluster, manifest)
        self.allowed = 0
        self.allow(1)

    def allow(self, more):
        self.allowed += more
        (self.folder / "allowed.new").write_text(str(self.allowed))
        (self.folder / "allowed.new").replace(self.folder / "allowed")

    def go_through(self, change, ranks, reason):
        """Makes the change as the ranks compute. Returns the pod on each node once the next epoch has too."""
        before = self.wait_for_progress(self.allowed)
        old = self.members(before)
        self.allow(2)
        began = time.monotonic()
        change()
        self.wait_for_ranks(ranks, after_epoch=before["epoch"])
        seconds = time.monotonic() - began
        self.allow(1)
        after = self.wait_for_progress(self.allowed)
        epoch = after["history"][-1]
        print(f"running again within {seconds:.1f} s: {epoch}")
        assert (epoch["epoch"], epoch["ranks"], epoch["reason"]) == (before["epoch"] + 1, ranks, reason)
        assert epoch["stallSeconds"] > 0
        assert reason == "Lost" or epoch["lostWorkSeconds"] == 0
        new = self.members(after)
        for node in old.keys() & new.keys():
            assert new[node]["metadata"]["uid"] == old[node]["metadata"]["uid"]
        return new


def test_notice_drain_power_off_and_operator_restart_leave_the_bits_unchanged(
    cluster, spot_nodes, model, undisturbed
):
    job = PacedJob(cluster, example("marmousi.yaml"), model, ITERATIONS)
    original = job.members(job.wait_for_ranks(3))
    assert set(original) == set(spot_nodes)
    first, second, survivor = original  # rank 0 and mpiexec are on the first node, and then on the second
    metrics_before = cluster.metrics()

    assert set(job.go_through(lambda: cluster.give_notice(first), 2, "Notice")) == {second, survivor}
    assert set(job.go_through(lambda: cluster.reset_spot_node(first), 3, "Growth")) == set(spot_nodes)

    def drain():
        cluster.kubectl("drain", first, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=2m")

    assert set(job.go_through(drain, 2, "Notice")) == {second, survivor}

    risen = {name: value - metrics_before[name] for name, value in cluster.metrics().items()}
    assert risen['ebbtide_epochs_total{reason="Notice"}'] == risen["ebbtide_notices_total"] == 2
    assert risen['ebbtide_epochs_total{reason="Growth"}'] == 1
    assert risen["ebbtide_stall_seconds_count"] == 3
    assert risen["ebbtide_checkpoints_total"] >= 3
    assert risen["ebbtide_lost_work_seconds_total"] == 0

    epoch, old_operator = job.status()["epoch"], cluster.leader()
    job.allow(2)
    cluster.kubectl("delete", "pod", old_operator, f"--namespace={OPERATOR_NAMESPACE}")
    cluster.wait_for_operator()
    job.allow(1)
    assert job.wait_for_progress(job.allowed)["epoch"] == epoch
    assert cluster.leader() != old_operator
    assert cluster.metrics()['ebbtide_jobs{phase="Running"}'] == 1

    assert set(job.go_through(lambda: cluster.power_off(second), 1, "Lost")) == {survivor}
    lost_work = job.status()["history"][-1]["lostWorkSeconds"]
    assert cluster.metrics()["ebbtide_lost_work_seconds_total"] == lost_work
    assert set(job.go_through(lambda: cluster.power_on(second), 2, "Growth")) == {second, survivor}

    assert job.allowed < ITERATIONS
    job.allow(ITERATIONS)
    status = job.wait_for_phase("Succeeded")
    assert status["bitwise"] is True
    assert status["failures"] == 0
    for file in ("model.npy", "misfit.json"):
        assert (job.folder / "result" / file).read_bytes() == (undisturbed / file).read_bytes()
    misfits = json.loads((undisturbed / "misfit.json").read_text())
    assert misfits[-1] < misfits[0] / 2

    job.wait_for_release()
    kept = job.pods()[original[survivor]["metadata"]["name"]]
    assert kept["metadata"]["uid"] == original[survivor]["metadata"]["uid"]
    assert kept["status"]["containerStatuses"][0]["restartCount"] == 0
    reasons = [event["reason"] for event in job.events()]
    counts = {
        reason: reasons.count(reason) for reason in ("EpochStarted", "Notice", "WorkerLost", "Succeeded")
    }
    assert counts == {"EpochStarted": 6, "Notice": 2, "WorkerLost": 1, "Succeeded": 1}


@pytest.fixture
def gpu_node(cluster, spot_nodes):
    """It only advertises a GPU. Ranks find none there and compute on the CPU, in the plain worker image."""
    node = spot_nodes[0]
    cluster.kubectl("taint", "node", node, "nvidia.com/gpu=present:NoSchedule")
    cluster.kubectl("label", "node", node, "nvidia.com/gpu.present=true")
    advertise = {"capacity": {"nvidia.com/gpu": "1"}, "allocatable": {"nvidia.com/gpu": "1"}}
    cluster.patch("node", node, {"status": advertise}, "--subresource=status")
    cluster.patch("hpcnodepool", "gpu-spot", {"spec": {"image": None}})
    return node


def gpus(pod):
    return int(pod["spec"]["containers"][0]["resources"].get("limits", {}).get("nvidia.com/gpu", 0))


def test_notice_on_the_gpu_node_moves_the_job_to_cpus(cluster, gpu_node, model, undisturbed):
    iterations = 5
    manifest = example("gpu-then-cpu.yaml")
    manifest["spec"]["poolTimeout"] = "2s"
    job = PacedJob(cluster, manifest, model, iterations)
    on_gpu = job.members(job.wait_for_ranks(1))
    assert {node: gpus(pod) for node, pod in on_gpu.items()} == {gpu_node: 1}

    # A CPU job that wants every spot node: the pool's selector matches all three, but one is tainted.
    greedy = example("marmousi.yaml")
    main_container(greedy).update(command=["sleep", "infinity"], args=[])
    cpu_job = Job(cluster, greedy)
    cpu_job.wait_for_condition("WorkersReady", "untolerated taint")
    cpu_job.wait("two workers", lambda status: status["readyWorkers"] == 2)
    cpu_pods = cpu_job.pods().values()
    assert {pod["spec"].get("nodeName") for pod in cpu_pods} == {*cluster.spot_nodes, None} - {gpu_node}
    assert not any(map(gpus, cpu_pods))

    ((node, pod),) = job.go_through(lambda: cluster.give_notice(gpu_node), 1, "Notice").items()
    assert node in set(cluster.spot_nodes) - {gpu_node}
    assert gpus(pod) == 0

    job.allow(iterations)
    status = job.wait_for_phase("Succeeded")
    assert [epoch["pools"] for epoch in status["history"]] == [["gpu-spot"], ["cpu-spot"]]
    misfits, expected = (
        json.loads((f / "misfit.json").read_text()) for f in (job.folder / "result", undisturbed)
    )
    assert misfits == expected[: iterations + 1]
