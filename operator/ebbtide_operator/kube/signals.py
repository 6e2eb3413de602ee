"""What clouds, autoscalers and Kubernetes write on a node or a pod when it is going, as tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ebbtide_operator.kube.client import Manifest


class Severity(Enum):
    ADVISORY = auto()  # raised risk
    NOTICE = auto()  # it is going
    LOST = auto()  # too late


@dataclass(frozen=True)
class Interruption:
    severity: Severity
    cause: str


@dataclass(frozen=True)
class Taint:
    key: str
    unless_ready: bool = False  # it lingers for seconds on a node that is back and takes new pods

    def find(self, node: Manifest) -> Iterator[str]:
        is_tainted = any(taint["key"] == self.key for taint in node["spec"].get("taints", []))
        if is_tainted and not (self.unless_ready and list(Condition("Ready", "").find(node))):
            yield f"taint {self.key}"


@dataclass(frozen=True)
class Condition:
    """Matches if `pattern` is found in the condition's reason or message."""

    type: str
    pattern: str
    holds: bool = True

    def find(self, resource: Manifest) -> Iterator[str]:
        for condition in resource.get("status", {}).get("conditions", []):
            if condition["type"] == self.type and (condition["status"] == "True") == self.holds:
                text = ": ".join(filter(None, (condition.get("reason"), condition.get("message"))))
                if re.search(self.pattern, text):
                    yield text


class Cordon:
    def find(self, node: Manifest) -> Iterator[str]:
        if node["spec"].get("unschedulable"):
            yield "cordoned"


Table = tuple[tuple[Taint | Condition | Cordon, Severity], ...]

# The first match counts.
NODE_SIGNALS: Table = (
    (Taint("node.kubernetes.io/unreachable", unless_ready=True), Severity.LOST),
    (Taint("node.kubernetes.io/out-of-service"), Severity.LOST),
    # A node that shuts down gracefully is tainted not-ready at once, but has seconds left to checkpoint in.
    (Condition("Ready", "node is shutting down", holds=False), Severity.NOTICE),
    (Taint("node.kubernetes.io/not-ready", unless_ready=True), Severity.LOST),
    (Taint("aws-node-termination-handler/spot-itn"), Severity.NOTICE),
    (Taint("aws-node-termination-handler/scheduled-maintenance"), Severity.NOTICE),
    (Taint("aws-node-termination-handler/asg-lifecycle-termination"), Severity.NOTICE),
    (Taint("karpenter.sh/disrupted"), Severity.NOTICE),
    (Taint("cloud.google.com/impending-node-termination"), Severity.NOTICE),
    (Taint("remediator.kubernetes.azure.com/unschedulable"), Severity.NOTICE),
    (Taint("ToBeDeletedByClusterAutoscaler"), Severity.NOTICE),
    (Condition("PreemptionScheduled", "Preempt (Scheduled|Started)"), Severity.NOTICE),
    (Condition("PreemptionScheduled", "SpotRebalanceRecommendation"), Severity.ADVISORY),
    (Taint("aws-node-termination-handler/rebalance-recommendation"), Severity.ADVISORY),
    (Cordon(), Severity.ADVISORY),
)

POD_SIGNALS: Table = (
    (Condition("DisruptionTarget", "^DeletionBy(TaintManager|PodGC)"), Severity.LOST),
    (
        Condition("DisruptionTarget", "^(PreemptionByScheduler|EvictionByEvictionAPI|TerminationByKubelet)"),
        Severity.NOTICE,
    ),
)

SIGNAL_TAINTS = [signal.key for signal, _ in NODE_SIGNALS if isinstance(signal, Taint)]


def node_interruption(node: Manifest) -> Interruption | None:
    return _first_match(NODE_SIGNALS, node, f"node {node['metadata']['name']}: ")


def pod_interruption(pod: Manifest) -> Interruption | None:
    return _first_match(POD_SIGNALS, pod, "")


def _first_match(table: Table, resource: Manifest, prefix: str) -> Interruption | None:
    found = (
        Interruption(severity, prefix + cause)
        for signal, severity in table
        for cause in signal.find(resource)
    )
    return next(found, None)
