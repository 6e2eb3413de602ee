"""Sees a local job through for a command: the display, the report, the last words, the exit code."""

import asyncio
import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer

from ebbtide.protocol.environment import EXIT_STOPPED
from ebbtide_operator.api import HPCJobStatus, Phase
from ebbtide_operator.cli.displaying import display, say
from ebbtide_operator.local import checking
from ebbtide_operator.local.disturbing import Disturbance
from ebbtide_operator.local.driving import Driver
from ebbtide_operator.local.errors import CannotRun
from ebbtide_operator.local.preparing import LocalJob, holding

_EXIT_INTERRUPTED = 130


@contextlib.contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except CannotRun as error:
        for line in str(error).splitlines():
            say(line)
        raise typer.Exit(error.exit_code) from None


def supervise(
    local: LocalJob, disturbances: Sequence[Disturbance], *, report: Path | None = None, check: bool = False
) -> HPCJobStatus:
    """Returns only if the job succeeded; otherwise it exits."""
    with holding(local.checkpoint_dir):
        if report:
            _write_report(report, "")  # a bad path must not cost a whole run
        with display() as audience:
            status = asyncio.run(Driver(local, disturbances, audience, check=check).run())
    code = _explain_outcome(status, local.checkpoint_dir)
    if check and status.finished:
        passed, words = checking.verdict(status)
        say(words)
        code = code or int(not passed)
    if report:
        _write_report(report, json.dumps(status.to_manifest(), indent=2) + "\n")
    if code:
        raise typer.Exit(code)
    return status


def _explain_outcome(status: HPCJobStatus, checkpoint_dir: Path) -> int:
    if status.phase is Phase.SUCCEEDED:
        return 0
    if status.phase is Phase.FAILED and status.failure:
        is_misfit = status.failure.reason == "ReplayRefused" and status.last_checkpoint and status.epoch == 1
        if is_misfit or status.failure.reason == "StoreUnreadable":
            say(f"to start afresh, delete {checkpoint_dir}")
        return status.failure.exit_code if status.failure.exit_code not in (None, 0, EXIT_STOPPED) else 1
    if status.phase is not Phase.SUSPENDED:
        say("quit without a checkpoint; the same command resumes from the last one, if any")
        return _EXIT_INTERRUPTED
    if status.last_checkpoint:
        say(f"stopped, with a checkpoint in {checkpoint_dir}; the same command resumes, with any -n")
    else:
        say("stopped before the program wrote a checkpoint")
    return EXIT_STOPPED


def _write_report(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    except OSError as error:
        raise CannotRun(f"cannot write the report {path}: {error.strerror}") from None
