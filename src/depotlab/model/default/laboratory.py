"""Step 2: what a laboratory's measured batches say about its other recipes.

The batches first correct the slopes of the physics. With each one's stretch taken out, release at every time is
regressed on all the columns. The answer is then stretched to the recipe that is asked for.
"""

from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints, interpolate_last_axis, never_falling
from depotlab.core.formulations import QUANTITIES, TEXT_LABELS
from depotlab.model.default.belief import Belief
from depotlab.model.default.constants import Constants
from depotlab.model.default.features import Features
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, from_logit, to_logit, values_at
from depotlab.model.default.physics import FACTORS, POLYMER_FACTORS, TEMPERATURE, Stretch, slope_scatter
from depotlab.model.default.recipes import Recipes
from depotlab.model.gaussian_process import GaussianProcess, Problem, squared_distances

KNOTS = 16
MAX_KNOT_SPAN_LOG_DAYS = 8
EARLY_RELEASE = "release so far"
TEST_TEMPERATURE = ("temperature_c",)


@dataclass(frozen=True, eq=False)
class Batches:
    """Measured batches."""

    recipes: Recipes
    curves: Belief
    """Each one's line through its points, and its own forecast after them."""
    first_days: Floats
    last_days: Floats

    def take(self, rows: Ints) -> "Batches":
        """Some of them."""
        return Batches(self.recipes.take(rows), self.curves.take(rows), self.first_days[rows], self.last_days[rows])

    def __len__(self) -> int:
        return len(self.last_days)


@dataclass(frozen=True, eq=False)
class EarlyRelease:
    """The release on the day that some running batches have reached. It counts as one more column."""

    of_batches_pct: Floats
    of_targets_pct: Floats


class Laboratory:
    """What some batches teach about some targets, which all lack the same columns.

    Those columns are left out, so whatever they would have explained counts as doubt.
    """

    def __init__(
        self, batches: Batches, targets: Recipes, slopes: Floats, constants: Constants, early: EarlyRelease | None
    ) -> None:
        self._constants = constants
        self._batch_count = len(batches)
        self.features = Features.of(batches.recipes.columns, targets.columns, constants)
        batch_steps, self._target_steps = _steps_from_centre(batches.recipes.steps, targets.steps)
        self._slopes, self._slope_covariance = _corrected_slopes(batches, batch_steps, self.features, slopes, constants)

        self._regressed = self.features if early is None else _with_early_release(self.features, early, constants)
        curves = batches.curves.at(Stretch.of(batch_steps, self._slopes).stretched_log_days())
        logits = to_logit(curves.middle_pct)
        self._mean_logit = logits.mean(axis=0, keepdims=True)
        forecast_variances = ((curves.sd_below + curves.sd_above) / 2) ** 2
        # Forecasts of like batches err together, so no number of them is surer than the best one.
        self._shared_variance = forecast_variances.min(axis=0)
        self._knot_log_days = _knot_log_days(batches)
        problem = _release_problem(logits, forecast_variances, self._knot_log_days, self._regressed, constants)
        self._process = GaussianProcess(problem, constants.hyperprior)

    def belief(self, rows: Ints) -> Belief:
        """For some of the targets."""
        estimate = self._process.predict(self._regressed.of_targets[rows])
        # Between the knots, the answer keeps the shape of the batches' mean.
        offsets = estimate.mean - values_at(self._mean_logit, self._knot_log_days)
        middle_pct = never_falling(from_logit(self._mean_logit + self._on_grid(offsets)))

        # Half is the regression's own doubt, and half is how the batches really missed each other.
        regression_variance = self._on_grid((estimate.variance + self._process.left_out_variance()) / 2)
        variance = regression_variance + self._shared_variance + self._untried_sd(rows)[:, None] ** 2
        sd = np.sqrt(variance * self._hidden_cause_widening() ** 2, dtype=np.float32)

        steps = self._target_steps[rows]
        belief = Belief(middle_pct, sd, sd).at(Stretch.of(steps, self._slopes).source_log_days())
        timing_variance = ((steps @ self._slope_covariance) * steps).sum(axis=1)
        return belief.with_timing_doubt(np.sqrt(np.maximum(timing_variance, 0)))

    def beside_prior(self, rows: Ints, prior: Belief, is_described: Bools) -> Belief:
        """For some of the targets. A batch or two say less about a recipe the more it differs from theirs."""
        belief = self.belief(rows)
        constants = self._constants
        prior_weight = (is_described / self._batch_count**1.5).astype(np.float32)[:, None]

        # A new polymer may do anything from nothing to twice the physics, and within that the prior has a say.
        # Each of the three curves slows down as the polymer does, and so their median does too.
        polymer = Stretch.of(self._target_steps[rows], self._slopes).polymer
        unchanged_pct = Stretch(-polymer, 0 * polymer).applied(belief.middle_pct)
        doubled_pct = Stretch(polymer, 0 * polymer).applied(belief.middle_pct)
        slowest_pct = np.minimum(unchanged_pct, doubled_pct)
        fastest_pct = np.maximum(unchanged_pct, doubled_pct)
        change_pct = prior.middle_pct.clip(slowest_pct, fastest_pct) - belief.middle_pct
        belief = replace(belief, middle_pct=belief.middle_pct + constants.new_polymer_pull * prior_weight * change_pct)
        belief = belief.with_timing_doubt(np.abs(polymer) * prior_weight[:, 0])

        squares = self._squared_distances_but_physics(rows).astype(np.float32)[:, None]
        return belief.towards(prior, constants.prior_pull * prior_weight * squares / (1 + squares))

    def _squared_distances_but_physics(self, rows: Ints) -> Floats:
        """To the nearest batch. Were the polymer or the heat to count, the prior could undo their physics."""
        features = self.features
        physical = (*POLYMER_FACTORS, *TEST_TEMPERATURE)
        kept = ~features.are_from(physical)
        squares = squared_distances(features.of_targets[rows][:, kept], features.of_batches[:, kept]).min(axis=1)
        return np.asarray(squares + features.untried_squares(rows, but=physical))

    def _on_grid(self, at_knots: Floats) -> Floats:
        return interpolate_last_axis(LOG_GRID, self._knot_log_days, at_knots.astype(np.float32))

    def _untried_sd(self, rows: Ints) -> Floats:
        """From settings beyond those tried, and from columns that the targets lack while few batches show their
        scatter."""
        lacking_squares = self.features.lacking * self._constants.outcome_log_sd**2 / self._batch_count
        distances = np.sqrt(self.features.untried_squares(rows, but=TEST_TEMPERATURE) + lacking_squares)
        return np.asarray(self._constants.untried_logit_sd * distances / (1 + distances))

    def _hidden_cause_widening(self) -> float:
        """A table that records few of the laboratory's own settings hides some of those that moved its curves."""
        own_settings = set(self.features.names) - QUANTITIES.keys() - TEXT_LABELS.keys()
        return 1 + self._constants.hidden_cause_widening / (1 + len(own_settings))


