"""What a function depends on besides its arguments: the user's code and the values that it names.

The walk follows globals, closures and defaults through the user's own functions, classes and modules,
and stops at installed libraries.
"""

import builtins
import functools
import io
import random
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ebbtide.checkpoint.format import FunctionPrint
from ebbtide.tasks import plain
from ebbtide.tasks.arrays import Handle
from ebbtide.tasks.bytecode import bytecode_hash, names_in, source_hash
from ebbtide.tasks.definition import Task
from ebbtide.tasks.fingerprint import fingerprint, hash_of, leaves_of
from ebbtide.tasks.plain import Tree

MISSING = object()


class Reference(NamedTuple):
    name: str
    value: object
    read: Callable[[], object]
    function: FunctionType | None  # whose global or closure it is; None for an attribute of a module


class Mutable(NamedTuple):
    name: str
    value: object
    content: int


class Survey:
    def __init__(self, home: dict[str, Any], *roots: Callable[..., object]) -> None:
        """`home` is the user's module. It and its package are followed even if they are installed."""
        self.home = home
        self.references: list[Reference] = []
        self.mutables: list[Mutable] = []
        self.global_generator_users: dict[FunctionType, str] = {}
        self._functions: dict[FunctionType, None] = {}
        self._classes: set[type] = set()
        self._trees: dict[tuple[str, int], Tree] = {}
        for root in roots:
            self._describe(getattr(root, "__name__", "body"), root)

    def print_of(self, name: str, keep: Callable[[Tree], Tree] = lambda tree: tree) -> FunctionPrint:
        """Right after the survey. `keep` picks from each named value what counts."""
        # Bytecode is what really runs, but changes with Python's version. Either one may match.
        codes = [function.__code__ for function in self._functions]
        bytecode, source = (hash_of(list(map(hashed, codes))) for hashed in (bytecode_hash, source_hash))
        # A module, a library's object and None are alike, since one image may lack what another has.
        kept = ((label, keep(tree)) for (label, _), tree in self._trees.items() if not _is_opaque(tree))
        named = tuple((label, fingerprint(leaves_of(tree))) for label, tree in kept if tree is not None)
        return FunctionPrint(name, bytecode, source, named)

    def changed(self) -> str | None:
        """The name of something that has been rebound or changed in place since the survey."""
        rebound = (found.name for found in self.references if found.read() is not found.value)
        altered = (found.name for found in self.mutables if self.altered(found))
        return next(rebound, None) or next(altered, None)

    def altered(self, mutable: Mutable) -> bool:
        # An iterator shows no state, and is named only to be advanced.
        return (
            isinstance(mutable.value, Iterator) or _content(self._flatten(mutable.value)) != mutable.content
        )

    def _describe(self, name: str, value: object) -> None:
        if (name, id(value)) in self._trees:
            return
        self._trees[name, id(value)] = None
        self._trees[name, id(value)] = tree = self._flatten(value)
        branches = list(plain.branches(tree))
        for kind in filter(None, map(plain.class_of, branches)):
            self._add_class(kind)
        read_only = isinstance(value, np.ndarray) and not value.flags.writeable
        advances = isinstance(value, Iterator) and not isinstance(value, io.IOBase)
        if advances or (not read_only and any(branch[0] in plain.MUTABLE_TAGS for branch in branches)):
            self.mutables.append(Mutable(name, value, _content(tree)))

    def _flatten(self, value: object) -> Tree:
        try:
            return plain.flatten(value, self._look_inside)
        except plain.NotPlainError:
            return "too deep to follow"

    def _look_inside(self, value: Any, visit: Callable[[object], Tree]) -> Tree:
        parts: object = None
        if _is_global_generator(value):
            return None
        if isinstance(value, FunctionType) and self._is_users(value.__globals__):
            self._add_function(value)
        elif isinstance(value, type):
            parts = None if self._add_class(value) else value.__name__
        elif isinstance(value, Task):
            parts = tuple(value.bodies.values())
        elif isinstance(value, Handle):
            parts = value.versions.id
        elif isinstance(value, functools.partial):
            parts = (value.func, value.args, *value.keywords.items())
        elif isinstance(value, MethodType):
            parts = (value.__func__, value.__self__)
        elif isinstance(value, dict | deque | list | set | tuple | bytearray):
            parts = dict(value) if isinstance(value, dict) else list(value)
        elif type(value) is random.Random:
            parts = [hash_of(value.getstate())]
        elif isinstance(value, np.random.RandomState):
            parts = value.get_state(legacy=False)
        elif self._add_class(type(value)):
            parts = plain.attributes_of(value)
        elif callable(value):  # a library's function, or its wrapper of the user's, such as Numba's
            parts = (getattr(value, "__name__", None), getattr(value, "__dict__", {}).get("__wrapped__"))
        return None if parts is None else ["object", visit(parts)]

    def _add_class(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        if module is None or not self._is_users(vars(module)):
            return False
        if kind not in self._classes:
            self._classes.add(kind)
            for base in kind.__bases__:
                self._add_class(base)
            for name, member in vars(kind).items():
                inner = next((getattr(member, way) for way in _WAYS_IN if hasattr(member, way)), member)
                written = isinstance(inner, FunctionType) and inner.__code__.co_filename != "<string>"
                if written or not name.startswith("_"):
                    self._describe(f"{kind.__name__}.{name}", inner)
        return True

    def _add_function(self, function: FunctionType) -> None:
        if function in self._functions:
            return
        self._functions[function] = None
        namespace, names = function.__globals__, names_in(function.__code__)
        for name, chains in names.globals.items():
            value = namespace.get(name, MISSING)
            # Another module's private and self-assigned globals are its caches, not the program's inputs.
            cache = namespace is not self.home and (name.startswith("_") or name in names.assigned)
            builtin = value is MISSING and hasattr(builtins, name)
            if not builtin and (not cache or callable(value) or isinstance(value, ModuleType)):
                self._follow(name, functools.partial(namespace.get, name, MISSING), function, chains)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            self._follow(name, functools.partial(content_of, cell), function, names.cells.get(name, []))
        if defaults := (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._describe(f"a default of {function.__name__}", defaults)

    def _follow(
        self, name: str, read: Callable[[], object], function: FunctionType, chains: list[list[str]]
    ) -> None:
        value = read()
        self.references.append(Reference(name, value, read, function))
        self._describe(name, value)
        for chain in chains:
            label, found = name, value
            for attribute in chain:
                if not isinstance(found, ModuleType):
                    break
                label, module = f"{label}.{attribute}", found
                if not self._is_users(vars(module)):
                    found = vars(module).get(attribute)
                    continue
                read = functools.partial(vars(module).get, attribute, MISSING)
                self.references.append(Reference(label, found := read(), read, None))
                self._describe(label, found)
            if _is_global_generator(getattr(found, "__self__", None)):
                self.global_generator_users[function] = label

    def _is_users(self, namespace: Mapping[str, Any]) -> bool:
        package = namespace.get("__package__") or ""
        if namespace is self.home or (package and package == self.home.get("__package__")):
            return True
        file = namespace.get("__file__")
        return bool(file) and package.partition(".")[0] != "ebbtide" and not _is_installed(file)


_WAYS_IN = ("__func__", "fget", "func")  # to the function in a static or class method, or a property
_GLOBAL_GENERATORS = (np.random.rand.__self__, random.random.__self__)  # type: ignore[attr-defined]


def global_generators() -> int:
    """The state of `random` and `numpy.random`, which any function can draw on without naming it."""
    return _content(plain.flatten((hash_of(random.getstate()), np.random.get_state(legacy=False))))


def content_of(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _is_global_generator(value: object) -> bool:
    return any(value is generator for generator in _GLOBAL_GENERATORS)


def _is_opaque(tree: Tree) -> bool:
    return type(tree) is list and tree[0] == "new" and tree[2] is None


def _content(tree: Tree) -> int:
    return hash_of(leaves_of(tree, sketch=False))


@functools.cache
def _is_installed(file: str) -> bool:
    return file.startswith(sysconfig.get_path("stdlib")) or "-packages/" in file
