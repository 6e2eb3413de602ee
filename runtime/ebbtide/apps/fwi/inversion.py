"""The inversion as an Ebbtide program: a task per shot, and `iterate` over the optimiser's steps.

There is no checkpoint code here, and nothing that knows of ranks or devices.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import ebbtide as et
from ebbtide.apps.fwi import optimiser, outputs
from ebbtide.apps.fwi.models import Model, smooth_model, water_cells
from ebbtide.apps.fwi.shot import Shot
from ebbtide.apps.fwi.survey import Survey

_STEP_LENGTHS = (1, 1 / 4, 1 / 16)


@et.task(devices=("cpu", "cuda"))
def record_shot(gather: et.Out, velocity: et.In, survey: Survey, shot: int) -> None:
    gather[0] = Shot(survey, shot, velocity).gather()


@et.task(devices=("cpu", "cuda"))
def fit_shot(
    misfit: et.Sum, gradient: et.Sum, gather: et.In, velocity: et.In, survey: Survey, shot: int
) -> None:
    shot_misfit, shot_gradient = Shot(survey, shot, velocity).misfit_and_gradient(gather[0])
    misfit += shot_misfit
    gradient += shot_gradient


@et.task
def make_start(start: et.Out, scale: et.Out, true: et.In) -> None:
    start[...] = smooth_model(true)
    scale[...] = optimiser.scaling(start, water_cells(true))


@et.task
def propose(
    trial: et.Out, model: et.In, gradient: et.In, pairs: et.In, scale: et.In, survey: Survey, length: float
) -> None:
    trial[...] = optimiser.propose(model, gradient, pairs, scale, survey, length)


@et.task
def remember(pairs: et.InOut, model: et.In, gradient: et.In, new_model: et.In, new_gradient: et.In) -> None:
    optimiser.remember(pairs, new_model - model, new_gradient - gradient)


@dataclass(frozen=True)
class Estimate:
    """All that one iteration passes to the next."""

    model: et.Array
    gradient: et.Array
    pairs: et.Array
    misfits: tuple[float, ...]
    converged: bool = False


def invert(true: Model, survey: Survey, iterations: int, out: Path) -> None:
    """Shoot the survey over `true`, recover it from a blurred copy, and write the results to `out`."""
    with et.Runtime() as rt:

        def say(line: str) -> None:
            if rt.rank == 0:
                print(line, flush=True)

        def blank(*leading: int) -> et.Array:
            return rt.zeros((*leading, survey.nz, survey.nx), np.float32)

        def evaluate(model: et.Array) -> tuple[float, et.Array]:
            misfit, gradient = rt.zeros((1,)), blank()
            for shot in range(survey.shots):
                fit_shot(misfit, gradient, observed.tile(shot, 0, 0), model, survey, shot)
            return float(rt.get(misfit)[0]), gradient

        def improve(iteration: int, now: Estimate) -> Estimate:
            if now.converged:
                return now
            # When what the optimiser remembers leads nowhere, it forgets it and goes straight downhill.
            for pairs in (now.pairs, blank(optimiser.PAIRS, 2)):
                for length in _STEP_LENGTHS:
                    propose(trial := blank(), now.model, now.gradient, pairs, scale, survey, length)
                    misfit, gradient = evaluate(trial)
                    if misfit < now.misfits[-1]:
                        remember(pairs, now.model, now.gradient, trial, gradient)
                        say(f"iteration {iteration + 1}/{iterations}: misfit {misfit:.5g}")
                        return Estimate(trial, gradient, pairs, (*now.misfits, misfit))
            say(f"iteration {iteration + 1}/{iterations}: no step lowers the misfit, so this is the last")
            return replace(now, converged=True)

        say(survey.describe())
        earth, start, scale = rt.put(true), blank(), blank()
        observed = rt.zeros((survey.shots, *survey.gather_shape), np.float32, tile=(1, *survey.gather_shape))
        make_start(start, scale, earth)
        for shot in range(survey.shots):
            record_shot(observed.tile(shot, 0, 0), earth, survey, shot)

        misfit, gradient = evaluate(start)
        say(f"start: misfit {misfit:.5g}")
        last = rt.iterate(
            improve, Estimate(start, gradient, blank(optimiser.PAIRS, 2), (misfit,)), iterations
        )

        models = true, rt.get(start), rt.get(last.model)
        rt.save(last.model, out / outputs.MODEL)
        rt.once(lambda: outputs.write_misfits(out, last.misfits))
        rt.once(lambda: outputs.write_picture(out, *models, survey, last.misfits))
        say(f"wrote {', '.join(outputs.NAMES)} in {out}")
