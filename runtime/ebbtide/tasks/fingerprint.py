"""Hashes of plain data that can be compared exactly or, between CPU models, to rounding."""

import math
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from ebbtide.checkpoint.format import Fingerprint
from ebbtide.tasks.arrays import raw_bytes
from ebbtide.tasks.plain import Tree

# Wide enough for float32 functions, since a Python float may have come from one.
RELATIVE_TOLERANCE = 4e-6
# A difference of two floats keeps their absolute error, however small it is.
ABSOLUTE_TOLERANCE = 1e-14
_SMALL = ABSOLUTE_TOLERANCE / RELATIVE_TOLERANCE
SKETCH_SIZE = 16

# Signed, so that rounding errors cancel and a real change stands out. RandomState's stream is frozen.
_uniform = np.random.RandomState(0).uniform(-0.5, 0.5, 1 << 14)
_WEIGHTS = _uniform + np.copysign(0.5, _uniform)


def hash_of(data: object) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode(data))


class FloatArray(msgspec.Struct):
    """An array, reduced at once because the program may change it."""

    bits: int
    weighted_sum: float
    norm: float


def leaves_of(tree: Tree, sketch: bool = True) -> list[Any]:
    """Without `sketch`, the result can only be compared exactly."""
    if type(tree) is list:
        return [len(tree), *(leaf for branch in tree for leaf in leaves_of(branch, sketch))]
    if not isinstance(tree, np.ndarray):
        return [tree]
    array = np.ascontiguousarray(tree)
    bits = xxh3_64_intdigest(raw_bytes(array))
    floating = sketch and array.dtype.kind in "fc"
    return [array.dtype.str, tree.shape, *(_sketch_array(array, bits) if floating else [bits])]


def fingerprint(leaves: list[Any]) -> Fingerprint:
    structure: list[Any] = []
    bits: list[float] = []
    levels: list[float] = []  # rounding moves each by less than RELATIVE_TOLERANCE
    for leaf in leaves:
        if type(leaf) is FloatArray:
            bits.append(leaf.bits)
            levels += [_level(leaf.norm), leaf.weighted_sum / (leaf.norm + _SMALL)]
        elif type(leaf) is not float:
            structure.append(leaf)
        elif math.isfinite(leaf):
            structure.append(0.0)
            bits.append(leaf)
            levels.append(_level(leaf))
        else:
            structure.append(repr(leaf))
    count = len(levels)
    if count > SKETCH_SIZE:
        weighted = np.resize(_WEIGHTS, count) * levels / math.sqrt(count / SKETCH_SIZE)
        levels = np.bincount(np.arange(count) % SKETCH_SIZE, weighted).tolist()
    return Fingerprint(hash_of(structure), hash_of(bits), tuple(levels))


def agree(ours: Fingerprint, theirs: Fingerprint, exactly: bool) -> bool:
    if ours.structure != theirs.structure or len(ours.sketch) != len(theirs.sketch):
        return False
    if exactly:
        return ours.floats == theirs.floats
    return not any(abs(a - b) > RELATIVE_TOLERANCE for a, b in zip(ours.sketch, theirs.sketch, strict=True))


def _level(number: float) -> float:
    """A signed logarithm, so that a large number cannot hide a change in a small one."""
    return math.copysign(math.log(abs(number) + _SMALL) - math.log(_SMALL), number)


def _sketch_array(array: np.ndarray, bits: int) -> list[Any]:
    numbers = array.reshape(-1).view(array.real.dtype)
    total = squares = 0.0
    not_finite = 0
    with np.errstate(all="ignore"):
        for index, start in enumerate(range(0, numbers.size, _WEIGHTS.size)):
            block = numbers[start : start + _WEIGHTS.size].astype(np.float64, copy=False)
            if not math.isfinite(block_squares := float(block @ block)):
                finite = np.isfinite(block)
                not_finite += int(block.size - finite.sum())
                block = np.where(finite, block, 0.0)
                block_squares = float(block @ block)
            total += (block @ _WEIGHTS[: block.size]) * _WEIGHTS[index % _WEIGHTS.size]
            squares += block_squares
    return [not_finite, FloatArray(bits, float(total), math.sqrt(squares))]
