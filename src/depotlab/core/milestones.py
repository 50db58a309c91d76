"""The figures that a formulator reads off a curve, each with its 90% interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import days_to_reach
from depotlab.core.spread import BAND, Quantiles, Spread, quantiles_of

BURST_DAY = 1.0
SLOW_LIMIT_PCT = 20.0
SLOW_DAY = 3.0
BURST_TYPE_AUC = 0.5
# A study ends when little is left to come out; a predicted one is taken to end at this share of its final level.
STUDY_END_SHARE = 0.85
# The final level is read at this multiple of the time to half release, but not before this day.
FINAL_HALF_TIMES = 2.5
EARLIEST_FINAL_DAY = 28
CURVES_AT_ONCE = 40


def milestones(spread: Spread, sampled_days: Sequence[Floats] | None = None) -> pd.DataFrame:
    """One row for each curve. A time is infinite where that edge of the band never reaches the level.

    `sampled_days` are each curve's own, if it was measured: no shared grid could pass through all their points.
    """
    own_days = [np.empty(0)] * len(spread) if sampled_days is None else sampled_days
    chunks = [slice(at, at + CURVES_AT_ONCE) for at in range(0, len(spread), CURVES_AT_ONCE)]
    parts = [_milestones(spread.take(rows), own_days[rows]) for rows in chunks]
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, dtype=float)


def _milestones(spread: Spread, own_days: Sequence[Floats]) -> dict[str, Floats]:
    days = np.unique(np.concatenate([spread.grid_days, [BURST_DAY, SLOW_DAY], *own_days]))
    curves_pct = spread.sample(times_days=days, same_scatter=True)
    if isinstance(spread, Quantiles):
        bands_pct = spread.quantiles_at(days)[:, BAND]
    else:
        bands_pct = quantiles_of(np.ascontiguousarray(curves_pct.swapaxes(1, 2))).swapaxes(1, 2)[:, BAND]
    on_grid = np.searchsorted(days, spread.grid_days)
    burst_at, slow_at = np.searchsorted(days, [BURST_DAY, SLOW_DAY])
    columns: dict[str, Floats] = {}

    def add(name: str, unit: str, lower: Floats, middle: Floats, upper: Floats) -> None:
        columns.update({f"{name}{unit}": middle, f"{name}_lower{unit}": lower, f"{name}_upper{unit}": upper})

    add("burst", "_pct", *bands_pct[..., burst_at].T)
    for level in (50, 80):
        # Curves never fall, so the band's edges cross a level at the quantiles of the curves' crossing times.
        crossings = days_to_reach(level, spread.grid_days, bands_pct[:, ::-1][..., on_grid])
        for row in [row for row, own in enumerate(own_days) if len(own)]:
            places = np.union1d(on_grid, np.searchsorted(days, own_days[row]))
            crossings[row] = days_to_reach(level, days[places], bands_pct[row, ::-1][:, places])
        add(f"t{level}", "_days", *crossings.T)
    add("day3", "_pct", *bands_pct[..., slow_at].T)
    columns["slow_chance"] = (curves_pct[..., slow_at] <= SLOW_LIMIT_PCT).mean(axis=1)
    areas = normalised_auc(spread.grid_days, curves_pct[..., on_grid])
    add("auc", "", *np.quantile(areas, [0.05, 0.5, 0.95], axis=1))
    columns["burst_type_chance"] = (areas > BURST_TYPE_AUC).mean(axis=1)
    return columns


def final_level_pct(grid_days: Floats, release_pct: Floats) -> Floats:
    """(..., 1): where rising lines (..., grid) level off. A study does not wait for years of creep."""
    half_days = days_to_reach(0.5, grid_days, release_pct / np.maximum(release_pct[..., -1:], 1e-9))
    final_days = np.maximum(FINAL_HALF_TIMES * half_days, EARLIEST_FINAL_DAY)
    places = np.interp(final_days, grid_days, np.arange(len(grid_days)))[..., None]
    before = np.minimum(places.astype(int), len(grid_days) - 2)
    low, high = (np.take_along_axis(release_pct, at, axis=-1) for at in (before, before + 1))
    return np.asarray(np.maximum(low + (places - before) * (high - low), 1e-9), release_pct.dtype)


def normalised_auc(grid_days: Floats, release_pct: Floats) -> Floats:
    """The area under rising lines (..., grid) up to the study's end, as a share of the enclosing rectangle.

    Steady release gives 0.5, a burst more, and a lag less.
    """
    share = release_pct / (STUDY_END_SHARE * final_level_pct(grid_days, release_pct))
    # The area to the left of the line is the mean time of release, which needs no cut at the end day.
    rises = np.diff(np.minimum(share, 1))
    midpoints_days = ((grid_days[:-1] + grid_days[1:]) / 2).astype(share.dtype)
    mean_days = np.einsum("...t,t->...", rises, midpoints_days)

    # The study ends within one step, whose rise therefore comes earlier than at its midpoint.
    last_step = np.minimum((share[..., 1:] < 1).sum(axis=-1, keepdims=True), len(grid_days) - 2)
    start = np.take_along_axis(share, last_step, axis=-1)[..., 0]
    end = np.take_along_axis(share, last_step + 1, axis=-1)[..., 0]
    step_days = np.diff(grid_days)[last_step[..., 0]]
    unused_days = step_days * (1 - np.clip((1 - start) / np.maximum(end - start, 1e-9), 0, 1))
    mean_days = mean_days - (np.minimum(end, 1) - start) * unused_days / 2
    return np.asarray(1 - mean_days / (grid_days[last_step[..., 0] + 1] - unused_days))
