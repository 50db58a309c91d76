"""The rules with no features that every score stands beside."""

from collections.abc import Sequence

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import Curve


def median_curve(library: Sequence[Curve], times_days: Floats) -> Floats:
    """The median of the training curves."""
    return np.asarray(np.median([curve.at(times_days) for curve in library], axis=0))


def mean_of_other_folds(measured: Floats, folds: Ints) -> Floats:
    """For every row, the training rows' mean, or their share of the class."""
    return np.asarray(np.array([measured[folds != fold].mean(axis=0) for fold in range(folds.max() + 1)])[folds])
