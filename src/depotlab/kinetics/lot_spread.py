"""How far a new batch's acceleration may be from that of the pairs."""

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.spread import LEVELS

# Before any pairs are seen, batches are taken to differ by about 10% in their factor, and plausibly by 2 to 50%.
PRIOR_LOG_SD = 0.1
PRIOR_WIDTH = 1.0
# Sampling times are not kept better than this.
LEAST_LOG_SD = 0.005
MEDIAN_OF_CHI_SQUARE = 0.455


def log_reach(misses: Floats, fitted: int) -> Floats:
    """The quantiles, at `LEVELS`, of a new batch's log miss, from the misses (pair, level) of a map.

    The SD between batches has a log-normal prior, which a few pairs that agree can overrule. `fitted` is the number of
    the map's parameters that the differences between pairs paid for.
    """
    from scipy.special import ndtr

    offsets = misses.mean(axis=1)
    sds = np.geomspace(LEAST_LOG_SD, 3, 120)
    log_prior = -0.5 * (np.log(sds / PRIOR_LOG_SD) / PRIOR_WIDTH) ** 2
    log_likelihood = -(len(offsets) - fitted) * np.log(sds) - 0.5 * (offsets**2).sum() / sds**2
    log_posterior = log_prior + log_likelihood
    weights = np.exp(log_posterior - log_posterior.max())
    # The median, since the time to a level in a lag is vague and says little about the rest.
    within = np.median((misses - offsets[:, None]) ** 2) / MEDIAN_OF_CHI_SQUARE
    new_batch_sds = np.sqrt(sds**2 * (1 + fitted / len(offsets)) + within)
    reaches = np.append(0, np.geomspace(1e-4, 20, 400))
    chances = ndtr(reaches[:, None] / new_batch_sds) @ weights / weights.sum()
    levels = np.asarray(LEVELS)
    return np.asarray(np.sign(levels - 0.5) * np.interp(np.maximum(levels, 1 - levels), chances, reaches))
