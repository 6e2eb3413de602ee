"""Plain data: what can be an argument, a result of `once`, or the state of `iterate`.

`flatten` turns it into a tree of scalars, NumPy arrays and lists headed by a tag, which can be hashed
(`fingerprint`) or stored. Nothing is pickled, and reading a tree imports nothing.
"""

import argparse
import dataclasses
import io
import sys
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from enum import Enum
from functools import cached_property, reduce
from pathlib import Path
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, NoReturn

import msgspec
import numpy as np

from ebbtide.errors import ReplayError

Tree = Any
SCALARS = frozenset({type(None), bool, float, bytes})
MAX_DEPTH = 100
MUTABLE_TAGS = frozenset({"list", "set", "dict", "array"})  # any other holds one of these

_COLLECTIONS: dict[str, type] = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset}


class NotPlainError(Exception):
    """Says what was found. The caller knows where, and tells the user."""

    def explained(self, where: str) -> str:
        return (
            f"{where} holds {self}, which cannot be replayed. Use None, numbers, strings, paths, NumPy "
            "arrays and generators, or tuples, lists, sets, dicts and module-level dataclasses of them."
        )


class Circular:
    """Stands for an object where it is met inside itself."""


def refuse(value: object, flatten: Callable[[object], Tree]) -> NoReturn:
    if isinstance(value, Circular):
        raise NotPlainError("data that contains itself")
    raise NotPlainError(f"a `{type(value).__qualname__}`")


def flatten(value: object, other: Callable[[Any, Callable[[object], Tree]], Tree] = refuse) -> Tree:
    """Arrays are not copied. `other` is given whatever is not plain, and a way to go on inside it."""
    seen: dict[int, tuple[int, object]] = {}  # holds each object, so that its id is not reused
    unfinished: set[int] = set()
    depth = 0

    def visit(value: Any) -> Tree:
        nonlocal depth
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is str:
            return value if value.isascii() else ["text", value.encode(errors="surrogatepass")]
        if kind is int:
            return value if value.bit_length() < 64 else ["int", hex(value)]
        if id(value) in seen:
            if id(value) in unfinished:
                return other(Circular(), visit)
            return ["same", seen[id(value)][0]]
        if depth == MAX_DEPTH:
            raise NotPlainError(f"data nested more than {MAX_DEPTH} deep")
        depth += 1
        try:
            if (tree := immutable(value, kind)) is not None:
                return tree
            seen[id(value)] = (number := len(seen), value)
            unfinished.add(id(value))
            tree = ["new", number, mutable(value, kind)]
            unfinished.remove(id(value))
            return tree
        finally:
            depth -= 1

    def immutable(value: Any, kind: type) -> Tree:
        if kind is tuple:
            return ["tuple", *map(visit, value)]
        if kind is frozenset:
            return ["frozenset", *map(visit, sorted(value, key=repr))]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind is range or kind is slice:
            return [kind.__name__, visit(value.start), visit(value.stop), visit(value.step)]
        if isinstance(value, np.generic) and not value.dtype.hasobject:
            return ["scalar", np.asarray(value)]
        if isinstance(value, Path):
            return ["path", visit(str(value))]
        if isinstance(value, np.dtype) and not value.hasobject:
            return ["dtype", np.empty(0, value)]
        if kind is type and (value in (bool, int, float, complex) or issubclass(value, np.number | np.bool)):
            return ["type", f"{value.__module__}:{value.__name__}"]
        if kind in (datetime, date):
            return [kind.__name__, value.isoformat()]
        if kind is timedelta:
            return ["timedelta", value.days, value.seconds, value.microseconds]
        if isinstance(value, Enum) and (name := _class_name(kind)):
            return ["enum", name, visit(value.value)]
        if isinstance(value, tuple) and hasattr(value, "_fields") and (name := _class_name(kind)):
            return ["namedtuple", name, *map(visit, value)]
        return None

    def mutable(value: Any, kind: type) -> Tree:
        if kind is list:
            return ["list", *map(visit, value)]
        if kind is set:
            return ["set", *map(visit, sorted(value, key=repr))]
        if kind is dict:
            return ["dict", *(visit(part) for item in value.items() for part in item)]
        if kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return ["array", np.asarray(value)]
        if kind is np.random.Generator and isinstance(value.bit_generator.seed_seq, np.random.SeedSequence):
            return ["generator", visit(value.bit_generator.state), visit(value.bit_generator.seed_seq.state)]
        if _is_record(kind) and (name := _class_name(kind)):
            return ["instance", name, visit(attributes_of(value))]
        return other(value, visit)

    return visit(value)


