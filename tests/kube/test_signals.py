import pytest

from ebbtide_operator.kube.signals import Severity, node_interruption
from tests.kube.manifests import a_condition, a_node

SHUTTING_DOWN = a_condition("Ready", "False", "KubeletNotReady", "node is shutting down")


def on_aks(message, status="True"):
    return a_node(conditions=[a_condition("PreemptionScheduled", status, "PreemptionScheduled", message)])


@pytest.mark.parametrize(
    ("node", "severity"),
    [
        (a_node("aws-node-termination-handler/spot-itn"), Severity.NOTICE),
        (a_node("aws-node-termination-handler/scheduled-maintenance"), Severity.NOTICE),
        (a_node("aws-node-termination-handler/asg-lifecycle-termination"), Severity.NOTICE),
        (a_node("aws-node-termination-handler/rebalance-recommendation"), Severity.ADVISORY),
        (a_node("karpenter.sh/disrupted"), Severity.NOTICE),
        (a_node("cloud.google.com/impending-node-termination"), Severity.NOTICE),
        (a_node("remediator.kubernetes.azure.com/unschedulable"), Severity.NOTICE),
        (a_node("ToBeDeletedByClusterAutoscaler"), Severity.NOTICE),
        (a_node(conditions=[SHUTTING_DOWN]), Severity.NOTICE),
        (on_aks("Preempt Scheduled: Mon, 04 Jan 2027 10:00:00 GMT."), Severity.NOTICE),
        (on_aks("Preempt Started"), Severity.NOTICE),
        (on_aks("SpotRebalanceRecommendation Advisory"), Severity.ADVISORY),
        (a_node(unschedulable=True), Severity.ADVISORY),
        (a_node("node.kubernetes.io/not-ready"), Severity.LOST),
        (a_node("node.kubernetes.io/unreachable"), Severity.LOST),
        (a_node("node.kubernetes.io/out-of-service"), Severity.LOST),
    ],
)
def test_each_signal_has_its_severity(node, severity):
    assert node_interruption(node).severity is severity


@pytest.mark.parametrize(
    "node",
    [
        {"metadata": {"name": "new"}, "spec": {}},
        a_node("DeletionCandidateOfClusterAutoscaler", "nvidia.com/gpu", "cloud.google.com/gke-spot"),
        a_node("node.kubernetes.io/unreachable", conditions=[a_condition("Ready", "True", "KubeletReady")]),
        a_node("node.kubernetes.io/not-ready", conditions=[a_condition("Ready", "True", "KubeletReady")]),
        on_aks("Preempt Started", status="False"),
    ],
)
def test_look_alikes_are_no_signal(node):
    assert node_interruption(node) is None


def test_notice_outranks_the_cordon_that_comes_with_it():
    found = node_interruption(a_node("karpenter.sh/disrupted", unschedulable=True))
    assert (found.severity, found.cause) == (Severity.NOTICE, "node n1: taint karpenter.sh/disrupted")


def test_graceful_shutdown_stays_a_notice_while_the_node_is_only_not_ready():
    not_ready = a_node("node.kubernetes.io/not-ready", conditions=[SHUTTING_DOWN])
    unreachable = a_node("node.kubernetes.io/unreachable", conditions=[SHUTTING_DOWN])
    assert node_interruption(not_ready).severity is Severity.NOTICE
    assert node_interruption(unreachable).severity is Severity.LOST
