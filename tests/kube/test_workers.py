import pytest

from ebbtide_operator.kube.signals import Interruption, Severity
from ebbtide_operator.kube.workers import read_worker
from ebbtide_operator.lifecycle import Signal, WorkerState
from tests.kube.manifests import a_condition, a_pod

RUNNING = {"running": {}}


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def ended(code, reason="Error", message=""):
    return {"terminated": {"exitCode": code, "reason": reason, "message": message}}


def with_init(state, phase):
    return a_pod(waiting("PodInitializing"), phase, initContainerStatuses=[{"name": "fetch", "state": state}])


def disrupted(reason, status="True"):
    return a_pod(RUNNING, conditions=[a_condition("DisruptionTarget", status, reason)])


def evicted(message):
    return a_pod(ended(137), "Failed", reason="Evicted", message=message)


UNSCHEDULABLE = a_condition("PodScheduled", "False", "Unschedulable", "Insufficient cpu")


@pytest.mark.parametrize(
    ("pod", "state", "detail"),
    [
        (a_pod(phase="Pending", node=None), WorkerState.STARTING, ""),
        (a_pod(None, "Pending", None, conditions=[UNSCHEDULABLE]), WorkerState.PENDING, "Insufficient cpu"),
        (a_pod(waiting("ContainerCreating"), "Pending"), WorkerState.STARTING, "n1"),
        (a_pod(waiting("ImagePullBackOff", "no heat:1"), "Pending"), WorkerState.PENDING, "no heat:1"),
        (a_pod(waiting("CreateContainerConfigError", "no key"), "Pending"), WorkerState.PENDING, "no key"),
        (with_init(RUNNING, "Pending"), WorkerState.STARTING, ""),
        (with_init(waiting("ErrImagePull"), "Pending"), WorkerState.PENDING, "ErrImagePull"),
        (with_init(ended(2), "Failed"), WorkerState.CRASHED, "container fetch exited with code 2"),
        (a_pod(RUNNING), WorkerState.RUNNING, ""),
        (a_pod(RUNNING, podIP=None), WorkerState.STARTING, ""),
        (a_pod(ended(0, "Completed"), "Succeeded"), WorkerState.EXITED, ""),
        (a_pod(ended(0, "Completed")), WorkerState.EXITED, ""),
        (a_pod(ended(0, "Completed"), containers=("main", "sidecar")), WorkerState.LOST, ""),
        (a_pod(ended(1, message="No module named ebbtide"), "Failed"), WorkerState.CRASHED, "No module"),
        (a_pod(ended(128, "StartError"), "Failed"), WorkerState.CRASHED, "StartError"),
        (a_pod(ended(137, "OOMKilled"), "Failed"), WorkerState.CRASHED, "OOMKilled"),
        (a_pod(ended(137), "Failed"), WorkerState.LOST, "137"),
        (a_pod(ended(255, "Unknown"), "Failed"), WorkerState.LOST, "255"),
        (a_pod(ended(1), "Failed", reason="Terminated"), WorkerState.LOST, "Terminated"),
        (a_pod(None, "Failed", reason="OutOfcpu"), WorkerState.LOST, "OutOfcpu"),
        (a_pod(ended(0), "Failed", reason="DeadlineExceeded"), WorkerState.CRASHED, "DeadlineExceeded"),
        (evicted("The node was low on resource: memory."), WorkerState.LOST, "low on resource"),
        (evicted('Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". '), WorkerState.CRASHED, "tmp"),
        (disrupted("DeletionByTaintManager"), WorkerState.LOST, "DeletionByTaintManager"),
        (disrupted("DeletionByPodGC"), WorkerState.LOST, "DeletionByPodGC"),
    ],
)
def test_pod_reads_as_a_state_with_its_cause(pod, state, detail):
    worker = read_worker(pod, "main", None)
    assert worker.state is state
    assert detail in worker.detail


@pytest.mark.parametrize("reason", ["PreemptionByScheduler", "EvictionByEvictionAPI", "TerminationByKubelet"])
def test_disruption_is_a_notice_until_it_clears(reason):
    worker = read_worker(disrupted(reason), "main", Interruption(Severity.ADVISORY, "cordoned"))
    assert (worker.state, worker.signal, worker.detail) == (WorkerState.RUNNING, Signal.NOTICE, reason)
    assert read_worker(disrupted(reason, "False"), "main", None).signal is None


def test_pod_that_looks_running_on_a_dead_node_is_lost():
    worker = read_worker(a_pod(RUNNING), "main", Interruption(Severity.LOST, "node n1 was deleted"))
    assert (worker.state, worker.detail) == (WorkerState.LOST, "node n1 was deleted")


def test_completed_pod_keeps_its_state_when_its_node_goes():
    pod = a_pod(ended(0), "Succeeded")
    assert read_worker(pod, "main", Interruption(Severity.LOST, "gone")).state is WorkerState.EXITED


def test_terminating_pod_still_runs_and_can_be_reached_over_ipv6():
    pod = a_pod(RUNNING, podIP="fd00::7")
    pod["metadata"]["deletionTimestamp"] = "2027-01-01T00:00:00Z"
    worker = read_worker(pod, "main", None)
    assert (worker.state, worker.deleting, worker.address) == (WorkerState.RUNNING, True, "[fd00::7]:7677")
