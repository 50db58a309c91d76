"""Uncertain release curves: whole curves drawn at random, and their quantiles at each time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints, interpolate_last_axis, never_falling
from depotlab.core.curves import checked_times, days_to_reach
from depotlab.core.errors import InputError

LEVELS = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
LOWER, MIDDLE, UPPER = 1, 3, 5
BAND = [LOWER, MIDDLE, UPPER]
NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
DRAWS = 200
"""Behind every band."""

Rows = Ints | list[int] | slice


class Spread(ABC):
    """The distribution of several curves. Every curve in it starts at 0, never falls and ends at 100% or less."""

    grid_days: Floats
    """Rising times from 0 that show the curves whole. They are level after the last."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows) -> "Spread":
        """The spread of some of the curves."""

    @abstractmethod
    def quantiles_at(self, times_days: ArrayLike) -> Floats:
        """(curve, LEVELS, time)"""

    @abstractmethod
    def sample(
        self, count: int = DRAWS, times_days: ArrayLike | None = None, seed: int = 0, *, same_scatter: bool = False
    ) -> Floats:
        """Whole curves, (curve, draw, time), on the grid unless times are given.

        One draw is one way that the laboratory could behave, for all curves at once. So it is in every call with the
        same measurements, `count` and `seed`. Each batch scatters on its own about that, unless `same_scatter` gives
        all the same random numbers, which ranks recipes more surely.
        """

    def sample_outcomes(self, count: int = DRAWS, seed: int = 0, *, same_scatter: bool = False) -> dict[str, Floats]:
        """By outcome, (curve, draw), from the same draws as `sample`. NaN where it is neither given nor predicted."""
        return {}

    @property
    def quantiles_pct(self) -> Floats:
        """(curve, LEVELS, grid)"""
        return self.quantiles_at(self.grid_days)

    def band(self, times_days: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The lower edge, middle and upper edge of the 90% band, each (curve, time)."""
        lines = self.quantiles_at(times_days)
        return lines[:, LOWER], lines[:, MIDDLE], lines[:, UPPER]

    def days_to_reach(self, level_pct: float) -> Floats:
        """(curve, earliest or middle or latest): when the band reaches a level; infinite where it never does."""
        return days_to_reach(level_pct, self.grid_days, self.quantiles_pct[:, BAND[::-1]])


@dataclass(frozen=True, eq=False)
class Quantiles(Spread):
    """Curves that are known only by their quantiles, with straight lines between the grid's times."""

    grid_days: Floats
    lines_pct: Floats
    """(curve, LEVELS, grid)"""

    def __post_init__(self) -> None:
        if self.grid_days[0] != 0 or self.lines_pct.shape[1:] != (len(LEVELS), len(self.grid_days)):
            raise InputError("A spread needs a grid that starts at 0, and quantiles shaped (curve, level, grid).")

    @classmethod
    def from_rough(cls, grid_days: Floats, quantiles_pct: Floats) -> "Quantiles":
        """Bring a model's raw quantiles to the curve rules. `grid_days` leaves out time 0, which is added."""
        rising_pct = never_falling(np.sort(quantiles_pct, axis=1).clip(0, 100))
        return cls(np.append(0.0, grid_days), np.pad(rising_pct, [(0, 0), (0, 0), (1, 0)]))

    def __len__(self) -> int:
        return len(self.lines_pct)

    def take(self, rows: Rows) -> "Quantiles":
        return Quantiles(self.grid_days, self.lines_pct[rows])

    def quantiles_at(self, times_days: ArrayLike) -> Floats:
        return interpolate_last_axis(checked_times(times_days), self.grid_days, self.lines_pct)

    def sample(
        self, count: int = DRAWS, times_days: ArrayLike | None = None, seed: int = 0, *, same_scatter: bool = False
    ) -> Floats:
        """Nothing says how times go together, so each draw stays at one quantile."""
        quantiles_pct = self.lines_pct if times_days is None else self.quantiles_at(times_days)
        rng = np.random.default_rng(seed)
        scores = rng.permutation(even_scores(count))
        curves_pct = interpolate_last_axis(scores, NORMAL_SCORES, quantiles_pct.swapaxes(1, 2)).swapaxes(1, 2)
        if same_scatter:
            return curves_pct
        orders = rng.random((len(self), count)).argsort(axis=1)
        return np.take_along_axis(curves_pct, orders[..., None], axis=1)


def even_scores(count: int) -> Floats:
    """The standard normal distribution, as rising values that are equally likely."""
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


def quantiles_of(draws: Floats) -> Floats:
    """(..., LEVELS), from (..., draw). The middle is the mean of the central 60%, as the median is less steady."""
    count = draws.shape[-1]
    ordered = np.sort(draws, axis=-1)
    quantiles = interpolate_last_axis(LEVELS, (np.arange(count) + 0.5) / count, ordered)
    middles = ordered[..., count // 5 : count - count // 5].mean(axis=-1)
    quantiles[..., MIDDLE] = middles.clip(quantiles[..., MIDDLE - 1], quantiles[..., MIDDLE + 1])
    return quantiles
