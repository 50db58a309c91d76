"""A recipe that is being tried out: a saved batch or a new one, and the inputs that were moved since."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of
from depotlab.core.columns import Role
from depotlab.core.errors import InputError
from depotlab.core.formulations import POLYMER_FIGURES, QUANTITIES
from depotlab.model.protocols import CurveModel
from depotlab.projects.editing import Edited, with_corrections
from depotlab.projects.inputs import recipe_inputs, takes_drug
from depotlab.projects.planning import with_planned
from depotlab.projects.project import Project
from depotlab.projects.recipe_changes import varied, with_figures

FIRST_DRUG = "risperidone"
Value = float | str | None


@dataclass(frozen=True)
class Trial:
    """It holds only what was moved, so that it follows the saved recipe through corrections and undos."""

    start: str | None = None
    """A saved batch. Without one, it starts from a recipe like the latest."""
    edits: Sequence[tuple[str, Value]] = ()
    """Inputs and their new values, in the order in which they were set."""
    name: str | None = None

    def __post_init__(self) -> None:
        for column, value in self.edits:
            if column in QUANTITIES and isinstance(value, str):
                raise InputError(f'{column} is "{value}", expected a number.')
            quantity = QUANTITIES.get(column)
            if quantity and isinstance(value, float | int) and not quantity.low <= value <= quantity.high:
                span = f"{quantity.low:g} to {quantity.high:g} {quantity.unit}".strip()
                raise InputError(f"{column} is {value:g}, expected {span}.")
            if column in ("formulation", "drug", "smiles", "polymer") and not isinstance(value, str | None):
                raise InputError(f"{column} is {value:g}, expected text.")

    def recipe(self, project: Project, model: CurveModel, taken: Collection[str] = ()) -> dict[str, Any]:
        """Without the figures that are worked out. A new name avoids the project's, and those that are `taken`."""
        saved = project.recipe(self.start) if self.start in project.batches and self.start else None
        recipe = self._varied(saved or _like_the_latest(project, model), project)
        if self.name:
            name = project.spellings.saved(self.name)
        elif saved and with_figures(recipe) == with_figures(saved):
            name = saved["formulation"]
        else:
            # A changed recipe is no longer that batch, and must not be held to that batch's points.
            name = _unused_name(self.start if saved else None, [*project.spellings.names, *taken])
        if saved and name != self.start:
            recipe = _without_records(recipe, project)
        return {**recipe, "formulation": name}

    def _varied(self, recipe: dict[str, Any], project: Project) -> dict[str, Any]:
        for column, value in self.edits:
            recipe = varied(recipe, column, value, project.recipes)
        return recipe

    def check_name(self, project: Project) -> None:
        """Under another batch's name it would be held to that batch's points, and saved over its recipe."""
        name = project.spellings.saved(self.name or "")
        if name != self.start and len(project.recipe(name)) > 1:
            raise InputError(f"{name} has a recipe already. Give this one another name, or start from {name}.")

    def saved_as_batch(self, project: Project, model: CurveModel, taken: Collection[str] = ()) -> Edited:
        """The project with this recipe as a planned batch. It takes the place of no other."""
        recipe = self.recipe(project, model, taken)
        if len(project.recipe(recipe["formulation"])) > 1:
            raise InputError(f"{recipe['formulation']} has a recipe already. Give this one another name.")
        return with_planned(project, pd.DataFrame([recipe]), dict(self.edits), {})

    def saved_as_correction(self, project: Project) -> Edited:
        """The project with the moved inputs as the starting batch's own. Its other values stay."""
        if not self.start:
            raise InputError("Only a recipe that starts from a saved batch can correct it.")
        project.check_known(self.start)
        values: dict[str, Any] = dict(self.edits)
        if "polymer" in values:
            shown = self._varied(project.recipe(self.start), project)
            values |= {name: shown.get(name) for name in POLYMER_FIGURES}
        if isinstance(values.get("smiles"), str):
            descriptors_of(values["smiles"])
        return with_corrections(project, {self.start: values})


def _like_the_latest(project: Project, model: CurveModel) -> dict[str, Any]:
    """A new recipe begins where the laboratory is: with its drug, its test and its latest inputs."""
    latest = project.latest_recipe() or ({"drug": FIRST_DRUG} if takes_drug(model) else {})
    # Where the laboratory records an input, a gap in it is left as one.
    unrecorded = [item for item in recipe_inputs(project, model) if item.name not in project.figures]
    typical = {item.name: item.typical for item in unrecorded}
    return _without_records({**typical, **latest}, project)


def _without_records(recipe: dict[str, Any], project: Project) -> dict[str, Any]:
    """Who made a batch, when, and whether it failed, is not true of another."""
    records = set(project.experiment.keys(Role.RECORD)) - {"study"}
    return {name: value for name, value in recipe.items() if name not in {"formulation", *records}}


def _unused_name(start: str | None, taken: Collection[str]) -> str:
    if start and f"{start} changed" not in taken:
        return f"{start} changed"
    stem = f"{start} changed" if start else "Recipe"
    return next(f"{stem} {number}" for number in count(2 if start else 1) if f"{stem} {number}" not in taken)
