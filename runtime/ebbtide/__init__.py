"""Ebbtide's task runtime. Names load on first use, so the agent and the command line stay light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ebbtide.errors import EbbtideError, FencedError, ReplayError, StoreError, TaskError, UsageError
    from ebbtide.tasks.arrays import Array, Tile
    from ebbtide.tasks.definition import Task, task
    from ebbtide.tasks.modes import In, InOut, Out, Sum
    from ebbtide.tasks.runtime import Runtime, progress

__all__ = [
    "Array",
    "EbbtideError",
    "FencedError",
    "In",
    "InOut",
    "Out",
    "ReplayError",
    "Runtime",
    "StoreError",
    "Sum",
    "Task",
    "TaskError",
    "Tile",
    "UsageError",
    "progress",
    "task",
]

_MODULES = ("errors", "tasks.modes", "tasks.definition", "tasks.arrays", "tasks.runtime")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'ebbtide' has no attribute {name!r}")
        namespaces = (vars(import_module(f"ebbtide.{module}")) for module in _MODULES)
        return globals().setdefault(name, next(found[name] for found in namespaces if name in found))
