"""Measured release curves, and times on them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.conditions import Conditions, condition_keys, curve_numbers, curve_table
from depotlab.core.errors import InputError

MAX_DAYS = 36_500.0
# Release that never passes this may be written as fractions.
FRACTION_CEILING = 1.5
# An extended-release test runs to this, or to a plateau.
FINISHED_PCT = 80.0
COMPLETE_PCT = 90.0
"""From here on a batch has so little left to release that its study has told all."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One batch's mean release under one set of conditions, at rising times. It may dip, or pass 100%."""

    name: str
    time_days: Floats
    release_pct: Floats
    conditions: Conditions = field(default_factory=dict)
    batch: str = ""
    """By default its `name`, which says more only where the batch has several curves."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "batch", self.batch or self.name)
        if len(self.time_days) != len(self.release_pct) or not len(self.time_days):
            raise InputError(f"{self.name}: expected one release value for each time, and at least one.")
        if self.time_days[0] < 0 or not (np.diff(self.time_days) > 0).all():
            raise InputError(f"{self.name}: expected times that rise from 0 or later.")

    def at(self, times_days: ArrayLike) -> Floats:
        """Release by straight lines between the points, from 0% at time 0, and level after the last."""
        later = self.time_days > 0
        times = np.asarray(times_days, dtype=float)
        known_days = np.append(0, self.time_days[later])
        known_pct = np.append(0, self.release_pct[later])
        return np.asarray(np.interp(times, known_days, known_pct))

    def shares_points_with(self, other: "Curve") -> bool:
        """Whether the two agree on every day after 0 on which both were sampled, and there is such a day."""
        days = np.intersect1d(self.time_days[self.time_days > 0], other.time_days)
        return bool(len(days)) and np.allclose(self.at(days), other.at(days))

    def until(self, day: float) -> "Curve | None":
        """What had been measured by that day; None if nothing after time 0 had."""
        count = int(np.searchsorted(self.time_days, day, side="right"))
        if not count or self.time_days[count - 1] == 0:
            return None
        return replace(self, time_days=self.time_days[:count], release_pct=self.release_pct[:count])


def curves_of(release: pd.DataFrame) -> dict[str, Curve]:
    """The curves of a tidy release table in order of appearance. Replicates and repeated times are averaged."""
    if release.empty:
        return {}
    # Sorted arrays, as a groupby for each of thousands of curves is slow.
    numbers = curve_numbers(release)
    about = curve_table(release, numbers)
    days = release["time_days"].to_numpy(float)
    order = np.lexsort((days, numbers))
    numbers = numbers[order]
    days = days[order]
    release_pct = release["release_pct"].to_numpy(float)[order]

    is_new_point = np.append(True, (np.diff(numbers) != 0) | (np.diff(days) != 0))
    point_starts = np.flatnonzero(is_new_point)
    mean_pct = np.add.reduceat(release_pct, point_starts) / np.diff(point_starts, append=len(days))
    curve_starts = np.flatnonzero(np.diff(numbers[point_starts])) + 1
    each_days = np.split(days[point_starts], curve_starts)
    each_pct = np.split(mean_pct, curve_starts)

    keys = condition_keys(release)
    curves = {}
    rows = zip(about.index.tolist(), about.to_numpy(object), about.notna().to_numpy(), strict=True)
    for (name, values, is_stated), own_days, own_pct in zip(rows, each_days, each_pct, strict=True):
        conditions = {key: values[at] for at, key in enumerate(keys, 1) if is_stated[at]}
        curves[name] = Curve(name, own_days, own_pct, conditions, batch=values[0])
    return curves


def checked_times(times_days: ArrayLike) -> Floats:
    """Times that a user asked for, in their order."""
    try:
        times = np.asarray(times_days, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"times_days is {times_days!r}, expected numbers of days such as [1, 3, 7].") from error
    if not len(times):
        raise InputError("times_days is empty, expected at least one day.")
    bad = times[~((times >= 0) & (times <= MAX_DAYS))]
    if len(bad):
        raise InputError(f"times_days holds {bad[0]:g}, expected 0 to {MAX_DAYS:,.0f} days.")
    return times


def days_to_reach(level_pct: float, grid_days: Floats, release_pct: Floats) -> Floats:
    """When rising lines (..., grid) first reach a level; infinity where they never do."""
    after = np.argmax(release_pct >= level_pct, axis=-1, keepdims=True)
    before = np.maximum(after - 1, 0)
    low, high = (np.take_along_axis(release_pct, index, axis=-1) for index in (before, after))
    share = (level_pct - low) / np.maximum(high - low, 1e-12)
    days = grid_days[before] + share * (grid_days[after] - grid_days[before])
    return np.where(high >= level_pct, days, np.inf)[..., 0]
