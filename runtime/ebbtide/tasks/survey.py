"""What a function depends on besides its arguments: the user's code and the values that it names.

The walk follows globals, closures and defaults through the user's own functions, classes and modules,
and stops at installed libraries.
"""

import argparse
import ast
import builtins
import dis
import functools
import inspect
import random
import sys
import sysconfig
import textwrap
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ebbtide.checkpoint.format import Fingerprint, FunctionPrint
from ebbtide.tasks.arrays import Handle
from ebbtide.tasks.definition import Task
from ebbtide.tasks.fingerprint import hash_of, leaves_of
from ebbtide.tasks.plain import NotPlainError, Tree, flatten

MISSING = object()


class Reference(NamedTuple):
    name: str
    value: object
    read: Callable[[], object]
    function: FunctionType | None  # whose global or closure it is; None for an attribute of a module


class Described(NamedTuple):
    name: str
    value: object
    tree: Tree
    content: int


class Names(NamedTuple):
    read: dict[str, list[str]]  # each global, with the attributes taken straight from it
    assigned: set[str]  # globals, and variables of enclosing functions


class Survey:
    def __init__(self, home: dict[str, Any], *roots: Callable[..., object]) -> None:
        """`home` is the user's module. It and its package are followed even if they are installed."""
        self.home = home
        self.functions: dict[FunctionType, None] = {}
        self.references: list[Reference] = []
        self._described: list[Described] = []
        self._classes: set[type] = set()
        for root in roots:
            self._describe(getattr(root, "__name__", "body"), root)

    def print_of(self, name: str, named: Fingerprint) -> FunctionPrint:
        # Bytecode is what really runs, but changes with Python's version. Either one may match.
        codes = [function.__code__ for function in self.functions]
        bytecode, source = (hash_of(list(map(hashed, codes))) for hashed in (_bytecode_hash, _source_hash))
        return FunctionPrint(name, bytecode, source, named)

    def leaves(self, kinds: tuple[type, ...] = (object,)) -> list[Any]:
        """For `fingerprint`, right after the survey: the named values of these kinds."""
        return leaves_of([found.tree for found in self._described if isinstance(found.value, kinds)])

    def changed(self, rebinding: Callable[[Reference], bool] = lambda _: True) -> str | None:
        """The name of something changed in place since the survey, or rebound where `rebinding` matters."""
        for reference in self.references:
            if reference.read() is not reference.value and rebinding(reference):
                return reference.name
        for found in self._described:
            if type(found.tree) is list and _content(self._flatten(found.value)) != found.content:
                return found.name
        return None

    def _describe(self, name: str, value: object) -> None:
        tree = self._flatten(value)
        self._described.append(Described(name, value, tree, _content(tree)))

    def _flatten(self, value: object) -> Tree:
        try:
            return flatten(value, self._look_inside)
        except NotPlainError:
            return "too deep to follow"

    def _look_inside(self, value: Any, visit: Callable[[object], Tree]) -> Tree:
        parts: object = None
        if isinstance(value, FunctionType) and self._is_users(value.__globals__):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, Task):
            parts = list(value.bodies.values())
        elif isinstance(value, Handle):
            parts = value.versions.id
        elif isinstance(value, functools.partial):
            parts = (value.func, value.args, value.keywords)
        elif isinstance(value, MethodType):
            parts = (value.__func__, value.__self__)
        elif isinstance(value, dict | deque | list | set | tuple | bytearray):
            parts = dict(value) if isinstance(value, Mapping) else list(value)
        elif type(value) is random.Random:
            parts = value.getstate()
        elif isinstance(value, np.random.RandomState):
            parts = value.get_state(legacy=False)
        elif isinstance(value, SimpleNamespace | argparse.Namespace) or self._add_class(type(value)):
            parts = getattr(value, "__dict__", None)
        elif callable(value):  # a decorator's wrapper, such as Numba's or functools.cache's
            parts = getattr(value, "__dict__", {}).get("__wrapped__")
        return ["object", visit(parts)]

    def _add_class(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        if module is None or not self._is_users(vars(module)):
            return False
        if kind not in self._classes:
            self._classes.add(kind)
            for base in kind.__bases__:
                self._add_class(base)
            for name, member in vars(kind).items():
                inner = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
                if isinstance(inner, FunctionType) or not name.startswith("_"):
                    self._describe(f"{kind.__name__}.{name}", inner)
        return True

    def _add_function(self, function: FunctionType) -> None:
        if function in self.functions:
            return
        self.functions[function] = None
        namespace, names = function.__globals__, names_in(function.__code__)
        at_home = namespace is self.home
        for name, attributes in names.read.items():
            value = namespace.get(name)
            if isinstance(value, ModuleType):
                for attribute in attributes if self._is_users(vars(value)) else ():
                    self._follow(
                        f"{name}.{attribute}", functools.partial(vars(value).get, attribute, MISSING)
                    )
            elif name not in namespace and hasattr(builtins, name):
                continue
            # Another module's private and self-assigned globals are its caches, not the program's inputs.
            elif at_home or callable(value) or not (name.startswith("_") or name in names.assigned):
                self._follow(name, functools.partial(namespace.get, name, MISSING), function)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            self._follow(name, functools.partial(content_of, cell), function)
        if function.__defaults__ or function.__kwdefaults__:
            self._describe(
                f"a default of {function.__name__}", (function.__defaults__, function.__kwdefaults__)
            )

    def _follow(self, name: str, read: Callable[[], object], function: FunctionType | None = None) -> None:
        self.references.append(Reference(name, value := read(), read, function))
        if value is not MISSING:
            self._describe(name, value)

    def _is_users(self, namespace: Mapping[str, Any]) -> bool:
        package = namespace.get("__package__") or ""
        if namespace is self.home or (package and package == self.home.get("__package__")):
            return True
        file = namespace.get("__file__")
        return bool(file) and package.partition(".")[0] != "ebbtide" and not _is_installed(file)


def _content(tree: Tree) -> int:
    return hash_of(leaves_of(tree, sketch=False))


def global_generators() -> int:
    """The state of `random` and `numpy.random`, which any function can draw on without naming it."""
    return _content(flatten((hash_of(random.getstate()), np.random.get_state(legacy=False))))


def content_of(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


@functools.cache
def names_in(code: CodeType) -> Names:
    names = Names({}, set())
    for part in _with_nested(code):
        latest: list[str] = []
        for instruction in dis.get_instructions(part):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
                latest = names.read.setdefault(name, [])
            elif instruction.opname != "EXTENDED_ARG":
                if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR") and name not in latest:
                    latest.append(name)
                latest = []
            if instruction.opname == "STORE_GLOBAL" or (
                instruction.opname == "STORE_DEREF" and name in code.co_freevars and name in part.co_freevars
            ):
                names.assigned.add(name)
    return names


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


@functools.cache
def _is_installed(file: str) -> bool:
    return file.startswith(sysconfig.get_path("stdlib")) or "-packages/" in file


@functools.cache
def _bytecode_hash(code: CodeType) -> int:
    def spelt(constant: object) -> object:
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)

    return hash_of(
        [
            (part.co_code, part.co_names, [spelt(c) for c in part.co_consts if not isinstance(c, CodeType)])
            for part in _with_nested(code)
        ]
    )


@functools.cache
def _source_hash(code: CodeType) -> int:
    try:
        return hash_of(ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code)))))
    except (OSError, SyntaxError):  # typed at a prompt, generated, or a lambda in mid-expression
        return _bytecode_hash(code)
