"""Seeded random programs, through stops and kills at random moments, on changing rank counts."""

import os
import random
import signal
import time

import numpy as np
import pytest

from tests.replay.epochs import PROGRAMS, Job, wait_until

PROGRAM = PROGRAMS / "random_program.py"
SEEDS = range(int(os.environ.get("EBBTIDE_TEST_SEEDS", 4)))


def result_of(job, *arguments):
    outcome = job.run(PROGRAM, *arguments)
    assert outcome.code == 0, outcome.err
    return np.load(job.folder / "result.npy")


@pytest.mark.parametrize("seed", SEEDS)
def test_interruptions_change_no_bit(seed, tmp_path, job):
    style, chance = ("loop", "iterate")[seed % 2], random.Random(seed)
    expected = result_of(Job(tmp_path / "undisturbed"), seed, style)
    np.testing.assert_allclose(
        expected, result_of(Job(tmp_path / "plain"), seed, "numpy"), atol=1e-10, rtol=0
    )

    for _ in range(5):
        commits = job.commits()
        window = chance.choice([4, 8192])
        options = {"ranks": chance.randint(1, 4), "cpu_executors": chance.randint(1, 2)}
        epoch = job.start(
            PROGRAM, seed, style, checkpoint_interval=0.005, job_id="one", WINDOW=window, **options
        )
        wait_until(lambda: job.commits() > commits or not epoch.running, "a checkpoint")  # noqa: B023
        time.sleep(chance.uniform(0, 0.06))
        epoch.signal(chance.choice([signal.SIGTERM, signal.SIGKILL]), ranks=slice(-1, None))
        errors = epoch.outcome().err
        complaints = [line for line in errors.splitlines() if line.startswith(("ebbtide: ", "Traceback"))]
        assert all("Stopped" in line for line in complaints) or "mpi4py.MPI.Exception" in errors, errors

    outcome = job.run(PROGRAM, seed, style, ranks=3, job_id="one")
    assert outcome.code == 0, outcome.err
    assert np.load(job.folder / "result.npy").tobytes() == expected.tobytes()
