"""A task together with what it names at the moment of a call.

A task runs later than it is called, yet must see the variables of that moment. So it runs as a copy of
its function with its own namespace, made again whenever the script rebinds one of those variables.
"""

import inspect
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from ebbtide.errors import ReplayError
from ebbtide.tasks.definition import Task
from ebbtide.tasks.fingerprint import fingerprint, hash_of
from ebbtide.tasks.survey import MISSING, Survey, content_of, names_in


class Binding:
    def __init__(self, task: Task, runtime: object) -> None:
        self.task = task
        self.runtime = runtime
        self.devices = frozenset(task.bodies)
        self._survey = survey = Survey(
            getattr(inspect.unwrap(task), "__globals__", {}), *task.bodies.values()
        )
        self.print = survey.print_of(task.name, fingerprint(survey.leaves()))
        self.identity = hash_of(self.print)
        self._copies: dict[FunctionType, FunctionType] = {}
        self.bodies: dict[str, Callable[..., None]] = {
            device: self._detached(body) for device, body in task.bodies.items()
        }

    @classmethod
    def of(cls, task: Task, runtime: object) -> "Binding":
        old = task.binding
        if old is None or old.runtime is not runtime:
            task.binding = cls(task, runtime)
            return task.binding
        for reference in old._survey.references:
            if reference.read() is not reference.value:
                break
        else:
            return old
        old.check_unchanged()
        task.binding = cls(task, runtime)
        return task.binding

    def check_unchanged(self) -> None:
        """A private namespace is no shield against a list changed in place, or another module's globals."""
        if name := self._survey.changed(rebinding=lambda reference: reference.function not in self._copies):
            raise ReplayError(
                f"`{name}` changed after task `{self.task.name}`, which names it, was called. Tasks run "
                "after their calls, on any rank, and not at all on a resume. Pass it as an argument or tile."
            )

    def _detached(self, value: Any) -> Any:
        if not isinstance(value, FunctionType) or value.__globals__ is not self._survey.home:
            return value
        if value in self._copies:
            return self._copies[value]
        names, home = names_in(value.__code__), value.__globals__
        if names.assigned:
            raise ReplayError(
                f"Task `{self.task.name}` assigns to the outer variable `{min(names.assigned)}`. Tasks run "
                "on any rank, and not at all on a resume. Write to a tile, or use functools.cache."
            )
        namespace = {name: entry for name, entry in home.items() if name.startswith("__")}
        cells = tuple(CellType() for _ in value.__closure__ or ())
        copy = FunctionType(value.__code__, namespace, value.__name__, value.__defaults__, cells)
        copy.__kwdefaults__ = value.__kwdefaults__
        vars(copy).update(vars(value))
        self._copies[value] = copy
        namespace.update({name: self._detached(home[name]) for name in names.read if name in home})
        for cell, original in zip(cells, value.__closure__ or (), strict=True):
            if (content := content_of(original)) is not MISSING:
                cell.cell_contents = self._detached(content)
        return copy
