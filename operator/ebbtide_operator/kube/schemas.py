"""Turns pydantic models into the structural schemas that a CRD must have. `crds` assembles them."""

from typing import Any

from kubernetes.aio.client import V1PodTemplateSpec
from pydantic import BaseModel

Schema = dict[str, Any]

# The client's models call these strings, but a manifest may say `cpu: 4` or `cpu: 0.5`.
_QUANTITY_FIELDS = ("sizeLimit", "divisor")
_QUANTITY_MAPS = ("limits", "requests", "overhead")
_QUANTITY = {
    "x-kubernetes-preserve-unknown-fields": True,
    "pattern": r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$",
}
_KEPT = (
    "type", "format", "enum", "pattern", "required", "minimum", "maximum", "minLength", "maxLength",
    "maxItems", "x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields",
)  # fmt: skip


def structural_schema(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(by_alias=True)
    return _convert(schema, schema.get("$defs", {}), described=True)


def pod_template_schema() -> Schema:
    """Lets the API server refuse a misspelt field. Descriptions would be too large for `kubectl apply`."""
    schema = V1PodTemplateSpec.model_json_schema(mode="serialization", by_alias=True)
    definitions = schema["$defs"]
    # As in a Job's template, all of the metadata is allowed and little of it is used.
    definitions["V1ObjectMeta"]["properties"] = {
        field: definition
        for field, definition in definitions["V1ObjectMeta"]["properties"].items()
        if field in ("name", "namespace", "labels", "annotations", "creationTimestamp")
    }
    del definitions["V1PodSpec"]["properties"]["ephemeralContainers"]  # no pod can be created with them
    for definition in definitions.values():
        properties = definition.get("properties", {})
        for field in properties.keys() & _QUANTITY_FIELDS:
            properties[field] = _QUANTITY
        for field in properties.keys() & _QUANTITY_MAPS:
            properties[field] = {"type": "object", "additionalProperties": _QUANTITY}
    return _convert(schema, definitions, described=False)


def _convert(schema: Schema, definitions: dict[str, Schema], described: bool) -> Schema:
    """References are written out, and an optional field is simply one that is not required."""
    if "$ref" in schema:
        outer = {key: value for key, value in schema.items() if key != "$ref"}
        return _convert(definitions[schema["$ref"].rpartition("/")[2]] | outer, definitions, described)
    if "anyOf" in schema:
        outer = {key: value for key, value in schema.items() if key != "anyOf"}
        choices = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        if {choice.get("type") for choice in choices} == {"integer", "string"}:
            choices = [{"x-kubernetes-int-or-string": True}]
        (choice,) = choices
        return _convert(choice | outer, definitions, described)

    converted: Schema = {}
    if described and "description" in schema:
        converted["description"] = " ".join(schema["description"].split())
    converted |= {key: schema[key] for key in _KEPT if key in schema}
    if "properties" in schema:
        properties = schema["properties"].items()
        converted["properties"] = {
            name: _convert(field, definitions, described) for name, field in properties
        }
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            converted[key] = _convert(schema[key], definitions, described)
    return converted
