"""Runs the cluster's tools, and waits for what they set in motion."""

import shlex
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "examples"


class CommandFailed(AssertionError):
    pass


def run(*command, stdin="", cwd=REPOSITORY, env=None, timeout=900):
    """Its standard output. A failure carries all that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, input=stdin, cwd=cwd, env=env, timeout=timeout, capture_output=True, text=True
    )
    if done.returncode:
        output = (done.stdout + done.stderr)[-6000:]
        raise CommandFailed(f"{shlex.join(words)} exited with {done.returncode}:\n{output}")
    return done.stdout


def wait_until(description, condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {description}"
        time.sleep(0.5)
    return value
