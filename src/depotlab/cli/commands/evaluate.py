"""`depotlab evaluate`."""

from typing import Annotated

import typer

from depotlab.cli import options
from depotlab.cli.output import Output, progress_bar
from depotlab.cli.reading import Reading, reads_tables

app = typer.Typer()


@app.command()
@reads_tables
def evaluate(
    formulations: options.Formulations,
    release: options.Release,
    reading: Reading,
    split: Annotated[
        str | None, typer.Option(help="Hold out each study, drug or formulation. Default: the strictest possible.")
    ] = None,
    kind: options.Kind = "default",
    settings: options.Settings = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Score a kind of model on your table, on curves held out of training, beside a no-feature baseline."""
    from depotlab.model import evaluation

    record = {"Formulations": formulations, "Release": release, "Kind": " ".join([kind, *(settings or [])])}
    output = Output(out, as_json, {**record, "Seed": seed})
    tables = reading.source(formulations), reading.source(release)
    with progress_bar() as progress:
        result = evaluation.evaluate(
            *tables, split, seed, kind=kind, settings=options.settings(settings), progress=progress
        )
    output.show(result)
