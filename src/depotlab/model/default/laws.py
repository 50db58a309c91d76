"""Simulated curves that stand beside the training curves in the library, for shapes that few papers show."""

from functools import cache, lru_cache

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.spread import even_scores
from depotlab.model.default.grid import GRID_DAYS, to_logit

ERODING_COUNT = 800
DIFFUSING_COUNT = 400
# With the standard polymer, half of what is left comes out by about two weeks, as in the published curves that lag.
EROSION_DAYS = 14.5
EROSION_LOG_SD = 0.25
HALF_DAYS = 3
HALF_LOG_SD = 1.15


@lru_cache(maxsize=8)
def eroding_laws(offset_sd: float) -> Floats:
    """(law, grid) on the scale g: a burst, diffusion in root time, and then erosion. All are equally likely."""
    burst, burst_time, diffusion, steepness, loss = _even_shares(ERODING_COUNT, 5)
    erosion_days = EROSION_DAYS * np.exp(np.hypot(EROSION_LOG_SD, offset_sd) * even_scores(ERODING_COUNT))[:, None]
    # Most have a small burst and little diffusion, as the training curves show the other shapes well.
    after_burst = 1 + 0.4 * burst**3 * np.expm1(-GRID_DAYS / (0.1 * 10**burst_time))
    after_diffusion = np.exp(-0.6 * diffusion**3 * np.sqrt(GRID_DAYS / erosion_days))
    after_erosion = 1 / (1 + (GRID_DAYS / erosion_days) ** (6 * 2**steepness))
    return to_logit((100 - 15 * loss**2) * (1 - after_burst * after_diffusion * after_erosion))


@cache
def diffusing_laws() -> Floats:
    """(law, grid) on the scale g: Weibull laws, for depots that never erode. A few stop far short of 100%."""
    loss, shape = _even_shares(DIFFUSING_COUNT, 2)
    half_days = HALF_DAYS * np.exp(HALF_LOG_SD * even_scores(DIFFUSING_COUNT))[:, None]
    return to_logit((100 - 85 * loss**3) * (1 - 0.5 ** ((GRID_DAYS / half_days) ** (0.3 + 0.8 * shape))))


def _even_shares(count: int, width: int) -> Floats:
    """(parameter, law, 1), from 0 to 1, which fill the cube evenly (a Kronecker sequence)."""
    return np.asarray(np.outer(np.sqrt([2, 3, 5, 7, 11])[:width], np.arange(count) + 0.5) % 1)[..., None]
