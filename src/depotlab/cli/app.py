"""The `depotlab` command."""

import io
import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

import depotlab
from depotlab.cli import commands
from depotlab.cli.contents import MainCommands
from depotlab.core.errors import DepotlabError, ReadingWarning

app = typer.Typer(cls=MainCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"depotlab {depotlab.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Predict, explain and design the release of long-acting drug depots.

    To try it, run "depotlab examples", then "depotlab predict examples/recipes.csv".
    """


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Bad input exits 2 with one message."""
    for stream in (sys.stdout, sys.stderr):
        # A Windows code page cannot write every name and unit.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", ReadingWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", file=sys.stderr)
            app(arguments, prog_name="depotlab")
    except DepotlabError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
