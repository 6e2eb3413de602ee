"""The `task` decorator: a function, the modes of its parameters, and its body for each device."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ebbtide.errors import UsageError
from ebbtide.tasks.modes import Mode

if TYPE_CHECKING:
    from ebbtide.tasks.binding import Binding
    from ebbtide.tasks.submission import Submission

DEVICES = ("cpu", "cuda")
LONG_SECONDS = 0.05  # a checkpoint would rather wait out a shorter task than have it copy its tiles

Body = TypeVar("Body", bound=Callable[..., None])

open_submission: ContextVar["Submission | None"] = ContextVar("open_submission", default=None)


def current_submission(call: str) -> "Submission":
    if (submission := open_submission.get()) is None:
        raise UsageError(
            f"`{call}` can be called only by the script, inside `with ebbtide.Runtime():`; "
            "not from a task, from a function given to `once`, or from another thread"
        )
    return submission


class Task:
    """Calling it adds it to the open `Runtime`, and returns at once."""

    def __init__(self, body: Callable[..., None], devices: Iterable[str]) -> None:
        functools.update_wrapper(self, body, updated=())
        self.name = body.__name__
        self.signature = inspect.signature(body)
        parameters = self.signature.parameters.values()
        if any(
            parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) for parameter in parameters
        ):
            raise UsageError(f"Task `{self.name}` must name each parameter; it cannot take *args or **kwargs")
        if inspect.isgeneratorfunction(body) or inspect.iscoroutinefunction(body):
            raise UsageError(f"Task `{self.name}` must be a plain function, not a generator or coroutine")
        self.parameters = list(self.signature.parameters)
        self.keywords = [
            parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY
        ]
        self.modes = [_mode_of(parameter.annotation, body) for parameter in parameters]
        self.bodies = {_checked(device): body for device in devices}
        if not self.bodies:
            raise UsageError(f"Task `{self.name}` needs at least one device")
        self.binding: Binding | None = None
        self._seconds = math.inf

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        if keywords or self.keywords or len(arguments) != len(self.modes):
            try:
                bound = self.signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{self.name}(): {error}") from None
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())
        current_submission(self.name).call(self, arguments)

    def __get__(self, instance: object, owner: type) -> "Task":
        if instance is not None and self.parameters[:1] == ["self"]:
            raise UsageError(
                f"Task `{self.name}` is a method. Make it a function, and pass it what it needs."
            )
        return self

    def variant(self, device: str) -> Callable[[Body], Body]:
        """Register a separate body, with the same parameters, for `device`."""

        def register(body: Body) -> Body:
            if list(inspect.signature(body).parameters) != self.parameters:
                raise UsageError(f"The {device} body of `{self.name}` must take {', '.join(self.parameters)}")
            self.bodies[device] = body
            self.binding = None
            return body

        _checked(device)
        return register

    def is_long(self) -> bool:
        return self._seconds > LONG_SECONDS

    def took(self, seconds: float) -> None:
        self._seconds = seconds if self._seconds == math.inf else max(seconds, self._seconds / 2)


@overload
def task(body: Callable[..., None], /) -> Task: ...
@overload
def task(*, devices: Iterable[str] = ...) -> Callable[[Callable[..., None]], Task]: ...
def task(body: Callable[..., None] | None = None, /, *, devices: Iterable[str] = ("cpu",)) -> Any:
    """Make a function a task. Parameters annotated `In`, `Out`, `InOut` or `Sum` take tiles."""
    named = (devices,) if isinstance(devices, str) else tuple(devices)
    return Task(body, named) if body else functools.partial(Task, devices=named)


def _checked(device: str) -> str:
    if device not in DEVICES:
        raise UsageError(f"Unknown device {device!r}; use {' or '.join(map(repr, DEVICES))}")
    return device


def _mode_of(annotation: object, body: Callable[..., None]) -> Mode | None:
    # One by one, because a plain parameter's annotation may name what only a type checker imports.
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, inspect.unwrap(body).__globals__)
        except NameError:
            return None
    return next((note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, Mode)), None)
