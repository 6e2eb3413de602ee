import tracemalloc

import numpy as np
import pytest

from ebbtide.apps.fwi.models import generate_model, read_model, smooth_model
from ebbtide.apps.fwi.shot import Shot
from ebbtide.apps.fwi.survey import plan_survey
from tests.shared_data import shared_file


def misfit_along(survey, start, direction, observed, length):
    residual = Shot(survey, 0, (start + length * direction).astype(np.float32)).gather() - observed
    return 0.5 * np.square(residual, dtype=float).sum()


def test_the_gradient_on_marmousi_leaves_a_second_order_remainder():
    true = read_model(shared_file("seismic/marmousi2-vp-25m.npy"))
    survey, start = plan_survey(true, 25, shots=1), smooth_model(true)
    observed, direction = Shot(survey, 0, true).gather(), (true - start).astype(float)
    lengths = 0.1 / 2 ** np.arange(5)

    misfit, gradient = Shot(survey, 0, start).misfit_and_gradient(observed)

    changes = np.array([misfit_along(survey, start, direction, observed, h) for h in lengths]) - misfit
    remainders = changes - lengths * (gradient * direction).sum()
    assert np.log2(changes[:-1] / changes[1:]) == pytest.approx(1, abs=0.1)
    assert np.log2(remainders[:-1] / remainders[1:]) == pytest.approx(2, abs=0.1)


PLACES = {
    "source": np.s_[0, 20],
    "surface": np.s_[0],
    "bottom": np.s_[-1],
    "left": np.s_[:, 0],
    "right": np.s_[:, -1],
    "corner": np.s_[0, 0],
    "inside": np.s_[11, 17],
}


@pytest.mark.parametrize("place", PLACES)
def test_the_gradient_is_exact_also_at_the_source_and_the_edges(place):
    random = np.random.default_rng(0)
    true, start = random.uniform(1800, 2600, (2, 23, 41)).astype(np.float32)
    survey = plan_survey(true, 10, shots=1)
    observed, direction = Shot(survey, 0, true).gather(), np.zeros(true.shape)
    direction[PLACES[place]] = 1

    _, gradient = Shot(survey, 0, start).misfit_and_gradient(observed)

    up, down = (misfit_along(survey, start, direction, observed, h) for h in (10, -10))
    assert (gradient * direction).sum() == pytest.approx((up - down) / 20, rel=3e-3)


def test_a_gradient_takes_the_memory_that_the_survey_states():
    true = generate_model()
    survey = plan_survey(true, 20, shots=1)
    observed = Shot(survey, 0, true).gather()

    tracemalloc.start()
    Shot(survey, 0, true).misfit_and_gradient(observed)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak == pytest.approx(survey.shot_bytes, rel=0.1)
