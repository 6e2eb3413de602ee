"""`ebbtide run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from ebbtide_operator.api import HPCJob

_COMMAND = "ebbtide.command"


class RunCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Sets aside what follows `--`, since the parser would take it for a manifest."""
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_COMMAND] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", "(JOB.yaml | -- COMMAND...)"]


def run(
    context: typer.Context,
    manifests: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
    ranks: Annotated[
        int | None,
        typer.Option("-n", "--ranks", min=1, metavar="RANKS", help="Default: the manifest's number, or 1."),
    ] = None,
    checkpoint_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: one for each command, under ./.ebbtide.")
    ] = None,
    checkpoint_interval: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 30s or 5m. Default: automatic.")
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SECONDS:notice|kill|add",
            help="Take a worker away, with or without notice, or bring one. Can be repeated.",
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the job's status as JSON.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Test the program by resuming it early on another rank count.")
    ] = False,
    accept_changed_code: Annotated[
        bool, typer.Option("--accept-changed-code", help="Resume although a task's source has changed.")
    ] = False,
) -> None:
    """Run a job on this machine, with no cluster.

    Standard output is the program's own. Ctrl-C checkpoints and exits with 75, and the same
    command, with any -n, then resumes.
    """
    from ebbtide_operator.cli import supervising
    from ebbtide_operator.local.disturbing import parse_event
    from ebbtide_operator.local.preparing import prepare

    with supervising.refusals():
        local = prepare(
            _job(manifests or [], context.meta[_COMMAND]),
            ranks=ranks,
            checkpoint_dir=checkpoint_dir,
            checkpoint_interval=_interval(checkpoint_interval),
            accept_changed_code=accept_changed_code,
        )
        supervising.supervise(local, [parse_event(text) for text in event or []], report=report, check=check)


def _job(manifests: list[str], command: list[str]) -> "HPCJob":
    from ebbtide_operator.local.errors import CannotRun
    from ebbtide_operator.local.preparing import job_for_command

    if command and not manifests:
        return job_for_command(command)
    if command or len(manifests) != 1 or manifests[0].endswith(".py"):
        raise CannotRun(
            "give one manifest, or a command after --, as in `ebbtide run -n 2 -- python script.py`"
        )
    from ebbtide_operator.local.manifests import read_job

    return read_job(Path(manifests[0]))


def _interval(text: str | None) -> float | None:
    from ebbtide_operator.api import parse_duration
    from ebbtide_operator.local.errors import CannotRun

    try:
        seconds = None if text is None else parse_duration(text)
    except ValueError as error:
        raise CannotRun(f"--checkpoint-interval: {error}") from None
    if seconds == 0:
        raise CannotRun("--checkpoint-interval must be longer than 0; leave it out for an automatic interval")
    return seconds
