import contextlib
import json
import os
import pty
import subprocess
import sys


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ebbtide_operator.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"asyncio", "mpi4py", "numpy", "pydantic", "rich", "yaml"}


def test_demo_loses_a_worker_gains_one_and_draws_its_result(ebbtide, tmp_path):
    demo = ebbtide("demo", "--iterations", 16)
    assert demo.code == 0, demo.stderr
    folder = tmp_path / "ebbtide-demo"
    history = json.loads((folder / "report.json").read_text())["history"]
    assert [(record["ranks"], record["reason"]) for record in history] == [
        (3, "Start"),
        (2, "Notice"),
        (3, "Growth"),
    ]
    assert (folder / "result.png").read_bytes().startswith(b"\x89PNG")
    assert demo.stdout.endswith(f"{folder / 'result.png'}\n")


def test_on_a_terminal_the_programs_output_passes_the_live_line_unchanged(tmp_path):
    ours, theirs = pty.openpty()
    script = r"printf '[bold]kept[/bold] :smile: \033[31mred\033[0m\nno newline'"
    command = [sys.executable, "-m", "ebbtide_operator.cli", "run", "--", "sh", "-c", script]
    variables = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while data := os.read(ours, 4096):
                screen += data
    os.close(ours)
    assert process.returncode == 0
    assert b"Pending" in screen
    assert b"[bold]kept[/bold] :smile: \x1b[31mred\x1b[0m\r\n" in screen
    assert b"no newline\r\n" in screen


def test_lines_of_ranks_that_write_in_blocks_to_one_pipe_stay_whole(tmp_path):
    script = "import sys; sys.stdout.write(''.join(f'{n}\\n' for n in range(200000)))"
    command = [
        sys.executable,
        "-m",
        "ebbtide_operator.cli",
        "run",
        "-n",
        "2",
        "--",
        sys.executable,
        "-c",
        script,
    ]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.splitlines()
    assert sorted(map(int, lines)) == sorted([*range(200000)] * 2)
