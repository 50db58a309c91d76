"""The few distribution functions that everyday commands need, so that they run without SciPy."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from depotlab.core.arrays import Floats

PRECISION = 1e-14
MAX_TERMS = 10_000
# Quantiles are looked for between e⁻⁶⁰ and e⁶⁰.
LOG_REACH = 60.0
BISECTIONS = 54


def normal_cdf(scores: Floats) -> Floats:
    """The chance that a standard normal value is below each score."""
    tails = np.fromiter(map(math.erfc, (-scores / math.sqrt(2)).ravel().tolist()), float, scores.size)
    return np.asarray(tails.reshape(scores.shape) / 2)


def t_quantile(freedom: float, level: float) -> float:
    """Of Student's t, whose square has an F distribution."""
    return math.copysign(math.sqrt(f_quantile(1, freedom, abs(2 * level - 1))), level - 0.5)


@lru_cache(maxsize=1024)
def f_quantile(freedom_above: float, freedom_below: float, level: float) -> float:
    """Of the ratio of two variances. NaN where either has no degrees of freedom."""
    if not (freedom_above > 0 and freedom_below > 0):
        return math.nan
    odds_per_ratio = freedom_above / freedom_below
    return _quantile(lambda ratio: _beta_cdf(odds_per_ratio * ratio, freedom_above / 2, freedom_below / 2), level)


def chi_square_quantile(freedom: float, level: float) -> float:
    """NaN where there are no degrees of freedom."""
    if not freedom > 0:
        return math.nan
    return _quantile(lambda squares: _gamma_cdf(squares / 2, freedom / 2), level)


def _quantile(cdf: Callable[[float], float], level: float) -> float:
    low = -LOG_REACH
    high = LOG_REACH
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if cdf(math.exp(middle)) < level:
            low = middle
        else:
            high = middle
    return math.exp((low + high) / 2)


def _beta_cdf(odds: float, a: float, b: float) -> float:
    """The regularised incomplete beta function at odds / (1 + odds), by its continued fraction."""
    if odds > (a + 1) / (b + 1):
        # The fraction converges quickly only on this side of the mean.
        return 1 - _beta_fraction(1 / odds, b, a)
    return _beta_fraction(odds, a, b)


def _beta_fraction(odds: float, a: float, b: float) -> float:
    share = odds / (1 + odds)
    # Lentz's method: each term multiplies the fraction by a ratio of numerators and one of denominators.
    fraction = 1.0
    numerators = 1.0
    denominators = 0.0
    for count in range(1, MAX_TERMS):
        half = count // 2
        top = -(a + half) * (a + b + half) if count % 2 else half * (b - half)
        term = top * share / ((a + count - 1) * (a + count))
        numerators = 1 + term / numerators
        denominators = 1 / (1 + term * denominators)
        fraction *= numerators * denominators
        if count % 2 and abs(numerators * denominators - 1) < PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(share) - b * math.log1p(odds) - log_beta) / (a * fraction)


def _gamma_cdf(value: float, shape: float) -> float:
    """The regularised incomplete gamma function, by its series."""
    if value > shape + 10 * math.sqrt(shape) + 40:
        return 1.0
    term = 1.0
    total = 1.0
    for count in range(1, MAX_TERMS):
        term *= value / (shape + count)
        total += term
        if term < PRECISION * total:
            break
    return total * math.exp(shape * math.log(value) - value - math.lgamma(shape + 1))
