"""`depotlab train`."""

from pathlib import Path
from typing import Annotated

import typer

import depotlab
from depotlab.cli import options
from depotlab.cli.output import Output, progress_bar
from depotlab.cli.reading import Reading, reads_tables
from depotlab.core.files import check_output

app = typer.Typer()


@app.command()
@reads_tables
def train(
    formulations: options.Formulations,
    release: options.Release,
    reading: Reading,
    out: Annotated[Path, typer.Option(help="The model file to write.", show_default=False)],
    kind: options.Kind = "default",
    settings: options.Settings = None,
    with_published: Annotated[
        bool, typer.Option("--with-published", help="Also learn from the 321 published curves.")
    ] = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model on your own table. Every column but the names is an input."""
    from depotlab.model import kinds
    from depotlab.model.card import read_card

    check_output(out, [formulations, release])
    tables = reading.source(formulations), reading.source(release)
    with progress_bar() as progress:
        model = kinds.train(
            *tables,
            seed,
            kind=kind,
            settings=options.settings(settings),
            with_published=with_published,
            progress=progress,
        )
    Output(None, as_json, {}).show(read_card(model.save(out)))


@app.command()
def report(
    model: Annotated[Path, typer.Argument(help="The file of a trained model or sensor.", show_default=False)],
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Show again how a trained model or sensor did on held-out data."""
    Output(out, as_json, {"Model": model}).show(depotlab.read_report(model))


@app.command()
@reads_tables
def rank(
    formulations: options.Formulations,
    release: options.Release,
    reading: Reading,
    method: Annotated[str, typer.Option(help="vote (of several kinds of model) or sensitivity.")] = "vote",
    seed: options.Seed = 0,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Rank the inputs of a wide table, and name those that are constant, duplicated or overflowed."""
    output = Output(out, as_json, {"Formulations": formulations, "Release": release, "Method": method, "Seed": seed})
    output.show(depotlab.rank_inputs(reading.source(formulations), reading.source(release), method, seed))


@app.command()
def formula(
    model: Annotated[
        Path, typer.Argument(help="A model trained with --kind symbolic or stepwise.", show_default=False)
    ],
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Show a model's formula as text, LaTeX and Excel, and the others that its search found."""
    Output(out, as_json, {"Model": model}).show(depotlab.formula_of(model))
