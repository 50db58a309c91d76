"""Jobs on what a project has measured: laws, similarity, effects, accelerated tests, limits and plasma levels."""

from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import APIRouter
from pydantic import Field

import depotlab
from depotlab.core.errors import InputError
from depotlab.correlation import Correlation
from depotlab.design import read_brief
from depotlab.plasma import Body, Regimen
from depotlab.projects import Project
from depotlab.projects.predicting import Question
from depotlab.web.bench import Bench, Workbench
from depotlab.web.views import Asked, Format, Seed, View, shown

router = APIRouter(prefix="/api")
Days = Annotated[list[float], Field(max_length=1_000)]


class OfProject(Asked):
    """A job on a project's batches."""

    project: int

    def inputs(self, project: Project, **tables: object) -> dict[str, object]:
        """For its reports."""
        return {"Project": project.name, **self.model_dump(exclude={"project"}), **tables}


class Correlated(OfProject):
    """With `use_correlation`, the project's correlation carries the answer on to the body."""

    use_correlation: bool = False

    def correlation(self, project: Project) -> Correlation | None:
        """If it is asked for."""
        if self.use_correlation and project.correlation is None:
            raise InputError("This project has no correlation. Keep one on the Correlation page.")
        return project.correlation if self.use_correlation else None


class Fit(OfProject):
    """Without `batch`, every curve is fitted."""

    batch: str | None = None
    laws: list[str] | None = None
    lag: bool = False
    plateau: bool = False
    geometry: str = "sphere"


class Compare(Correlated):
    """Lots in `pooled` join the reference. Without `test`, every other batch is compared."""

    reference: str
    pooled: list[str] = Field([])
    test: str | None = None
    rule: str = "ema"
    times_days: Days | None = None
    interpolate: bool = False
    cv_pct: float | None = None
    subjects_per_arm: int | None = None
    seed: Seed = 0


class Effects(OfProject):
    """`outcomes` are further columns that are measured, and `use` those to take as settings after all."""

    leave_out: list[str] = Field([])
    outcomes: list[str] = Field([])
    use: list[str] = Field([])


class Accelerate(OfProject):
    """The project's accelerated test, against its release in real time."""

    time_map: str = "auto"
    real_time_c: float = 37.0


class Spec(Correlated):
    """Every measured batch counts as a lot, but those left out. Without `times_days`, the days are chosen."""

    leave_out: list[str] = Field([])
    times_days: Days | None = None
    within_pct: float = 10.0
    seed: Seed = 0


class Ivivc(OfProject):
    """The body's response is fitted to the `reference` formulations among the plasma levels, or else is `body`."""

    reference: list[str] = Field([])
    body: Body | None = None
    depot_mg: float | None = None
    time_map: str = "auto"


class Plasma(Correlated):
    """One batch's level, from its predicted curve, its measured points or their best kinetic law."""

    batch: str
    release: Literal["predicted", "measured", "fitted"] = "predicted"
    model: str = "default"
    regimen: Regimen
    body: Body | None = None

    def curves(self, bench: Workbench, project: Project) -> Any:
        """What `plasma_level` takes as release."""
        project.check_known(self.batch)
        if self.release == "predicted":
            question = Question.of(project, [project.recipe(self.batch)], project.measured_batches)
            return question.answer(bench.curve_model(self.model), None, None).of([self.batch])
        points = _measured(project.only([self.batch]))
        return depotlab.fit(points) if self.release == "fitted" else points


def _measured(project: Project) -> pd.DataFrame:
    points = project.measured()
    if points is None:
        raise InputError("Nothing is measured yet. Add release on the Data page.")
    return points


@router.post("/fit", response_model=View)
def fit(asked: Fit, bench: Bench, form: Format = "view") -> Any:
    """Kinetic laws, best first."""
    project = bench.project(asked.project)
    points = _measured(project.only([asked.batch]) if asked.batch else project)
    result = depotlab.fit(points, asked.laws, lag=asked.lag, plateau=asked.plateau, geometry=asked.geometry)
    return shown(bench.results, result, form, asked.inputs(project, Release=points))


