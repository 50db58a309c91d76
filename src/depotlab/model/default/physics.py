"""Polymer physics: how a recipe and its test stretch a curve in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.columns import numbers_of, texts_of
from depotlab.core.formulations import USUAL_CONDITIONS
from depotlab.model.default.constants import Constants
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, values_at

FACTORS = ("polymer_mw_kda", "lactide_pct", "end_cap", "particle_size_um", "temperature_c")
POLYMER_FACTORS = FACTORS[:3]
IS_POLYMER = np.isin(FACTORS, POLYMER_FACTORS)
WEIGHT = FACTORS.index("polymer_mw_kda")
LACTIDE = FACTORS.index("lactide_pct")
TEMPERATURE = FACTORS.index("temperature_c")
# The polymer hardly matters until water has got in, so its stretch sets in over about this long.
WETTING_DAYS = 0.5
SOLUBLE_KDA = 3
TIMED_PCT = 60


def factor_steps(recipes: pd.DataFrame, is_plga: Bools, temperatures_c: Floats) -> Floats:
    """(recipe, factor): steps from 50:50 PLGA of 30 kDa, 30 µm across, at 37 °C, in the units of `Constants.slopes`.

    NaN where a figure is not given, and for the figures of another polymer. Unknown ends lie between the two kinds.
    """
    ends = np.array(texts_of(recipes, "end_cap"))
    steps = {
        "polymer_mw_kda": _doublings_of_weight(numbers_of(recipes, "polymer_mw_kda")),
        "lactide_pct": (numbers_of(recipes, "lactide_pct") - 50) / 25,
        "end_cap": 0.5 * (ends == "ester") - 0.5 * (ends == "acid"),
        "particle_size_um": np.log2(numbers_of(recipes, "particle_size_um") / 30),
        "temperature_c": temperatures_c - USUAL_CONDITIONS["temperature_c"],
    }
    table = np.column_stack([steps[name] for name in FACTORS])
    table[np.ix_(~is_plga, IS_POLYMER)] = np.nan
    return table


def _doublings_of_weight(weight_kda: Floats) -> Floats:
    """Chains halve at a steady rate until they dissolve, so a doubling counts for less the longer they are already.
    The unit is one doubling at 30 kDa."""

    def log_halvings(kda: Floats | float) -> Floats:
        return np.asarray(np.log(np.log2(1 + kda / SOLUBLE_KDA)))

    one_doubling = log_halvings(30 * np.sqrt(2)) - log_halvings(30 / np.sqrt(2))
    return np.asarray((log_halvings(weight_kda) - log_halvings(30)) / one_doubling)


@dataclass(frozen=True, eq=False)
class Stretch:
    """How much slower each of some curves runs, in natural logs of time."""

    polymer: Floats
    """Leaves the burst alone."""
    whole: Floats
    """From size and temperature."""

    @classmethod
    def of(cls, steps: Floats, slopes: Floats) -> "Stretch":
        """For steps (recipe, factor) with no gaps."""
        effects = steps * slopes
        return cls(effects[:, IS_POLYMER].sum(axis=1), effects[:, ~IS_POLYMER].sum(axis=1))

    def source_log_days(self, log_days: Floats = LOG_GRID) -> Floats:
        """(curve, time): the time of the unstretched curve that each time shows."""
        return _earlier_by(log_days - self.whole[:, None], self.polymer[:, None])

    def stretched_log_days(self) -> Floats:
        """(curve, grid): the time to which each grid time of the unstretched curve is moved."""
        return np.asarray(_earlier_by(LOG_GRID, -self.polymer[:, None]) + self.whole[:, None])

    def applied(self, lines: Floats) -> Floats:
        """Lines (curve, grid), stretched."""
        return values_at(lines, self.source_log_days())

    def removed(self, lines: Floats) -> Floats:
        """The reverse of `applied`."""
        return values_at(lines, self.stretched_log_days())


def _polymer_clock(log_days: Floats) -> Floats:
    """Log time, but far faster within the wetting time, where a step on this clock is therefore short."""
    return np.asarray(log_days - WETTING_DAYS * np.exp(-log_days))


_FINE_LOG_DAYS = np.linspace(-8, 14, 441)
_FINE_CLOCK = _polymer_clock(_FINE_LOG_DAYS)


def _earlier_by(log_days: Floats, steps: Floats) -> Floats:
    return np.asarray(np.interp(_polymer_clock(log_days) - steps, _FINE_CLOCK, _FINE_LOG_DAYS))


def expected_slopes(constants: Constants) -> Floats:
    """In the order of `FACTORS`."""
    return np.array([constants.slopes[name].mean for name in FACTORS])


def slope_sds(constants: Constants) -> Floats:
    """In the order of `FACTORS`."""
    return np.array([constants.slopes[name].sd for name in FACTORS])


def slope_scatter(constants: Constants) -> Floats:
    """(factor, cause): how laboratories' slopes differ, for independent standard normal causes.

    Each slope has a cause of its own. One more is shared: where drug diffuses out, the whole polymer matters less.
    """
    shared = np.sqrt(constants.shared_slope_variance_share) * IS_POLYMER
    sds = slope_sds(constants)
    return np.column_stack([np.diag(sds * np.sqrt(1 - shared**2)), sds * shared])


def fit_slopes(steps: Floats, lines_pct: Floats, series: Ints, constants: Constants) -> Floats:
    """Slopes from how the time to 60% differs within each series: one study's batches of one drug.

    Across studies the effects hide, as people pair slow polymers with fast drugs. Each series counts as one
    laboratory, however many batches it has, and no slope falls below the guaranteed share of what was expected.
    """
    expected = expected_slopes(constants)
    sds = slope_sds(constants)
    timed = lines_pct[:, -1] > TIMED_PCT
    log_times = np.log(GRID_DAYS[(lines_pct > TIMED_PCT).argmax(axis=1)])
    # What laboratories share is known about twice as well as what one of them does.
    weight = np.diag((sds / 2) ** -2.0)
    pull = np.zeros(len(FACTORS))
    for number in np.flatnonzero(np.bincount(series[timed]) > 1):
        rows = np.flatnonzero(timed & (series == number))
        within = steps[rows] - steps[rows].mean(axis=0)
        residuals = log_times[rows] - log_times[rows].mean() - within @ expected
        information = within.T @ within / constants.batch_log_time_sd**2
        # The series has slopes of its own, which scatter about the shared ones.
        damping = np.linalg.inv(np.eye(len(FACTORS)) + information * sds**2)
        weight += damping @ information
        pull += damping @ within.T @ residuals / constants.batch_log_time_sd**2
    fitted = expected + np.linalg.solve(weight, pull)
    least = constants.guaranteed_physics_share * expected
    return np.asarray(np.where(expected > 0, np.maximum(fitted, least), np.minimum(fitted, least)))
