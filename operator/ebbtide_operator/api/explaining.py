"""Turns pydantic's errors into lines that name the field as a manifest spells it."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError


def explain(error: ValidationError, model: type[BaseModel], at: Sequence[str | int] = ()) -> list[str]:
    """One line for each problem in validating `model`, which lies `at` that place in the manifest."""
    problems = error.errors()
    suggestions = {
        problem["loc"]: _closest(str(problem["loc"][-1]), _field_names(model, problem["loc"][:-1]))
        for problem in problems
        if problem["type"] == "extra_forbidden"
    }
    misspelt = {(*place[:-1], meant) for place, meant in suggestions.items()}
    lines = []
    for problem in problems:
        place = problem["loc"]
        if place in suggestions:
            text = "unknown field" + (f"; did you mean {suggestions[place]}?" if suggestions[place] else "")
        elif problem["type"] == "missing":
            if place in misspelt:
                continue
            text = "this field is required"
        elif problem["type"] == "value_error":
            text = problem["msg"].removeprefix("Value error, ")
        elif problem["type"] in ("model_type", "dict_type"):
            text = f"must be a mapping of fields, not {_shown(problem['input'])}"
        else:
            text = f"{problem['msg'].replace('Input should', 'must')}, not {_shown(problem['input'])}"
        lines.append(f"{_path([*at, *place])}: {text}")
    return lines


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "empty" if value is None else repr(value)[:40]


def _path(place: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in place).lstrip(".")


def _closest(name: str, names: Iterable[str]) -> str | None:
    by_lower_case = {known.lower(): known for known in names}
    matches = difflib.get_close_matches(name[:60].lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def _field_names(model: type[BaseModel] | None, place: Sequence[str | int]) -> list[str]:
    if model is None:
        return []
    fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    steps = [step for step in place if isinstance(step, str)]
    return _field_names(_model_in(fields.get(steps[0])), steps[1:]) if steps else list(fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
