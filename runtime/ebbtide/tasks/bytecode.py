"""Facts about a function's code: the outer variables that it names, and hashes that ignore comments."""

import ast
import dis
import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import NamedTuple

from ebbtide.tasks.fingerprint import hash_of

# Each variable, with the chains of attributes taken straight from it, such as `.kernels.step`.
Uses = dict[str, list[list[str]]]


class Names(NamedTuple):
    globals: Uses
    cells: Uses
    assigned: set[str]  # globals, and variables of enclosing functions


@cache
def names_in(code: CodeType) -> Names:
    names = Names({}, {}, set())
    for part in _with_nested(code):
        chain: list[str] = []
        for instruction in dis.get_instructions(part):
            operation, name = instruction.opname, instruction.argval
            if operation in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
                chain.append(name)
            elif operation != "EXTENDED_ARG":
                chain = []
            is_global = operation in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
            is_cell = operation.endswith("_DEREF") and name in code.co_freevars and name in part.co_freevars
            if is_global or is_cell:
                (names.globals if is_global else names.cells).setdefault(name, []).append(chain)
                if operation.startswith("STORE"):
                    names.assigned.add(name)
    return names


@cache
def bytecode_hash(code: CodeType) -> int:
    def spelt(constant: object) -> object:
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)

    return hash_of(
        [
            (part.co_code, part.co_names, [spelt(c) for c in part.co_consts if not isinstance(c, CodeType)])
            for part in _with_nested(code)
        ]
    )


@cache
def source_hash(code: CodeType) -> int:
    try:
        return hash_of(ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code)))))
    except (OSError, SyntaxError):  # typed at a prompt, generated, or a lambda in mid-expression
        return bytecode_hash(code)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
