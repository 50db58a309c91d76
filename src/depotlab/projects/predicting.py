"""Predicting trial recipes from a project's batches, with the numbers that its workbook gives on the command line."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import curves_of
from depotlab.core.errors import InputError
from depotlab.core.prediction import MAX_USUAL_TIMES, USUAL_DAYS, Prediction, usual_times
from depotlab.experiment import experiment_of
from depotlab.experiment.observations import Observations
from depotlab.model.kinds import load_model, model_for
from depotlab.model.protocols import CurveModel
from depotlab.projects.project import Project


@dataclass(frozen=True, eq=False)
class Question:
    """The recipes to predict, followed by those of the measured batches that they learn from."""

    names: Sequence[str]
    formulations: pd.DataFrame
    measured: pd.DataFrame | None

    @classmethod
    def of(cls, project: Project, recipes: Sequence[Mapping[str, Any]], learn_from: Collection[str]) -> "Question":
        """Each recipe has its name under `formulation`."""
        names = [str(recipe.get("formulation") or "") for recipe in recipes]
        if not all(names):
            raise InputError("Each recipe needs a name.")
        twice = [name for name in names if names.count(name) > 1]
        if twice:
            raise InputError(f'Two recipes are named "{twice[0]}". Give one another name.')
        formulations = project.beside(pd.DataFrame(recipes).assign(formulation=names), learn_from)
        return cls(names, formulations, project.measured(learn_from))

    def answer(self, model: CurveModel, times_days: Sequence[float] | None, until_days: float | None) -> Prediction:
        """On `times_days`, or else round days up to `until_days`, or else round days to near the curves' end."""
        observations = Observations.of(experiment_of(self.formulations, self.measured, are_running=True))
        everyone = model.predict_observed(replace(observations, asked=len(self.names)), times_days)
        own = everyone.of(self.names)
        if times_days:
            times = everyone.times_days
        else:
            times = _round_days(until_days) if until_days else usual_times(own.spread, own.measured)
        return replace(own, times_days=times, measured={} if self.measured is None else curves_of(self.measured))


def usual_model(project: Project) -> str:
    """The shipped model that the command line would choose for the project's recipes."""
    try:
        chosen = model_for(None, project.experiment.recipes) if len(project.recipes) else load_model()
    except InputError:
        # Predicting says what is wrong with the recipes.
        return "default"
    return "default" if chosen is load_model() else "protein"


def _round_days(end_day: float) -> Floats:
    first_day = min(end_day / 14, 1)
    earlier = USUAL_DAYS[(first_day <= USUAL_DAYS) & (end_day > USUAL_DAYS)]
    return np.append(earlier, end_day)[-MAX_USUAL_TIMES:]
