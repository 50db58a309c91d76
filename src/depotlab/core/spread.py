"""Uncertain release curves: quantiles at each time, and whole curves drawn from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints, interpolate_last_axis, never_falling
from depotlab.core.curves import checked_times, days_to_reach
from depotlab.core.errors import InputError

LEVELS = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
LOWER, MIDDLE, UPPER = 1, 3, 5
BAND = [LOWER, MIDDLE, UPPER]
NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
# Both fit the errors on held-out studies: how far apart in log time two points of a curve have little in common,
# and that a curve which is near its middle at one time tends to be so at all (Student's t, 4 degrees of freedom).
MEMORY_LOG_DAYS = 2.0
FREEDOM = 4
CURVES_AT_ONCE = 500

Rows = Ints | list[int] | slice
Levels = list[int] | slice


class DeferredQuantiles(Protocol):
    """Works out quantiles when they are read, for more curves than could all be held with every level."""

    def __len__(self) -> int: ...

    def take(self, rows: Rows) -> "DeferredQuantiles":
        """Of some of the curves."""

    def at_levels(self, levels: Levels) -> Floats:
        """(curve, level, grid)"""


@dataclass(frozen=True, eq=False)
class Spread:
    """What is believed about several curves. Lines are straight between grid times and level after the last."""

    grid_days: Floats
    """Rising times that start at 0."""
    source: Floats | DeferredQuantiles
    """`quantiles_pct`, or what works them out."""
    detailed: Mapping[int, "Spread"] = field(default_factory=dict)
    """By row, a measured curve again, on a grid that also has its own days. No shared grid could pass through all."""

    def __post_init__(self) -> None:
        shape = (len(LEVELS), len(self.grid_days))
        if self.grid_days[0] != 0 or (isinstance(self.source, np.ndarray) and self.source.shape[1:] != shape):
            raise InputError("A spread needs a grid that starts at 0, and quantiles shaped (curve, level, grid).")

    @classmethod
    def from_rough(cls, grid_days: Floats, quantiles_pct: Floats) -> "Spread":
        """Bring a model's raw quantiles to the curve rules. `grid_days` leaves out time 0, which is added."""
        rising_pct = never_falling(np.sort(quantiles_pct, axis=1).clip(0, 100))
        return cls(np.append(0.0, grid_days), np.pad(rising_pct, [(0, 0), (0, 0), (1, 0)]))

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def quantiles_pct(self) -> Floats:
        """(curve, LEVELS, grid): from 0, never falling in time or level, at most 100."""
        return self.source if isinstance(self.source, np.ndarray) else np.concatenate([*self.parts(slice(None))])

    def parts(self, levels: Levels) -> Iterator[Floats]:
        """Some levels of `quantiles_pct`, a few curves at a time."""
        if isinstance(self.source, np.ndarray):
            yield self.source[:, levels]
            return
        for start in range(0, max(len(self), 1), CURVES_AT_ONCE):
            yield self.source.take(slice(start, start + CURVES_AT_ONCE)).at_levels(levels)

    def take(self, rows: Rows) -> "Spread":
        """The spread of some of the curves."""
        source = self.source[rows] if isinstance(self.source, np.ndarray) else self.source.take(rows)
        if not isinstance(source, np.ndarray) and len(source) <= CURVES_AT_ONCE:
            source = source.at_levels(slice(None))
        return Spread(self.grid_days, source, detailed_among(self.detailed, rows, len(self)))

    def quantiles_at(self, times_days: ArrayLike, levels: Levels = slice(None)) -> Floats:
        """(curve, level, time)"""
        times = checked_times(times_days)
        quantiles = np.concatenate([interpolate_last_axis(times, self.grid_days, part) for part in self.parts(levels)])
        for row, own in self.detailed.items():
            quantiles[row] = interpolate_last_axis(times, own.grid_days, own.quantiles_pct[0, levels])
        return quantiles

    def days_to_reach(self, level_pct: float) -> Floats:
        """(curve, earliest or middle or latest): when the band reaches a level; infinite where it never does."""
        days = np.concatenate([days_to_reach(level_pct, self.grid_days, part) for part in self.parts(BAND[::-1])])
        for row, own in self.detailed.items():
            days[row] = own.days_to_reach(level_pct)[0]
        return days

    def band(self, times_days: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The lower edge, middle and upper edge of the 90% band, each (curve, time)."""
        lines = self.quantiles_at(times_days, BAND)
        return lines[:, 0], lines[:, 1], lines[:, 2]

    def chance_below(self, level_pct: float, time_days: float) -> Floats:
        """For each curve, the chance that release is at most `level_pct` at that time."""
        quantiles = self.quantiles_at(time_days)[..., 0]
        return np.array([NormalDist().cdf(np.interp(level_pct, row, NORMAL_SCORES)) for row in quantiles])

    def sample(self, count: int = 200, times_days: ArrayLike | None = None, seed: int = 0) -> Floats:
        """Whole curves, (curve, count, time), on the grid unless times are given.

        Every curve takes the same random draws, so that recipes are compared on equal luck, and a recipe's
        samples depend neither on its neighbours nor on the times asked for.
        """
        scores = _shared_scores(tuple(self.grid_days.tolist()), count, seed)
        # With time first and the curves last, every step below works on whole rows of memory.
        below, share = _places_among_levels(scores.T, self.quantiles_pct)
        quantiles_pct = np.ascontiguousarray(self.quantiles_pct.T)
        times = np.arange(len(self.grid_days))[:, None]
        paths_pct = np.diff(quantiles_pct, axis=1)[times, below]
        paths_pct *= share[..., None]
        paths_pct += quantiles_pct[times, below]
        stop_falling(paths_pct)
        curves = paths_pct.T
        if times_days is None:
            return curves
        samples = interpolate_last_axis(checked_times(times_days), self.grid_days, curves)
        for row, own in self.detailed.items():
            limits = own.quantiles_at(times_days, [0, -1])[0]
            samples[row] = samples[row].clip(*limits)
        return samples

    def at_scores(self, times_days: Floats, scores: Floats) -> Floats:
        """Release (curve, draw, time) at standard normal scores (curve or 1, draw, time). Times are in any order."""
        order = np.argsort(times_days, kind="stable")
        release_pct = _at_scores(self.quantiles_at(times_days[order]), scores[..., order])
        return never_falling(release_pct)[..., np.argsort(order)]

    def followed_by(self, other: "Spread") -> "Spread":
        """The curves of both, on this one's grid."""
        is_same_grid = np.array_equal(self.grid_days, other.grid_days)
        others_pct = other.quantiles_pct if is_same_grid else other.quantiles_at(self.grid_days)
        detailed = {**self.detailed, **{len(self) + row: own for row, own in other.detailed.items()}}
        return Spread(self.grid_days, np.concatenate([self.quantiles_pct, others_pct]), detailed)


def detailed_among(detailed: Mapping[int, Spread], rows: Rows, count: int) -> dict[int, Spread]:
    """Those of some of `count` rows, under their new row numbers."""
    if not detailed:
        return {}
    taken = enumerate(np.arange(count)[rows].tolist())
    return {new_row: detailed[row] for new_row, row in taken if row in detailed}


def stop_falling(values: Floats) -> None:
    """As `never_falling`, in place and along the first axis. On large arrays, this loop is several times as quick."""
    from_above = values.copy()
    for at in range(1, len(values)):
        np.maximum(from_above[at], from_above[at - 1], out=from_above[at])
        np.minimum(values[-at - 1], values[-at], out=values[-at - 1])
    values += from_above
    values *= 0.5


def _places_among_levels(scores: Floats, quantiles_pct: Floats) -> tuple[Ints, Floats]:
    """The level below each score, and its share of the way to the next, as precise as the quantiles are."""
    position = np.interp(scores, NORMAL_SCORES, np.arange(len(LEVELS)))
    below = np.minimum(position.astype(int), len(LEVELS) - 2)
    return below, (position - below).astype(quantiles_pct.dtype)


def _at_scores(quantiles_pct: Floats, scores: Floats) -> Floats:
    below, share = _places_among_levels(scores, quantiles_pct)
    start = np.take_along_axis(quantiles_pct, below, axis=1)
    return np.asarray(start + share * (np.take_along_axis(quantiles_pct, below + 1, axis=1) - start))


def correlation_root(times_days: Floats) -> Floats:
    """The Cholesky root of the correlation between a curve's errors at some times (Matérn 3/2 in log time)."""
    log_days = np.log(times_days)
    distance = np.sqrt(3) * np.abs(log_days[:, None] - log_days) / MEMORY_LOG_DAYS
    return np.asarray(np.linalg.cholesky((1 + distance) * np.exp(-distance) + 1e-9 * np.eye(len(log_days))))


def path_scores(times_days: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(draw, time): smooth standard normal paths, in mirrored pairs."""
    pairs = (count + 1) // 2
    paths = rng.standard_normal((pairs, len(times_days))) @ correlation_root(times_days).T
    half = _normal_scores(paths / np.sqrt(rng.chisquare(FREEDOM, (pairs, 1)) / FREEDOM))
    return np.concatenate([half, -half])[:count]


@lru_cache(maxsize=4)
def _shared_scores(grid_days: tuple[float, ...], count: int, seed: int) -> Floats:
    """(draw, grid), which many calls for a few curves each ask for again."""
    return np.pad(path_scores(np.array(grid_days[1:]), count, np.random.default_rng(seed)), [(0, 0), (1, 0)])


def _normal_scores(student: Floats) -> Floats:
    """By way of the closed form of the distribution for 4 degrees of freedom."""
    ratio = student / np.sqrt(1 + student**2 / 4)
    scores = np.linspace(-3, 3, 61)
    return np.interp(0.5 + 3 / 8 * ratio * (1 - ratio**2 / 12), [NormalDist().cdf(score) for score in scores], scores)
