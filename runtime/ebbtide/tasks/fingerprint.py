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
# A difference of large numbers keeps their absolute error.
CANCELLATION_TOLERANCE = 1e-14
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
    floats: list[float] = []
    bits: list[float] = []
    norms: list[float] = []
    for leaf in leaves:
        if type(leaf) is FloatArray:
            floats.append(leaf.weighted_sum)
            bits.append(leaf.bits)
            norms.append(leaf.norm)
        elif type(leaf) is not float:
            structure.append(leaf)
        elif math.isfinite(leaf):
            structure.append(0.0)
            floats.append(leaf)
            bits.append(leaf)
            norms.append(abs(leaf))
        else:
            structure.append(repr(leaf))
    weighted = np.resize(_WEIGHTS, len(floats)) * floats if len(floats) > SKETCH_SIZE else floats
    sketch = tuple(
        (float(sum(weighted[start::SKETCH_SIZE])), math.hypot(*norms[start::SKETCH_SIZE]))
        for start in range(min(SKETCH_SIZE, len(floats)))
    )
    return Fingerprint(hash_of(structure), hash_of(bits), sketch)


def agree(ours: Fingerprint, theirs: Fingerprint, exactly: bool) -> bool:
    if ours.structure != theirs.structure or len(ours.sketch) != len(theirs.sketch):
        return False
    if exactly or ours.floats == theirs.floats:
        return ours.floats == theirs.floats
    slack = CANCELLATION_TOLERANCE * max(norm for _, norm in ours.sketch)
    return not any(
        max(abs(total - other_total), abs(norm - other_norm)) > RELATIVE_TOLERANCE * norm + slack
        for (total, norm), (other_total, other_norm) in zip(ours.sketch, theirs.sketch, strict=True)
    )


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
