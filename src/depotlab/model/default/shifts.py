"""What the physics expects of a laboratory's recipes, as shifts in log time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.model.default import priors
from depotlab.model.default.library import Library
from depotlab.model.default.physics import END_CAP, IS_POLYMER, SIZE, SLOPE_SDS, TEMPERATURE, UNSTATED_SDS
from depotlab.model.default.recipes import Recipes


@dataclass(frozen=True, eq=False)
class Shifts:
    """Each method gives one item for each recipe."""

    library: Library
    sampled: Recipes
    """The batches that have a curve."""

    def by_heat(self, recipes: Recipes) -> Floats:
        """Heat speeds up the burst as well, so this is taken from every time alike."""
        return np.asarray(recipes.steps[:, TEMPERATURE] * self.library.slopes[TEMPERATURE])

    def expected(self, recipes: Recipes) -> Floats:
        """By polymer and size. Size shifts a curve within a laboratory, and not between laboratories."""
        steps = self._filled_steps(recipes)
        slopes = self.library.slopes
        by_size = np.nan_to_num(steps[:, SIZE] - self._centre[SIZE]) * slopes[SIZE]
        return np.asarray(self._by_polymer(steps) + by_size)

    def by_own_series(self, recipes: Recipes, picks: Ints) -> Floats:
        """(recipe, draw), beyond the expected: a library curve follows the polymer as strongly as its series did."""
        library = self.library
        gaps = self._by_polymer(self._filled_steps(recipes))[:, None] - self._by_polymer(library.steps)[picks]
        return np.asarray((library.series_shares[picks] - 1) * gaps)

    def terms(self, recipes: Recipes) -> Floats:
        """(recipe, term), for standard normal unknowns that the whole laboratory shares. The batches' mean is 0.

        They are its own slopes, the effect of pH, and each figure that is not stated, such as the end cap.
        """
        return np.asarray(self._uncentred_terms(recipes) - self._mean_terms)

    def offset_sds(self, recipes: Recipes) -> Floats:
        """From a library curve. A figure that is missing, or beyond those of the training curves, adds to it."""
        library = self.library
        beyond = recipes.steps - recipes.steps.clip(library.steps.min(axis=0), library.steps.max(axis=0))
        missing_sds = IS_POLYMER * library.slopes * library.steps.std(axis=0)
        variances = np.where(np.isnan(recipes.steps), missing_sds, beyond * SLOPE_SDS) ** 2
        by_ph = priors.PH_SHIFT_SD * recipes.ph_outside
        return np.asarray(np.sqrt(priors.OFFSET_SD**2 + variances.sum(axis=1) + by_ph**2))

    def _by_polymer(self, steps: Floats) -> Floats:
        return np.asarray(steps[:, IS_POLYMER] @ self.library.slopes[IS_POLYMER])

    @cached_property
    def _centre(self) -> Floats:
        """Each factor's mean step among the batches; NaN where none states it."""
        steps = self.sampled.steps
        counts = np.count_nonzero(~np.isnan(steps), axis=0)
        return np.where(counts, np.nansum(steps, axis=0) / np.maximum(counts, 1), np.nan)

    def _filled_steps(self, recipes: Recipes) -> Floats:
        """A figure that either side lacks makes no difference, but an unstated end cap lies between the two kinds."""
        usual = self.library.usual_steps
        if not len(self.sampled):
            return np.where(np.isnan(recipes.steps), usual, recipes.steps)
        centre = np.where(np.isnan(self._centre), usual, self._centre)
        steps = np.where(np.isnan(recipes.steps + self._centre), centre, recipes.steps)
        steps[:, END_CAP] = np.nan_to_num(recipes.steps[:, END_CAP])
        return steps

    def _uncentred_terms(self, recipes: Recipes) -> Floats:
        of_slopes = self._filled_steps(recipes) * SLOPE_SDS
        of_unstated = np.isnan(recipes.steps) * self.library.slopes * UNSTATED_SDS
        return np.column_stack([of_slopes, of_unstated, priors.PH_SHIFT_SD * recipes.columns.column("medium_ph")])

    @cached_property
    def _mean_terms(self) -> Floats:
        return np.asarray(self._uncentred_terms(self.sampled).mean(axis=0))
