"""The library of curves, and how likely each is to be the typical curve of a recipe.

It holds the training curves, as they would run with the standard polymer at 37 °C, and some plain laws. Extra trees
on the other inputs say which training curves are most like a recipe.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.forest import Forest, gaps_both_ways
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, to_logit, values_at
from depotlab.model.default.physics import IS_POLYMER, LACTIDE, TEMPERATURE, WEIGHT, fit_slopes, unshifted
from depotlab.model.default.priors import p
from depotlab.model.default.recipes import Recipes
from depotlab.model.extra_trees import Rules, grow_extra_trees

# Past this many training curves, larger leaves keep the trees' size in check.
MAX_LEAVES = 1_000
MAX_CANDIDATES = 400
TREE_LOG_DAYS = np.linspace(np.log(0.05), np.log(200), 15)
TIMED_PCT = 60
OFFSET_SCORES = np.array([-1.6, -0.75, 0, 0.75, 1.6])


@dataclass(frozen=True, eq=False)
class TrainingCurves:
    """One item for each curve."""

    lines_pct: Floats
    """(curve, grid), as measured, and level past the end of the study."""
    last_days: Floats
    outcomes: Mapping[str, Floats]
    """What else was measured on the batch, NaN where it was not."""

    def __len__(self) -> int:
        return len(self.last_days)

    def take(self, rows: Ints) -> "TrainingCurves":
        """Some of them. An outcome that none of those has is dropped."""
        outcomes = {name: values[rows] for name, values in self.outcomes.items() if not np.isnan(values[rows]).all()}
        return TrainingCurves(self.lines_pct[rows], self.last_days[rows], outcomes)


@dataclass(frozen=True, eq=False)
class Candidates:
    """The curves that a laboratory's typical one may be, before its points are seen."""

    logits: Floats
    """(curve, grid)"""
    chances: Floats


