"""The Gaussian processes in time, each as a few basis curves on the grid whose weights are standard normal."""

from functools import cache

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.model.default.grid import LOG_GRID
from depotlab.model.default.priors import p

EARLY_CURVES = 2
LATE_CURVES = 5


def correlation(length: float) -> Floats:
    """(grid, grid). Matérn 3/2 on a clock that runs slowly before erosion and quickly after, and a little roughness."""
    clock = p.warp * LOG_GRID + np.logaddexp(0, LOG_GRID - np.log(p.warp_days))
    distance = np.abs(clock[:, None] - clock) / length
    smooth = (1 + np.sqrt(3) * distance) * np.exp(-np.sqrt(3) * distance)
    return np.asarray((smooth + p.rough * np.exp(-distance)) / (1 + p.rough))


def _basis(covariance: Floats, count: int) -> Floats:
    """(grid, curve): the leading eigenvectors, each signed so that no library's convention changes a draw."""
    variances, vectors = np.linalg.eigh(covariance)
    basis = (vectors * np.sqrt(variances.clip(0)))[:, ::-1][:, :count]
    return np.asarray(basis * np.sign(np.arange(1, len(basis) + 1) @ basis))


@cache
def laboratory_basis() -> Floats:
    """Of a laboratory's deviation from its library curve."""
    return _basis(correlation(p.lab_len), 40)


@cache
def scatter_basis() -> Floats:
    """Of a batch's own scatter."""
    return _basis(correlation(p.own_len), 20)


@cache
def column_basis() -> Floats:
    """Of a column's effect: first on the burst, and then on the rest, which other columns may drive."""
    early_share = 1 / (1 + np.exp(1.5 * (LOG_GRID - np.log(p.early_days))))
    smooth = correlation(p.col_len)
    early = _basis(smooth * np.sqrt(np.outer(early_share, early_share)), EARLY_CURVES)
    late = _basis(smooth * np.sqrt(np.outer(1 - early_share, 1 - early_share)), LATE_CURVES)
    return np.hstack([early, late])
