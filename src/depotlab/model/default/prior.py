"""Step 1: a curve from the recipe alone.

The polymer's stretch is taken out of every training curve. Extra trees on the other inputs say which curves are
most like a recipe. Their mean is then stretched to that recipe's polymer, size and temperature.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints, never_falling
from depotlab.core.learning.forest import Forest, gaps_both_ways
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.model.default.belief import Belief
from depotlab.model.default.constants import Constants
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, grid_places, read_between, to_logit, values_at
from depotlab.model.default.ladder import Ladder
from depotlab.model.default.physics import TEMPERATURE, Stretch, fit_slopes, slope_sds
from depotlab.model.default.recipes import Recipes
from depotlab.model.extra_trees import Rules, grow_extra_trees

# Past this many training curves, larger leaves keep the trees' size in check.
MAX_LEAVES = 1_000
TREE_LOG_DAYS = np.linspace(np.log(0.05), np.log(200), 15)
MAX_WEIGHTS_AT_ONCE = 250_000
ERODED_PCT = 85
# Few training curves lie past these quantiles of a figure of the polymer.
USUAL_QUANTILES = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class TrainingCurves:
    """One item for each curve."""

    lines_pct: Floats
    """(curve, grid), as measured."""
    last_days: Floats
    is_analogue: Bools
    """Whether a running batch may be forecast to go on like it."""
    outcomes: Mapping[str, Floats]
    """What else was measured on the batch, NaN where it was not."""

    def __len__(self) -> int:
        return len(self.last_days)


@dataclass(frozen=True, eq=False)
class Prior:
    """The training curves themselves, and trees that find those like a recipe."""

    curves: TrainingCurves
    steps: Floats
    """(curve, factor) of the physics, with no gaps."""
    slopes: Floats
    forest: Forest
    leaves: Ints
    """(curve, tree)"""
    stand_ins: Floats
    """(tree, input): what each tree takes for a missing input. They differ, so that a gap adds doubt."""
    constants: Constants

    @classmethod
    def fit(cls, recipes: Recipes, curves: TrainingCurves, seed: int, constants: Constants) -> "Prior":
        """Fit the slopes, then grow the trees. A large study counts for less than its batches, which are alike."""
        rng = np.random.default_rng(seed)
        studies = np.unique(recipes.identities.study, return_inverse=True)[1]
        drugs = recipes.identities.drugs
        series = np.unique(np.c_[studies, drugs.name, drugs.structure], axis=0, return_inverse=True)[1].ravel()
        steps = np.where(np.isnan(recipes.steps), _medians(recipes.steps), recipes.steps)
        slopes = fit_slopes(steps, curves.lines_pct, series, constants)
        shapes_pct = values_at(Stretch.of(steps, slopes).removed(curves.lines_pct), TREE_LOG_DAYS).astype(float)

        inputs = _at_least_one_column(recipes.tree_inputs)
        stand_ins = _stand_ins(inputs, constants.trees, rng)
        weights = np.bincount(studies)[studies] ** -0.5
        width = inputs.shape[1]
        rules = Rules(
            inputs_tried=max(int(constants.inputs_tried_share * width), min(width, 2)),
            min_leaf_rows=1 + len(inputs) // MAX_LEAVES,
        )
        forest = grow_extra_trees(inputs, stand_ins, shapes_pct, weights, rules, rng)
        leaves = forest.with_stand_ins(stand_ins).leaves(gaps_both_ways(inputs))
        return cls(curves, steps, slopes, forest, leaves, stand_ins, constants)

    @classmethod
    def from_arrays(cls, arrays: Arrays, constants: Constants) -> "Prior":
        """The reverse of `to_arrays`."""
        own = {name: array for name, array in arrays.items() if "/" not in name}
        curves = TrainingCurves(**part("curves", arrays), outcomes=part("outcomes", arrays))
        return cls(**own, curves=curves, forest=Forest.from_arrays(part("forest", arrays)), constants=constants)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        own = {name: getattr(self, name) for name in ("steps", "slopes", "leaves", "stand_ins")}
        curves = {name: getattr(self.curves, name) for name in ("lines_pct", "last_days", "is_analogue")}
        parts = {"curves": curves, "outcomes": self.curves.outcomes, "forest": self.forest.to_arrays()}
        for name, arrays in parts.items():
            own |= prefixed(name, arrays)
        return own

    @cached_property
    def stretch(self) -> Stretch:
        """Of the training curves."""
        return Stretch.of(self.steps, self.slopes)

    def stretch_of(self, recipes: Recipes) -> Stretch:
        """A figure that is not given is taken as the training curves' median."""
        return Stretch.of(np.where(np.isnan(recipes.steps), self._usual_steps, recipes.steps), self.slopes)

    def heat_log_times(self, steps: Floats) -> Floats:
        """For each row of steps, how much slower its test runs than one at 37 °C."""
        return np.asarray(steps[:, TEMPERATURE] * self.slopes[TEMPERATURE])

    @cached_property
    def analogues_pct(self) -> Floats:
        """The training curves that serve as analogues, as they would have run at 37 °C."""
        lines_pct = values_at(self.curves.lines_pct, LOG_GRID + self.heat_log_times(self.steps)[:, None])
        return np.asarray(lines_pct[self.curves.is_analogue])

    def within_usual_steps(self, recipes: Recipes) -> Floats:
        """Their steps, each moved into the range in which training curves are plentiful."""
        return np.asarray(recipes.steps.clip(*self._usual_range))

    def log_time_beyond_usual_polymers(self, recipes: Recipes) -> Floats:
        """The polymer's stretch that no training curve can show, and that is left to the physics."""
        return Stretch.of(np.nan_to_num(recipes.steps - self.within_usual_steps(recipes)), self.slopes).polymer

    def curve_weights(self, recipes: Recipes) -> Floats:
        """(recipe, training curve): the share of the trees in which the two end in one leaf. Rows add up to 1."""
        leaves = self._forest_for_gaps.leaves(gaps_both_ways(_at_least_one_column(recipes.tree_inputs)))
        return self._leaf_members.shares_in(leaves, len(self.curves))

    def middle_pct(self, recipes: Recipes, curve_weights: Floats) -> Floats:
        """(recipe, grid). It can only slow down as the polymer gets slower."""
        ladder = self._ladder
        stretch = self.stretch_of(recipes)
        means_pct = ladder.means_pct(curve_weights)
        lower_rung, share = ladder.place_of(stretch)
        rows = np.arange(len(recipes))
        mean_pct = (1 - share) * means_pct[lower_rung, rows] + share * means_pct[lower_rung + 1, rows]
        return never_falling(ladder.stretch_left(stretch).applied(mean_pct))

    def middle_at_pct(self, recipes: Recipes, grid_columns: Ints) -> Floats:
        """(recipe, column): some columns of `middle_pct`, for many recipes.

        Recipes that differ only in their polymer share a walk through the trees, and no unneeded time is averaged.
        """
        ladder = self._ladder
        stretch = self.stretch_of(recipes)
        lower_rung, share = ladder.place_of(stretch)
        left, time_share = grid_places(ladder.stretch_left(stretch).source_log_days(LOG_GRID[grid_columns]))
        first_column = left.min()
        ladder = ladder.cut_to(slice(first_column, left.max() + 2))
        left -= first_column

        middle_pct = np.empty(left.shape, np.float32)
        for alike in _alike_rows(recipes.tree_inputs, self.rows_at_once):
            means_pct = ladder.means_pct(self.curve_weights(recipes.take(alike.distinct)))
            rows = alike.rows
            on_rungs_pct = []
            for rung in (lower_rung[rows], lower_rung[rows] + 1):
                line_starts = np.ravel_multi_index((rung, alike.which, 0), means_pct.shape)
                on_rungs_pct.append(read_between(means_pct, line_starts[:, None] + left[rows], time_share[rows]))
            middle_pct[rows] = (1 - share[rows]) * on_rungs_pct[0] + share[rows] * on_rungs_pct[1]
        return middle_pct

    @property
    def rows_at_once(self) -> int:
        """As many recipes as have their curve weights in the processor's cache together."""
        return max(MAX_WEIGHTS_AT_ONCE // len(self.curves), 1)

    def belief(self, recipes: Recipes, curve_weights: Floats) -> Belief:
        """The band is that of the like curves, and of all curves, as a few like ones can agree by chance."""
        middle_pct = self.middle_pct(recipes, curve_weights)
        logits = self._unstretched_logits
        like_mean = curve_weights @ logits
        like_variance = np.maximum(curve_weights @ logits**2 - like_mean**2, 0)
        variance = like_variance + self.constants.all_curves_variance_share * (self._logit_variance - like_variance)
        sd = self.stretch_of(recipes).applied(np.sqrt(variance))
        return Belief(middle_pct, sd, sd).with_timing_doubt(self.timing_sd(recipes))

    def timing_sd(self, recipes: Recipes) -> Floats:
        """The doubt in log time that comes with a figure that is missing, or beyond the training curves'."""
        beyond = recipes.steps - recipes.steps.clip(self.steps.min(axis=0), self.steps.max(axis=0))
        missing_sds = np.abs(self.slopes) * self.steps.std(axis=0)
        sds = np.where(np.isnan(recipes.steps), missing_sds, beyond * slope_sds(self.constants))
        return np.asarray(np.sqrt((sds**2).sum(axis=1) + (self.constants.ph_log_time_sd * recipes.ph_outside) ** 2))

    @cached_property
    def _forest_for_gaps(self) -> Forest:
        return self.forest.with_stand_ins(self.stand_ins)

    @cached_property
    def _usual_steps(self) -> Floats:
        return np.asarray(np.median(self.steps, axis=0))

    @cached_property
    def _usual_range(self) -> Floats:
        return np.asarray(np.quantile(self.steps[self.curves.is_analogue], USUAL_QUANTILES, axis=0))

    @cached_property
    def _unstretched_logits(self) -> Floats:
        return to_logit(self.stretch.removed(self._eroded_lines_pct))

    @cached_property
    def _logit_variance(self) -> Floats:
        return np.asarray(self._unstretched_logits.var(axis=0))

    @cached_property
    def _eroded_lines_pct(self) -> Floats:
        """Studies end, but the polymer goes on eroding: no recipe is expected to hold half its drug for ever."""
        tail_start_days = self.constants.erosion_tail_studies * self.curves.last_days[:, None]
        share_released = 1 - np.minimum(tail_start_days / GRID_DAYS, 1)
        lines_pct = self.curves.lines_pct
        return np.asarray(lines_pct + share_released * np.maximum(ERODED_PCT - lines_pct, 0), np.float32)

    @cached_property
    def _leaf_members(self) -> "_LeafMembers":
        sizes = np.bincount(self.leaves.ravel(), minlength=len(self.forest.feature))
        curves = np.argsort(self.leaves.ravel(), kind="stable") // self.leaves.shape[1]
        return _LeafMembers(curves, sizes.cumsum() - sizes, sizes)

    @cached_property
    def _ladder(self) -> Ladder:
        return Ladder.of(self._eroded_lines_pct, self.stretch, self.constants)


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


@dataclass(frozen=True, eq=False)
class _Alike:
    """Some rows of a table, among which there are repeats."""

    rows: Ints
    distinct: Ints
    """One row of each kind."""
    which: Ints
    """For each of `rows`, the place of its kind in `distinct`."""


def _alike_rows(inputs: Floats, kinds_at_once: int) -> Iterator[_Alike]:
    """Every row once, together with all that have the same inputs."""
    values = np.ascontiguousarray(_at_least_one_column(inputs), np.float32)
    as_bytes = values.view(f"V{values[0].nbytes}").ravel()
    order = np.argsort(as_bytes)
    is_first = np.append(True, as_bytes[order[1:]] != as_bytes[order[:-1]])
    for some in np.split(np.arange(len(order)), np.flatnonzero(is_first)[kinds_at_once::kinds_at_once]):
        yield _Alike(rows=order[some], distinct=order[some[is_first[some]]], which=is_first[some].cumsum() - 1)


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
