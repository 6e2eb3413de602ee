import signal

import numpy as np
import pytest

from ebbtide.tasks.devices import find_gpu
from tests.replay.epochs import wait_until

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(find_gpu(0) is None, reason="needs CuPy and a CUDA device")]

PROGRAM = """
    @et.task(devices=("cpu", "cuda"))
    def damp(tile: et.InOut, rate: float):
        time.sleep(0.005)
        tile *= rate

    @et.task
    def energy(total: et.Sum, tile: et.In):
        total[0] += (tile * tile).sum()

    @energy.variant("cuda")
    def energy_on_gpu(total, tile):
        total[0] += (tile * tile).sum()
        total[1] += 1

    with et.Runtime() as rt:
        field, total = rt.put(np.ones((64, 64)), tile=(16, 64)), rt.zeros((2,))
        for step in range(200):
            for row in range(4):
                damp(field.tile(row, 0), 0.99)
                energy(total, field.tile(row, 0))
            print(rt.get(total))
        rt.save(total, "total.npy")
"""


def test_state_moves_from_cpus_to_a_gpu_and_back(job):
    script = job.script(PROGRAM)
    for options in ({"ranks": 2, "CUDA_VISIBLE_DEVICES": ""}, {"ranks": 1}, {"ranks": 2}):
        epoch = job.start(script, **options)
        wait_until(lambda: epoch.out.count("\n") > 10 or not epoch.running, "steps")  # noqa: B023
        epoch.signal(signal.SIGTERM)
        assert "ebbtide: Stopped" in epoch.outcome().err
    assert job.run(script, ranks=3, CUDA_VISIBLE_DEVICES="").code == 0

    total, on_gpu = np.load(job.folder / "total.npy")
    assert total == pytest.approx(4096 * sum(0.99 ** (2 * step) for step in range(1, 201)), rel=1e-12)
    assert 0 < on_gpu < 800
