import importlib.util
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from ebbtide.apps.fwi import cpu, models, scheme
from ebbtide.apps.fwi.shot import Shot
from ebbtide.apps.fwi.survey import plan_survey
from tests.apps.fwi.host_cupy import host_cupy
from tests.apps.fwi.runs import WATCHED, Log, small_inversion
from tests.apps.fwi.waves import assert_equal_to_rounding, run_every_mode
from tests.replay.epochs import Job, wait_until

GRIDS = [scheme.Grid(37, 53), scheme.Grid(8, 8), scheme.Grid(21, 70, layer=0)]


@pytest.fixture(scope="module")
def cuda_on_host(tmp_path_factory):
    """A private copy of the module `cuda`, so that the real one keeps the real CuPy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", host_cupy(tmp_path_factory.mktemp("kernels")))
        spec = importlib.util.find_spec("ebbtide.apps.fwi.cuda")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


@pytest.fixture
def cupy():
    cupy = pytest.importorskip("cupy")
    if not cupy.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return cupy


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_source_compiles_without_warnings(cuda_on_host, tmp_path):
    (tmp_path / "wave.cu").write_text(cuda_on_host.source())
    command = ["nvcc", "--cubin", "-Werror=all-warnings", *cuda_on_host.OPTIONS, "wave.cu"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_the_source_run_on_the_host_equals_the_cpu_kernel(cuda_on_host, grid):
    assert_equal_to_rounding(run_every_mode(cuda_on_host, grid), run_every_mode(cpu, grid))


@pytest.mark.gpu
@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_the_kernel_on_a_gpu_equals_the_cpu_kernel(cupy, grid):
    on_gpu = run_every_mode(importlib.import_module("ebbtide.apps.fwi.cuda"), grid)

    assert_equal_to_rounding(map(cupy.asnumpy, on_gpu), run_every_mode(cpu, grid))


@pytest.mark.gpu
def test_a_gradient_on_a_gpu_equals_the_cpu_gradient(cupy):
    true = models.generate_model()
    survey, start = plan_survey(true, 20, shots=3), models.smooth_model(true)
    observed = Shot(survey, 1, true).gather()
    expected_misfit, expected = Shot(survey, 1, start).misfit_and_gradient(observed)

    misfit, gradient = Shot(survey, 1, cupy.asarray(start)).misfit_and_gradient(cupy.asarray(observed))

    assert misfit == pytest.approx(expected_misfit, rel=1e-4)
    assert_equal_to_rounding([gradient.get()], [expected], tolerance=1e-3)


@pytest.mark.gpu
def test_an_inversion_moves_from_cpus_to_a_gpu_and_back(cupy, tmp_path):
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    plain, moved = Job(tmp_path / "plain"), Job(tmp_path / "moved")
    assert plain.run(WATCHED, *small_inversion(), **no_gpu).code == 0
    log = Log(moved.folder)

    for number, (ranks, variables) in enumerate([(2, no_gpu), (1, {})], 1):
        epoch = moved.start(WATCHED, *small_inversion(), ranks=ranks, epoch=number, HOLD_AFTER=5, **variables)
        wait_until(lambda number=number: log.held(number), "a shot to be held")
        epoch.signal(signal.SIGTERM)
        assert epoch.outcome().code == 75
    assert moved.run(WATCHED, *small_inversion(), ranks=2, epoch=3, **no_gpu).code == 0

    assert {(shot.epoch, shot.library) for shot in log.finished()} == {
        (1, "numpy"),
        (2, "cupy"),
        (3, "numpy"),
    }
    outs = [job.folder / "out" for job in (moved, plain)]
    np.testing.assert_allclose(*(np.load(out / "model.npy") for out in outs), rtol=1e-3)
    np.testing.assert_allclose(*(json.loads((out / "misfit.json").read_text()) for out in outs), rtol=1e-3)
