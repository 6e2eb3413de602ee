"""Reads an HPCJob from a YAML file, as strictly as a cluster would."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from ebbtide_operator.api import HPCJob, HPCNodePool, explain
from ebbtide_operator.local.errors import CannotRun
from ebbtide_operator.local.pod_fields import PASSED_THROUGH

_MAX_BYTES = 1 << 20
_MAX_VALUES = 100_000  # with aliases, a small file can hold billions
_MAX_PROBLEMS = 20


def read_job(path: Path) -> HPCJob:
    """Other kinds of object may share the file. Its HPCNodePools are checked, though not used."""
    documents = _documents(path)
    jobs = [document for document in documents if document.get("kind") == "HPCJob"]
    if len(jobs) != 1:
        kinds = ", ".join(
            str(document.get("kind", "an object without kind"))[:40] for document in documents[:9]
        )
        raise CannotRun(f"{path}: expected one object with `kind: HPCJob`, but found {kinds or 'nothing'}")
    manifest = {field: value for field, value in jobs[0].items() if field != "status"}
    problems = []
    for place, model in PASSED_THROUGH.items():
        if isinstance(part := _part(manifest, place), dict):
            problems += _problems(model, part, place)
    problems += _problems(HPCJob, manifest)
    for document in documents:
        if document.get("kind") == "HPCNodePool":
            problems += [f"HPCNodePool: {problem}" for problem in _problems(HPCNodePool, document)]
    if problems:
        raise CannotRun("\n".join(f"{path}: {problem}" for problem in problems[:_MAX_PROBLEMS]))
    return HPCJob.model_validate(manifest)


def _part(value: Any, place: Sequence[str]) -> Any:
    for field in place:
        value = value.get(field) if isinstance(value, dict) else None
    return value


def _problems(model: type[BaseModel], value: Any, place: Sequence[str] = ()) -> list[str]:
    try:
        model.model_validate(value, by_alias=True, by_name=False)
    except ValidationError as error:
        return explain(error, model, place)
    return []


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """YAML forbids a repeated key, and PyYAML would silently keep the last."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


def _documents(path: Path) -> list[dict[str, Any]]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise CannotRun(f"{path}: a manifest cannot be larger than 1 MiB")
        documents = _without_nulls(list(yaml.load_all(data, _Loader)), itertools.count())
    except OSError as error:
        raise CannotRun(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CannotRun(f"{path}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise CannotRun(f"{path}: not UTF-8 text: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise CannotRun(f"{path}: the YAML is nested too deeply") from None
    except ValueError as error:
        raise CannotRun(f"{path}: {error}") from None
    objects = [document for document in documents if document is not None]
    if not all(isinstance(document, dict) for document in objects):
        raise CannotRun(f"{path}: not a manifest; it should begin with `apiVersion: ebbtide.dev/v1alpha1`")
    return objects


def _without_nulls(value: Any, counter: Iterator[int]) -> Any:
    """Kubernetes takes an empty field for an absent one."""
    if next(counter) > _MAX_VALUES:
        raise ValueError(f"a manifest cannot hold more than {_MAX_VALUES} values")
    if isinstance(value, dict):
        return {str(key): _without_nulls(each, counter) for key, each in value.items() if each is not None}
    return [_without_nulls(each, counter) for each in value] if isinstance(value, list) else value
