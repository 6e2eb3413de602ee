"""Small builders of what the API server would send."""

from ebbtide_operator.api import HPCJob, HPCNodePool

UID = "0b6e4c1e-6c0f-4f0e-9d55-0123456789ab"


def a_job(name="heat", uid=UID, main=None, pod=None, metadata=None, **spec):
    container = {
        "name": "main",
        "image": "heat:1",
        "command": ["python"],
        "args": ["heat.py"],
        **(main or {}),
    }
    template = {"metadata": metadata or {}, "spec": {"containers": [container], **(pod or {})}}
    return HPCJob.model_validate(
        {
            "metadata": {"name": name, "namespace": "science", "uid": uid},
            "spec": {"workers": {"target": 2}, "template": template, **spec},
        }
    )


def a_pool(name="pool", **spec):
    return HPCNodePool.model_validate({"metadata": {"name": name}, "spec": spec})


def a_node(*taints, conditions=(), **spec):
    return {
        "metadata": {"name": "n1"},
        "spec": {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints], **spec},
        "status": {"conditions": list(conditions)},
    }


def a_condition(type, status="True", reason="", message=""):
    return {"type": type, "status": status, "reason": reason, "message": message}


def a_pod(state=None, phase="Running", node="n1", containers=("main",), **status):
    return {
        "metadata": {"name": "heat-0"},
        "spec": {
            "containers": [{"name": name} for name in containers],
            **({"nodeName": node} if node else {}),
        },
        "status": {
            "phase": phase,
            "podIP": "10.0.0.7",
            "containerStatuses": [{"name": "main", "state": state}] if state else [],
            **status,
        },
    }
