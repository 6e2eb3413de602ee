"""Reads a pod as a worker, in the lifecycle's words. Only the job's own container counts, not sidecars."""

import re

from ebbtide.protocol import wire
from ebbtide.protocol.worker import DEFAULT_PORT
from ebbtide_operator.kube.client import Manifest
from ebbtide_operator.kube.signals import Interruption, Severity, pod_interruption
from ebbtide_operator.lifecycle import Signal, Worker, WorkerState

_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")
# SIGKILL, SIGTERM, and what containerd reports of a container that it finds gone after a reboot.
_ENDED_FROM_OUTSIDE = (137, 143, 255)
_OVER_ITS_OWN_LIMIT = re.compile(
    r"^DeadlineExceeded|exceeds the (total )?limit|exceeded its local ephemeral storage limit"
)
_SIGNALS = {Severity.ADVISORY: Signal.ADVISORY, Severity.NOTICE: Signal.NOTICE}


def read_worker(pod: Manifest, container: str, on_node: Interruption | None) -> Worker:
    interruptions = filter(None, (on_node, pod_interruption(pod)))
    worst = max(interruptions, key=lambda interruption: interruption.severity.value, default=None)
    state, detail = _state(pod, container)
    if worst and state not in (WorkerState.EXITED, WorkerState.CRASHED, WorkerState.LOST):
        state = WorkerState.LOST if worst.severity is Severity.LOST else state
        detail = worst.cause
    address = pod["status"].get("podIP")
    return Worker(
        name=pod["metadata"]["name"],
        state=state,
        address=wire.join_address(address, DEFAULT_PORT) if address else None,
        signal=_SIGNALS.get(worst.severity) if worst else None,
        deleting="deletionTimestamp" in pod["metadata"],
        detail=detail,
    )


def _state(pod: Manifest, container: str) -> tuple[WorkerState, str]:
    status = pod["status"]
    main: Manifest = next(
        (c["state"] for c in status.get("containerStatuses", []) if c["name"] == container), {}
    )
    if status["phase"] == "Failed" and status.get("reason"):  # the kubelet evicted or rejected it
        own_fault = _OVER_ITS_OWN_LIMIT.search(_explained(status))
        return WorkerState.CRASHED if own_fault else WorkerState.LOST, _explained(status)
    if "terminated" in main:
        return _ended(pod, container, main["terminated"])
    if status["phase"] == "Failed":
        for init in status.get("initContainerStatuses", []):
            if (ending := init["state"].get("terminated")) and ending["exitCode"]:
                return _ended(pod, init["name"], ending)
        return WorkerState.LOST, "its pod failed"
    if "running" in main and status.get("podIP"):
        return WorkerState.RUNNING, ""
    if not pod["spec"].get("nodeName"):
        refusals = (c for c in status.get("conditions", []) if c["type"] == "PodScheduled")
        refusal = next(refusals, None)
        return (WorkerState.PENDING, _explained(refusal)) if refusal else (WorkerState.STARTING, "")
    for state in (*(init["state"] for init in status.get("initContainerStatuses", [])), main):
        if "waiting" in state and state["waiting"].get("reason", _ON_ITS_WAY[0]) not in _ON_ITS_WAY:
            return WorkerState.PENDING, _explained(state["waiting"])
    return WorkerState.STARTING, f"starting on node {pod['spec']['nodeName']}"


def _ended(pod: Manifest, container: str, ending: Manifest) -> tuple[WorkerState, str]:
    code, reason = ending["exitCode"], ending.get("reason")
    detail = f"container {container} exited with code {code} ({_explained(ending)})"
    if code == 0:
        # The pod's phase follows its last container by a moment; with sidecars it may never.
        holds_its_node = len(pod["spec"]["containers"]) > 1 and pod["status"]["phase"] == "Running"
        return WorkerState.LOST if holds_its_node else WorkerState.EXITED, detail
    if code in _ENDED_FROM_OUTSIDE and reason != "OOMKilled":
        return WorkerState.LOST, detail
    return WorkerState.CRASHED, detail


def _explained(record: Manifest) -> str:
    return ": ".join(filter(None, (record.get("reason"), record.get("message", "").strip())))
