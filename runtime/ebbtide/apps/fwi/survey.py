"""What is shot and recorded: settings derived from the model, and checked before anything is computed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ebbtide.apps.fwi.errors import InputError
from ebbtide.apps.fwi.scheme import COURANT_LIMIT, PLANES, Grid

MAX_STEPS = 200_000
MAX_SHOT_BYTES = 4 * 2**30
MAX_DATA_BYTES = 4 * 2**30

# Cells per wavelength at the peak frequency, in the slowest rock. The wavelet reaches 2.5 times higher.
_DEFAULT_CELLS_PER_WAVELENGTH = 8
_FEWEST_CELLS_PER_WAVELENGTH = 5
_SAMPLES_PER_PERIOD = 8
_DELAY_PERIODS = 1.3
# How far the inversion may go beyond the true model's range.
_BOUNDS_MARGIN = 0.05
_STABILITY_MARGIN = 0.97
# The record's length in vertical two-way times, which leaves room for wide angles.
_RECORD_TWO_WAY_TIMES = 1.5


@dataclass(frozen=True)
class Survey:
    """Shots spread evenly along the top row of the model, which has a receiver in every cell."""

    nz: int
    nx: int
    spacing: float
    shots: int
    frequency: float
    time_step: float
    steps: int  # even, so that a wavefield's planes end as they began
    slowest: float
    fastest: float

    @property
    def grid(self) -> Grid:
        return Grid(self.nz, self.nx)

    @property
    def steps_per_sample(self) -> int:
        return max(1, int(1 / (_SAMPLES_PER_PERIOD * self.frequency * self.time_step)))

    @property
    def gather_shape(self) -> tuple[int, int]:
        return -(-self.steps // self.steps_per_sample), self.nx

    @property
    def segment_steps(self) -> int:
        """The distance between saved wavefields at which they and one segment's history take least memory."""
        return 2 * math.ceil(math.sqrt(PLANES * self.steps) / 2)

    @property
    def shot_bytes(self) -> int:
        """The memory that one shot's gradient takes."""
        height, pitch = self.grid.shape
        wavefields = -(-self.steps // self.segment_steps) + 2
        planes = PLANES * wavefields + self.segment_steps + 2
        return 4 * pitch * (planes * height + 3 * self.steps)

    def describe(self) -> str:
        return (
            f"{self.nz} x {self.nx} cells of {self.spacing:g} m; "
            f"{self.shots} shots at {self.frequency:.3g} Hz, "
            f"each {self.steps} steps of {1000 * self.time_step:.3g} ms in {self.shot_bytes / 2**20:.0f} MiB"
        )

    def shot_column(self, shot: int) -> int:
        return (2 * shot + 1) * self.nx // (2 * self.shots)

    def wavelet(self) -> NDArray[np.float32]:
        """A Ricker wavelet, late enough to start from silence."""
        phase = np.square(np.pi * (self.frequency * self.time_step * np.arange(self.steps) - _DELAY_PERIODS))
        wavelet: NDArray[np.float32] = ((1 - 2 * phase) * np.exp(-phase)).astype(np.float32)
        return wavelet


def plan_survey(
    velocity: NDArray[np.float32],
    spacing: float,
    shots: int,
    frequency: float | None = None,
    time_step: float | None = None,
    duration: float | None = None,
) -> Survey:
    """Fill in the settings that are None, and refuse those that would be wrong or would not fit."""
    settings = {"spacing": spacing, "frequency": frequency, "time-step": time_step, "duration": duration}
    for name, value in settings.items():
        if value is not None and not 1e-12 <= value <= 1e12:
            raise InputError(f"--{name} must be a positive number from 1e-12 to 1e12, not {value:g}")
    nz, nx = velocity.shape
    if not 1 <= shots <= nx:
        raise InputError(f"--shots must be from 1 to {nx}, the model's width in cells, not {shots}")

    lowest, highest = float(velocity.min()), float(velocity.max())
    slowest, fastest = lowest * (1 - _BOUNDS_MARGIN), highest * (1 + _BOUNDS_MARGIN)
    frequency = _choose_frequency(frequency, lowest / spacing)
    time_step = _choose_time_step(time_step, fastest / spacing)
    two_way_time = 2 * spacing * float((1 / velocity.astype(np.float64)).sum()) / nx
    duration = _choose_duration(duration, frequency, two_way_time)

    steps = 2 * math.ceil(duration / time_step / 2)
    survey = Survey(nz, nx, spacing, shots, frequency, time_step, steps, slowest, fastest)
    _check_size(survey)
    return survey


def _choose_frequency(wanted: float | None, cells_per_second: float) -> float:
    if wanted is None:
        return cells_per_second / _DEFAULT_CELLS_PER_WAVELENGTH
    highest = cells_per_second / _FEWEST_CELLS_PER_WAVELENGTH
    if wanted > highest:
        raise InputError(
            f"--frequency {wanted:g} is too high for this grid, which would distort the waves; "
            f"keep it below {highest:.4g} Hz or use a finer model"
        )
    return wanted


def _choose_time_step(wanted: float | None, cells_per_second: float) -> float:
    longest = _STABILITY_MARGIN * COURANT_LIMIT / cells_per_second
    if wanted is not None and wanted > longest:
        raise InputError(f"--time-step {wanted:g} is unstable on this grid; keep it below {longest:.4g} s")
    return wanted or longest


def _choose_duration(wanted: float | None, frequency: float, two_way_time: float) -> float:
    wavelet = 2 * _DELAY_PERIODS / frequency
    if wanted is not None and wanted < wavelet:
        raise InputError(f"--duration {wanted:g} is shorter than the wavelet, which lasts {wavelet:.4g} s")
    return wanted or wavelet + _RECORD_TWO_WAY_TIMES * two_way_time


def _check_size(survey: Survey) -> None:
    if survey.steps > MAX_STEPS:
        raise InputError(
            f"a shot would take {survey.steps:.3g} time steps and the limit is {MAX_STEPS:,}; "
            "shorten --duration, or raise --frequency or --time-step"
        )
    if survey.shot_bytes > MAX_SHOT_BYTES:
        raise InputError(
            f"a shot would need {survey.shot_bytes / 2**30:.1f} GiB of wavefields and the limit is "
            f"{MAX_SHOT_BYTES // 2**30} GiB; use a coarser model or shorten --duration"
        )
    data_bytes = 4 * survey.shots * math.prod(survey.gather_shape)
    if data_bytes > MAX_DATA_BYTES:
        raise InputError(
            f"the observed data would take {data_bytes / 2**30:.1f} GiB and the limit is "
            f"{MAX_DATA_BYTES // 2**30} GiB; lower --shots or shorten --duration"
        )
