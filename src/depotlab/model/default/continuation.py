"""Step 3: a batch goes on from its own points.

On its own, it goes on as its `analogues` did, and the longer it has run, the more its own pace counts beside theirs.
Where other batches of the laboratory are ahead of it, it follows them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, in_chunks, never_falling
from depotlab.model.default import analogues
from depotlab.model.default.belief import Belief
from depotlab.model.default.constants import Constants
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, from_logit, to_logit, values_at
from depotlab.model.default.points import RECENT_SHARES, Points
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Recipes

MAX_PAIRS_AT_ONCE = 50_000


def continued_alone(prior: Prior, recipes: Recipes, points: Sequence[Points]) -> Belief:
    """Each batch's line through its points, and its forecast after them, with no other batch's help."""
    belief = Belief.blank(len(recipes))
    is_finished = np.array([batch.is_finished for batch in points])
    if is_finished.any():
        belief.put(np.flatnonzero(is_finished), _levelled_off([batch for batch in points if batch.is_finished]))
    for is_described in (True, False):
        alike = np.flatnonzero((recipes.is_described == is_described) & ~is_finished)
        for rows in in_chunks(alike, MAX_PAIRS_AT_ONCE // len(prior.curves)):
            belief.put(rows, _continued(prior, recipes.take(rows), [points[row] for row in rows]))
    return belief


def _levelled_off(points: Sequence[Points]) -> Belief:
    """For finished batches, which may stay where they are or release the little that is left."""
    middle_pct = np.array([batch.finished_line_pct() for batch in points])
    so_far_pct = np.array([batch.on_grid_pct for batch in points])
    log_ahead = np.maximum(LOG_GRID - np.log([[batch.last_days] for batch in points]), 0)
    return Belief.of_band(so_far_pct, middle_pct, middle_pct + _doubt_share(log_ahead) * (100 - middle_pct))


@dataclass(frozen=True, eq=False)
class _Running:
    """Where some running batches stand. A figure of each batch is a column, (batch, 1)."""

    last_days: Floats
    speed_up: Floats
    """How many times as fast their tests run as one at 37 °C."""
    recent_pct: Floats
    """(batch, recent share)"""

    @classmethod
    def of(cls, prior: Prior, recipes: Recipes, points: Sequence[Points]) -> "_Running":
        return cls(
            last_days=np.array([[batch.last_days] for batch in points]),
            speed_up=np.exp(-prior.heat_log_times(recipes.steps))[:, None],
            recent_pct=np.array([batch.recent_pct() for batch in points], np.float32),
        )

    @property
    def last_days_at_37(self) -> Floats:
        return self.last_days * self.speed_up

    @property
    def level_pct(self) -> Floats:
        return self.recent_pct[:, :1]

    @property
    def log_ahead(self) -> Floats:
        """(batch, grid): log time past the last point."""
        return np.asarray(np.maximum(LOG_GRID - np.log(self.last_days), 0))

    @property
    def weibull_shape(self) -> Floats:
        """Through the release at the last time and at half of it. First-order release has 1, and diffusion less."""
        at_half_pct = self.recent_pct[:, RECENT_SHARES == 0.5]
        return np.asarray(np.log2(_hazard(self.level_pct) / _hazard(at_half_pct)).clip(0, 2))


@dataclass(frozen=True, eq=False)
class _Guidance:
    """What a batch's recipe, or the lack of one, says about how to carry it on."""

    candidates: analogues.Candidates
    speed_up: Floats
    """How many times as fast as its analogues it goes on."""
    most_pace_share: Floats
    """The weight of its own pace beside theirs, once it has run long enough to have one."""
    narrowing: Floats
    """The share of their band that goes as that weight reaches 1."""


def _continued(prior: Prior, recipes: Recipes, points: Sequence[Points]) -> Belief:
    """For batches that all have a recipe, or all have none."""
    running = _Running.of(prior, recipes, points)
    guidance = _by_recipe(prior, recipes, running) if recipes.is_described[0] else _with_no_recipe(prior, running)
    rise = _rise_of_analogues(running, guidance, prior.constants)
    forecast = _beside_own_pace(running, guidance, rise, prior.constants)
    is_ahead = running.last_days < GRID_DAYS
    return Belief(
        middle_pct=np.where(is_ahead, forecast.middle_pct, [batch.on_grid_pct for batch in points]),
        sd_below=is_ahead * forecast.sd_below,
        sd_above=is_ahead * forecast.sd_above,
    )


def _by_recipe(prior: Prior, recipes: Recipes, running: _Running) -> _Guidance:
    curve_weights = prior.curve_weights(recipes)
    # A batch that is far behind what its recipe led one to expect is no longer waiting for erosion.
    expected_pct = values_at(prior.middle_pct(recipes, curve_weights), np.log(running.last_days))
    overdue = np.maximum(expected_pct - running.level_pct, 0) / (analogues.FULL_PCT - running.level_pct)
    least_share = prior.constants.own_pace_share
    return _Guidance(
        candidates=analogues.like_the_recipe(prior, recipes, curve_weights),
        speed_up=running.speed_up * np.exp(-prior.log_time_beyond_usual_polymers(recipes))[:, None],
        most_pace_share=least_share + (1 - least_share) * overdue**3,
        narrowing=np.zeros_like(running.level_pct),
    )


