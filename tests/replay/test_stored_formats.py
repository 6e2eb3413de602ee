"""A checkpoint that a release wrote resumes in every later one."""

import shutil

from tests.replay.epochs import PROGRAMS, Job


def test_format_1_resumes_in_the_middle_of_a_step(job, tmp_path):
    undisturbed = Job(tmp_path / "undisturbed").run(PROGRAMS / "format_1.py").out.splitlines()
    shutil.copytree(PROGRAMS.parent / "format-1", job.store)

    resumed = job.run(PROGRAMS / "format_1.py")

    assert resumed.code == 0, resumed.err
    assert resumed.out.splitlines() == [*undisturbed[5:8], undisturbed[8].replace("this run", "format 1")]