@router.post("/compare", response_model=View)
def compare(asked: Compare, bench: Bench, form: Format = "view") -> Any:
    """f1, f2 and their intervals, against a reference batch."""
    project = bench.project(asked.project)
    points = _measured(project)
    options = asked.model_dump(exclude={"project", "reference", "pooled", "use_correlation"})
    lots = list(dict.fromkeys([asked.reference, *asked.pooled]))
    result = depotlab.compare(points, lots, correlation=asked.correlation(project), **options)
    return shown(bench.results, result, form, asked.inputs(project, Release=points))


@router.post("/effects", response_model=View)
def effects(asked: Effects, bench: Bench, form: Format = "view") -> Any:
    """What each setting does to burst, t50, t80 and each outcome."""
    project = bench.project(asked.project).chosen(asked.leave_out)
    points = _measured(project)
    if project.recipes.empty:
        raise InputError("The batches have no recipes yet. Add them on the Data page.")
    result = depotlab.effects(project.recipes, points, outcomes=asked.outcomes, use=asked.use)
    return shown(bench.results, result, form, asked.inputs(project, Formulations=project.recipes, Release=points))


@router.post("/accelerate", response_model=View)
def accelerate(asked: Accelerate, bench: Bench, form: Format = "view") -> Any:
    """The map from accelerated time to real time, and the curves that it converts."""
    project = bench.project(asked.project)
    tables = {"Accelerated": project.overview("accelerated").to_frame(), "Real time": _measured(project)}
    result = depotlab.accelerate(tables["Accelerated"], tables["Real time"], asked.time_map, asked.real_time_c)
    return shown(bench.results, result, form, asked.inputs(project, **tables))


@router.post("/spec", response_model=View)
def spec(asked: Spec, bench: Bench, form: Format = "view") -> Any:
    """Sampling times and limits, with the chance that a future lot passes. `extra.windows` has them for a brief."""
    project = bench.project(asked.project)
    points = _measured(project.chosen(asked.leave_out))
    result = depotlab.spec(
        points,
        times_days=asked.times_days or None,
        within_pct=asked.within_pct,
        correlation=asked.correlation(project),
        seed=asked.seed,
    )
    brief = read_brief({"specification": result})
    windows = [window.model_dump(exclude_unset=True) for window in brief.window]
    return shown(bench.results, result, form, asked.inputs(project, Release=points), extra={"windows": windows})


@router.post("/ivivc", response_model=View)
def ivivc(asked: Ivivc, bench: Bench, form: Format = "view") -> Any:
    """A level A correlation between the project's release and its plasma levels, with its validation."""
    project = bench.project(asked.project)
    tables = {"Release": _measured(project), "Plasma": project.overview("plasma").to_frame()}
    result = depotlab.ivivc(
        tables["Release"],
        tables["Plasma"],
        asked.body,
        reference=asked.reference or None,
        depot_mg=asked.depot_mg,
        formulations=project.doses(),
        time_map=asked.time_map,
    )
    is_kept = result.has_doses and result.correlation == project.correlation
    return shown(bench.results, result, form, asked.inputs(project, **tables), extra={"is_kept": is_kept})


@router.post("/plasma", response_model=View)
def plasma(asked: Plasma, bench: Bench, form: Format = "view") -> Any:
    """The plasma level that a depot gives."""
    project = bench.project(asked.project)
    body = asked.correlation(project) or asked.body or Body()
    result = depotlab.plasma_level(asked.curves(bench, project), body, asked.regimen)
    teachers = project if asked.release == "predicted" else project.only([asked.batch])
    inputs = asked.inputs(project, Formulations=teachers.formulations(), Measured=teachers.measured())
    return shown(bench.results, result, form, inputs)
