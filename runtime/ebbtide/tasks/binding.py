"""A task together with what it names at the moment of a call.

A task runs later than it is called, yet must see the variables of that moment. So it runs as a copy of
its function, with its own copies of the plain data that it names, made again when any of that changes.
What cannot be copied, such as the user's objects and other modules' globals, must not change.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any, NoReturn

from ebbtide.errors import ReplayError
from ebbtide.tasks import plain
from ebbtide.tasks.bytecode import names_in
from ebbtide.tasks.definition import Task
from ebbtide.tasks.fingerprint import hash_of
from ebbtide.tasks.pacer import Pacer
from ebbtide.tasks.survey import MISSING, Mutable, Survey, content_of

WHY = "Tasks run after their calls, on any rank, and not at all on a resume."


class Binding:
    def __init__(self, task: Task, runtime: object) -> None:
        self.task = task
        self.runtime = runtime
        self.devices = frozenset(task.bodies)
        self._survey = Survey(getattr(inspect.unwrap(task), "__globals__", {}), *task.bodies.values())
        self.print = self._survey.print_of(task.name)
        self.identity = hash_of(self.print)
        self.copied_bytes = 0
        self._functions: dict[FunctionType, FunctionType] = {}
        self._data: dict[int, Mutable] = {}  # the copies, by the id of the original
        self._pacer = Pacer()
        self.bodies: dict[str, Callable[..., None]] = {
            device: self._detached(body) for device, body in task.bodies.items()
        }
        # A function that is not copied, such as a method or a Numba kernel, reads the original.
        references = self._survey.references
        shared = {id(found.value) for found in references if found.function not in self._functions}
        self._free = self._data.keys() - shared

    def is_current(self) -> bool:
        current = self._nothing_has_changed()
        if self._data and (not current or self._pacer.due()):
            with self._pacer:
                self._check_copies()
        return current

    def check(self) -> None:
        """At the end, when all its tasks have run."""
        self._nothing_has_changed()
        self._check_copies()

    def _nothing_has_changed(self) -> bool:
        """Raises for a change that the copies are no shield against."""
        unchanged = True
        for reference in self._survey.references:
            if reference.read() is not reference.value:
                unchanged = False
                if reference.function not in self._functions:
                    self._refuse_change(reference.name)
        for mutable in self._survey.mutables:
            if self._survey.altered(mutable):
                unchanged = False
                if id(mutable.value) not in self._free:
                    self._refuse_change(mutable.name)
        return unchanged

    def _check_copies(self) -> None:
        for copy in self._data.values():
            if self._survey.altered(copy):
                raise ReplayError(f"Task `{self.task.name}` changed `{copy.name}`. {WHY} Write to a tile.")

    def _refuse_change(self, name: str) -> NoReturn:
        raise ReplayError(
            f"`{name}` changed after task `{self.task.name}`, which names it, was called. {WHY} "
            "Pass it as an argument or a tile."
        )

    def _detached(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__globals__ is self._survey.home:
            return self._functions.get(value) or self._copy_function(value)
        mutable = next((found for found in self._survey.mutables if found.value is value), None)
        if mutable and id(value) not in self._data:
            with suppress(plain.NotPlainError):
                tree = plain.flatten(value)
                self._data[id(value)] = mutable._replace(value=plain.rebuild(tree))
                self.copied_bytes += plain.size_of(tree)
        return self._data[id(value)].value if id(value) in self._data else value

    def _copy_function(self, function: FunctionType) -> FunctionType:
        names, home = names_in(function.__code__), function.__globals__
        if names.assigned:
            raise ReplayError(
                f"Task `{self.task.name}` assigns to the outer variable `{min(names.assigned)}`. {WHY} "
                "Write to a tile, or use functools.cache for a cache."
            )
        if drawn := self._survey.global_generator_users.get(function):
            raise ReplayError(
                f"Task `{self.task.name}` uses a global generator, through `{drawn}`. {WHY} "
                "Pass it a seed, and use `numpy.random.default_rng(seed)`."
            )
        namespace = {name: entry for name, entry in home.items() if name.startswith("__")}
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        vars(copy).update(vars(function))
        self._functions[function] = copy
        namespace.update({name: self._detached(home[name]) for name in names.globals if name in home})
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            if (content := content_of(original)) is not MISSING:
                cell.cell_contents = self._detached(content)
        return copy
