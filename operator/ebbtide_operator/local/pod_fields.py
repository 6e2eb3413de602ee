"""The fields that Kubernetes allows in the parts of a manifest that HPCJob passes through.

On a cluster the API server checks them. Here a misspelt `args` would otherwise go unnoticed.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model


def _fields(title: str, unread: str, **read: Any) -> type[BaseModel]:
    anything: dict[str, Any] = {f"field_{name}": (Any, Field(None, alias=name)) for name in unread.split()}
    return create_model(title, __config__=ConfigDict(extra="forbid"), **anything, **read)


def _list_of(model: Any) -> tuple[Any, list[Any]]:
    return list[model], []


_Metadata = _fields(
    "Metadata",
    """annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName
    generation labels managedFields name namespace ownerReferences resourceVersion selfLink uid""",
)
_Variable = _fields("Variable", "valueFrom", name=(str, Field(pattern=r"^[^=\x00]+$")), value=(str, ""))
_Container = _fields(
    "Container",
    """args command envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe
    resizePolicy restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
    terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir""",
    env=_list_of(_Variable),
    resources=(_fields("Resources", "claims limits requests"), None),
)
_Pod = _fields(
    "Pod",
    """activeDeadlineSeconds affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
    ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride
    imagePullSecrets nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName
    readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates
    securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
    terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes""",
    containers=_list_of(_Container),
    initContainers=_list_of(_Container),
)
_Template = _fields("Template", "", metadata=(_Metadata, None), spec=(_Pod, None))

PASSED_THROUGH = {("metadata",): _Metadata, ("spec", "template"): _Template}
