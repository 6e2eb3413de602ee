import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import hankel2

from ebbtide.apps.fwi import cpu, scheme
from tests.apps.fwi.waves import assert_equal_to_rounding, ricker, run_every_mode

SOURCE = 30


def record(courant, cells_per_wavelength, steps, depth=30, width=120, margin=0):
    """The traces on the source's row of a uniform model 60 cells deep, widened by `margin` all round."""
    grid = scheme.Grid(60 + 2 * margin, width + 2 * margin)
    medium = grid.medium(cpu, np.full((grid.nz, grid.nx), courant, np.float32))
    medium = medium._replace(surface_row=grid.rows.start + margin + depth)
    left = grid.columns.start + margin
    field = cpu.zeros((scheme.PLANES, *grid.shape))
    sources, traces = cpu.zeros((2, steps, grid.shape[1]))
    sources[:, left + SOURCE] = ricker(np.arange(steps) * courant / cells_per_wavelength)
    cpu.advance(medium, field, sources, traces, scheme.PROPAGATE, field, field[0])
    return traces[:, left : left + width]


def bits(arrays):
    return b"".join(array.tobytes() for array in arrays)


@pytest.mark.parametrize("offset", [10, 40, 80])
def test_traces_in_a_uniform_medium_match_the_analytic_solution(offset):
    courant, wavelength, steps = 0.1, 12, 1400
    padded = 16 * steps
    spectrum = np.fft.rfft(ricker(np.arange(padded) * courant / wavelength))
    wavenumber = 2 * np.pi * np.fft.rfftfreq(padded)[1:] / courant
    green = np.r_[0, -0.25j * hankel2(0, wavenumber * offset)]
    exact = np.fft.irfft(spectrum * green)[:steps]

    trace = record(courant, wavelength, steps)[:, SOURCE + offset]

    assert np.linalg.norm(trace - exact) < 0.01 * np.linalg.norm(exact)


def test_the_laplacian_is_of_eighth_order():
    def error(wavenumber):
        grid = scheme.Grid(32, 32, layer=0)
        field = cpu.zeros((scheme.PLANES, *grid.shape))
        z, x = np.indices(grid.shape) - 20
        field[0] = np.cos(wavenumber * z) * np.cos(wavenumber * x)
        force, surface = cpu.zeros((1, *grid.shape)), cpu.zeros((1, grid.shape[1]))
        medium = grid.medium(cpu, np.zeros((32, 32), np.float32))
        cpu.advance(medium, field, surface, surface.copy(), scheme.RECORD, force, force[0])
        return abs(force[0, 20, 20] / (-2 * wavenumber**2) - 1)

    assert np.log(error(0.9) / error(0.6)) / np.log(1.5) == pytest.approx(8, abs=0.4)


@pytest.mark.parametrize(("courant", "wavelength"), [(0.16, 13), (0.5, 40), (0.5, 9)])
@pytest.mark.parametrize(("depth", "limit"), [(30, 1.5e-3), (0, 1.5e-2)], ids=["mid-depth", "along-the-edge"])
def test_the_layer_sends_almost_nothing_back(courant, wavelength, depth, limit):
    steps = int(260 / courant)
    unbounded = record(courant, wavelength, steps, depth, width=90, margin=140)

    echo = record(courant, wavelength, steps, depth, width=90) - unbounded

    assert (abs(echo).max(axis=0) / abs(unbounded).max(axis=0)).max() < limit


@pytest.mark.parametrize("slowest", [0.02, 0.2, 0.53])
def test_waves_die_out_and_stay_out_at_the_longest_time_step(slowest):
    grid, steps = scheme.Grid(24, 24), 60_000
    courant = np.full((24, 24), 0.97 * scheme.COURANT_LIMIT, np.float32)
    courant[:10] = slowest
    field = cpu.zeros((scheme.PLANES, *grid.shape))
    sources, traces = cpu.zeros((2, steps, grid.shape[1]))
    sources[:, grid.columns.start + 12] = ricker(np.arange(steps) * slowest / 9)

    cpu.advance(grid.medium(cpu, courant), field, sources, traces, scheme.PROPAGATE, field, field[0])

    assert abs(traces[-1000:]).max() < 1e-3 * abs(traces).max()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 2, 3, 14]))
