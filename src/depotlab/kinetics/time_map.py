"""Fitting the map from accelerated to real time, on the times at which two tests reach the same release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depotlab.core.arrays import Floats, never_falling
from depotlab.core.curves import Curve, days_to_reach

LEVEL_COUNT = 15
LEAST_EXPONENT = 0.05
GAS_CONSTANT_KJ = 0.008314462


@dataclass(frozen=True, eq=False)
class Test:
    """An accelerated curve, with its real-time partner if it has one."""

    curve: Curve
    partner: Curve | None
    temperature_c: float | None


@dataclass(frozen=True)
class TimeMap:
    """log real days = `log_factor` + `exponent` log accelerated days + `activation_kj_per_mol` × heat."""

    log_factor: float
    exponent: float
    activation_kj_per_mol: float | None
    real_time_c: float

    def real_days(self, days: Floats, temperature_c: float | None = None) -> Floats:
        """The real time that some accelerated time stands for."""
        gain = (self.activation_kj_per_mol or 0) * _heat(temperature_c, self.real_time_c)
        return np.asarray(np.exp(self.log_factor + gain) * days**self.exponent)


class Gap(NamedTuple):
    """Between a mapped curve and its real-time partner, in points of release."""

    rms_pct: float
    widest_pct: float


@dataclass(frozen=True, eq=False)
class Pair:
    """One batch in both tests, and when each reached the levels of release that both span."""

    test: Test
    real_time: Curve
    accelerated_log_days: Floats
    real_log_days: Floats

    @classmethod
    def of(cls, test: Test, real_time: Curve) -> "Pair":
        """From the two curves."""
        levels_pct = shared_levels(test.curve, real_time)
        return cls(test, real_time, _log_days_to(levels_pct, test.curve), _log_days_to(levels_pct, real_time))

    @property
    def log_factor(self) -> float:
        """The log of this batch's own acceleration."""
        return float((self.real_log_days - self.accelerated_log_days).mean())

    def log_misses(self, time_map: TimeMap) -> Floats:
        """At each level, the log of the real time over the mapped one."""
        mapped_days = time_map.real_days(np.exp(self.accelerated_log_days), self.test.temperature_c)
        return np.asarray(self.real_log_days - np.log(mapped_days))

    def gap(self, time_map: TimeMap) -> Gap:
        """At both curves' points, over the time that both cover."""
        mapped = in_real_time(self.test, time_map)
        days = np.union1d(mapped.time_days, self.real_time.time_days)
        last_day = min(mapped.time_days[-1], self.real_time.time_days[-1])
        days = days[(days > 0) & (days <= last_day)]
        # Before its first sample, a curve's burst is unknown.
        first_day = max(mapped.time_days[1], from_zero(self.real_time).time_days[1])
        days = days[days >= min(first_day, days[-1])]
        gaps_pct = np.abs(mapped.at(days) - self.real_time.at(days))
        return Gap(float(np.sqrt(np.mean(gaps_pct**2))), float(gaps_pct.max()))


def fit_map(pairs: Sequence[Pair], has_power: bool, is_arrhenius: bool, real_time_c: float) -> TimeMap:
    """By least squares on the log of the acceleration, at every level of every pair."""
    accelerated = np.concatenate([pair.accelerated_log_days for pair in pairs])
    real = np.concatenate([pair.real_log_days for pair in pairs])
    terms: dict[str, Floats] = {"constant": np.ones(len(real))}
    if has_power:
        terms["time"] = accelerated
    if is_arrhenius:
        terms["heat"] = np.repeat([_heat(pair.test.temperature_c, real_time_c) for pair in pairs], LEVEL_COUNT)
    solution, *_ = np.linalg.lstsq(np.column_stack(list(terms.values())), real - accelerated)
    slopes = dict(zip(terms, solution.tolist(), strict=True))
    return TimeMap(
        log_factor=slopes["constant"],
        exponent=max(1 + slopes.get("time", 0.0), LEAST_EXPONENT),
        activation_kj_per_mol=slopes.get("heat"),
        real_time_c=real_time_c,
    )


def in_real_time(test: Test, time_map: TimeMap) -> Curve:
    """An accelerated curve from the origin, on the real days that it stands for."""
    curve = from_zero(test.curve)
    return Curve(curve.name, time_map.real_days(curve.time_days, test.temperature_c), curve.release_pct)


def from_zero(curve: Curve) -> Curve:
    """From the origin, with dips evened out."""
    later = curve.time_days > 0
    rising = never_falling(np.append(0, curve.release_pct[later].clip(0)))
    return Curve(curve.name, np.append(0, curve.time_days[later]), rising)


def shared_levels(accelerated: Curve, real_time: Curve) -> Floats:
    """The levels that both curves span, short of a plateau where times are vague."""
    both = [from_zero(accelerated), from_zero(real_time)]
    high = 0.95 * min(curve.release_pct[-1] for curve in both)
    first_sampled = max(curve.release_pct[:2].max() for curve in both)
    low = max(0.05 * high, first_sampled)
    return np.linspace(min(low, high), high, LEVEL_COUNT)


def _log_days_to(levels_pct: Floats, curve: Curve) -> Floats:
    rising = from_zero(curve)
    return np.log(days_to_reach(0, rising.time_days, rising.release_pct - levels_pct[:, None]))


def _heat(temperature_c: float | None, real_time_c: float) -> float:
    if temperature_c is None:
        return 0.0
    return (1 / (real_time_c + 273.15) - 1 / (temperature_c + 273.15)) / GAS_CONSTANT_KJ
