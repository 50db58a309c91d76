"""A linear model whose intervals stay honest when its columns are confounded, or outnumber its rows."""

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.model.default.random_numbers import evenly_picked

LEVELS = np.array([0.05, 0.5, 0.95])
# Before the rows are seen, a slope may be this many of the response's standard deviations.
PRIOR_SD = 3.0
NOISE_SDS = np.geomspace(0.01, 3, 60)
COMPONENTS = 1_000


def slope_intervals(inputs: Floats, responses: Floats) -> Floats:
    """(lower or middle or upper, input): each slope's 90% interval, for inputs (row, input) that span about 1.

    `responses` are (row, draw): joint draws where some are not known exactly, and otherwise one column. The slopes'
    posterior is the mean of their posteriors given each draw.

    The prior on the slopes is weak and that on the noise is Jeffreys', so with rows to spare and one draw this is
    least squares with Student's interval. The noise is integrated out over a grid.
    """
    from scipy.special import ndtr

    scales = np.maximum(responses.std(axis=0, ddof=1), 1e-12)
    centred = inputs - inputs.mean(axis=0)
    standardised = (responses - responses.mean(axis=0)) / scales
    eigenvalues, directions = np.linalg.eigh(centred.T @ centred)
    projections = standardised.T @ centred @ directions

    # Each row of these is for one level of noise.
    noise_variances = NOISE_SDS[:, None] ** 2
    ridged = np.maximum(eigenvalues, 0) + noise_variances / PRIOR_SD**2
    squares = (standardised**2).sum(axis=0) - (1 / ridged) @ projections.T**2
    log_evidence = -squares / (2 * noise_variances) - (len(responses) - 1) * np.log(NOISE_SDS[:, None])
    log_evidence -= np.log(ridged / noise_variances).sum(axis=1, keepdims=True) / 2
    weights = np.exp(log_evidence - log_evidence.max(axis=0))

    # The posterior is a mixture of normal distributions, one for each level of noise and draw.
    noise, draw = np.divmod(evenly_picked((weights / weights.sum(axis=0)).ravel(), COMPONENTS), len(scales))
    means = scales[draw, None] * (projections[draw] / ridged[noise]) @ directions.T
    sds = scales[draw, None] * np.sqrt((noise_variances / ridged) @ directions.T**2)[noise]

    # Its quantiles, by bisection.
    low = np.tile((means - 3 * sds).min(axis=0), (len(LEVELS), 1))
    high = np.tile((means + 3 * sds).max(axis=0), (len(LEVELS), 1))
    for _ in range(30):
        middle = (low + high) / 2
        is_below = ndtr((middle[:, None] - means) / sds).mean(axis=1) < LEVELS[:, None]
        low = np.where(is_below, middle, low)
        high = np.where(is_below, high, middle)
    return np.asarray((low + high) / 2)
