"""The true, starting and recovered models on one colour scale, above the misfit."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ebbtide.apps.fwi.models import Model
from ebbtide.apps.fwi.survey import Survey

_WIDTH_INCHES = 11
# A panel's height over its width. A model beyond these is stretched to stay readable.
_FLATTEST, _TALLEST = 1 / 6, 2


def draw(true: Model, start: Model, result: Model, survey: Survey, misfits: Sequence[float]) -> bytes:
    """As a PNG."""
    shape = min(max(survey.nz / survey.nx, _FLATTEST), _TALLEST)
    rows, columns = (3, 1) if shape < 0.5 else (1, 3)
    models_inches = rows * (0.83 * _WIDTH_INCHES / columns * shape + 0.35) + 0.45
    figure = Figure(figsize=(_WIDTH_INCHES, models_inches + 2), layout="constrained")
    parts = figure.add_gridspec(2, 1, height_ratios=(models_inches, 2))
    above, below = figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])
    panels = above.subplots(rows, columns, sharex=True, sharey=True)

    km = survey.spacing / 1000
    extent = (-km / 2, (survey.nx - 0.5) * km, (survey.nz - 0.5) * km, -km / 2)
    colours = Normalize(float(true.min()) / 1000, float(true.max()) / 1000)
    titles = (
        f"True model, with {survey.shots} shots at {survey.frequency:.3g} Hz",
        "Start",
        f"After {len(misfits) - 1} iterations",
    )
    for panel, model, title in zip(panels, (true, start, result), titles, strict=True):
        image = panel.imshow(model / 1000, cmap="turbo", norm=colours, extent=extent, aspect="auto")
        panel.set(box_aspect=shape, xlabel="Distance (km)", ylabel="Depth (km)")
        panel.set_title(title, loc="left", fontsize=11, pad=8)
        panel.label_outer()
    shots = [survey.shot_column(shot) * km for shot in range(survey.shots)]
    panels[0].plot(shots, [0] * len(shots), "v", color="white", markeredgecolor="black", clip_on=False)
    above.colorbar(image, ax=panels, label="Velocity (km/s)", fraction=0.03, pad=0.015, aspect=30)
    _draw_misfits(below.subplots(), misfits)

    figure.savefig(png := io.BytesIO(), format="png", dpi=110)
    return png.getvalue()


def _draw_misfits(panel: Axes, misfits: Sequence[float]) -> None:
    relative = np.divide(misfits, misfits[0] or 1)
    panel.plot(relative, marker=".")
    if relative[0] > 10 * relative[-1] > 0:
        panel.set_yscale("log")
        panel.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
        panel.tick_params(axis="y", which="minor", labelleft=False)
    else:
        panel.set_ylim(0, 1.05)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.set(xlabel="Iteration", ylabel="Misfit", xmargin=0.01)
    panel.set_title(f"Misfit: {100 * relative[-1]:.3g}% of the start's", loc="left", fontsize=11)
    panel.grid(alpha=0.3)