def _steps_from_centre(batch_steps: Floats, target_steps: Floats) -> tuple[Floats, Floats]:
    """The physics' steps from the batches' mean. A figure that either side lacks makes no difference."""
    is_given = ~np.isnan(batch_steps)
    centre = np.nansum(batch_steps, axis=0) / np.maximum(is_given.sum(axis=0), 1)
    is_shared = is_given.any(axis=0) & ~np.isnan(target_steps[0])
    return np.nan_to_num(batch_steps - centre) * is_shared, np.nan_to_num(target_steps - centre) * is_shared


def _corrected_slopes(
    batches: Batches, steps: Floats, features: Features, slopes: Floats, constants: Constants
) -> tuple[Floats, Floats]:
    """The slopes and their covariance, once the batches' mean release times are regressed on all their columns."""
    scatter = slope_scatter(constants)
    if not constants.laboratory_slopes or np.abs(steps).max() < 1e-9:
        return slopes, scatter @ scatter.T
    # Heat speeds the burst up too, so it is taken out before the burst is told from the rest.
    heat = steps[:, TEMPERATURE] * slopes[TEMPERATURE]
    lines_pct = values_at(batches.curves.middle_pct, LOG_GRID + heat[:, None])
    after_burst = (GRID_DAYS[1:] / (GRID_DAYS[1:] + constants.burst_days)) ** 2
    shares = np.diff(lines_pct) * after_burst + 1e-9
    shares /= shares.sum(axis=1, keepdims=True)
    log_times = shares @ LOG_GRID[1:] + heat
    is_forecast = LOG_GRID[1:] + heat[:, None] > np.log(batches.last_days)[:, None]
    problem = Problem(
        inputs=features.of_batches,
        responses=(log_times - steps @ slopes)[None],
        expected_sd=constants.batch_log_time_sd,
        known_variances=(shares * is_forecast).sum(axis=1)[None] ** 2,
        line_weights=1.0 * ~features.are_from(FACTORS),
        surface_weights=1.0 * ~features.are_from(TEST_TEMPERATURE),
        pooling=np.ones((1, 1)),
        fixed_inputs=steps @ scatter,
    )
    corrections, covariance = GaussianProcess(problem, constants.hyperprior).fixed_slopes()
    return slopes + scatter @ corrections, scatter @ covariance @ scatter.T


def _with_early_release(features: Features, early: EarlyRelease, constants: Constants) -> Features:
    centre_pct = early.of_batches_pct.mean()
    scale_pct = np.hypot(early.of_batches_pct.std(), constants.early_release_step_pct)
    of_batches = (early.of_batches_pct - centre_pct) / scale_pct
    of_targets = (early.of_targets_pct - centre_pct) / scale_pct
    return features.with_feature(EARLY_RELEASE, of_batches, of_targets)


def _knot_log_days(batches: Batches) -> Floats:
    """Times that span what was measured, closer together late, where curves turn more sharply."""
    last = np.log(2 * batches.last_days.max())
    first = max(np.log(batches.first_days.min() / 2), last - MAX_KNOT_SPAN_LOG_DAYS)
    return np.asarray(last - (last - first) * np.linspace(1, 0, KNOTS) ** 1.4)


def _release_problem(
    logits: Floats, forecast_variances: Floats, knot_log_days: Floats, features: Features, constants: Constants
) -> Problem:
    """Release at each knot is a response. Neighbouring knots share their evidence on which columns matter."""
    closeness = np.exp(-np.abs(knot_log_days[:, None] - knot_log_days) / constants.pooling_log_days)
    return Problem(
        inputs=features.of_batches,
        responses=values_at(logits, knot_log_days).T.astype(float),
        expected_sd=constants.batch_logit_sd,
        known_variances=values_at(forecast_variances, knot_log_days).T.astype(float),
        line_weights=np.where(features.are_from(POLYMER_FACTORS), constants.polymer_column_weight, 1.0),
        # One recipe in two tests is one point of the surface, which is what makes an accelerated test evidence.
        surface_weights=1.0 * ~features.are_from(TEST_TEMPERATURE),
        pooling=constants.pooling_weight * closeness / closeness.sum(axis=1, keepdims=True),
        fixed_inputs=np.empty((len(logits), 0)),
    )
