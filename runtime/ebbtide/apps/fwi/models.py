"""Velocity models, (z, x) in m/s: read from a file, generated, or smoothed into a starting guess."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ebbtide.apps.fwi.errors import InputError

Model = NDArray[np.float32]

MIN_SIDE = 8
MAX_CELLS = 4_000_000
SLOWEST, FASTEST = 100, 20_000
GENERATED_SPACING = 20.0

_WATER_SPEEDS = (1400, 1600)
_WATER_VARIATION = 10
# About a wavelength at the default frequency: much more, and the inversion would skip cycles.
_BLUR_CELLS = 9


def read_model(path: Path) -> Model:
    stored = _map_array(path)
    if stored.ndim != 2:
        raise InputError(f"{path} has shape {stored.shape}, but a model has two axes: (z, x)")
    if stored.dtype.kind not in "fiu":
        raise InputError(f"{path} holds {stored.dtype}, but velocities are real numbers")
    if min(stored.shape) < MIN_SIDE or stored.size > MAX_CELLS:
        raise InputError(
            f"{path} has shape {stored.shape}, but a model has at least {MIN_SIDE} cells each way "
            f"and at most {MAX_CELLS:,} in all"
        )
    _refuse_cells(path, stored, ~np.isfinite(stored), "velocities must be finite")
    _refuse_cells(path, stored, stored <= 0, "velocities must be positive")
    if stored.max() < SLOWEST:
        raise InputError(
            f"{path} has no velocity above {stored.max():g}, which looks like km/s; multiply by 1000 for m/s"
        )
    implausible = (stored < SLOWEST) | (stored > FASTEST)
    _refuse_cells(path, stored, implausible, f"velocities must be from {SLOWEST} to {FASTEST:,} m/s")
    return np.array(stored, np.float32, order="C")


def _map_array(path: Path) -> NDArray[np.float64]:
    """Mapped and not read, so that a huge file is refused by its header."""
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
        try:
            return np.lib.format.open_memmap(path, mode="r")
        except OSError:
            raise
        except Exception as error:  # NumPy's header parser lets several kinds through
            reason = str(error).partition("\n")[0][:100]
            raise InputError(f"{path} is not a whole .npy file of numbers: {reason}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _refuse_cells(path: Path, values: NDArray[np.float64], bad: NDArray[np.bool_], rule: str) -> None:
    if bad.any():
        z, x = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(f"{path} has {values[z, x]:g} at (z, x) = ({z}, {x}), but {rule}")


def generate_model() -> Model:
    """Folded and faulted sediments under the sea, with a gas pocket and a fast intrusion."""
    z, x = np.mgrid[:76, :228] * GENERATED_SPACING / 1000

    def bump(centre: float, width: float) -> NDArray[np.float64]:
        shape: NDArray[np.float64] = np.square(np.clip(1 - np.square((x - centre) / width), 0, None))
        return shape

    # The depth at which each cell's sediment was laid down, before it was moved.
    laid = z + 0.3 * z * bump(1.15, 1.1) - 0.04 * (x - 2.3) * z
    laid -= 0.13 * ((x > 2.15 + 0.55 * z) & (x < 4.0 - 0.45 * z))
    tops = [0.3, 0.42, 0.52, 0.66, 0.76, 0.9, 1.02, 1.16, 1.3]
    speeds = np.array([1700, 1950, 1800, 2300, 2050, 2650, 2350, 3000, 2750, 3400])
    velocity: Model = speeds[np.searchsorted(tops, laid)].astype(np.float32)

    velocity[(laid > 0.66) & (laid <= 0.76) & (z < 0.6) & (x < 2)] = 1600
    velocity[np.square((x - 3.1) / 0.3) + np.square((z - 0.6) / 0.09) < 1] = 2800
    velocity[z < 0.17] = 1500
    return velocity


def water_cells(velocity: Model) -> NDArray[np.bool_]:
    """In each column, the cells from the top down that keep a surface speed typical of water."""
    surface = velocity[0]
    at_sea = (surface >= _WATER_SPEEDS[0]) & (surface <= _WATER_SPEEDS[1])
    return np.logical_and.accumulate(at_sea & (abs(velocity - surface) <= _WATER_VARIATION))


def smooth_model(velocity: Model) -> Model:
    """Blur the rock, in slowness so that travel times are kept, and leave the water as it is."""
    from scipy.ndimage import gaussian_filter

    water = water_cells(velocity)
    rock = (~water).astype(np.float64)
    weight, slowness = (gaussian_filter(a, _BLUR_CELLS, mode="nearest") for a in (rock, rock / velocity))
    smooth: Model = np.divide(weight, slowness, out=velocity.astype(np.float64), where=~water).astype(
        np.float32
    )
    return smooth
