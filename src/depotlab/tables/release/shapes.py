"""Curves whose shape belies their header, in any language: they fall, or they are fractions among percentages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.tables.samples.samples import Samples

STARTED_PCT = 10.0
"""Release that has passed this does not fall back to 0, or to a hundredth of itself."""
STEEP_FALL_PCT = 25.0
SLIGHT_FALL_PCT = 4.0
NEARLY_ALL_PCT = 70.0
MAX_RISING_SHARE = 0.25
FINISHED_FRACTIONS = (0.6, 1.1)
"""Where a finished curve that is given in fractions ends."""
MIN_FRACTION_POINTS = 4


@dataclass(frozen=True, eq=False)
class Curves:
    """All points, curve after curve. Methods give an item for each curve, unless they say otherwise."""

    points: Samples
    order: Ints
    """Each point's position among the `points`."""
    opens_curve: Bools
    time_days: Floats
    release_pct: Floats

    @classmethod
    def of(cls, points: Samples, numbers: Ints | None = None) -> "Curves":
        """In the order of their `numbers`. By default each replicate in each column is a curve."""
        numbers = points.runs if numbers is None else numbers
        steps = np.diff(numbers)
        is_in_order = (steps >= 0).all() and (np.diff(points.time_days)[steps == 0] >= 0).all()
        order = np.arange(len(points)) if is_in_order else np.lexsort((points.time_days, numbers))
        opens_curve = np.diff(numbers[order], prepend=-1) != 0
        return cls(points, order, opens_curve, points.time_days[order], points.value[order])

    @cached_property
    def starts(self) -> Ints:
        """Where each curve's first point is."""
        return np.flatnonzero(self.opens_curve)

    @cached_property
    def ends(self) -> Ints:
        """Where each curve's last point is."""
        return np.asarray(np.append(self.starts[1:], len(self.order)) - 1)

    @cached_property
    def first_points(self) -> Ints:
        """Each curve's first point, as a position among the `points`."""
        return self.order[self.starts]

    @cached_property
    def repeats_time(self) -> Bools:
        """For each point, whether the one before it in its curve is at the same time."""
        return np.asarray(~self.opens_curve & (np.diff(self.time_days, prepend=0) == 0))

    @cached_property
    def steps_pct(self) -> Floats:
        """For each point, the change from the one before; 0 for a curve's first."""
        return np.where(self.opens_curve, 0, np.diff(self.release_pct, prepend=0))

    def total(self, values: Floats | Bools) -> Floats:
        """The sum of its points' values."""
        return np.add.reduceat(values.astype(float), self.starts)

    def highest(self, values: Floats) -> Floats:
        """The greatest of its points' values."""
        return np.maximum.reduceat(values, self.starts)

    def lowest(self, values: Floats) -> Floats:
        """The least of its points' values."""
        return np.minimum.reduceat(values, self.starts)


def falls_steeply(curves: Curves) -> Bools:
    """Curves that no noise or loss of drug explains, even among others that rise."""
    drop = curves.release_pct[curves.starts] - curves.release_pct[curves.ends]
    return (drop >= STEEP_FALL_PCT) & _mostly_falls(curves)


def falls(curves: Curves) -> Bools:
    """Curves that look like the drug remaining, or like each interval's own release."""
    first = curves.release_pct[curves.starts]
    last = curves.release_pct[curves.ends]
    top = curves.highest(curves.release_pct)
    has_three_points = curves.ends - curves.starts >= 2
    is_remaining = (first >= NEARLY_ALL_PCT) & (first - last >= SLIGHT_FALL_PCT) & _mostly_falls(curves)
    starts_full = (first >= NEARLY_ALL_PCT) & (curves.time_days[curves.starts] == 0) & (last < first)
    is_per_interval = (last < top / 2) & (top - last >= SLIGHT_FALL_PCT)
    return np.asarray(starts_full | (has_three_points & (is_remaining | is_per_interval)) | falls_steeply(curves))


def _mostly_falls(curves: Curves) -> Bools:
    upward = curves.total(curves.steps_pct.clip(0))
    either_way = curves.total(np.abs(curves.steps_pct))
    return upward <= MAX_RISING_SHARE * either_way


def looks_like_fractions(curves: Curves) -> Bools:
    """Curves that rise steadily to about 1, as a whole release does in fractions."""
    is_sample = curves.time_days > 0
    top = curves.highest(curves.release_pct)
    first = curves.lowest(np.where(is_sample, curves.release_pct, np.inf))
    ends_near_one = (top >= FINISHED_FRACTIONS[0]) & (top <= FINISHED_FRACTIONS[1])
    rises_steadily = (curves.lowest(curves.steps_pct) > -0.05) & (first <= top / 2)
    return ends_near_one & rises_steadily & (curves.total(is_sample) >= MIN_FRACTION_POINTS - 1)


def switches_unit(curves: Curves, is_lenient: bool) -> Bools:
    """For each point, whether it looks like a fraction after percentages or, unless lenient, before them."""
    values = curves.release_pct
    before = values - curves.steps_pct
    # The drug remaining does come down to 1%.
    starts_low = (values[curves.starts] < NEARLY_ALL_PCT)[np.cumsum(curves.opens_curve) - 1]
    drops = starts_low & (before >= STARTED_PCT) & (values <= FINISHED_FRACTIONS[1]) & (100 * values >= 0.8 * before)
    rose_as_fraction = (curves.steps_pct >= 0.05) & (values >= STARTED_PCT / 100) & (values <= 1)
    jumps_next = np.append((values[1:] >= 100 * values[:-1]) & ~curves.opens_curve[1:], False)
    return np.asarray(drops if is_lenient else drops | (rose_as_fraction & jumps_next))


def placeholders(points: Samples) -> Bools:
    """For each point, whether it is a zero at a curve's end, as formulas show in the rows that are still empty."""
    is_zero: Bools = (points.value == 0) & (points.time_days > 0)
    if not is_zero.any():
        return is_zero
    curves = Curves.of(points)
    last_value_days = curves.highest(np.where(is_zero[curves.order], -np.inf, curves.time_days))
    has_started = curves.highest(curves.release_pct) > STARTED_PCT
    return np.asarray(is_zero & (points.time_days > last_value_days[points.runs]) & has_started[points.runs])
