import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.agent.processes import processes_in, wait_for

COUNTING = ("--", sys.executable, Path(__file__).parents[1] / "local" / "programs" / "counting.py")
REPORT = ("--report", "report.json")


def epochs(report):
    return [(record["ranks"], record["reason"]) for record in report["history"]]


def steps(output):
    return [int(step) for step in re.findall(r"step (\d+) ", output)]


def test_manifest_runs_with_its_ranks_and_variables_and_stdout_is_the_programs_own(ebbtide, tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    (tmp_path / "job.yaml").write_text("""
apiVersion: ebbtide.dev/v1alpha1
kind: HPCJob
metadata: {name: hello}
spec:
  workers: {target: 2}
  ranksPerWorker: 2
  pools: [spot]
  template:
    spec:
      containers: [{command: [sh, -c], args: ['echo $WORD $PMI_RANK'], env: [{name: WORD, value: hi}]}]
""")
    run = ebbtide("run", *REPORT, "job.yaml")
    assert (run.code, run.report["phase"]) == (0, "Succeeded")
    assert sorted(run.stdout.splitlines()) == ["hi 0", "hi 1", "hi 2", "hi 3"]
    assert not (tmp_path / ".ebbtide").exists()


def test_job_goes_through_a_notice_a_kill_and_growth(ebbtide, tmp_path):
    events = ["--event", "2:notice", "--event", "4:kill", "--event", "6:add"]
    run = ebbtide("run", "-n", 3, *events, "--checkpoint-interval", "200ms", *REPORT, *COUNTING)
    # On a slow machine two events can fall into one reshape, so only where they lead is certain.
    wait_for(lambda: "starts on 2 ranks" in run.stderr.partition("a new worker comes")[2])
    before = len(steps(run.stdout))
    wait_for(lambda: len(steps(run.stdout)) > before + 2)
    (tmp_path / "finish").touch()
    assert (run.code, run.stdout.splitlines()[-1]) == (0, "correct")
    assert "is gone: Killed" in run.stderr
    first, second, last = (run.report["history"][index] for index in (0, 1, -1))
    assert (first["ranks"], second["reason"], last["ranks"]) == (3, "Notice", 2)
    assert (run.report["failures"], run.report["bitwise"]) == (0, True)
    assert last["stallSeconds"] > 0


@pytest.mark.parametrize("kind", ["notice", "kill"])
def test_last_worker_is_replaced_when_no_event_brings_one(ebbtide, kind):
    script = "[ $EBBTIDE_EPOCH = 2 ] || exec sleep 600"
    run = ebbtide("run", "--event", f"0:{kind}", "--event", "9h:kill", *REPORT, "--", "sh", "-c", script)
    assert (run.code, [ranks for ranks, _ in epochs(run.report)]) == (0, [1, 1])
    assert "ended before its kill event" in run.stderr


def test_interrupted_job_resumes_on_any_rank_count_and_starts_afresh_after_success(ebbtide, tmp_path):
    first = ebbtide("run", "-n", 2, *REPORT, *COUNTING)
    first.wait_for_output("step 5 ")
    rival = ebbtide("run", *COUNTING)
    assert (rival.code, "another run is using" in rival.stderr) == (2, True)
    first.process.send_signal(signal.SIGINT)
    assert (first.code, first.report["phase"]) == (75, "Suspended")

    second = ebbtide("run", *COUNTING)
    second.wait_for_output("on 1")
    second.process.kill()  # its agent checkpoints by itself
    wait_for(lambda: not processes_in(tmp_path))

    third = ebbtide("run", *COUNTING)
    third.wait_for_output("on 1")
    (tmp_path / "finish").touch()
    assert (third.code, third.stdout.splitlines()[-1]) == (0, "correct")
    assert steps(second.stdout)[0] >= steps(first.stdout)[-1]
    assert steps(third.stdout)[0] >= steps(second.stdout)[-1]

    (tmp_path / "finish").unlink()
    fourth = ebbtide("run", *COUNTING)
    fourth.wait_for_output("step 1 ")
    fourth.process.terminate()
    assert fourth.code == 75


def test_script_that_exits_non_zero_after_its_runtime_keeps_its_work(ebbtide, tmp_path):
    source = "import os, sys, ebbtide as et\nwith et.Runtime() as rt:\n    rt.once(lambda: print('work'))\n"
    source += "import time; time.sleep(rt.rank); sys.exit(0 if os.path.exists('mended') else 3 * rt.rank)"
    command = ("run", "-n", 2, "--", sys.executable, "-c", source)
    failed = ebbtide(*command)
    assert (failed.code, failed.stdout) == (3, "work\n")

    (tmp_path / "mended").touch()
    resumed = ebbtide(*command)
    assert (resumed.code, resumed.stdout) == (0, "")


def test_task_that_raises_behind_a_pipe_still_fails_the_job(ebbtide, tmp_path):
    source = "import ebbtide as et\nwith et.Runtime():\n    raise ValueError('bad \\udcff name')"
    (tmp_path / "raises.py").write_text(source)
    run = ebbtide("run", "--", "sh", "-c", '"$0" raises.py | cat', sys.executable)
    assert (run.code, "raised ValueError: bad \\udcff name" in run.stderr) == (1, True)


def test_rank_that_leaves_before_mpi_starts_fails_the_job(ebbtide):
    source = "import os\nif os.environ['PMI_RANK'] == '0':\n    from mpi4py import MPI"
    run = ebbtide("run", "-n", 2, "--", sys.executable, "-c", source)
    assert (run.code, "rank 1 exited with code 0 while other ranks needed it" in run.stderr) == (1, True)


def test_output_that_cannot_be_written_fails_the_job(tmp_path):
    command = [Path(sys.executable).with_name("ebbtide"), "run", "--", "echo", "result"]
    with open("/dev/full", "w") as full:
        run = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, "No space left" in run.stderr) == (1, True)


