"""Training and evaluating, as jobs, and the stored models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

import depotlab
from depotlab.core.errors import InputError
from depotlab.core.result import Result
from depotlab.experiment import Experiment
from depotlab.model.card import ModelCard, read_card
from depotlab.model.kinds import gives_curves
from depotlab.projects import Project
from depotlab.projects.evaluations import KeptEvaluation, evaluation_key
from depotlab.projects.trainings import TrainingRecord, without_columns
from depotlab.report.words import in_words
from depotlab.web.bench import Bench
from depotlab.web.jobs import Finished, Job, State
from depotlab.web.views import Asked, Format, Seed, View, download, recorded, shown

router = APIRouter(prefix="/api")


class Training(Asked):
    """Train on a project's batches, or with `evaluate` only score on held-out ones."""

    project: int
    kind: str = "default"
    evaluate: bool = False
    split: str | None = None
    leave_out: list[str] = Field([], description="Batches not to train on.")
    ignore: list[str] = Field([], description="Columns of the recipes not to train on.")
    seed: Seed = 0

    def settings(self) -> dict[str, Any]:
        """As `evaluate` or `train` takes them."""
        return self.model_dump(include={"seed", "kind", "split"} if self.evaluate else {"seed", "kind"})

    def batches(self, project: Project) -> Experiment:
        """Those to train on."""
        return without_columns(project.leaving_out(self.leave_out), self.ignore)

    def record(self, project: Project) -> dict[str, object]:
        """For a report."""
        return recorded({"Project": project.name, **self.settings(), "Batches": self.batches(project)})


class Status(BaseModel):
    """How far a job is. `message` is its task, or why it failed."""

    job: str
    state: State
    message: str
    done: int
    total: int
    model: int | None
    """The number of the model or sensor that it stored."""


class Stored(BaseModel):
    """A model in the project file."""

    id: int
    name: str
    kind: str
    gives_curves: bool
    targets: list[str]


@router.post("/train")
def train(asked: Training, bench: Bench) -> Status:
    """Start training or evaluating. The model or the evaluation is kept in the project file."""
    project = bench.store.load(asked.project)
    if project.recipes.empty or project.release.empty:
        raise InputError("Training needs recipes and their measured release. Add them on the Data page.")
    project.chosen(asked.leave_out)
    batches = asked.batches(project)

    def keep_evaluation(evaluation: Any, remarks: list[str]) -> Finished:
        key = evaluation_key(batches, asked.kind, asked.split, asked.seed)
        bench.store.keep_evaluation(key, KeptEvaluation(evaluation, remarks))
        return Finished(evaluation)

    def keep_model(model: Any, remarks: list[str]) -> Finished:
        model_id = bench.keep_model(project.name, asked.kind, model, TrainingRecord(asked.record(project), remarks))
        return Finished(_named(read_card(bench.model_file(model_id)), project.name), model_id)

    function = depotlab.evaluate if asked.evaluate else depotlab.train
    work = partial(function, batches, batches, **asked.settings())
    finish = keep_evaluation if asked.evaluate else keep_model
    key = bench.start(f"{project.revision} {asked}", lambda: Job(work, asked.record(project), finish))
    return job_status(key, bench)


@router.post("/evaluation", response_model=View | None)
def kept_evaluation(asked: Training, bench: Bench, form: Format = "view") -> Any:
    """The evaluation of these very batches and choices, if one was made. It starts no work."""
    project = bench.store.load(asked.project)
    kept = bench.store.evaluation(evaluation_key(asked.batches(project), asked.kind, asked.split, asked.seed))
    if kept is None:
        return None
    record = asked.model_copy(update={"evaluate": True}).record(project)
    return _with_remarks(kept.evaluation, record, kept.remarks, form, bench)


@router.get("/jobs/{key}")
def job_status(key: str, bench: Bench) -> Status:
    """How far a job is."""
    job = bench.job(key)
    state = job.state
    model_id = job.finished.model_id if job.finished else None
    return Status(job=key, state=state, message=in_words(job.message), done=job.done, total=job.total, model=model_id)


@router.delete("/jobs/{key}")
def cancel_job(key: str, bench: Bench) -> Status:
    """Cancel a job."""
    bench.job(key).cancel()
    return job_status(key, bench)


@router.post("/jobs/{key}/result", response_model=View)
def job_result(key: str, bench: Bench, form: Format = "view") -> Any:
    """A finished job's result."""
    job = bench.job(key)
    if job.finished is None:
        raise InputError(f"That job is {job.state}, and has no result.")
    return _with_remarks(job.finished.result, job.record, job.remarks, form, bench)


@router.get("/models")
def stored_models(bench: Bench) -> list[Stored]:
    """The trained models and sensors, newest first."""
    return [
        Stored(
            id=id_,
            name=name,
            kind=kind,
            gives_curves=gives_curves(kind),
            targets=list(bench.sensor(id_).targets) if kind == "sensor" else [],
        )
        for id_, name, kind in bench.store.models()
    ]


@router.get("/models/{model_id}/file")
def model_file(model_id: int, bench: Bench) -> Response:
    """A stored model, as the file that --model takes."""
    return download(bench.store.model_bytes(model_id), bench.model_name(str(model_id)), "zip")


@router.post("/models/{model_id}/report", response_model=View)
def model_report(model_id: int, bench: Bench, form: Format = "view") -> Any:
    """A stored model's or sensor's validation report, as training gave it."""
    report = depotlab.read_report(bench.model_file(model_id))
    name = next((name for id_, name, _ in bench.store.models() if id_ == model_id), None)
    if name is None:
        raise InputError(f"Model no. {model_id} has just been deleted.")
    training = bench.store.training_record(model_id) or TrainingRecord({"Trained on": name}, [])
    record = {**training.inputs, "Number": model_id}
    if isinstance(report, ModelCard):
        return _with_remarks(
            _named(report, name), {**record, "seed": report.stored.seed}, training.remarks, form, bench
        )
    return _with_remarks(report, {**record, "seed": report.sensor.seed}, training.remarks, form, bench)


@router.put("/models/{model_id}/deleted/{deleted}")
def set_model_deleted(model_id: int, deleted: bool, bench: Bench) -> None:
    """Delete a stored model or sensor, or bring it back, which works until another is kept."""
    bench.set_model_deleted(model_id, deleted)


def _with_remarks(result: Result, record: Mapping[str, object], remarks: Sequence[str], form: str, bench: Bench) -> Any:
    return shown(bench.results, result, form, {**record, "In reading": " ".join(remarks)}, remarks=remarks)


def _named(card: ModelCard, project: str) -> ModelCard:
    """Its file is a passing copy, whose path says nothing."""
    return replace(card, path=Path(f"The model of {project}"))
