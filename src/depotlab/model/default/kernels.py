"""The Gaussian processes in time, each as a few basis curves on the grid whose weights are standard normal."""

from functools import cache

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.model.default import priors
from depotlab.model.default.grid import LOG_GRID

DEVIATION_CURVES = 40
BROAD_CURVES = 4
DETAIL_CURVES = 16
EARLY_CURVES = 3
LATE_CURVES = 5


def _correlation(length: float) -> Floats:
    """(grid, grid). Matérn 3/2 on a clock that runs slowly before erosion and quickly after, and a little roughness."""
    clock = priors.EARLY_CLOCK_RATE * LOG_GRID + np.logaddexp(0, LOG_GRID - np.log(priors.CLOCK_TURN_DAYS))
    distance = np.abs(clock[:, None] - clock) / length
    smooth = (1 + np.sqrt(3) * distance) * np.exp(-np.sqrt(3) * distance)
    return np.asarray((smooth + priors.ROUGH_SHARE * np.exp(-distance)) / (1 + priors.ROUGH_SHARE))


def _basis(covariance: Floats, count: int) -> Floats:
    """(grid, curve): the leading eigenvectors, each signed so that no library's convention changes a draw."""
    variances, vectors = np.linalg.eigh(covariance)
    basis = (vectors * np.sqrt(variances.clip(0)))[:, ::-1][:, :count]
    return np.asarray(basis * np.sign(np.arange(1, len(basis) + 1) @ basis))


@cache
def deviation_basis() -> Floats:
    """Of a laboratory's deviation from its library curve."""
    return _basis(_correlation(priors.DEVIATION_LENGTH), DEVIATION_CURVES)


@cache
def scatter_basis() -> Floats:
    """Of a batch's own scatter."""
    return _basis(_correlation(priors.SCATTER_LENGTH) + priors.LEAD_SHARE, BROAD_CURVES + DETAIL_CURVES)


@cache
def effect_basis() -> Floats:
    """Of a column's effect: first on the burst, and then on the rest, which other columns may drive."""
    early_share = 1 / (1 + np.exp(1.5 * (LOG_GRID - np.log(priors.BURST_DAYS))))
    smooth = _correlation(priors.EFFECT_LENGTH)
    early = _basis(smooth * np.sqrt(np.outer(early_share, early_share)), EARLY_CURVES)
    late = _basis(smooth * np.sqrt(np.outer(1 - early_share, 1 - early_share)), LATE_CURVES)
    return np.hstack([early, late])
