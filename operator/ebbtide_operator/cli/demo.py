"""`ebbtide demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ebbtide_operator.api import HPCJobStatus

_RANKS = 3
_SHOTS = 12


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the picture and the model.")] = Path(
        "ebbtide-demo"
    ),
    iterations: Annotated[int, typer.Option(min=10, max=1000, help="Steps of the optimiser.")] = 40,
) -> None:
    """Watch a seismic inversion lose a worker and gain one.

    It runs on this machine, takes about a minute, and draws its result.
    """
    from ebbtide_operator.cli import supervising
    from ebbtide_operator.cli.displaying import say
    from ebbtide_operator.local.disturbing import Disturbance
    from ebbtide_operator.local.preparing import job_for_command, prepare

    command = [sys.executable, "-P", "-m", "ebbtide.apps.fwi"]
    command += [f"--shots={_SHOTS}", f"--iterations={iterations}", f"--out={out}"]
    say(f"a seismic inversion on {_RANKS} workers; one will be reclaimed, and later a new one will come")
    with supervising.refusals():
        local = prepare(job_for_command(command), ranks=_RANKS, checkpoint_dir=out / "checkpoints")
        disturbances = [Disturbance("notice", fraction=0.25), Disturbance("add", fraction=0.55)]
        status = supervising.supervise(local, disturbances, report=out / "report.json")
    _print_epochs(status)
    typer.echo(f"\nThe picture is {(out / 'result.png').absolute()}")


def _print_epochs(status: "HPCJobStatus") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for title in ("Epoch", "Ranks", "Reason", "Stall", "Lost work"):
        table.add_column(title, justify="left" if title == "Reason" else "right")
    for record in status.history:
        stall = "-" if record.stall_seconds is None else f"{record.stall_seconds:.1f} s"
        table.add_row(
            str(record.epoch), str(record.ranks), record.reason, stall, f"{record.lost_work_seconds:.1f} s"
        )
    Console().print("", table)