def _with_no_recipe(prior: Prior, running: _Running) -> _Guidance:
    # A batch that is not slowing down may be starting to erode, and then its pace so far says little.
    slowing = 1 / (1 + running.weibull_shape**4)
    return _Guidance(
        candidates=analogues.of_any_system(prior, running.last_days_at_37),
        speed_up=running.speed_up,
        most_pace_share=np.ones_like(running.level_pct),
        narrowing=prior.constants.own_pace_narrowing * slowing,
    )


def _rise_of_analogues(running: _Running, guidance: _Guidance, constants: Constants) -> analogues.Rise:
    """On each batch's own time axis."""
    rise = analogues.rise_after(guidance.candidates, running.last_days_at_37, running.recent_pct, constants)
    days_ahead = np.maximum(GRID_DAYS - running.last_days, 0)
    their_log_days = np.log(running.last_days_at_37 + days_ahead * guidance.speed_up)
    return analogues.Rise(
        lower_pct=values_at(rise.lower_pct, their_log_days),
        mean_pct=values_at(rise.mean_pct, their_log_days),
        upper_pct=values_at(rise.upper_pct, their_log_days),
    )


def _beside_own_pace(running: _Running, guidance: _Guidance, rise: analogues.Rise, constants: Constants) -> Belief:
    """The analogues' forecast, moved towards each batch's own pace."""
    level_pct = running.level_pct
    age_days = running.last_days_at_37
    # A young batch has no pace yet, and one that has released little may be in its lag.
    pace_share = constants.own_pace * guidance.most_pace_share
    pace_share = pace_share * age_days**2 / (age_days**2 + constants.own_pace_days**2)
    pace_share = pace_share * level_pct**2 / (level_pct**2 + constants.own_pace_pct**2)
    paced_pct = _at_own_pace_pct(running)
    mean_pct = level_pct + rise.mean_pct
    middle_pct = (mean_pct + pace_share * (paced_pct - mean_pct)).clip(0, 100)

    # The band moves with the middle. It always admits that the batch slows down, and that erosion still sets in.
    kept_width = 1 - guidance.narrowing * pace_share
    lower_pct = np.maximum(middle_pct - kept_width * (rise.mean_pct - rise.lower_pct), level_pct)
    slowest_share = age_days / (age_days + constants.slowest_pace_days)
    lower_pct = np.minimum(lower_pct, level_pct + slowest_share * (paced_pct - level_pct))
    upper_pct = middle_pct + kept_width * (level_pct + rise.upper_pct - np.minimum(mean_pct, middle_pct))
    forecast = Belief.of_band(lower_pct, middle_pct, upper_pct)
    least_sd_above = constants.late_rise_logit_sd * kept_width * _doubt_share(running.log_ahead)
    return Belief(middle_pct, forecast.sd_below, np.hypot(forecast.sd_above, least_sd_above))


def _at_own_pace_pct(running: _Running) -> Floats:
    """By the Weibull law."""
    hazard = _hazard(running.level_pct) * np.exp(running.weibull_shape * running.log_ahead)
    return np.asarray(np.minimum(-101 * np.expm1(-hazard) - 0.1, 100))


def _hazard(release_pct: Floats) -> Floats:
    # The small offsets keep the log finite at 0 and at 100%.
    return np.asarray(-np.log1p(-(release_pct + 0.1) / 101))


def _doubt_share(log_ahead: Floats) -> Floats:
    """Doubt grows from nothing at the last point."""
    return np.asarray(np.sqrt(-np.expm1(-log_ahead)))


def following_laboratory(alone: Belief, laboratory: Belief, last_days: float, constants: Constants) -> Belief:
    """For batches that have run equally long. Each leaves its last point along the laboratory's prediction, and
    that is weighed against its forecast `alone` by their doubts."""
    log_last = np.log([last_days])
    log_ahead = np.maximum(LOG_GRID - log_last, 0)
    level_pct = values_at(alone.middle_pct, log_last)
    lead = to_logit(level_pct) - to_logit(values_at(laboratory.middle_pct, log_last))
    followed_pct = from_logit(to_logit(laboratory.middle_pct) + lead * np.exp(-log_ahead / constants.lead_memory))
    followed_pct = np.maximum.accumulate(np.where(log_ahead > 0, followed_pct, level_pct), axis=1)

    # A batch that has surprised so far may well go on doing so.
    expected_lead = values_at(laboratory.sd_below + laboratory.sd_above, log_last) / 2
    surprise = lead**2 / (expected_lead**2 + 0.01)
    doubt_share = np.sqrt((2 + surprise) / 3) * _doubt_share(log_ahead)
    followed = Belief(followed_pct, doubt_share * laboratory.sd_below, doubt_share * laboratory.sd_above)

    followed_variance = followed.sd_pct() ** 2 + constants.assay_sd_pct**2
    alone_variance = constants.laboratory_trust * (alone.sd_pct() ** 2 + constants.assay_sd_pct**2)
    joined = followed.towards(alone, followed_variance / (followed_variance + alone_variance))
    middle_pct = never_falling(np.where(log_ahead > 0, joined.middle_pct, alone.middle_pct))
    return Belief(middle_pct, joined.sd_below, joined.sd_above)
