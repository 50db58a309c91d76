"""Joint draws of what would be measured on a batch, from every batch of a laboratory that has it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core import mass_balance
from depotlab.core.arrays import Bools, Floats
from depotlab.core.columns import Role
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO
from depotlab.core.prediction import MADE
from depotlab.experiment.forms import DosageForm
from depotlab.model.default.features import Columns
from depotlab.model.default.kept import kept
from depotlab.model.default.library import Library
from depotlab.model.default.outcome_fit import FailureFit, OutcomeFit
from depotlab.model.default.random_numbers import Draws, evenly_picked
from depotlab.model.default.recipes import Recipes


@dataclass(frozen=True, eq=False)
class Outcomes:
    """An outcome is fitted when a recipe first lacks it."""

    library: Library
    batches: Recipes

    @cached_property
    def measured(self) -> dict[str, Floats]:
        """By outcome that some batch has, each batch's value. A planned batch's are only its aims."""
        given = _given(self.batches.columns)
        values = {name: np.where(self._was_tried, given[name], np.nan) for name in given}
        return {name: values[name] for name in values if not np.isnan(values[name]).all()}

    def expected(self, columns: Columns) -> Columns:
        """With each gap in a measured outcome filled."""
        given = _given(columns)
        lacking = [name for name in self.measured if name in columns.names and np.isnan(given[name]).any()]
        return columns.filled(given).filled({name: self._fit(name).middle_at(columns) for name in lacking})

    def draws(self, recipes: Recipes, draws: Draws) -> dict[str, Floats]:
        """By outcome, (recipe, draw). One that a recipe states is the same in every draw."""
        given = _given(recipes.columns)
        names = {*given, *self.library.curves.outcomes.keys() - recipes.columns.names}
        outcomes: dict[str, Floats] = {}
        for name in sorted(names, key=lambda name: (name == LOADING, name)):
            values = given.get(name, np.full(len(recipes), np.nan))[:, None].repeat(draws.count, axis=1)
            if name == LOADING and ENCAPSULATION in outcomes:
                ratios = recipes.columns.column(RATIO)[:, None]
                balanced = mass_balance.loading_pct(ratios, np.minimum(outcomes[ENCAPSULATION], 100))
                values = np.where(np.isnan(values), balanced, values)
            lacking = np.flatnonzero(np.isnan(values[:, 0]))
            if len(lacking):
                values[lacking] = self._predicted(name, recipes.take(lacking), draws)
            outcomes[name] = values
        if self.batches.is_failed.any():
            is_known = (recipes.is_made | recipes.is_failed)[:, None]
            chances = self._failure_fit.draws_at(recipes.columns, recipes.names, draws)
            outcomes[MADE] = np.where(is_known, recipes.is_made[:, None], chances)
        return outcomes

    def _predicted(self, name: str, recipes: Recipes, draws: Draws) -> Floats:
        if name in self.measured:
            is_of_particles = name in DosageForm.ROD.lacks and self.batches.has_particles.any()
            drawn = self._fit(name).draws_at(recipes.columns, recipes.names, draws)
            return np.where(is_of_particles & ~recipes.has_particles[:, None], np.nan, drawn)
        values = self.library.curves.outcomes.get(name)
        if values is None:
            return np.full((len(recipes), draws.count), np.nan)
        # No batch has it, so it is that of the training batches most like the recipe, or of any other.
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        picks = evenly_picked(self.library.votes(recipes)[:, order] + 1 / len(values), draws.count)
        shuffled = picks[:, draws.shared(f"library {name}", 1)[:, 0].argsort()]
        return np.where((recipes.is_described & recipes.has_particles)[:, None], values[order][shuffled], np.nan)

    @property
    def _was_tried(self) -> Bools:
        return self.batches.is_made | self.batches.is_failed

    @cached_property
    def _settings(self) -> Columns:
        return self.batches.columns.only(self.batches.columns.roles == Role.SETTING)

    def _fit(self, name: str) -> OutcomeFit:
        has_it = ~np.isnan(self.measured[name])
        settings = self._settings.take(has_it)
        values = self.measured[name][has_it]
        return kept(lambda: OutcomeFit.of(name, settings, values), name, values, *vars(settings).values())

    @property
    def _failure_fit(self) -> FailureFit:
        settings = self._settings.take(self._was_tried)
        is_made = self.batches.is_made[self._was_tried]
        return kept(lambda: FailureFit.of(settings, is_made), is_made, *vars(settings).values())


def _given(columns: Columns) -> dict[str, Floats]:
    """By outcome. A loading gives the encapsulation, by the mass balance."""
    given = {name: columns.column(name) for name in columns.only(columns.roles == Role.OUTCOME).names}
    if LOADING in given and (ENCAPSULATION in given or ENCAPSULATION not in columns.names):
        ratios = columns.column(RATIO)
        implied = given[LOADING] * (1 + ratios) / np.where(ratios > 0, ratios, np.nan)
        stated = columns.column(ENCAPSULATION)
        given[ENCAPSULATION] = np.where(np.isnan(stated), np.minimum(implied, 100), stated)
    return given
