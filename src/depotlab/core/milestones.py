"""The figures that a formulator reads off a curve, each with its 90% interval."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.spread import Spread

SLOW_LIMIT_PCT = 20.0
SLOW_DAY = 3.0
BURST_TYPE_AUC = 0.5
# A study ends when little is left to come out; a predicted one is taken to end at this share of its final level.
STUDY_END_SHARE = 0.85
CURVES_AT_ONCE = 100


def milestones(spread: Spread) -> pd.DataFrame:
    """One row for each curve. A time is infinite where that edge of the band never reaches the level.

    For curves that never fall, the times at which the band's edges cross a level are exactly the quantiles of
    the sampled curves' crossing times, so only the area needs samples.
    """
    starts = range(0, len(spread), CURVES_AT_ONCE)
    return pd.concat([_milestones(spread.take(slice(at, at + CURVES_AT_ONCE))) for at in starts], ignore_index=True)


def _milestones(spread: Spread) -> pd.DataFrame:
    columns: dict[str, Floats] = {}

    def add(name: str, unit: str, lower: Floats, middle: Floats, upper: Floats) -> None:
        columns.update({f"{name}{unit}": middle, f"{name}_lower{unit}": lower, f"{name}_upper{unit}": upper})

    add("burst", "_pct", *(line[:, 0] for line in spread.band([1.0])))
    for level in (50, 80):
        add(f"t{level}", "_days", *spread.days_to_reach(level).T)
    add("day3", "_pct", *(line[:, 0] for line in spread.band([SLOW_DAY])))
    columns["slow_chance"] = (spread.sample(times_days=[SLOW_DAY], same_scatter=True) <= SLOW_LIMIT_PCT).mean(
        axis=(1, 2)
    )
    areas = normalised_auc(spread.grid_days, spread.sample(same_scatter=True))
    add("auc", "", *np.quantile(areas, [0.05, 0.5, 0.95], axis=1))
    columns["burst_type_chance"] = (areas > BURST_TYPE_AUC).mean(axis=1)
    return pd.DataFrame(columns, dtype=float)


def normalised_auc(grid_days: Floats, release_pct: Floats) -> Floats:
    """The area under rising lines (..., grid) up to the study's end, as a share of the enclosing rectangle.

    Steady release gives 0.5, a burst more, and a lag less.
    """
    share = release_pct / np.maximum(STUDY_END_SHARE * release_pct[..., -1:], 1e-9)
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
