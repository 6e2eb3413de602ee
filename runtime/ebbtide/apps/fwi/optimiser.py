"""Limited-memory BFGS within bounds: which model to try next. `inversion` evaluates it.

`pairs` is (slot, 2, z, x): the latest changes of the model and of the gradient, newest first. Unused
slots are zero.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from ebbtide.apps.fwi.models import Model
from ebbtide.apps.fwi.scheme import Grid
from ebbtide.apps.fwi.survey import Survey

PAIRS = 8

# The largest relative change of any cell's velocity: in a step with no curvature to go by, and in any step.
_FIRST_CHANGE, _LARGEST_CHANGE = 0.03, 0.15
_SURFACE_DEPTH = 5
_BLUR_CELLS = (0, 1)


def scaling(start: Model, water: NDArray[np.bool_]) -> Model:
    """How freely each cell moves: not at all in water, and more with depth, where the waves are weak."""
    depth = np.arange(len(start))[:, None] + _SURFACE_DEPTH
    # An edge cell stands for all its copies in the absorbing layer, and gets their gradient too.
    copies = Grid(*start.shape).fold(np.ones(Grid(*start.shape).shape))
    scale: Model = np.where(water, 0, start * depth / np.sqrt(copies)).astype(np.float32)
    return scale


def propose(
    model: Model, gradient: Model, pairs: Model, scale: Model, survey: Survey, step_length: float
) -> Model:
    pinned = ((model <= survey.slowest) & (gradient > 0)) | ((model >= survey.fastest) & (gradient < 0))
    step = _newton_step(gradient, pairs, np.where(pinned, 0, scale))
    step[pinned] = 0
    change = float(abs(step / model).max())
    if change > 0:
        step *= (min(change, _LARGEST_CHANGE) if pairs.any() else _FIRST_CHANGE) / change
    trial: Model = (model + step_length * step).clip(survey.slowest, survey.fastest).astype(np.float32)
    return trial


def remember(pairs: Model, model_change: Model, gradient_change: Model) -> None:
    """Add a pair, unless its curvature is not positive, which could turn later steps uphill."""
    if _dot(model_change, gradient_change) > 0:
        pairs[1:] = pairs[:-1].copy()
        pairs[0] = model_change, gradient_change


def _newton_step(gradient: Model, pairs: Model, scale: Model) -> NDArray[np.float64]:
    known = [(s, y, curvature) for s, y in pairs if (curvature := _dot(s, y)) > 0]
    step = -gradient.astype(np.float64)
    weights = []
    for s, y, curvature in known:
        weights.append(_dot(s, step) / curvature)
        step -= weights[-1] * y
    step = _precondition(step, scale)
    if known:
        _, y, curvature = known[0]
        step *= curvature / _dot(y, _precondition(y, scale))
    for (s, y, curvature), weight in zip(reversed(known), reversed(weights), strict=True):
        step += (weight - _dot(y, step) / curvature) * s
    return step


def _precondition(values: NDArray[np.floating], scale: Model) -> NDArray[np.float64]:
    """Symmetric and positive. The slight blur hides the footprint of widely spaced shots."""
    result: NDArray[np.float64] = scale * gaussian_filter(scale * values.astype(np.float64), _BLUR_CELLS)
    return result


def _dot(a: NDArray[np.floating], b: NDArray[np.floating]) -> float:
    # Not BLAS, whose sum depends on its thread count and on alignment.
    return float(np.multiply(a, b, dtype=np.float64).sum())
