"""Lengths of time as people write them: 90, 90s, 5m, 1h30m, 2 min, 1.5 hours."""

import re
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

_UNITS = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_PART = rf"({_NUMBER}) *({'|'.join(sorted(_UNITS, key=len, reverse=True))})"
_PATTERN = rf"^ *(?:{_NUMBER} *|(?:{_PART} *)+)$"  # in the syntax that Python and the API server share
_MOST_CHARACTERS = 64  # matching takes quadratic time, on the operator's one thread
_LONGEST = 365 * 86400


def parse_duration(value: object) -> float:
    """Seconds, which is also what a bare number means."""
    text = f"{value:f}" if isinstance(value, float) else str(value).lower()
    if len(text) > _MOST_CHARACTERS or not re.match(_PATTERN, text):
        raise ValueError(f"{str(value)[:40]!r} is not a length of time; write it like 90s, 5m or 1h30m")
    parts = re.findall(_PART, text) or [(text, "s")]
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if seconds > _LONGEST:
        raise ValueError(f"{str(value)[:40]!r} is longer than the limit of 365 days")
    return seconds


Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    PlainSerializer(lambda seconds: f"{seconds:f}".rstrip("0").rstrip(".") + "s", when_used="json"),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": _PATTERN, "maxLength": _MOST_CHARACTERS}),
]
