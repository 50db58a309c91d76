"""Scores of predictions and of their bands."""

import numpy as np

from depotlab.core.arrays import Floats

# A miss of a 90% band costs 2 / (1 - 0.9) times its size (Gneiting and Raftery 2007).
MISS_PENALTY = 20


def mae(measured: Floats, predicted: Floats) -> float:
    """Mean absolute error."""
    return float(np.mean(np.abs(measured - predicted)))


def rmse(measured: Floats, predicted: Floats) -> float:
    """Root mean squared error."""
    return float(np.sqrt(np.mean((measured - predicted) ** 2)))


def pearson_r(measured: Floats, predicted: Floats) -> float:
    """Correlation; NaN where either side is constant."""
    return float(np.corrcoef(measured, predicted)[0, 1]) if np.ptp(measured) and np.ptp(predicted) else np.nan


def r_squared(measured: Floats, predicted: Floats) -> float:
    """The share of variance explained; NaN where the measured values are constant."""
    return float(1 - np.mean((measured - predicted) ** 2) / np.var(measured)) if np.ptp(measured) else np.nan


def coverage(measured: Floats, lower: Floats, upper: Floats) -> float:
    """The share of measured values inside the band."""
    return float(np.mean((measured >= lower - 1e-6) & (measured <= upper + 1e-6)))


def interval_score(measured: Floats, lower: Floats, upper: Floats) -> float:
    """A 90% band's width plus a penalty for misses. Honest bands minimise it."""
    miss = np.maximum(lower - measured, 0) + np.maximum(measured - upper, 0)
    return float(np.mean(upper - lower + MISS_PENALTY * miss))
