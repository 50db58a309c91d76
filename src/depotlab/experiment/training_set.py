"""Recipes with their curves, row for row: what every kind of model is trained on."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from depotlab.core.arrays import Ints
from depotlab.core.columns import Role
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError, ReadingWarning
from depotlab.core.formulations import ALL_CONDITIONS, IDENTIFIERS, OUTCOMES, QUANTITIES
from depotlab.core.model_file import hash_tables
from depotlab.core.result import listed
from depotlab.experiment.drugs import Drugs
from depotlab.experiment.observations import Observations
from depotlab.experiment.reading import Data, experiment_of
from depotlab.experiment.statuses import Status
from depotlab.tables import settled


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Recipes and their curves, row for row."""

    recipes: pd.DataFrame
    curves: tuple[Curve, ...]
    outcomes: tuple[str, ...] = OUTCOMES
    """The columns that were measured on a batch, and not set."""
    without_curves: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["formulation", "status"]))
    """Further batches, made or failed, with their `status`."""

    def __len__(self) -> int:
        return len(self.curves)

    @property
    def inputs(self) -> pd.DataFrame:
        """The columns that a model may learn from, in an order that does not depend on the table's."""
        usual = [name for name in QUANTITIES if name in self.recipes]
        return self.recipes[usual + sorted(set(self.recipes.columns) - {*usual, *IDENTIFIERS}, key=str)]

    @property
    def roles(self) -> dict[str, Role]:
        """Of the inputs."""
        roles = dict.fromkeys(self.outcomes, Role.OUTCOME) | dict.fromkeys(ALL_CONDITIONS, Role.CONDITION)
        return {name: roles.get(name, Role.SETTING) for name in map(str, self.inputs)}

    @property
    def all_recipes(self) -> pd.DataFrame:
        """Those with a curve, and then those without."""
        if self.without_curves.empty:
            return self.recipes
        return pd.concat([self.recipes, self.without_curves.drop(columns="status")], ignore_index=True)

    @property
    def statuses(self) -> list[Status]:
        """Row for row with `all_recipes`."""
        return [Status.MADE] * len(self) + [Status(status) for status in self.without_curves["status"]]

    @property
    def release(self) -> pd.DataFrame:
        """The curves as a release table."""
        return release_table(self.curves)

    def groups(self, split: str) -> Ints:
        """A number for each row's formulation, drug or study. Rows that lack one share a number."""
        if split == "drug":
            return Drugs.of(self.recipes).numbers()
        if split not in self.recipes:
            return np.zeros(len(self), int)
        return pd.factorize(self.recipes[split], use_na_sentinel=False)[0]

    def strictest_split(self, folds: int) -> str:
        """Study, else drug, else formulation: the first that gives each fold a group and always leaves half."""
        for split in ("study", "drug"):
            sizes = np.bincount(self.groups(split))
            if len(sizes) >= folds and sizes.max() <= len(self) / 2:
                return split
        return "formulation"

    def take(self, rows: Ints) -> "TrainingSet":
        """Some of the formulations."""
        recipes = self.recipes.iloc[rows].reset_index(drop=True)
        return replace(self, recipes=recipes, curves=tuple(self.curves[row] for row in rows))

    def followed_by(self, other: "TrainingSet") -> "TrainingSet":
        """The formulations of both."""
        recipes = pd.concat([self.recipes, other.recipes], ignore_index=True)
        return replace(self, recipes=recipes, curves=self.curves + other.curves)

    def fingerprint(self) -> str:
        """The data hash of a model file."""
        return hash_tables(self.recipes, self.release)


def release_table(curves: Iterable[Curve]) -> pd.DataFrame:
    """The reverse of `curves_of`."""
    curves = list(curves)
    table = pd.DataFrame(
        {
            "formulation": [curve.name for curve in curves for _ in curve.time_days],
            "time_days": np.concatenate([[], *(curve.time_days for curve in curves)]),
            "release_pct": np.concatenate([[], *(curve.release_pct for curve in curves)]),
        }
    )
    return settled(table)


def read_training_set(formulations: Data, release: Data | None) -> TrainingSet:
    """Each batch that has a curve, under its own test. Records are left out."""
    observations = Observations.of_own_batches(experiment_of(formulations, release))
    recipes = observations.recipes
    orphans = observations.recipeless
    if orphans:
        close = get_close_matches(orphans[0], recipes["formulation"].tolist(), n=1)
        hint = f' Is "{orphans[0]}" meant to be "{close[0]}"?' if close else ""
        raise InputError(
            f'formulation is "{orphans[0]}" in the release table, expected a name from the formulations table: '
            f"training needs a recipe for every curve, and has none for {listed(orphans)}.{hint}"
        )
    for note in observations.notes_without_further_curves:
        warnings.warn(note, ReadingWarning, stacklevel=2)
    recipes = recipes[[key for key in recipes if key in (*IDENTIFIERS, *observations.inputs)]]
    has_curve = recipes["formulation"].isin(observations.curves)
    statuses = recipes["formulation"].map(observations.statuses)
    return TrainingSet(
        recipes=settled(recipes[has_curve].reset_index(drop=True)),
        curves=tuple(observations.curves[name] for name in recipes["formulation"][has_curve]),
        outcomes=tuple(observations.keys(Role.OUTCOME)),
        without_curves=recipes.assign(status=statuses)[~has_curve & (statuses != Status.PLANNED)],
    )
