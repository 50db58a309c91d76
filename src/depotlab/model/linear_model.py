"""A linear model whose intervals stay honest when its columns are confounded, or outnumber its rows."""

import numpy as np

from depotlab.core.arrays import Floats

LEVELS = np.array([0.05, 0.5, 0.95])
# Before the rows are seen, a slope may be this many of the response's standard deviations.
PRIOR_SD = 3.0
NOISE_SDS = np.geomspace(0.01, 3, 60)


def slope_intervals(inputs: Floats, response: Floats) -> Floats:
    """(lower or middle or upper, input): each slope's 90% interval, for inputs (row, input) that span about 1.

    The prior on the slopes is weak and that on the noise is Jeffreys', so with rows to spare this is least squares
    with Student's interval. The noise is integrated out over a grid.
    """
    from scipy.special import ndtr

    scale = response.std(ddof=1)
    centred = inputs - inputs.mean(axis=0)
    standardised = (response - response.mean()) / scale
    eigenvalues, directions = np.linalg.eigh(centred.T @ centred)
    projections = directions.T @ centred.T @ standardised

    # Each row of these is for one level of noise.
    noise_variances = NOISE_SDS[:, None] ** 2
    ridged = np.maximum(eigenvalues, 0) + noise_variances / PRIOR_SD**2
    means = (projections / ridged) @ directions.T
    sds = np.sqrt((noise_variances / ridged) @ directions.T**2)
    squares = standardised @ standardised - (projections**2 / ridged).sum(axis=1)
    log_evidence = -squares / (2 * NOISE_SDS**2) - (len(response) - 1) * np.log(NOISE_SDS)
    log_evidence -= np.log(ridged / noise_variances).sum(axis=1) / 2
    weights = np.exp(log_evidence - log_evidence.max())
    weights /= weights.sum()

    # The quantiles of that mixture of normal distributions, by bisection.
    low = np.full((len(LEVELS), inputs.shape[1]), -10 * PRIOR_SD)
    high = -low
    for _ in range(40):
        middle = (low + high) / 2
        is_below = weights @ ndtr((middle[:, None] - means) / sds) < LEVELS[:, None]
        low = np.where(is_below, middle, low)
        high = np.where(is_below, high, middle)
    return np.asarray(scale * (low + high) / 2)
