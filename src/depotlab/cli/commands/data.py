"""`depotlab data`."""

from pathlib import Path
from typing import Annotated

import typer

from depotlab.cli import options
from depotlab.cli.output import Output, progress_bar
from depotlab.core.files import check_output

app = typer.Typer()
data = typer.Typer()
app.add_typer(data, name="data")


@data.callback(invoke_without_command=True)
def show(context: typer.Context, out: options.Out = None, as_json: options.Json = False) -> None:
    """List the published data sets, download one, or add your own copy."""
    if context.invoked_subcommand is None:
        from depotlab.papers.datasets.published import published_sets

        Output(out, as_json, {}).show(published_sets())


@data.command()
def download(name: Annotated[str, typer.Argument(help="A name from the list.")], as_json: options.Json = False) -> None:
    """Download a published set and check its checksum."""
    from depotlab.papers.datasets.published import download_published, published_sets

    download_published(name)
    Output(None, as_json, {}).show(published_sets())


@data.command()
def add(file: Annotated[Path, typer.Argument(help="The file as published.")], as_json: options.Json = False) -> None:
    """Take a local copy of a published set."""
    from depotlab.papers.datasets.published import add_published, published_sets

    add_published(file)
    Output(None, as_json, {}).show(published_sets())


@data.command()
def rebuild(
    out: Annotated[Path, typer.Option(help="The model file to write.", show_default=False)],
    name: Annotated[str, typer.Argument(help="The shipped model: default or protein.")] = "default",
    as_json: options.Json = False,
) -> None:
    """Train a shipped model again from its published data."""
    from depotlab.model.card import read_card
    from depotlab.papers import shipping

    check_output(out)
    with progress_bar() as progress:
        model = shipping.rebuild(name, progress)
    Output(None, as_json, {}).show(read_card(model.save(out)))
