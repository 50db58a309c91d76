"""Training a sensor."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, BeforeValidator

from depotlab.core.errors import InputError
from depotlab.projects.trainings import TrainingRecord
from depotlab.report.words import in_words
from depotlab.sensor import SensorReport, read_spectra, train_sensor
from depotlab.sensor.dataset import likely_roles
from depotlab.sensor.loading import SpectraSource
from depotlab.sensor.results import labelled
from depotlab.web.api.training import Status, job_status
from depotlab.web.bench import Bench
from depotlab.web.jobs import Finished, Job
from depotlab.web.views import Asked, Seed

router = APIRouter(prefix="/api")


def _pasted(text: object) -> Path | None:
    """Windows' "Copy as path" adds quotes."""
    bare = str(text).strip().strip('"')
    return Path(bare).expanduser() if bare else None


LocalPath = Annotated[Path, BeforeValidator(_pasted)]


class SpectraGiven(Asked):
    """Spectra as an upload, or as a folder or file on this machine; process readings and results as uploads."""

    upload: str | None = None
    path: LocalPath | None = None
    process: str | None = None
    results: str | None = None
    axis_unit: str | None = None

    def source(self, bench: Bench) -> SpectraSource:
        """The spectra."""
        if not (self.upload or self.path):
            raise InputError("Choose a table of spectra, or give a folder.")
        return self.path or bench.upload(self.upload or "")

    def tables(self, bench: Bench) -> dict[str, Any]:
        """What is joined to them."""
        return {name: bench.upload(key) for name in ("process", "results") if (key := getattr(self, name))}


class SensorTraining(SpectraGiven):
    """Without `group` and `inputs`, the runs and the process values are found from the data."""

    targets: list[str]
    group: str | None = None
    inputs: list[str] | None = None
    splits: int = 100
    seed: Seed = 0


class Columns(BaseModel):
    """What stands beside some spectra."""

    spectra: int
    numeric: list[str]
    all: list[str]
    likely_targets: list[str]
    likely_inputs: list[str]
    likely_runs: list[str]
    """The columns that could name the run. With several, training needs `group`."""
    notes: list[str]


@router.post("/sensor/columns")
def sensor_columns(asked: SpectraGiven, bench: Bench) -> Columns:
    """The columns that could be targets, runs or process values."""
    spectra = read_spectra(asked.source(bench), asked.axis_unit)
    tables = asked.tables(bench)
    given = labelled(spectra, tables.get("process"), tables.get("results"), None)
    about = given.spectra.about
    roles = likely_roles(given)
    return Columns(
        spectra=len(given.spectra),
        numeric=about.select_dtypes("number").columns.tolist(),
        all=about.columns.tolist(),
        likely_targets=roles.targets,
        likely_inputs=roles.inputs,
        likely_runs=roles.runs,
        notes=[in_words(note) for note in given.notes],
    )


@router.post("/sensor/train")
def sensor_train(asked: SensorTraining, bench: Bench) -> Status:
    """Start training a sensor, which is kept in the project file."""
    settings = asked.model_dump(include={"targets", "group", "inputs", "splits", "seed", "axis_unit"})
    work = partial(train_sensor, asked.source(bench), **settings, **asked.tables(bench))
    name = asked.path.name if asked.path else bench.upload(asked.upload or "").label

    record = {"Spectra": name, **settings}

    def finish(report: SensorReport, remarks: list[str]) -> Finished:
        return Finished(report, bench.keep_model(name, "sensor", report, TrainingRecord(record, remarks)))

    return job_status(bench.start(asked.model_dump_json(), lambda: Job(work, record, finish)), bench)