@dataclass(frozen=True, eq=False)
class Library:
    """The training curves themselves, and trees that find those like a recipe."""

    curves: TrainingCurves
    steps: Floats
    """(curve, factor) of the physics, with no gaps."""
    slopes: Floats
    forest: Forest
    leaves: Ints
    """(curve, tree)"""
    stand_ins: Floats
    """(tree, input): what each tree takes for a missing input. They differ, so that a gap spreads the vote."""

    @classmethod
    def fit(cls, recipes: Recipes, curves: TrainingCurves, seed: int) -> "Library":
        """Fit the slopes, then grow the trees. A large study counts for less than its batches, which are alike."""
        rng = np.random.default_rng(seed)
        studies = np.unique(recipes.studies, return_inverse=True)[1]
        series = np.unique(np.c_[studies, recipes.drugs], axis=0, return_inverse=True)[1].ravel()
        steps = np.where(np.isnan(recipes.steps), _medians(recipes.steps), recipes.steps)
        is_past = curves.lines_pct > TIMED_PCT
        slopes = fit_slopes(steps, np.where(is_past[:, -1], LOG_GRID[is_past.argmax(axis=1)], np.nan), series, 0.4)
        shapes_pct = values_at(_standardised(curves, steps, slopes), TREE_LOG_DAYS)
        inputs = _at_least_one_column(recipes.tree_inputs)
        stand_ins = _stand_ins(inputs, int(p.trees), rng)
        width = inputs.shape[1]
        rules = Rules(max(int(p.tried * width), min(width, 2)), min_leaf_rows=int(p.leaf) + len(inputs) // MAX_LEAVES)
        forest = grow_extra_trees(inputs, stand_ins, shapes_pct, np.bincount(studies)[studies] ** -0.5, rules, rng)
        leaves = forest.with_stand_ins(stand_ins).leaves(gaps_both_ways(inputs))
        return cls(curves, steps, slopes, forest, leaves, stand_ins)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Library":
        """The reverse of `to_arrays`."""
        own = {name: array for name, array in arrays.items() if "/" not in name}
        curves = TrainingCurves(**part("curves", arrays), outcomes=part("outcomes", arrays))
        return cls(**own, curves=curves, forest=Forest.from_arrays(part("forest", arrays)))

    def to_arrays(self) -> Arrays:
        """For a model file."""
        own = {name: getattr(self, name) for name in ("steps", "slopes", "leaves", "stand_ins")}
        curves = {name: getattr(self.curves, name) for name in ("lines_pct", "last_days")}
        parts = {"curves": curves, "outcomes": self.curves.outcomes, "forest": self.forest.to_arrays()}
        for name, arrays in parts.items():
            own |= prefixed(name, arrays)
        return own

    @cached_property
    def logits(self) -> Floats:
        """(curve, grid): the standardised curves on the scale g."""
        return to_logit(_standardised(self.curves, self.steps, self.slopes)).astype(np.float32)

    @cached_property
    def fast_to_slow(self) -> Ints:
        """The curves in order, so that evenly spaced draws cover every speed."""
        return np.argsort(-values_at(self.logits, TREE_LOG_DAYS).sum(axis=1), kind="stable")

    @cached_property
    def usual_steps(self) -> Floats:
        """What stands in for a figure that is not given."""
        return np.asarray(np.median(self.steps, axis=0))

    def votes(self, recipes: Recipes) -> Floats:
        """(recipe, curve): the share of the trees in which the two end in one leaf. Rows add up to 1."""
        leaves = self._forest_for_gaps.leaves(gaps_both_ways(_at_least_one_column(recipes.tree_inputs)))
        return self._leaf_members.shares_in(leaves, len(self.curves))

    def candidates(self, batches: Recipes, offset_sd: float) -> Candidates:
        """For a laboratory's measured batches. Each curve comes several times, shifted by a normal offset."""
        votes = self.votes(batches).mean(axis=0)
        likeness = (votes + p.floor / len(votes)) ** p.power
        is_stated = ~np.isnan(batches.steps[:, [WEIGHT, LACTIDE]]).all(axis=0)
        for factor, reach in zip(np.array([WEIGHT, LACTIDE])[is_stated], np.array([p.like, 3 * p.like])[is_stated]):
            centre = np.nanmean(batches.steps[:, factor])
            likeness = likeness * (np.exp(-np.abs(self.steps[:, factor] - centre) / reach) + p.unlike**0.5)
        kept = self.fast_to_slow
        if len(kept) > MAX_CANDIDATES:
            kept, counts = np.unique(evenly_picked(likeness, MAX_CANDIDATES), return_counts=True)
            likeness[kept] = counts
        logits = self.logits[kept]
        shifted = [values_at(logits, unshifted(LOG_GRID, np.array(offset_sd * score))) for score in OFFSET_SCORES]
        chances = np.outer(np.exp(-0.5 * OFFSET_SCORES**2), likeness[kept]).ravel()
        laws = plain_laws()
        laws_share = p.laws if is_stated.any() else p.laws_unknown
        return Candidates(
            np.vstack([*shifted, laws.logits]),
            np.r_[(1 - laws_share) * chances / chances.sum(), laws_share * laws.chances],
        )

    @cached_property
    def _forest_for_gaps(self) -> Forest:
        return self.forest.with_stand_ins(self.stand_ins)

    @cached_property
    def _leaf_members(self) -> "_LeafMembers":
        sizes = np.bincount(self.leaves.ravel(), minlength=len(self.forest.feature))
        curves = np.argsort(self.leaves.ravel(), kind="stable") // self.leaves.shape[1]
        return _LeafMembers(curves, sizes.cumsum() - sizes, sizes)


def evenly_picked(weights: Floats, count: int) -> Ints:
    """Places, each as often as its weight asks."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])


@cache
def plain_laws() -> Candidates:
    """Published curves are those that finished. Weibull laws stand for depots that only diffuse, or that stall."""
    top, power, scale = (
        axis.reshape(-1, 1) for axis in np.meshgrid([100, 75, 50, 25], [0.25, 0.4, 0.6, 0.9], np.arange(-1, 8, 0.5))
    )
    chances = np.where(top[:, 0] == 100, 1, p.stall)
    return Candidates(to_logit(top * -np.expm1(-np.exp(power * (LOG_GRID - scale)))), chances / chances.sum())


def _standardised(curves: TrainingCurves, steps: Floats, slopes: Floats) -> Floats:
    """Studies end, but the polymer goes on eroding: no curve holds its drug for ever."""
    studies_past = np.maximum(GRID_DAYS / curves.last_days[:, None] - 1, 0)
    lines_pct = curves.lines_pct - (100 - curves.lines_pct) * np.expm1(-studies_past / p.tail)
    log_days_at_37 = LOG_GRID - steps[:, TEMPERATURE, None] * slopes[TEMPERATURE]
    standard_log_days = unshifted(log_days_at_37, steps[:, IS_POLYMER] @ slopes[IS_POLYMER, None])
    return np.array([np.interp(LOG_GRID, *line) for line in zip(standard_log_days, lines_pct, strict=True)])


@dataclass(frozen=True, eq=False)
class _LeafMembers:
    curves: Ints
    """Leaf by leaf."""
    starts: Ints
    sizes: Ints

    def shares_in(self, leaves: Ints, curve_count: int) -> Floats:
        """(row, curve), for the leaves (row, tree) that were reached. A leaf's curves share its tree's vote."""
        row_count, trees = leaves.shape
        reached = leaves.ravel()
        row_starts = (np.arange(row_count) * curve_count).repeat(trees)
        sizes = self.sizes.take(reached)
        starts = self.starts.take(reached)
        votes = np.bincount(row_starts + self.curves.take(starts), 1 / sizes, row_count * curve_count)

        # Most leaves hold one curve. Here is an entry for each further curve of those that hold more.
        crowded = np.flatnonzero(sizes > 1)
        further = sizes[crowded] - 1
        entries = crowded.repeat(further)
        place_in_leaf = 1 + np.arange(len(entries)) - (further.cumsum() - further).repeat(further)
        np.add.at(votes, row_starts[entries] + self.curves[starts[entries] + place_in_leaf], 1 / sizes[entries])
        return np.asarray(votes.reshape(row_count, curve_count), np.float32) / np.float32(trees)


def _medians(steps: Floats) -> Floats:
    given = [column[~np.isnan(column)] for column in steps.T]
    return np.array([np.median(values) if len(values) else 0.0 for values in given])


def _at_least_one_column(inputs: Floats) -> Floats:
    return inputs if inputs.shape[1] else np.zeros((len(inputs), 1))


def _stand_ins(inputs: Floats, trees: int, rng: np.random.Generator) -> Floats:
    """Evenly spaced quantiles of each input, in a random order."""
    levels = (np.arange(trees) + 0.5) / trees
    given = [column[~np.isnan(column)] for column in inputs.T]
    columns = [rng.permutation(np.quantile(values, levels)) if len(values) else 0 * levels for values in given]
    return np.array(columns, dtype=np.float32).T
