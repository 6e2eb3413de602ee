"""Writes the CustomResourceDefinitions: `python -m ebbtide_operator.kube.crds FOLDER...`."""

import json
import sys
from pathlib import Path

import yaml

from ebbtide_operator.api import HPCJob, HPCNodePool, Model, WorkerCounts
from ebbtide_operator.kube.client import JOBS, POOLS, Manifest, Resource
from ebbtide_operator.kube.schemas import Schema, pod_template_schema, structural_schema
from ebbtide_operator.kube.signals import SIGNAL_TAINTS

_HEADER = "# Generated from the models in ebbtide_operator.api by `make crds`. Do not edit.\n"
_AGE = ("Age", "date", ".metadata.creationTimestamp")


def render() -> dict[str, str]:
    """Each file's name and text."""
    return {
        f"{crd['spec']['names']['plural']}.yaml": _HEADER
        + yaml.dump(json.loads(json.dumps(crd)), sort_keys=False, default_flow_style=None, width=110)
        for crd in (_job_crd(), _pool_crd())
    }


def _job_crd() -> Manifest:
    schema = _resource_schema(HPCJob)
    spec = schema["properties"]["spec"]
    fields = spec["properties"]

    workers = fields["workers"]
    for bound in ("min", "max"):  # `kubectl get` then shows what holds
        workers["properties"][bound]["default"] = WorkerCounts.model_fields[bound].default
    _require(workers, "self.min <= self.target", "target must not be below min")
    _require(workers, "self.target <= self.max", "target must not be above max")

    fields["pools"]["x-kubernetes-list-type"] = "set"
    claim = "(has({0}.checkpoint) && has({0}.checkpoint.claimName) ? {0}.checkpoint.claimName : '')"
    _require(
        spec,
        f"{claim.format('self')} == {claim.format('oldSelf')}",
        "checkpoint.claimName cannot change: the job's checkpoints are on the claim that it began with",
    )

    template: Schema = pod_template_schema() | {
        "description": fields["template"]["description"],
        "required": ["spec"],
    }
    fields["template"] = template
    _require(
        template, "self == oldSelf", "template cannot change: delete the job and apply it again to resume"
    )
    containers = template["properties"]["spec"]["properties"]["containers"]
    containers |= {"minItems": 1, "maxItems": 64}
    containers["items"]["required"] = ["name", "image"]
    _require(
        containers,
        "size(self) == 0 || (self.exists(c, c.name == 'main')"
        " ? self.exists(c, c.name == 'main' && has(c.command)) : has(self[0].command))",
        "the container named main, or else the first, needs a command: it is what each rank runs",
    )

    scale = {
        "specReplicasPath": ".spec.workers.target",
        "statusReplicasPath": ".status.readyWorkers",
        "labelSelectorPath": ".status.selector",
    }
    columns = [
        ("Phase", "string", ".status.phase"),
        ("Workers", "integer", ".status.readyWorkers"),
        ("Target", "integer", ".spec.workers.target"),
        ("Ranks", "integer", ".status.ranks"),
        ("Epoch", "integer", ".status.epoch"),
        ("Progress", "string", ".status.progress.summary"),
        ("Checkpoint", "date", ".status.lastCheckpoint.time"),
        _AGE,
    ]
    return _crd(HPCJob, JOBS, "Namespaced", schema, columns, {"subresources": {"status": {}, "scale": scale}})


def _pool_crd() -> Manifest:
    schema = _resource_schema(HPCNodePool)
    tolerations = schema["properties"]["spec"]["properties"]["tolerations"]
    tolerations["maxItems"] = 64
    key = tolerations["items"]["properties"]["key"]
    key["maxLength"] = 317  # of any taint's key; it bounds the rule's cost
    _require(
        key, f"!(self in {SIGNAL_TAINTS})", "this taint says that a node is going, and cannot be tolerated"
    )
    columns = [
        ("Capacity", "string", ".spec.capacityType"),
        ("GPUs", "integer", ".spec.gpusPerWorker"),
        ("Price", "number", ".spec.pricePerHour"),
        _AGE,
    ]
    return _crd(HPCNodePool, POOLS, "Cluster", schema, columns, {})


def _resource_schema(model: type[Model]) -> Schema:
    schema = structural_schema(model)
    # These three are the API server's own.
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
    }
    return schema | {"required": ["spec"]}


def _require(schema: Schema, rule: str, message: str) -> None:
    schema.setdefault("x-kubernetes-validations", []).append({"rule": rule, "message": message})


def _crd(
    model: type[Model],
    resource: Resource,
    scope: str,
    schema: Schema,
    columns: list[tuple[str, str, str]],
    extras: Manifest,
) -> Manifest:
    kind = model.__name__
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        **extras,
        "additionalPrinterColumns": [
            dict(zip(("name", "type", "jsonPath"), c, strict=True)) for c in columns
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{resource.plural}.{resource.group}"},
        "spec": {
            "group": resource.group,
            "scope": scope,
            "names": {
                "kind": kind,
                "plural": resource.plural,
                "singular": kind.lower(),
                "categories": ["ebbtide"],
            },
            "versions": [version],
        },
    }


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        folder.mkdir(exist_ok=True)
        for name, text in render().items():
            (folder / name).write_text(text)
