"""`ebbtide fwi`. It imports nothing heavy until it runs, because every `ebbtide` command loads it."""

from pathlib import Path
from typing import Annotated

import typer

from ebbtide.apps.fwi.errors import InputError

MAX_ITERATIONS = 10_000


def fwi(
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="The true model: a .npy array (z, x) of velocities in m/s.",
            show_default="a generated one",
        ),
    ] = None,
    spacing: Annotated[
        float | None, typer.Option(metavar="METRES", help="The size of a cell; needed with --model.")
    ] = None,
    shots: Annotated[int, typer.Option(help="Shots along the surface. Each is one task.")] = 12,
    iterations: Annotated[int, typer.Option(help="Steps of the optimiser.")] = 20,
    out: Annotated[
        Path, typer.Option(metavar="DIR", readable=False, help="For model.npy, misfit.json and result.png.")
    ] = Path("fwi-out"),
    frequency: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="The wavelet's peak frequency.", show_default="from the model"),
    ] = None,
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The length of each record.", show_default="from the model"),
    ] = None,
    time_step: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The simulation's time step.", show_default="from the model"),
    ] = None,
) -> None:
    """Run a 2-D acoustic full waveform inversion.

    It shoots a survey over the true model, then recovers the model from the records and a blurred start.
    """
    from ebbtide.apps.fwi import models, outputs
    from ebbtide.apps.fwi.survey import plan_survey

    try:
        if not 0 <= iterations <= MAX_ITERATIONS:
            raise InputError(f"--iterations must be from 0 to {MAX_ITERATIONS:,}, not {iterations}")
        if spacing is None:
            if model:
                raise InputError("--model needs --spacing, the size of its cells in metres")
            spacing = models.GENERATED_SPACING
        true = models.read_model(model) if model else models.generate_model()
        survey = plan_survey(true, spacing, shots, frequency, time_step, duration)
        outputs.prepare_folder(out, model)
    except InputError as error:
        typer.echo(f"ebbtide fwi: {error}", err=True)
        raise typer.Exit(2) from None

    from ebbtide.apps.fwi.inversion import invert

    invert(true, survey, iterations, out)