def test_second_ctrl_c_quits_at_once(ebbtide):
    run = ebbtide("run", "--", "sh", "-c", "trap '' TERM; echo ready; sleep 600")
    run.wait_for_output("ready")
    while run.process.poll() is None:
        run.process.send_signal(signal.SIGINT)
        time.sleep(0.05)
    assert run.code == 130


def test_task_that_raises_ends_the_job_with_its_traceback_and_no_retry(ebbtide, tmp_path):
    (tmp_path / "raise").touch()
    run = ebbtide("run", "-n", 2, *REPORT, *COUNTING)
    assert (run.code, run.report["phase"], run.report["epoch"]) == (1, "Failed", 1)
    for text in (run.stderr, run.report["failure"]["message"]):
        assert "counting.py" in text
        assert "ValueError: the tile has gone [bold]bad[/bold]" in text


def test_exit_code_of_one_rank_is_passed_on_while_the_others_wait_for_it(ebbtide):
    run = ebbtide(
        "run", "-n", 2, *REPORT, "--", "sh", "-c", "[ $PMI_RANK = 0 ] && exec sleep 600; echo oh >&2; exit 3"
    )
    failure = run.report["failure"]
    assert (run.code, run.report["epoch"], failure["rank"], failure["lastLines"]) == (3, 1, 1, ["oh"])


CHECKED = """
import ebbtide as et

@et.task
def add(tile: et.InOut, amount: int) -> None:
    tile += amount

with et.Runtime() as rt:
    tile = rt.zeros((1,))
    add(tile, {amount})
    print("total", rt.get(tile)[0])
"""


@pytest.mark.parametrize(
    ("source", "ranks", "code", "verdict"),
    [
        (CHECKED.format(amount="2"), 1, 0, "check passed"),
        (CHECKED.format(amount="rt.size"), 2, 1, "check failed: the program did not get to its end"),
        ("print('plain')", 1, 1, "does it open an ebbtide.Runtime?"),
    ],
    ids=["keeps-the-rule", "depends-on-size", "no-runtime"],
)
def test_check_says_whether_the_program_resumes_on_another_rank_count(ebbtide, source, ranks, code, verdict):
    run = ebbtide("run", "-n", ranks, "--check", "--", sys.executable, "-c", source)
    assert (run.code, verdict in run.stderr.splitlines()[-1]) == (code, True), run.stderr


def test_changed_task_is_refused_until_it_is_accepted(ebbtide, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(COUNTING[-1].read_text())
    command = ("--", sys.executable, script)
    first = ebbtide("run", *command)
    first.wait_for_output("step 2 ")
    first.process.terminate()
    assert first.code == 75
    script.write_text(script.read_text().replace("0.005", "0.001"))
    (tmp_path / "finish").touch()
    refused = ebbtide("run", *command)
    assert (refused.code, "to start afresh, delete .ebbtide/checkpoints/script-" in refused.stderr) == (
        1,
        True,
    )
    accepted = ebbtide("run", "--accept-changed-code", *command)
    assert (accepted.code, accepted.stdout.splitlines()[-1]) == (0, "correct")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--", "no-such-program"], 127, "no-such-program: command not found"),
        (["python", "script.py"], 2, "give one manifest, or a command after --"),
        (["missing.yaml"], 2, "missing.yaml: No such file or directory"),
        (["--event", "5:explode", "--", "true"], 2, "--event 5:explode: write SECONDS:notice"),
        (["--checkpoint-interval", "0", "--", "true"], 2, "--checkpoint-interval must be longer than 0"),
        (["--report", ".", "--", "true"], 2, "cannot write the report .: Is a directory"),
        (["-n", "100000", "--", "true"], 2, "100000 ranks are more than the limit of 256"),
    ],
)
def test_mistake_on_the_command_line_is_one_line(ebbtide, arguments, code, message):
    run = ebbtide("run", *arguments)
    assert (run.code, run.stdout, len(run.stderr.splitlines())) == (code, "", 1)
    assert run.stderr.startswith(f"ebbtide: {message}")
