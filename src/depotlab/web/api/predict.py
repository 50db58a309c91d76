"""Predicting and explaining recipes, whether given whole or as trials."""

from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter
from pydantic import BaseModel, Field

import depotlab
from depotlab.core.curves import MAX_DAYS
from depotlab.core.errors import InputError
from depotlab.core.formulations import DEPENDENTS
from depotlab.core.result import plain
from depotlab.projects import Project
from depotlab.projects.inputs import RecipeInput, polymer_choices, recipe_inputs, takes_drug
from depotlab.projects.predicting import Question
from depotlab.projects.project import stated
from depotlab.projects.recipe_changes import with_figures
from depotlab.projects.trials import Trial
from depotlab.projects.typed_values import recipes_in
from depotlab.web.bench import Bench, Workbench
from depotlab.web.views import Asked, Cell, Format, Seed, View, shown

router = APIRouter(prefix="/api")
MAX_RECIPES = 12


class Inputs(BaseModel):
    """What to ask for a model."""

    takes_drug: bool
    polymers: dict[str, str]
    """The laboratory's spelling of each, by its full name. Empty for a model that takes none."""
    inputs: list[RecipeInput]
    followers: dict[str, tuple[str, ...]] = Field(
        default=DEPENDENTS, description="What no longer holds once an input is changed."
    )


class Modelled(Asked):
    """A job for a shipped or stored model."""

    project: int | None = None
    model: str = "default"
    seed: Seed = 0

    def inputs(self, bench: Workbench, project: Project, **tables: object) -> dict[str, object]:
        """For its reports."""
        return {"Project": project.name, "Model": bench.model_name(self.model), "Seed": self.seed, **tables}


class Trials(Modelled):
    """The recipe that is being tried, and others that are kept beside it."""

    trial: Trial = Trial()
    pinned: Annotated[list[Trial], Field(max_length=MAX_RECIPES - 1)] = Field([])

    @property
    def pinned_names(self) -> list[str]:
        """A new recipe is not given one of these."""
        return [trial.name for trial in self.pinned if trial.name]

    def trial_recipes(self, bench: Workbench, project: Project) -> list[dict[str, Any]]:
        """The trial's first. A pinned one of the same name gives way to it."""
        model = bench.curve_model(self.model)
        first = self.trial.recipe(project, model, self.pinned_names)
        others = [trial.recipe(project, model) for trial in self.pinned]
        return [first, *(recipe for recipe in others if recipe["formulation"] != first["formulation"])]


class Prediction(Trials):
    """`recipes`, each with its `formulation`, or else the trials.

    They learn from the batches in `learn_from`, or else from all but those in `leave_out`, or else from none.
    The days are `times_days`, or else round ones up to `until_days`, or else to near the curves' end.
    """

    recipes: Annotated[list[dict[str, Cell]], Field(min_length=1, max_length=MAX_RECIPES)] | None = None
    learn_from: list[str] = Field([])
    leave_out: list[str] | None = None
    times_days: Annotated[list[float], Field(max_length=200)] | None = None
    until_days: Annotated[float, Field(gt=0, le=MAX_DAYS)] | None = None

    def read(self, bench: Workbench) -> "_Read":
        """The tables that it stands for."""
        project = bench.project(self.project)
        if self.recipes is None and "trial" not in self.model_fields_set:
            raise InputError("recipes is needed.")
        self.trial.check_name(project)
        learn_from = set(self.learn_from)
        if not learn_from and self.leave_out is not None:
            learn_from = set(project.tried_batches) - set(self.leave_out)
        recipes = self._sent_recipes(project) if self.recipes else self.trial_recipes(bench, project)
        question = Question.of(project, recipes, learn_from)
        return _Read(question, self.inputs(bench, project, Batches=question.experiment))

    def _sent_recipes(self, project: Project) -> list[dict[str, Any]]:
        names = [str(recipe.get("formulation") or "") for recipe in self.recipes or ()]
        if not all(names):
            raise InputError("Each recipe needs a name.")
        twice = [name for name in names if names.count(name) > 1]
        if twice:
            raise InputError(f'Two recipes are named "{twice[0]}". Give one another name.')
        sent = recipes_in(pd.DataFrame(self.recipes).assign(formulation=names), project.experiment)
        return [stated(recipe) for recipe in sent.batches.to_dict("records")]


@dataclass(frozen=True)
class _Read:
    question: Question
    inputs: dict[str, object]


@router.get("/models/{key}/inputs")
def model_inputs(key: str, bench: Bench, project: int | None = None) -> Inputs:
    """The inputs of a shipped or stored model, and those of a `project`'s own columns that it can learn."""
    model = bench.curve_model(key)
    saved = bench.project(project)
    return Inputs(
        takes_drug=takes_drug(model), polymers=polymer_choices(saved, model), inputs=recipe_inputs(saved, model)
    )


@router.post("/trial")
def trial_recipe(asked: Trials, bench: Bench) -> dict[str, Cell]:
    """The recipe that a trial stands for, with every figure that follows from its edits."""
    recipe: dict[str, Cell] = plain(with_figures(asked.trial_recipes(bench, bench.project(asked.project))[0]))
    return recipe


@router.post("/predict", response_model=View)
def predict(asked: Prediction, bench: Bench, form: Format = "view") -> Any:
    """Release curves with 90% bands."""
    read = asked.read(bench)
    result = read.question.answer(bench.curve_model(asked.model), asked.times_days, asked.until_days)
    return shown(bench.results, result, form, read.inputs, extra={"until_days": result.times_days.max()})


@router.post("/explain", response_model=View)
def explain(asked: Prediction, bench: Bench, form: Format = "view") -> Any:
    """Each input's share in the first recipe's prediction."""
    read = asked.read(bench)
    question = read.question
    model = bench.model(asked.model)
    result = depotlab.explain_prediction(
        question.experiment, asked.times_days, model=model, only=question.names[0], seed=asked.seed
    )
    return shown(bench.results, result, form, read.inputs)
