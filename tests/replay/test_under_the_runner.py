"""The same program under `ebbtide run`, whose agents deliver the notice and suffer the kill."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.replay.epochs import PROGRAMS, Job

EBBTIDE = Path(sys.executable).with_name("ebbtide")
STEPS = "400"  # each takes 20 ms or more on up to 3 ranks, so the job outlasts the events


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.glob("out/[!.]*")}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("undisturbed"))
    outcome = job.run(PROGRAMS / "random_walk.py", "loop", STEPS, cpu_executors=4)
    assert outcome.code == 0, outcome.err
    return outcome.out, files_of(job.folder)


@pytest.mark.parametrize("style", ["loop", "iterate"])
def test_notice_and_kill_give_an_undisturbed_runs_lines_and_files(style, undisturbed, tmp_path):
    options = ["-n", "3", "--checkpoint-interval", "0.2", "--report", "report.json"]
    events = ["--event", "1:notice", "--event", "6:kill"]
    command = [sys.executable, PROGRAMS / "random_walk.py", style, STEPS]
    run = subprocess.run(
        [EBBTIDE, "run", *options, *events, "--", *command], cwd=tmp_path, capture_output=True, text=True
    )

    assert run.returncode == 0, run.stderr
    history = json.loads((tmp_path / "report.json").read_text())["history"]
    assert [(epoch["ranks"], epoch["reason"]) for epoch in history] == [
        (3, "Start"),
        (2, "Notice"),
        (1, "Lost"),
    ]
    # What came between the last checkpoint and the kill is printed and appended again.
    files = files_of(tmp_path)
    files["appended.txt"] = b"".join(dict.fromkeys(files["appended.txt"].splitlines(keepends=True)))
    assert ("".join(dict.fromkeys(run.stdout.splitlines(keepends=True))), files) == undisturbed
