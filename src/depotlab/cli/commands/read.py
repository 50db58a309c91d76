"""`depotlab read` and `depotlab template`."""

from pathlib import Path
from typing import Annotated

import typer

from depotlab.cli import options
from depotlab.cli.output import Output, write_starter
from depotlab.cli.reading import Reading, reads_tables

app = typer.Typer()


@app.command()
@reads_tables
def read(
    file: Annotated[
        Path, typer.Argument(help="A workbook or text file of release, recipes or both.", show_default=False)
    ],
    reading: Reading,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Show what depotlab understands of a file."""
    from depotlab import experiment

    Output(out, as_json, {"File": file}).show(experiment.read(reading.source(file)))


@app.command()
def template(
    brief: Annotated[bool, typer.Option("--brief", help="Write a commented design brief instead.")] = False,
    out: Annotated[Path | None, typer.Option(help="The file to write.", show_default="depotlab-template.xlsx")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a workbook to fill in, with units, drop-down lists and an example."""
    if brief:
        from depotlab.design import EXAMPLE_BRIEF

        write_starter(out or Path("brief.toml"), ".toml", EXAMPLE_BRIEF.encode(), as_json)
    else:
        from depotlab.tables.writing.template import template_bytes

        write_starter(out or Path("depotlab-template.xlsx"), ".xlsx", template_bytes(), as_json)
