"""Small set-ups for running a wave kernel by itself."""

import numpy as np

from ebbtide.apps.fwi import scheme


def ricker(periods):
    phase = np.square(np.pi * (periods - 1.5))
    return (1 - 2 * phase) * np.exp(-phase)


def run_every_mode(kernels, grid, steps=21, zeros=None, cut=None):
    """Random waves in a random medium: recorded, then correlated. Returns all that the kernel writes."""
    zeros, xp = zeros or kernels.zeros, kernels.xp
    random = np.random.default_rng(grid.nz * grid.nx)
    medium = grid.medium(kernels, xp.asarray(random.uniform(0.2, 0.5, (grid.nz, grid.nx)), np.float32))
    field, history, image = (
        zeros((scheme.PLANES, *grid.shape)),
        zeros((steps, *grid.shape)),
        zeros(grid.shape),
    )
    sources, traces = zeros((2, steps, grid.shape[1]))
    field[:2, grid.rows, grid.columns] = xp.asarray(random.normal(size=(grid.nz, grid.nx)))
    sources[:, grid.columns] = xp.asarray(random.normal(size=(steps, grid.nx)))
    for part in (slice(0, cut), slice(cut, steps)) if cut else (slice(None),):
        kernels.advance(medium, field, sources[part], traces[part], scheme.RECORD, history[part], image)
    kernels.advance(medium, field, sources, traces, scheme.CORRELATE, history, image)
    return field, traces, history, image


def assert_equal_to_rounding(ours, theirs, tolerance=2e-5):
    for mine, other in zip(ours, theirs, strict=True):
        assert abs(other).max() > 0
        np.testing.assert_allclose(mine, other, rtol=0, atol=tolerance * abs(other).max())
