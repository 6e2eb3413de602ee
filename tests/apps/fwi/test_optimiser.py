import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide.apps.fwi import optimiser
from ebbtide.apps.fwi.survey import plan_survey

SHAPE = (10, 12)
SURVEY = plan_survey(np.linspace(1500, 3000, 120, dtype=np.float32).reshape(SHAPE), 10, shots=1)


def no_pairs():
    return np.zeros((optimiser.PAIRS, 2, *SHAPE), np.float32)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 12))
def test_whatever_is_remembered_a_proposal_keeps_the_bounds_and_the_water(seed, count):
    random = np.random.default_rng(seed)
    model = random.uniform(1300, 3300, SHAPE).clip(SURVEY.slowest, SURVEY.fastest).astype(np.float32)
    water, pairs = random.random(SHAPE) < 0.3, no_pairs()
    for _ in range(count):
        optimiser.remember(pairs, 100 * random.normal(size=SHAPE) * ~water, random.normal(size=SHAPE))
    gradient = random.normal(size=SHAPE).astype(np.float32)

    trial = optimiser.propose(model, gradient, pairs, optimiser.scaling(model, water), SURVEY, 1)

    assert np.float32(SURVEY.slowest) <= trial.min() <= trial.max() <= np.float32(SURVEY.fastest)
    assert np.array_equal(trial[water], model[water])
    assert 0 < abs(trial / model - 1).max() < 0.151


def test_a_gradient_like_the_last_change_of_gradient_undoes_the_last_step():
    random = np.random.default_rng(0)
    model, stiffness, pairs = np.full(SHAPE, 2000, np.float32), random.uniform(1, 9, SHAPE), no_pairs()
    for step in random.normal(0, 30, (12, *SHAPE)):
        optimiser.remember(pairs, step, stiffness * step)
    scale = optimiser.scaling(model, np.zeros(SHAPE, bool))

    trial = optimiser.propose(model, stiffness * step, pairs, scale, SURVEY, 1)

    np.testing.assert_allclose(trial, model - step, atol=0.01)


def test_a_pair_of_negative_curvature_is_not_remembered():
    optimiser.remember(pairs := no_pairs(), np.ones(SHAPE), -np.ones(SHAPE))

    assert not pairs.any()
