"""Step 4: from a belief to quantiles that start at 0, never fall, and pass through a batch's own points."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, interpolate_last_axis
from depotlab.core.spread import NORMAL_SCORES, Levels, Rows, Spread, detailed_among, stop_falling
from depotlab.model.default.belief import BAND_SCORE, Belief
from depotlab.model.default.constants import Constants
from depotlab.model.default.grid import GRID_DAYS, from_logit, pct_per_logit, to_logit
from depotlab.model.default.points import Points

GRID_FROM_ZERO = np.append(0.0, GRID_DAYS)
# Student's t with 5 degrees of freedom at the spread's levels, scaled to a normal 90% band: misses have long tails.
LEVEL_SCORES = (BAND_SCORE / 2.015 * np.array([-3.365, -2.015, -0.727, 0, 0.727, 2.015, 3.365])).astype(np.float32)
# Up to this many rows, the quantiles are kept. They take 3 kB a row.
MAX_HELD_ROWS = 5_000


def spread_of(belief: Belief, widenings: Floats, points: Mapping[int, Points], constants: Constants) -> Spread:
    """Each row's doubt is multiplied by its calibrated widening. `points` are by row."""
    forecasts = _Quantiles(belief, widenings.astype(np.float32), {}, constants)
    forecasts_pct = Spread(GRID_FROM_ZERO, forecasts.take(list(points))).quantiles_pct
    detailed = {}
    for forecast_pct, (row, own) in zip(forecasts_pct, points.items(), strict=True):
        detailed[row] = _through_points(forecast_pct, own, constants)
    quantiles = replace(forecasts, detailed=detailed)
    if len(quantiles) > MAX_HELD_ROWS:
        return Spread(GRID_FROM_ZERO, quantiles, detailed)
    return Spread(GRID_FROM_ZERO, Spread(GRID_FROM_ZERO, quantiles).quantiles_pct, detailed)


@dataclass(frozen=True, eq=False)
class _Quantiles:
    """A belief's quantiles on the shared grid, worked out when they are read."""

    belief: Belief
    widenings: Floats
    detailed: Mapping[int, Spread]
    """By row, those of a measured batch."""
    constants: Constants

    def __len__(self) -> int:
        return len(self.widenings)

    def take(self, rows: Rows) -> "_Quantiles":
        detailed = detailed_among(self.detailed, rows, len(self))
        return _Quantiles(self.belief.take(rows), self.widenings[rows], detailed, self.constants)

    def at_levels(self, levels: Levels) -> Floats:
        scores = LEVEL_SCORES[levels]
        middle = to_logit(self.belief.middle_pct)
        sd_below = self._with_assay(self.belief.sd_below) if (scores < 0).any() else 0
        sd_above = self._with_assay(self.belief.sd_above) if (scores > 0).any() else 0
        time_first_pct = np.zeros((len(GRID_FROM_ZERO), len(scores), len(self)), np.float32)
        for at, score in enumerate(scores):
            time_first_pct[1:, at] = from_logit(middle + score * (sd_below if score < 0 else sd_above)).T
        stop_falling(time_first_pct)
        quantiles_pct = time_first_pct.T
        for row, own in self.detailed.items():
            quantiles_pct[row] = own.quantiles_pct[0, levels][:, np.searchsorted(own.grid_days, GRID_FROM_ZERO)]
        return quantiles_pct

    def _with_assay(self, sd: Floats) -> Floats:
        middle_pct = self.belief.middle_pct
        assay_sd = assay_sd_pct(middle_pct, self.constants) / pct_per_logit(middle_pct)
        return np.asarray(np.sqrt((self.widenings[:, None] * sd) ** 2 + assay_sd**2))


def assay_sd_pct(release_pct: Floats, constants: Constants) -> Floats:
    """The scatter of one measurement."""
    return np.asarray(constants.assay_sd_pct + constants.assay_sd_share * release_pct)


def widening_needed(
    measured_pct: Floats, middle_pct: Floats, sd_below: Floats, sd_above: Floats, constants: Constants
) -> Floats:
    """For each measured point, the least widening that would bring it inside the band."""
    miss = to_logit(measured_pct) - to_logit(middle_pct)
    assay_sd = assay_sd_pct(middle_pct, constants) / pct_per_logit(middle_pct)
    sd_needed = np.sqrt(np.maximum((miss / BAND_SCORE) ** 2 - assay_sd**2, 0))
    return np.asarray(sd_needed / np.maximum(np.where(miss > 0, sd_above, sd_below), 1e-6))


def _through_points(forecast_pct: Floats, points: Points, constants: Constants) -> Spread:
    """One batch on a grid that has its own days: its measurements up to the last, and nothing lower after."""
    days, order = np.unique(np.append(GRID_DAYS, points.time_days), return_index=True)
    past_days = days[days <= points.last_days]
    middle_pct = np.append(points.on_grid_pct, points.rising_pct)[order][: len(past_days)]

    # Between two points far apart, release may have come early or late.
    after = np.maximum(np.searchsorted(points.time_days, past_days), 1)
    sparseness = 1 - np.sqrt(points.time_days[after - 1] / points.time_days[after])
    room_pct = np.minimum(points.rising_pct[after] - middle_pct, middle_pct - points.rising_pct[after - 1])
    sd_pct = assay_sd_pct(middle_pct, constants) + 0.6 * sparseness * np.maximum(room_pct, 0)
    # Where the points fall, the band takes in both the high and the low ones.
    scatter_pct = np.interp(past_days, points.time_days, points.scatter_pct)
    scores = NORMAL_SCORES[:, None]
    past_pct = middle_pct + scores * (sd_pct + scatter_pct / BAND_SCORE)

    ahead_pct = interpolate_last_axis(days[len(past_days) :], GRID_FROM_ZERO, forecast_pct)
    ahead_pct = np.maximum(ahead_pct + np.minimum(scores, 0) * scatter_pct[-1] / BAND_SCORE, past_pct[:, -1:])
    quantiles_pct = np.hstack([past_pct, ahead_pct]).clip(0, 100)
    quantiles_pct[:, 0] = 0
    # Lower levels give way downwards and upper ones upwards, so that no point is pushed out of the band.
    lowered_pct = np.minimum.accumulate(quantiles_pct[:, ::-1], axis=1)[:, ::-1]
    raised_pct = np.maximum.accumulate(quantiles_pct, axis=1)
    return Spread(days, np.where(scores < 0, lowered_pct, raised_pct)[None])
