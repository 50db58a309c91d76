"""`depotlab sensor`."""

import json
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from depotlab.cli import options
from depotlab.cli.contents import SensorCommands
from depotlab.cli.output import Output, progress_bar
from depotlab.cli.reading import Reading, reads_general_tables
from depotlab.core.errors import InputError
from depotlab.core.files import check_output

if TYPE_CHECKING:
    import pandas as pd

    from depotlab.sensor import Watcher

DEFAULT_LOG = Path("sensor-log.csv")

app = typer.Typer()
sensor = typer.Typer(
    cls=SensorCommands, help="Predict laboratory results from in-line spectra: a soft sensor.", no_args_is_help=True
)
app.add_typer(sensor, name="sensor")

Spectra = Annotated[
    Path,
    typer.Argument(
        help="A table with wavelengths as headers, or JCAMP-DX, SPC or OPUS files' folder.", show_default=False
    ),
]
Process = Annotated[Path | None, typer.Option(help="Process readings, by run or by time.")]
AxisUnit = Annotated[str | None, typer.Option(help="nm, cm-1 or raman, where the spectra do not say.")]
Log = Annotated[Path, typer.Argument(help="The watch's log.")]
Model = Annotated[Path, typer.Option(help="The sensor's model file.", show_default=False)]


@sensor.command()
@reads_general_tables
def train(
    spectra: Spectra,
    reading: Reading,
    target: Annotated[list[str], typer.Option(help="What to predict; repeat it, or use commas.", show_default=False)],
    out: Annotated[Path, typer.Option(help="The model file to write.", show_default=False)],
    group: Annotated[
        str | None, typer.Option(help="The column that names each spectrum's run.", show_default="found")
    ] = None,
    process: Process = None,
    results: Annotated[Path | None, typer.Option(help="Laboratory results, by run, sample or file.")] = None,
    inputs: Annotated[
        str | None, typer.Option(help='The process values to use, or "none".', show_default="found")
    ] = None,
    learner: Annotated[
        str | None, typer.Option(help="pls, pcr, lasso, knn, forest or rfe-forest.", show_default="chosen")
    ] = None,
    preprocess: Annotated[
        str | None, typer.Option(help="Some of baseline, msc, snv, smooth, d1, d2, in order.", show_default="chosen")
    ] = None,
    regions: Annotated[
        str | None, typer.Option(help='Such as 6100-6700, or "intervals".', show_default="chosen")
    ] = None,
    axis_unit: AxisUnit = None,
    splits: Annotated[int, typer.Option(help="For the Monte-Carlo cross-validation.")] = 100,
    report: Annotated[Path | None, typer.Option(help="Also write a report (.html), a figure or the scores.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a sensor, and score it on runs that it never saw."""
    from depotlab.sensor import train_sensor

    check_output(out, [spectra, process, results])
    output = Output(
        report, as_json, {"Spectra": spectra, "Process": process, "Results": results, "Model": out, "Seed": seed}
    )
    with progress_bar() as progress:
        result = train_sensor(
            reading.source(spectra),
            options.names(",".join(target)) or [],
            group,
            process=process,
            results=results,
            inputs=[] if inputs == "none" else options.names(inputs),
            learner=learner,
            preprocess=options.names(preprocess),
            regions=regions,
            axis_unit=axis_unit,
            splits=splits,
            seed=seed,
            progress=progress,
        )
    result.save(out)
    output.show(result, also_wrote=out)


@sensor.command()
@reads_general_tables
def predict(
    spectra: Spectra,
    reading: Reading,
    model: Model,
    process: Process = None,
    axis_unit: AxisUnit = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Score spectra, each with a 90% interval and an outlier flag."""
    from depotlab.sensor import load_sensor

    output = Output(out, as_json, {"Spectra": spectra, "Process": process, "Model": model})
    output.show(load_sensor(model).predict(reading.source(spectra), process, axis_unit))


@sensor.command()
def watch(
    source: Annotated[Path, typer.Argument(help="A folder that fills, or a table that grows.", show_default=False)],
    model: Model,
    log: Annotated[
        Path | None,
        typer.Option(
            help="The CSV log. With the same one, a restart goes on.",
            show_default="sensor-log.csv, or this watch's own",
        ),
    ] = None,
    spec: Annotated[
        list[str] | None,
        typer.Option(help="Limits, as in strength=30:45 or burst=:20.", show_default="this watch's last"),
    ] = None,
    process: Process = None,
    axis_unit: AxisUnit = None,
    once: Annotated[bool, typer.Option("--once", help="Score what is there, and stop.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each reading as a line of JSON.")] = False,
) -> None:
    """Score new spectra as they come, log them, and raise an alarm outside the specification."""
    from depotlab.sensor import Watcher, load_sensor
    from depotlab.sensor.history import limits_text
    from depotlab.sensor.watching import own_log

    limits = dict(map(_limits, spec)) if spec else None
    log = log or own_log(DEFAULT_LOG, load_sensor(model), source)
    watcher = Watcher(model, source, log, limits, process, axis_unit)
    _tell(f"Watching {source}, and logging to {log}. Limits: {limits_text(watcher.limits)}.")
    if once:
        _print_rows(watcher.once(), watcher, as_json)
        _tell(*_news(watcher), *(f"Waiting with {file}: {why}." for file, why in watcher.waiting.items()))
        _tell_alarm(watcher, log)
        if watcher.problem:
            raise InputError(watcher.problem)
        return
    _tell("Ctrl+C stops.")
    _tell_alarm(watcher, log)
    with suppress(KeyboardInterrupt):
        _follow(watcher, log, as_json)
    _tell_alarm(watcher, log)


@sensor.command()
def readings(log: Log = DEFAULT_LOG, out: options.Out = None, as_json: options.Json = False) -> None:
    """Show all of a watch's readings and alarms, whether or not it is running."""
    from depotlab.sensor import read_history

    Output(out, as_json, {"Log": log}).show(read_history(log))


@sensor.command()
def acknowledge(log: Log = DEFAULT_LOG) -> None:
    """Acknowledge a watch's alarm. Its readings stay in the log."""
    from depotlab import sensor

    alarm = sensor.standing_alarm(log)
    if alarm:
        sensor.acknowledge(log, alarm.through)
    print(f"Acknowledged {alarm}" if alarm else "No alarm stands.")


def _follow(watcher: "Watcher", log: Path, as_json: bool) -> None:
    from depotlab.sensor.scoring import BEING_WRITTEN

    told = list[str]()
    had_problem = False
    while True:
        rows = watcher.poll()
        _print_rows(rows, watcher, as_json)
        # While watching, a file that is being written is no news.
        lasting = [f"Waiting with {file}: {why}." for file, why in watcher.waiting.items() if why != BEING_WRITTEN]
        if watcher.problem:
            lasting.append(watcher.problem)
        elif had_problem:
            _tell("The watch is working again, and has caught up.")
        _tell(*_news(watcher), *(line for line in lasting if line not in told))
        told = lasting
        had_problem = bool(watcher.problem)
        # Good readings must not push an alarm off the screen.
        if len(rows):
            _tell_alarm(watcher, log)
        time.sleep(1)


def _news(watcher: "Watcher") -> list[str]:
    from depotlab.core.result import listed

    files_by_reason = defaultdict[str, list[str]](list)
    for file, why in watcher.passed_over.items():
        files_by_reason[why].append(file)
    return [*watcher.notes, *(f"Passed over {listed(files, 8)}: {why}." for why, files in files_by_reason.items())]


def _print_rows(rows: "pd.DataFrame", watcher: "Watcher", as_json: bool) -> None:
    from depotlab.core.result import cell_text, plain

    bell = "\a" if sys.stdout.isatty() else ""
    for row in rows.to_dict("records"):
        figures = ", ".join(f"{name} {cell_text(row[name]) or '-'}" for name in watcher.sensor.targets)
        alarm = f"  ALARM: {row['alarm']}{bell}" if row["alarm"] else ""
        line = f"{row['file']} #{row['spectrum']}: {figures}{alarm}"
        print(json.dumps(plain(row)) if as_json else line, flush=True)


def _tell_alarm(watcher: "Watcher", log: Path) -> None:
    # A ledger that cannot be read is the watch's problem, and is told as that.
    with suppress(InputError):
        alarm = watcher.alarm()
        if alarm:
            _tell(f'Not acknowledged: {alarm} To acknowledge: depotlab sensor acknowledge "{log}"')


def _tell(*lines: str) -> None:
    """On standard error, so that standard output has only readings."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def _limits(text: str) -> tuple[str, tuple[float | None, float | None]]:
    name, _, span = text.rpartition("=")
    try:
        low, high = (float(end) if end.strip() else None for end in span.split(":"))
    except ValueError:
        raise InputError(f'--spec is "{text}", expected a target and its limits, as in strength=30:45.') from None
    return name.strip(), (low, high)
