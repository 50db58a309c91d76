"""`depotlab predict` and `depotlab forecast`."""

from typing import Annotated

import typer

from depotlab.cli import options
from depotlab.cli.output import Output, progress_bar
from depotlab.cli.reading import Reading, reads_tables

app = typer.Typer()


@app.command()
@reads_tables
def predict(
    formulations: options.Formulations,
    reading: Reading,
    measured: options.Measured = None,
    model: options.ModelName = None,
    times: options.Times = None,
    duration_days: Annotated[float | None, typer.Option(help="The study's length, for a model of shapes.")] = None,
    use: Annotated[str | None, typer.Option(help="Also learn from these records, such as operator,date.")] = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Predict each recipe's release curve, with a 90% band, from whatever has been measured."""
    from depotlab.model.answers import predict

    output = Output(out, as_json, {"Formulations": formulations, "Measured": measured, **options.model_record(model)})
    times_days = options.numbers("--times", times)
    recipes = reading.source(formulations)
    release = reading.source(measured)
    output.show(predict(recipes, times_days, release, model, duration_days, use=options.names(use) or ()))


@app.command()
@reads_tables
def forecast(
    release: options.Release,
    reading: Reading,
    model: options.ModelName = None,
    times: options.Times = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Continue running curves, each on its own, with no recipe."""
    from depotlab.model.forecast import forecast

    output = Output(out, as_json, {"Release": release, **options.model_record(model)})
    with progress_bar() as progress:
        result = forecast(reading.source(release), options.numbers("--times", times), model, progress=progress)
    output.show(result)
