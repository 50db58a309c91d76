"""Saving recipes that are yet to be made. Only what is set is kept: no aim, measurement or derived figure."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.formulations import DESCRIPTORS, POLYMER_FIGURES
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO
from depotlab.core.result import listed
from depotlab.design.subject import PROTEIN_FIGURES
from depotlab.experiment import Experiment
from depotlab.experiment.statuses import Status
from depotlab.projects.editing import Edited
from depotlab.projects.merging import recipes_with
from depotlab.projects.project import Project

# A proposal and a slider round the ratio and the loading.
ROUNDING = 0.01


def with_planned(
    project: Project, recipes: pd.DataFrame, chosen: Collection[str], settled: Mapping[str, Role]
) -> Edited:
    """`chosen` columns were set for these batches. `settled` are a brief's roles, and the user's own come first."""
    saved = project.experiment
    together = saved.revised(batches=recipes_with(saved.batches, recipes))
    roles = {key: column.role for key, column in (*together.columns.items(), *saved.columns.items())}
    # Size can be sieved to. How much drug stays in a particle is only an aim, whatever a brief says.
    aims = {ENCAPSULATION, LOADING} & set(together.form.outcomes)
    roles |= {key: role for key, role in settled.items() if key not in {*aims, *saved.given_roles}}
    outcomes = [key for key in map(str, recipes) if roles.get(key) == Role.OUTCOME]
    records = [key for key in map(str, recipes) if roles.get(key) == Role.RECORD and key != "study"]
    planned = _without_derived(recipes.drop(columns=[*outcomes, *records]), chosen, saved)

    added = project.revised(batches=recipes_with(saved.batches, planned.assign(status=str(Status.PLANNED))))
    # The gaps that these recipes leave must not suggest other roles.
    columns = added.experiment.columns
    moved = {key: role for key, role in roles.items() if key in columns and columns[key].role != role}
    unsaved = listed([saved.label(key) for key in outcomes])
    notes = [f"Left empty until it is measured: {unsaved}."] if outcomes else []
    return Edited(replace(added, experiment=added.experiment.revised(roles=moved)), notes)


def _without_derived(recipes: pd.DataFrame, chosen: Collection[str], saved: Experiment) -> pd.DataFrame:
    # A rod's ratio and loading each give the other. The one that the laboratory records is kept.
    tied = sorted((RATIO, LOADING), key=lambda figure: figure in saved.columns)
    for figure in (*tied, *POLYMER_FIGURES, *DESCRIPTORS, *PROTEIN_FIGURES, "smiles"):
        if figure in recipes and figure not in chosen:
            given = recipes[figure]
            derived = Experiment.of(recipes.drop(columns=figure)).recipes.reindex(columns=[figure])[figure]
            is_derived = np.isclose(given, derived, rtol=ROUNDING) if figure in tied else given == derived
            recipes = recipes.assign(**{figure: given.mask(is_derived)}).dropna(axis=1, how="all")
    return recipes
