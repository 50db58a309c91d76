"""Predicting trial recipes from a project's batches, with the numbers that its workbook gives on the command line."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.prediction import MAX_USUAL_TIMES, USUAL_DAYS, Prediction
from depotlab.experiment import Experiment
from depotlab.experiment.observations import Observations
from depotlab.experiment.references import reference_lots, reference_note
from depotlab.experiment.statuses import Status
from depotlab.model.kinds import load_model, model_for
from depotlab.model.protocols import CurveModel
from depotlab.projects.merging import stacked
from depotlab.projects.project import Project


@dataclass(frozen=True, eq=False)
class Question:
    """The recipes to predict, followed by those of the measured batches that they learn from."""

    names: Sequence[str]
    experiment: Experiment
    references: Sequence[str]
    """Lots of someone else's product that were chosen to learn from. They teach nothing."""
    reference_curves: Mapping[str, Curve]
    """Theirs, to be shown."""

    @classmethod
    def of(cls, project: Project, recipes: Sequence[Mapping[str, Any]], learn_from: Collection[str]) -> "Question":
        """The recipes are in the project's columns, which keep their roles."""
        asked = pd.DataFrame(recipes)
        # A trial's size or encapsulation is only supposed, and must not teach as a measurement would.
        statuses = asked.reindex(columns=["status"])["status"].astype(object)
        asked["status"] = statuses.where(asked["formulation"].isin(learn_from), str(Status.PLANNED))
        lots = [lot for lot in reference_lots(project.experiment, project.reference_names) if lot in learn_from]
        teachers = project.experiment.only(set(learn_from) - (set(lots) - set(asked["formulation"])))
        others = teachers.batches[~teachers.batches["formulation"].isin(asked["formulation"])]
        batches = stacked(_in_their_study(asked, teachers.batches, project.recipes), others)
        roles = {key: column.role for key, column in teachers.columns.items()}
        experiment = Experiment.of(batches, teachers.release, None, teachers.headers, roles)
        curves = {lot: replace(project.usual_curves[lot], name=lot) for lot in lots if lot in project.usual_curves}
        return cls(asked["formulation"].tolist(), experiment, lots, curves)

    def answer(self, model: CurveModel, times_days: Sequence[float] | None, until_days: float | None) -> Prediction:
        """On `times_days`, or else round days up to `until_days`, or else round days to near the curves' end."""
        observations = Observations.of(self.experiment, self.references)
        times = times_days or (_round_days(until_days) if until_days else None)
        own = model.predict_observed(replace(observations, asked=len(self.names)), times).of(self.names)
        left_out = [lot for lot in self.references if lot not in self.names]
        notes = (*own.notes, reference_note(left_out)) if left_out else own.notes
        return replace(own, measured={**self.reference_curves, **observations.curves}, notes=notes)


def _in_their_study(asked: pd.DataFrame, teachers: pd.DataFrame, saved: pd.DataFrame) -> pd.DataFrame:
    """A saved batch keeps its study, and a new one joins that of the batches that it learns from."""
    if "study" not in teachers or not teachers["study"].count():
        return asked
    study = asked["formulation"].map(saved.set_index("formulation")["study"])
    if "study" in asked:
        study = asked["study"].combine_first(study)
    if teachers["study"].nunique() == 1:
        is_new = ~asked["formulation"].isin(saved["formulation"])
        study = study.astype(object).mask(is_new & study.isna(), teachers["study"].dropna().iloc[0])
    return asked.assign(study=study)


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
