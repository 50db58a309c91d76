"""What the vessels add to a comparison of means: expected f2, bootstrap intervals and the multivariate distance."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.similarity.factors import f2_of_mean_square
from depotlab.similarity.rules import RULES, Rule

ALLOWED_GAP_PCT = 10.0
# A limit that lets one time differ by the whole dose is no limit.
ABSURD_GAP_PCT = 100.0
VALUES_AT_ONCE = 1_000_000


class _Moments(NamedTuple):
    """(resample, time): a batch's means, and the variance of those means."""

    means: Floats
    variances: Floats


def f2_intervals(
    reference: Floats, test: Floats, confidence: float, resamples: int, seed: int, rule: Rule = RULES["all-points"]
) -> dict[str, float]:
    """From each batch's (vessel, time). Whole vessels are resampled, and `rule` cuts each resample on its own means."""
    rng = np.random.default_rng(seed)
    step = max(1, VALUES_AT_ONCE // max(*reference.shape, len(test)))
    parts = []
    for done in range(0, resamples, step):
        size = min(step, resamples - done)
        drawn_reference = _moments(reference, _counts(len(reference), size, rng))
        drawn_test = _moments(test, _counts(len(test), size, rng))
        parts.append(_both_f2(drawn_reference, drawn_test, rule))
    drawn = np.sort(np.hstack(parts), axis=1)

    whole_reference = _moments(reference, np.ones((1, len(reference))))
    whole_test = _moments(test, np.ones((1, len(test))))
    estimates = _both_f2(whole_reference, whole_test, rule)[:, 0]
    left_out = [
        _both_f2(_moments(reference, 1 - np.eye(len(reference))), whole_test, rule),
        _both_f2(whole_reference, _moments(test, 1 - np.eye(len(test))), rule),
    ]
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    found = {"expected_f2": float(estimates[1])}
    for row, name in enumerate(("f2", "expected_f2")):
        corrected = _bca_levels(tails, estimates[row], drawn[row], [item[row] for item in left_out])
        limits = np.interp(np.r_[tails, corrected] * (resamples - 1), np.arange(resamples), drawn[row])
        for end, limit in zip(("_lower", "_upper", "_bca_lower", "_bca_upper"), limits.tolist(), strict=True):
            found[name + end] = limit
    return found


def _counts(vessels: int, resamples: int, rng: np.random.Generator) -> Floats:
    picks = rng.integers(vessels, size=(resamples, vessels)) + vessels * np.arange(resamples)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(resamples, vessels).astype(float)


def _moments(units: Floats, counts: Floats) -> _Moments:
    """`counts` (resample, vessel) says how often each vessel is drawn."""
    size = counts[0].sum()
    means = counts @ (units / size)
    squares = counts @ (units**2 / size) - means**2
    return _Moments(means, np.maximum(squares, 0) / max(size - 1, 1))


def _both_f2(reference: _Moments, test: _Moments, rule: Rule) -> Floats:
    """(2, resample): f2, and the expected f2, which also counts the variance of the means."""
    counts = rule.counts(reference.means, test.means).astype(float)
    squares = np.einsum("rt,rt->r", counts, (reference.means - test.means) ** 2)
    variances = np.einsum("rt,rt->r", counts, reference.variances + test.variances)
    return f2_of_mean_square(np.array([squares, squares + variances]) / np.einsum("rt->r", counts))


def _bca_levels(tails: list[float], estimate: float, drawn: Floats, left_out: list[Floats]) -> list[float]:
    """Efron's correction for bias and skew, with the jackknife over both batches."""
    normal = NormalDist()
    below = (np.mean(drawn < estimate - 1e-9) + np.mean(drawn <= estimate + 1e-9)) / 2
    bias = normal.inv_cdf(float(np.clip(below, 0.5 / len(drawn), 1 - 0.5 / len(drawn))))
    influence = np.concatenate([(values.mean() - values) * (1 - 1 / len(values)) for values in left_out])
    skew = (influence**3).sum() / max(6 * (influence**2).sum() ** 1.5, 1e-30)
    scores = [bias + normal.inv_cdf(tail) for tail in tails]
    return [normal.cdf(bias + score / (1 - skew * score)) for score in scores]


def multivariate_distance(reference: Floats, test: Floats, confidence: float) -> dict[str, float]:
    """Tsong's Mahalanobis distance, its upper limit, and the distance of a 10-point gap at every time.

    Nothing is returned where the vessels are too few, or too alike, to give a covariance. The limit is left out
    where it would allow almost any gap at some time.
    """
    from scipy.special import fdtri

    vessels = len(reference) + len(test)
    times = reference.shape[1]
    freedom = vessels - times - 1
    if freedom < 1:
        return {}
    centred = np.vstack([units - units.mean(axis=0) for units in (reference, test)])
    covariance = centred.T @ centred / (vessels - 2)
    if np.linalg.matrix_rank(covariance, hermitian=True, tol=1e-9) < times:
        return {}
    distance = _mahalanobis(test.mean(axis=0) - reference.mean(axis=0), covariance)
    effective_size = len(reference) * len(test) / vessels
    to_f_statistic = effective_size * freedom / ((vessels - 2) * times)
    upper = distance + float(np.sqrt(fdtri(times, freedom, confidence) / to_f_statistic))
    figures = {"msd": distance, "msd_upper": upper, "hotelling_t2": effective_size * distance**2}

    limit = _mahalanobis(np.full(times, ALLOWED_GAP_PCT), covariance)
    widest_allowed_pct = limit * np.sqrt(covariance.diagonal().max())
    if widest_allowed_pct < ABSURD_GAP_PCT:
        figures["msd_limit"] = limit
    return figures


def _mahalanobis(gaps_pct: Floats, covariance: Floats) -> float:
    return float(np.sqrt(gaps_pct @ np.linalg.solve(covariance, gaps_pct)))
