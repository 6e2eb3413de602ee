from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide.placement.plan import Plan

CPU, CUDA = frozenset({"cpu"}), frozenset({"cuda"})


@settings(derandomize=True)
@given(ranks=st.integers(1, 9), tiles=st.integers(1, 99))
def test_tiles_are_spread_in_even_blocks(ranks, tiles):
    homes = [Plan([CPU] * ranks).home(tile, tiles) for tile in range(tiles)]
    shares = [Counter(homes)[rank] for rank in range(ranks)]
    assert homes == sorted(homes)
    assert (sum(shares), max(shares) - min(shares) <= 1) == (tiles, True)


def test_task_goes_only_where_it_has_a_body():
    plan = Plan([CPU, CPU | CUDA, CPU])
    assert {plan.runner(CUDA, preferred, turn=0) for preferred in (None, 0, 1, 2)} == {1}
    assert [plan.runner(CPU, None, turn) for turn in range(4)] == [0, 1, 2, 0]
    assert plan.runner(CPU, 2, turn=0) == 2
    assert Plan([CPU]).runner(CUDA, 0, turn=0) is None
