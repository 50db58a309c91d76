"""Training and evaluating, as jobs, and the stored models."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

import depotlab
from depotlab.core.errors import InputError
from depotlab.core.result import Result
from depotlab.models.card import ModelCard, read_card
from depotlab.models.kinds import gives_curves
from depotlab.report.words import in_words
from depotlab.web.bench import Bench
from depotlab.web.jobs import Job, State
from depotlab.web.views import Asked, Format, Seed, View, download, shown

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


class Status(BaseModel):
    """How far a job is. `message` is its task, or why it failed."""

    job: str
    state: State
    message: str
    done: int
    total: int


class Stored(BaseModel):
    """A model in the project file."""

    id: int
    name: str
    kind: str
    gives_curves: bool
    targets: list[str]


@router.post("/train")
def train(asked: Training, bench: Bench) -> Status:
    """Start training or evaluating. A trained model is kept in the project file."""
    project = bench.store.load(asked.project).leaving_out(asked.leave_out).without_columns(asked.ignore)
    if project.recipes.empty or project.release.empty:
        raise InputError("Training needs recipes and their measured release. Add them on the Data page.")
    settings: dict[str, Any] = {"seed": asked.seed, "kind": asked.kind} | (
        {"split": asked.split} if asked.evaluate else {}
    )
    work = partial(
        depotlab.evaluate if asked.evaluate else depotlab.train, project.recipes, project.release, **settings
    )

    def finish(answer: Any) -> Result:
        if isinstance(answer, Result):
            return answer
        return _named(read_card(bench.keep_model(project.name, asked.kind, answer)), project.name)

    record = {"Project": project.name, **settings, "Formulations": project.recipes, "Release": project.release}
    return job_status(bench.start(f"{project.revision} {asked}", lambda: Job(work, record, finish)), bench)


@router.get("/jobs/{key}")
def job_status(key: str, bench: Bench) -> Status:
    """How far a job is."""
    job = bench.job(key)
    return Status(job=key, state=job.state, message=in_words(job.message), done=job.done, total=job.total)


@router.delete("/jobs/{key}")
def cancel_job(key: str, bench: Bench) -> Status:
    """Cancel a job."""
    bench.job(key).cancel()
    return job_status(key, bench)


@router.post("/jobs/{key}/result", response_model=View)
def job_result(key: str, bench: Bench, form: Format = "view") -> Any:
    """A finished job's result."""
    if (result := (job := bench.job(key)).result) is None:
        raise InputError(f"That job is {job.state}, and has no result.")
    return shown(bench.results, result, form, {**job.record, "In reading": " ".join(job.remarks)}, remarks=job.remarks)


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
    name = next(name for id_, name, _ in bench.store.models() if id_ == model_id)
    record = {"Trained on": name, "Number": model_id}
    if isinstance(report, ModelCard):
        return shown(bench.results, _named(report, name), form, {**record, "Seed": report.stored.seed})
    return shown(bench.results, report, form, {**record, "Seed": report.sensor.seed})


@router.put("/models/{model_id}/deleted/{deleted}")
def set_model_deleted(model_id: int, deleted: bool, bench: Bench) -> None:
    """Delete a stored model or sensor, or bring it back, which works until another is kept."""
    bench.set_model_deleted(model_id, deleted)


def _named(card: ModelCard, project: str) -> ModelCard:
    """Its file is a passing copy, whose path says nothing."""
    return replace(card, path=Path(f"The model of {project}"))
