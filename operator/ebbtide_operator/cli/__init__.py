"""The `ebbtide` command. Its modules import nothing heavy until a command runs."""

from typing import Annotated

import typer

from ebbtide.apps.fwi.command import fwi
from ebbtide_operator.cli.demo import demo
from ebbtide_operator.cli.run import RunCommand, run

app = typer.Typer(
    name="ebbtide",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command(cls=RunCommand)(run)
app.command()(fwi)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        typer.echo(f"ebbtide {metadata.version('ebbtide')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Run MPI jobs that outlive their nodes."""


def main() -> None:
    app(prog_name="ebbtide")
