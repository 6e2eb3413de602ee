import json
import os
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.lib.introspect import opt_func_info

from ebbtide.apps.fwi.models import smooth_model
from tests.apps.fwi.runs import WATCHED, Log, small_inversion
from tests.replay.epochs import Job, wait_until
from tests.shared_data import shared_file

SHOTS, ITERATIONS = 6, 4
OUTPUTS = ["misfit.json", "model.npy", "result.png"]


@pytest.fixture(scope="module")
def marmousi():
    return shared_file("seismic/marmousi2-vp-25m.npy").absolute()


@pytest.fixture(scope="module")
def arguments(marmousi):
    sizes = [f"--shots={SHOTS}", f"--iterations={ITERATIONS}", "--duration=1.8"]
    return [f"--model={marmousi}", "--spacing=25", *sizes, "--out=out"]


@pytest.fixture(scope="module")
def undisturbed(arguments, tmp_path_factory):
    folder, ebbtide = tmp_path_factory.mktemp("undisturbed"), Path(sys.executable).with_name("ebbtide")
    subprocess.run([ebbtide, "run", "-n", "1", "--", ebbtide, "fwi", *arguments], cwd=folder, check=True)
    return folder / "out"


@pytest.fixture(scope="module")
def disturbed(arguments, tmp_path_factory):
    folder = tmp_path_factory.mktemp("disturbed")
    # Each rank has two shots of the first epoch's evaluations, so the notice finds the second half done.
    variables = {"HOLD_AFTER": "3,4,4,never", "PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, WATCHED.with_name("disturbed.py"), sys.executable, WATCHED, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, timeout=300)
    return folder


def test_the_misfit_on_marmousi_falls_at_every_iteration(undisturbed):
    misfits = json.loads((undisturbed / "misfit.json").read_text())

    assert len(misfits) == ITERATIONS + 1
    assert all(later < earlier for earlier, later in pairwise(misfits))
    assert misfits[-1] < 0.4 * misfits[0]


def test_the_result_is_nearer_marmousi_than_the_start_and_keeps_its_water(undisturbed, marmousi):
    true, result = np.load(marmousi), np.load(undisturbed / "model.npy")
    reached = np.s_[:45]  # by so short a record

    assert (result.shape, result.dtype) == (true.shape, np.float32)
    assert np.linalg.norm((result - true)[reached]) < 0.97 * np.linalg.norm(
        (smooth_model(true) - true)[reached]
    )
    assert np.array_equal(result[:19], true[:19])
    assert sorted(path.name for path in undisturbed.iterdir()) == OUTPUTS
    assert imread(undisturbed / "result.png").std() > 0.1


def test_a_notice_a_kill_and_a_growth_change_no_bit(undisturbed, disturbed):
    report = json.loads((disturbed / "report.json").read_text())

    epochs = [(record["reason"], record["ranks"]) for record in report["history"]]
    assert epochs == [("Start", 3), ("Notice", 2), ("Lost", 1), ("Growth", 2)]
    assert {shot.epoch for shot in Log(disturbed).finished()} == {1, 2, 3, 4}
    assert (report["phase"], report["bitwise"]) == ("Succeeded", True)
    for name in OUTPUTS:
        assert (disturbed / "out" / name).read_bytes() == (undisturbed / name).read_bytes(), name


@pytest.mark.parametrize(("epoch", "shots"), [(1, SHOTS + SHOTS // 2), (3, 4)], ids=["notice", "growth"])
def test_shots_finished_before_an_orderly_stop_are_not_computed_again(disturbed, epoch, shots):
    finished = Log(disturbed).finished()

    before = {shot.work for shot in finished if shot.epoch == epoch}
    after = {shot.work for shot in finished if shot.epoch > epoch}

    assert len(before) == shots
    assert not before & after


def test_an_inversion_resumes_where_numpy_has_other_instructions(tmp_path):
    loops = [loop for function in opt_func_info().values() for loop in function.values()]
    features = {name for loop in loops for name in loop["available"].partition("baseline")[0].split()}
    plain, moved = Job(tmp_path / "plain"), Job(tmp_path / "moved")
    assert plain.run(WATCHED, *small_inversion()).code == 0

    epoch = moved.start(WATCHED, *small_inversion(), epoch=1, HOLD_AFTER=10)
    wait_until(lambda: Log(moved.folder).held(1), "a shot to be held")
    epoch.signal(signal.SIGTERM)
    assert epoch.outcome().code == 75
    disabled = " ".join(features).replace("__", " ")
    outcome = moved.run(WATCHED, *small_inversion(), ranks=2, epoch=2, NPY_DISABLE_CPU_FEATURES=disabled)

    assert outcome.code == 0, outcome.err
    assert len(Log(moved.folder).finished()) == len(Log(plain.folder).finished())
    np.testing.assert_allclose(*(np.load(job.folder / "out/model.npy") for job in (moved, plain)), rtol=1e-4)
