import enum
import math
from argparse import Namespace
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from ebbtide import ReplayError
from ebbtide.tasks import plain
from ebbtide.tasks.fingerprint import agree, fingerprint, leaves_of


class Colour(enum.Enum):
    RED = (1, "r")


class Pair(NamedTuple):
    left: object
    right: object


@dataclass(frozen=True, slots=True)
class Frozen:
    content: object


hashable = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
leaves = (
    hashable
    | st.complex_numbers()
    | st.sampled_from(
        [
            Colour.RED,
            Path("a/\udcff"),
            np.float32,
            datetime(2026, 1, 2, 3, tzinfo=UTC),
            timedelta(1, 2, 3),
            Namespace(a=1),
            SimpleNamespace(b=2),
            range(1, 9, 2),
            slice(None, 3),
            np.dtype("f4"),
            np.float32(0.1),
        ]
    )
    | npst.arrays(npst.scalar_dtypes(), npst.array_shapes(min_dims=0, min_side=0, max_side=3))
)
data = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(), inner)
        | st.builds(Pair, inner, inner)
        | st.builds(Frozen, inner)
    ),
    max_leaves=8,
)


def stored(value):
    return plain.rebuild(plain.loads(plain.dumps(plain.flatten(value))))


def print_of(value):
    return fingerprint(leaves_of(plain.flatten(value)))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(data)
def test_stored_data_comes_back_the_same(value):
    assert repr(stored(value)) == repr(value)
    assert agree(print_of(stored(value)), print_of(value), exactly=True)


def test_generator_goes_on_and_spawns_as_the_original_would():
    rng = np.random.Generator(np.random.MT19937(5))
    rng.random(3), rng.spawn(2)
    copy = stored(rng)
    assert (copy.random(), copy.spawn(1)[0].random()) == (rng.random(), rng.spawn(1)[0].random())


@dataclass
class Grid:
    points: int

    def __post_init__(self):
        self.spacing = 1 / self.points


def test_copy_keeps_derived_attributes_and_memory_order():
    grid, array = stored([Grid(10), np.ones((2, 3), order="F")])
    assert (grid.spacing, array.flags.f_contiguous) == (0.1, True)


def test_shared_objects_stay_shared():
    array = np.ones(2)
    first, second, members = stored([array, array, {3, "a"}])
    assert (first is second, members) == (True, {3, "a"})


def test_data_that_contains_itself_or_is_too_deep_is_refused():
    circle, deep = [], []
    circle.append(circle)
    for _ in range(200):
        deep = [deep]
    with pytest.raises(plain.NotPlainError, match="contains itself"):
        plain.flatten(circle)
    with pytest.raises(plain.NotPlainError, match="nested more than"):
        plain.flatten(deep)


def test_stored_name_of_anything_but_a_data_class_is_not_called():
    with pytest.raises(ReplayError, match="does not define"):
        plain.rebuild(["namedtuple", "os:getcwd"])


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
@pytest.mark.parametrize("size", [1, 20, 100_000])
def test_rounding_agrees_only_between_cpus_and_a_real_change_never(size, dtype):
    rng = np.random.default_rng(size)
    array = np.exp(rng.normal(size=size)).astype(dtype)
    rounded = array * (1 + np.finfo(dtype).eps * rng.choice([-2, 2], size)).astype(dtype)
    changed = array.copy()
    changed[size // 2] += 0.05

    for shape in (lambda numbers: numbers, lambda numbers: numbers.tolist()):
        original = print_of(shape(array))
        assert not agree(original, print_of(shape(rounded)), exactly=True)
        assert agree(original, print_of(shape(rounded)), exactly=False)
        assert not agree(original, print_of(shape(changed)), exactly=False)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, 1.0),
        (1, True),
        ([1e-9, 5.0], [1e-10, 5.0]),
        (math.nan, math.inf),
        ([2e11, 1e-3] * 99, [2e11, 2e-3] * 99),
        ([[1], 2], [[1, 2]]),
        ("1", b"1"),
    ],
)
def test_lookalikes_differ_on_any_cpu(one, other):
    assert not agree(print_of(one), print_of(other), exactly=False)