def rebuild(tree: Tree, other: Callable[[list[Any]], object] | None = None) -> Any:
    """A deep copy of what was flattened, with the same sharing inside it."""
    built: dict[int, object] = {}

    def visit(tree: Tree) -> Any:
        match tree:
            case ["new", number, inner]:
                built[number] = value = visit(inner)
                return value
            case ["same", number]:
                return built[number]
            case [str(tag), *items] if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](map(visit, items))
            case ["dict", *parts]:
                values = map(visit, parts)
                return dict(zip(values, values, strict=True))
            case ["array", array]:
                return array.copy(order="K")  # the order of a sum, and so its bits, follows the layout
            case ["scalar", array]:
                return array.copy()[()]
            case ["dtype", array]:
                return array.dtype
            case ["int", digits]:
                return int(digits, 16)
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["range" | "slice" as tag, *bounds]:
                return (range if tag == "range" else slice)(*map(visit, bounds))
            case ["path", text]:
                return Path(visit(text))
            case ["text", encoded]:
                return encoded.decode(errors="surrogatepass")
            case ["type", name]:
                return _class_named(name, lambda kind: issubclass(kind, int | float | complex | np.generic))
            case ["datetime" | "date" as tag, text]:
                return (date if tag == "date" else datetime).fromisoformat(text)
            case ["timedelta", *parts]:
                return timedelta(*parts)
            case ["enum", name, value]:
                return _class_named(name, lambda kind: issubclass(kind, Enum))(visit(value))
            case ["namedtuple", name, *items]:
                return _class_named(name, lambda kind: issubclass(kind, tuple))(*map(visit, items))
            case ["instance", name, fields]:
                kind = _class_named(name, _is_record)
                instance = kind() if kind is SimpleNamespace else object.__new__(kind)
                for field, value in visit(fields).items():
                    object.__setattr__(instance, field, value)
                return instance
            case ["generator", state, seed]:
                return _generator(visit(state), visit(seed))
            case list() if other:
                return other(tree)
        return tree

    return visit(tree)


def branches(tree: Tree) -> Iterator[list[Any]]:
    if type(tree) is list:
        yield tree
        for part in tree:
            yield from branches(part) if type(part) is list else ()


def class_of(branch: list[Any]) -> Any:
    return _look_up(branch[1]) if branch[0] in ("instance", "namedtuple", "enum") else None


def size_of(tree: Tree) -> int:
    """Roughly, in bytes."""
    if type(tree) is list:
        return sum(map(size_of, tree))
    return tree.nbytes if isinstance(tree, np.ndarray) else sys.getsizeof(tree)


def attributes_of(instance: object) -> dict[str, object]:
    """All but those that a `cached_property` would make again."""
    kind = type(instance)
    slots = (
        name
        for base in kind.__mro__
        for name, slot in vars(base).items()
        if type(slot) is MemberDescriptorType
    )
    found = {
        name: getattr(instance, name) for name in slots if name != "__dict__" and hasattr(instance, name)
    }
    found.update(getattr(instance, "__dict__", {}))
    return {
        name: value for name, value in found.items() if type(getattr(kind, name, None)) is not cached_property
    }


def dumps(tree: Tree) -> bytes:
    def array_to_npy(array: np.ndarray) -> msgspec.msgpack.Ext:
        np.save(file := io.BytesIO(), array, allow_pickle=False)
        return msgspec.msgpack.Ext(0, file.getvalue())

    return msgspec.msgpack.encode(tree, enc_hook=array_to_npy)


def loads(content: bytes | bytearray) -> Tree:
    return msgspec.msgpack.decode(
        content, ext_hook=lambda _, npy: np.load(io.BytesIO(npy), allow_pickle=False)
    )


def _is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or kind in (SimpleNamespace, argparse.Namespace)


def _generator(state: Any, seed: dict[str, Any]) -> np.random.Generator:
    name = f"numpy.random:{state['bit_generator']}"
    kind = _class_named(name, lambda kind: issubclass(kind, np.random.BitGenerator))
    bits = kind(np.random.SeedSequence(**seed))  # `spawn` draws on the seed, not on the state
    bits.state = state
    return np.random.Generator(bits)


def _class_name(kind: type) -> str | None:
    name = f"{kind.__module__}:{kind.__qualname__}"
    return name if _look_up(name) is kind else None


def _class_named(name: str, suits: Callable[[type], bool]) -> Any:
    kind = _look_up(name)
    if not (isinstance(kind, type) and suits(kind)):
        raise ReplayError(f"The checkpoint holds a `{name}`, which this program does not define")
    return kind


def _look_up(name: str) -> object:
    module, _, path = name.partition(":")
    found: object = sys.modules.get(module)
    return reduce(lambda parent, part: getattr(parent, part, None), path.split("."), found)
