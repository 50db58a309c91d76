"""The inputs that a page offers for a recipe or a brief: a model's, and the laboratory's own."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from depotlab.chemistry.grades import grades
from depotlab.core.columns import Role
from depotlab.core.formulations import DESCRIPTORS, IDENTIFIERS, QUANTITIES
from depotlab.core.learning.encoding import Input, NumberInput
from depotlab.core.mass_balance import LOADING, TIED
from depotlab.design.shelf import polymer_key, trained_polymers
from depotlab.experiment import Experiment
from depotlab.model.protocols import CurveModel
from depotlab.projects.project import Project, full_polymer_name, polymers_in

MAX_CHOICES = 50


@dataclass(frozen=True)
class RecipeInput:
    """A number with the range that has been seen, or a choice."""

    name: str
    label: str
    typical: float | str | None
    low: float | None = None
    high: float | None = None
    choices: list[str] | None = None
    is_own: bool = False
    """Whether it is a column of the laboratory's that the model was not trained on."""
    is_outcome: bool = False
    """Whether it is measured on a batch, and not set."""


def recipe_inputs(project: Project, model: CurveModel) -> list[RecipeInput]:
    """All but the drug and the polymer's name. Loading is left out where the mass balance gives it."""
    experiment = project.experiment
    hidden = {*DESCRIPTORS, "polymer", *(key for key in experiment.form.lacks if key not in experiment.columns)}
    if set(TIED) <= set(model.encoder.names) and experiment.role_of(LOADING) == Role.OUTCOME:
        hidden.add(LOADING)
    found = [_of_model(item, experiment) for item in model.encoder.inputs if item.name not in hidden]
    if model.kind == "default":
        recipes = experiment.figures.table
        own = [str(name) for name in recipes if name not in {*hidden, *IDENTIFIERS, *model.encoder.names}]
        inputs = [name for name in own if experiment.role_of(name) != Role.RECORD and recipes[name].count()]
        found += [_own(name, recipes[name].dropna(), experiment) for name in inputs]
    return found


def polymer_choices(project: Project, model: CurveModel) -> dict[str, str]:
    """By full name, each polymer's spelling. The laboratory's own come first, then the model's and the known grades."""
    trained = trained_polymers(model.encoder)
    if not trained and "polymer_mw_kda" not in model.encoder.names:
        return {}
    names = [*polymers_in(project.recipes), *trained, *(grade.name for grade in grades())]
    first_spellings: dict[object, str] = {}
    for name in names:
        first_spellings.setdefault(polymer_key(name), name)
    return {full_polymer_name(name): name for name in first_spellings.values()}


def takes_drug(model: CurveModel) -> bool:
    """Whether the drug's structure moves its predictions."""
    return bool(set(DESCRIPTORS) & set(model.encoder.names))


def _of_model(item: Input, experiment: Experiment) -> RecipeInput:
    recipes = experiment.batches
    label = experiment.label(item.name)
    if isinstance(item, NumberInput):
        typical = float(f"{item.deciles[5]:.2g}")
        return RecipeInput(
            item.name, label, typical, item.low, item.high, is_outcome=experiment.role_of(item.name) == Role.OUTCOME
        )
    own = [str(value) for value in recipes[item.name].dropna().unique()] if item.name in recipes else []
    return RecipeInput(
        item.name, label, item.levels[0], choices=list(dict.fromkeys([*item.levels, *own]))[:MAX_CHOICES]
    )


def _own(name: str, values: "pd.Series[Any]", experiment: Experiment) -> RecipeInput:
    label = experiment.label(name)
    if not pd.api.types.is_numeric_dtype(values):
        choices = ["acid", "ester"] if name == "end_cap" else list(values.astype(str).unique()[:MAX_CHOICES])
        return RecipeInput(name, label, str(values.mode().iloc[0]), choices=choices, is_own=True)
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = sorted([low / 2, 2 * high or 1])
    if name in QUANTITIES:
        high = min(high, QUANTITIES[name].high)
    is_outcome = experiment.role_of(name) == Role.OUTCOME
    return RecipeInput(name, label, float(values.median()), low, high, is_own=True, is_outcome=is_outcome)
