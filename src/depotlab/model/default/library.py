"""The library of curves, and how likely each is to be the typical curve of a recipe.

It holds the training curves, as they would run with the standard polymer at 37 °C, and some plain laws. Extra trees
on the other inputs say which training curves are most like a recipe.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.forest import Forest, gaps_both_ways
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.model.default import priors
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, reading_matrix, to_logit, values_at
from depotlab.model.default.laws import diffusing_laws, eroding_laws
from depotlab.model.default.physics import (
    IS_POLYMER,
    LACTIDE,
    TEMPERATURE,
    WEIGHT,
    fit_series_shares,
    fit_slopes,
    unshifted,
)
from depotlab.model.default.priors import Parameters
from depotlab.model.default.random_numbers import evenly_picked
from depotlab.model.default.recipes import Recipes
from depotlab.model.extra_trees import Rules, grow_extra_trees

TREES = 160
INPUTS_TRIED_SHARE = 0.2
# Past this many training curves, larger leaves keep the trees' size in check.
MAX_LEAVES = 1_000
MAX_CANDIDATES = 400
TREE_LOG_DAYS = np.linspace(np.log(0.05), np.log(200), 15)
TIMED_PCT = 60
TIMED_SHARE = 0.75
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

    def log_release_times(self) -> Floats:
        """When each reached 60%, or most of its last level if it stopped short of that."""
        last_pct = values_at(self.lines_pct, np.log(self.last_days)[:, None])
        is_past = self.lines_pct >= np.minimum(TIMED_PCT, TIMED_SHARE * last_pct)
        return np.asarray(LOG_GRID[is_past.argmax(axis=1)])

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
    series_shares: Floats
    """For each curve, how strongly the polymer acted in its own series, as a share of the `slopes`."""
    forest: Forest
    leaves: Ints
    """(curve, tree)"""
    stand_ins: Floats
    """(tree, input): what each tree takes for a missing input. They differ, so that a gap spreads the vote."""
    parameters: Parameters

    @classmethod
    def fit(cls, recipes: Recipes, curves: TrainingCurves, seed: int, trees: int) -> "Library":
        """Fit the slopes, then grow the trees. A large study counts for less than its batches, which are alike."""
        rng = np.random.default_rng(seed)
        studies = np.unique(recipes.studies, return_inverse=True)[1]
        series = np.unique(np.c_[studies, recipes.drugs], axis=0, return_inverse=True)[1].ravel()
        steps = np.where(np.isnan(recipes.steps), _medians(recipes.steps), recipes.steps)
        log_times = curves.log_release_times()
        slopes = fit_slopes(steps, log_times, series)
        series_shares = fit_series_shares(steps[:, IS_POLYMER] @ slopes[IS_POLYMER], log_times, series)
        shapes_pct = values_at(_standardised(curves, steps, slopes), TREE_LOG_DAYS)
        inputs = _at_least_one_column(recipes.tree_inputs)
        stand_ins = _stand_ins(inputs, trees, rng)
        width = inputs.shape[1]
        rules = Rules(max(int(INPUTS_TRIED_SHARE * width), min(width, 2)), min_leaf_rows=1 + len(inputs) // MAX_LEAVES)
        forest = grow_extra_trees(inputs, stand_ins, shapes_pct, np.bincount(studies)[studies] ** -0.5, rules, rng)
        leaves = forest.with_stand_ins(stand_ins).leaves(gaps_both_ways(inputs))
        return cls(curves, steps, slopes, series_shares, forest, leaves, stand_ins, Parameters())

    @classmethod
    def from_arrays(cls, arrays: Arrays, parameters: Parameters) -> "Library":
        """The reverse of `to_arrays`."""
        own = {name: array for name, array in arrays.items() if "/" not in name}
        curves = TrainingCurves(**part("curves", arrays), outcomes=part("outcomes", arrays))
        return cls(**own, curves=curves, forest=Forest.from_arrays(part("forest", arrays)), parameters=parameters)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        own = {name: getattr(self, name) for name in ("steps", "slopes", "series_shares", "leaves", "stand_ins")}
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
        likeness = (self.votes(batches).mean(axis=0) + priors.UNVOTED_SHARE / len(self.curves)) ** priors.VOTE_POWER
        polymers = batches.steps[:, [WEIGHT, LACTIDE]]
        is_stated = ~np.isnan(polymers).all(axis=0)
        gaps = np.abs(self.steps[:, [WEIGHT, LACTIDE]][:, is_stated] - np.nanmean(polymers[:, is_stated], axis=0))
        likeness *= np.exp(-gaps @ (1 / np.array(priors.POLYMER_REACHES))[is_stated]) + priors.UNLIKE_POLYMER_WEIGHT
        rows = self.fast_to_slow
        likeness = likeness[rows]
        if len(rows) > MAX_CANDIDATES:
            rows, likeness = np.unique(rows[evenly_picked(likeness, MAX_CANDIDATES)], return_counts=True)

        offsets = offset_sd * OFFSET_SCORES[:, None]
        logits = [self.logits[rows] @ reading.T for reading in reading_matrix(unshifted(LOG_GRID, offsets))]
        chances = [np.outer(np.exp(-0.5 * OFFSET_SCORES**2), likeness).ravel()]
        diffusing_share = priors.DIFFUSING_SHARES[not is_stated.any()]
        laws = [(eroding_laws(offset_sd), priors.ERODING_SHARE), (diffusing_laws(), diffusing_share)]
        chances[0] *= (1 - sum(share for _, share in laws)) / chances[0].sum()
        for lines, share in laws:
            logits.append(lines)
            chances.append(np.full(len(lines), share / len(lines)))
        return Candidates(np.vstack(logits), np.concatenate(chances))

    @cached_property
    def _forest_for_gaps(self) -> Forest:
        return self.forest.with_stand_ins(self.stand_ins)

    @cached_property
    def _leaf_members(self) -> "_LeafMembers":
        sizes = np.bincount(self.leaves.ravel(), minlength=len(self.forest.feature))
        curves = np.argsort(self.leaves.ravel(), kind="stable") // self.leaves.shape[1]
        return _LeafMembers(curves, sizes.cumsum() - sizes, sizes)


def _standardised(curves: TrainingCurves, steps: Floats, slopes: Floats) -> Floats:
    """Studies end, but the polymer goes on eroding: no curve holds its drug for ever."""
    studies_past = np.maximum(GRID_DAYS / curves.last_days[:, None] - 1, 0)
    lines_pct = curves.lines_pct - (100 - curves.lines_pct) * np.expm1(-studies_past / priors.TAIL_STUDIES)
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
