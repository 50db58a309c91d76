"""Polymer physics: how a recipe and its test shift a curve in log time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.columns import numbers_of, texts_of
from depotlab.core.formulations import USUAL_CONDITIONS
from depotlab.model.default import priors


@dataclass(frozen=True)
class Factor:
    """What is expected of one factor before any curve is seen, in natural logs of release time."""

    slope: float
    """For one step."""
    slope_sd: float
    """Between laboratories."""
    unstated_sd: float
    """In steps, of a figure that is not given."""


EXPECTED = {
    # For twice the weight, at 30 kDa. Chain scission gives 0.26, and heavier chains slow diffusion as well.
    "polymer_mw_kda": Factor(0.3, 0.18, 1),
    # For 25 points more. Films lose weight at 0.109 a day for 50:50 and 0.046 for 85:15
    # (doi:10.1002/jbm.b.33920), which is 0.62. Drug leaves by diffusion too, which lactide slows less.
    "lactide_pct": Factor(0.5, 0.33, 0.6),
    # For ester in place of acid ends. Only the direction has a source.
    "end_cap": Factor(0.35, 0.25, 0.5),
    # For twice the size: between bulk erosion, 0, and diffusion, 1.4.
    "particle_size_um": Factor(0.08, 0.06, 0),
    # For 1 °C. This is an activation energy of 98 kJ/mol; the glass transition lies near, so it varies widely.
    "temperature_c": Factor(-0.12, 0.06, 0),
}
FACTORS = tuple(EXPECTED)
POLYMER_FACTORS = FACTORS[:3]
IS_POLYMER = np.isin(FACTORS, POLYMER_FACTORS)
WEIGHT, LACTIDE, END_CAP, SIZE, TEMPERATURE = range(len(FACTORS))
EXPECTED_SLOPES = np.array([factor.slope for factor in EXPECTED.values()])
SLOPE_SDS = np.array([factor.slope_sd for factor in EXPECTED.values()])
UNSTATED_SDS = np.array([factor.unstated_sd for factor in EXPECTED.values()])

SOLUBLE_KDA = 3
# Larger shifts would fold the time axis over.
MAX_SHIFT = 3.5
SERIES_LOG_TIME_SD = 0.4
"""Between the batches of one series, from all causes but these factors."""
USUAL_SHIFT_SQUARES = 0.15
"""A series whose polymers differ by this much, as a sum of squared shifts, counts as much as the usual slopes."""
LARGEST_SERIES_SHARE = 3
GUARANTEED_SHARE = 0.7
"""Of an expected slope, whatever the training curves say."""


def factor_steps(recipes: pd.DataFrame, is_plga: Bools, temperatures_c: Floats) -> Floats:
    """(recipe, factor): steps from 50:50 PLGA of 30 kDa, 30 µm across, at 37 °C.

    NaN where a figure is not given, and for the figures of another polymer.
    """
    ends = np.array(texts_of(recipes, "end_cap"))
    steps = {
        "polymer_mw_kda": _doublings_of_weight(numbers_of(recipes, "polymer_mw_kda")),
        "lactide_pct": (numbers_of(recipes, "lactide_pct") - 50) / 25,
        "end_cap": np.select([ends == "ester", ends == "acid"], [0.5, -0.5], np.nan),
        "particle_size_um": size_steps(numbers_of(recipes, "particle_size_um")),
        "temperature_c": temperatures_c - USUAL_CONDITIONS["temperature_c"],
    }
    table = np.column_stack([steps[name] for name in FACTORS])
    table[np.ix_(~is_plga, IS_POLYMER)] = np.nan
    return table


def size_steps(sizes_um: Floats) -> Floats:
    """Doublings."""
    return np.asarray(np.log2(sizes_um / 30))


def _doublings_of_weight(weight_kda: Floats) -> Floats:
    """Chains halve at a steady rate until they dissolve, so a doubling counts for less the longer they are already.
    The unit is one doubling at 30 kDa."""

    def log_halvings(kda: Floats | float) -> Floats:
        return np.asarray(np.log(np.log2(1 + kda / SOLUBLE_KDA)))

    one_doubling = log_halvings(30 * np.sqrt(2)) - log_halvings(30 / np.sqrt(2))
    return np.asarray((log_halvings(weight_kda) - log_halvings(30)) / one_doubling)


def wetted_share(log_days: Floats) -> Floats:
    """How much of a shift has set in. The polymer hardly matters until water has got in, so a burst stays put."""
    return np.asarray(1 / (1 + priors.WETTING_DAYS * np.exp(-log_days)))


def unshifted(log_days: Floats, shifts: Floats) -> Floats:
    """The times of the standard curve that a shifted curve shows at `log_days`."""
    return np.asarray(log_days - shifts.clip(-MAX_SHIFT, MAX_SHIFT) * wetted_share(log_days))


def fit_slopes(steps: Floats, log_times: Floats, series: Ints) -> Floats:
    """Slopes from how a time of release differs within each series: one study's batches of one drug.

    Across studies the effects hide, as people pair slow polymers with fast drugs. Each series counts as one
    laboratory, however many batches it has.
    """
    # What laboratories share is known about twice as well as what one of them does.
    weight = np.diag((SLOPE_SDS / 2) ** -2.0)
    pull = np.zeros(len(FACTORS))
    for number in np.flatnonzero(np.bincount(series) > 1):
        rows = np.flatnonzero(series == number)
        within = steps[rows] - steps[rows].mean(axis=0)
        residuals = log_times[rows] - log_times[rows].mean() - within @ EXPECTED_SLOPES
        information = within.T @ within / SERIES_LOG_TIME_SD**2
        # The series has slopes of its own, which scatter about the shared ones.
        damping = np.linalg.inv(np.eye(len(FACTORS)) + information * SLOPE_SDS**2)
        weight += damping @ information
        pull += damping @ within.T @ residuals / SERIES_LOG_TIME_SD**2
    shares = 1 + np.linalg.solve(weight, pull) / EXPECTED_SLOPES
    return np.asarray(np.maximum(shares, GUARANTEED_SHARE) * EXPECTED_SLOPES)


def fit_series_shares(polymer_shifts: Floats, log_times: Floats, series: Ints) -> Floats:
    """For each curve, how much of the polymer's usual shift its own series showed."""
    within = polymer_shifts - (np.bincount(series, polymer_shifts) / np.bincount(series))[series]
    excess = np.bincount(series, within * (log_times - within))
    shares = 1 + excess / (np.bincount(series, within**2) + USUAL_SHIFT_SQUARES)
    return np.asarray(shares.clip(GUARANTEED_SHARE, LARGEST_SERIES_SHARE)[series])
