"""Explicit float32 vectors for Numba, which `cpu` writes its kernel in.

LLVM's loop vectoriser neither shares loads between rows nor does well on the short loops of the
absorbing layer. Spelling the vectors out also fixes the order of every operation, so that results do
not depend on alignment or on the optimiser. The code is generic LLVM and compiles for any CPU.

Each intrinsic is called at compile time with the types of its arguments, and returns its signature
and the function that emits its instructions.
"""

# mypy: allow-untyped-decorators

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_HAS_MXCSR = platform.machine().lower() in ("x86_64", "amd64")
_FLUSH_TO_ZERO = 0x8040


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Vector) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = Vector()
_pointer = types.CPointer(types.float32)


def _vector_address(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index], inbounds=True), _VECTOR.as_pointer())


@intrinsic
def pointer(_: Any, array: Any, index: Any) -> Any:
    """The address of a contiguous array's element, by flat index. It has no reference count to keep."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.gep(data, [args[1]])

    return _pointer(array, types.intp), emit


@intrinsic
def load(_: Any, base: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_address(builder, *args), align=4)

    return _vector(_pointer, types.intp), emit


@intrinsic
def store(_: Any, base: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_address(builder, *args[:2]), align=4)

    return types.void(_pointer, types.intp, _vector), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, LANES), [0] * LANES))

    return _vector(types.float32), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the CPU has it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(function, args)

    return _vector(_vector, _vector, _vector), emit


def _define_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _vector(_vector, _vector), emit

    @overload(function)
    def for_vectors(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's own signature
        return (lambda a, b: apply(a, b)) if a == b == _vector else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


def _call_mxcsr(builder: Any, name: str, slot: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
    builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])


@intrinsic
def flush_denormals(_: Any) -> Any:
    """Make this thread treat denormals as zero, and return the mode to give to `restore_float_mode`.

    The leading edge of a wavefront is full of them, and x86 computes them slowly.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _HAS_MXCSR:
            return _INT(0)
        slot = cgutils.alloca_once(builder, _INT)
        _call_mxcsr(builder, "stmxcsr", slot)
        mode = builder.load(slot)
        builder.store(builder.or_(mode, _INT(_FLUSH_TO_ZERO)), slot)
        _call_mxcsr(builder, "ldmxcsr", slot)
        return mode

    return types.uint32(), emit


@intrinsic
def restore_float_mode(_: Any, mode: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if _HAS_MXCSR:
            _call_mxcsr(builder, "ldmxcsr", cgutils.alloca_once_value(builder, args[0]))

    return types.void(types.uint32), emit