def test_the_blocked_kernel_solves_the_stated_equations_on_any_grid(nz, nx, layer):
    grid, steps = scheme.Grid(nz, nx, layer), 12
    random = np.random.default_rng(0)
    medium = grid.medium(cpu, random.uniform(0.2, 0.5, (nz, nx)).astype(np.float32))
    field = cpu.zeros((scheme.PLANES, *grid.shape))
    field[:2, grid.rows, grid.columns] = random.normal(size=(nz, nx))
    u, previous, mx, mz = field.astype(float)
    sz, _, half_sz, _ = medium.damping_z[:, :, None]
    sx, _, half_sx, _ = medium.damping_x
    rows, columns = (
        slice(scheme.HALO_ROWS, -scheme.HALO_ROWS),
        slice(scheme.HALO_COLUMNS, -scheme.HALO_COLUMNS),
    )
    computed = np.zeros(grid.shape)
    computed[rows, columns] = 1

    def slope(values, axis):
        at = [np.roll(values, -k, axis) for k in (-1, 0, 1, 2)]
        return 9 / 8 * (at[2] - at[1]) - (at[3] - at[0]) / 24

    for _ in range(steps):
        mx = computed * (mx + (sz - half_sx) * slope(u, 1)) / (1 + half_sx)
        mz = np.roll(computed, 1, 0) * (mz + (sx - half_sz) * slope(u, 0)) / (1 + half_sz)
        force = np.roll(slope(mx, 1), 1, 1) + np.roll(slope(mz, 0), 1, 0) + scheme.CENTRE_WEIGHT * u
        for k, weight in enumerate(scheme.NEIGHBOUR_WEIGHTS, 1):
            force += weight * sum(np.roll(u, by, axis) for by in (k, -k) for axis in (0, 1))
        following = medium.courant_squared * force + (2 + sx + sz) * u - previous
        u, previous = following / (1 + sx) / (1 + sz), u
    sources, traces = cpu.zeros((2, steps, grid.shape[1]))
    cpu.advance(medium, field, sources, traces, scheme.PROPAGATE, field, field[0])

    assert_equal_to_rounding(field, (u, previous, mx, mz))


def test_bits_do_not_depend_on_alignment_thread_or_how_steps_are_grouped():
    grid = scheme.Grid(37, 53)
    expected = bits(run_every_mode(cpu, grid))

    def misaligned_by(floats):
        return lambda shape: cpu.zeros((np.prod(shape) + floats,))[floats:].reshape(shape)

    with ThreadPoolExecutor(4) as threads:
        runs = threads.map(lambda n: run_every_mode(cpu, grid, zeros=misaligned_by(n), cut=2 * n), range(8))
        assert [bits(run) == expected for run in runs] == [True] * 8


def run_in_new_process(**variables):
    program = """if True:
        import sys
        from ebbtide.apps.fwi import cpu, scheme
        from tests.apps.fwi.waves import run_every_mode
        sys.stdout.buffer.writelines(array.tobytes() for array in run_every_mode(cpu, scheme.Grid(37, 53)))
        print(len(cpu.advance.stats.cache_hits), file=sys.stderr)
    """
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | variables,
        cwd=Path(__file__).parents[3],
        capture_output=True,
        check=True,
    )
    return done.stdout, int(done.stderr)


def test_a_fresh_compilation_and_the_cached_one_give_the_same_bits(tmp_path):
    expected = bits(run_every_mode(cpu, scheme.Grid(37, 53)))

    assert run_in_new_process(NUMBA_CACHE_DIR=str(tmp_path)) == (expected, 0)
    assert run_in_new_process(NUMBA_CACHE_DIR=str(tmp_path)) == (expected, 1)


def test_the_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}

    outcome = run_in_new_process(NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"), **only_there)

    assert outcome == (bits(run_every_mode(cpu, scheme.Grid(37, 53))), 0)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 is slow on denormals")
def test_denormals_are_flushed_in_the_kernel_and_nowhere_else():
    traces = record(0.3, 12, 200)

    assert 0 < abs(traces[traces != 0]).min() < 1e-35
    assert abs(traces[traces != 0]).min() >= np.finfo(np.float32).smallest_normal
    assert (np.float32(1e-37) / np.float32(1000)).view(np.int32) > 0
