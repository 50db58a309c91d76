"""The difference and similarity factors, over the last axis of arrays that broadcast together."""

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats

SIMILAR_F2 = 50.0


def f1(reference_pct: ArrayLike, test_pct: ArrayLike) -> Floats:
    """The summed differences as a percentage of the reference's summed release.

    Args:
        reference_pct: The reference's release in percent, with time on the last axis.
        test_pct: The test batch's, at the same times.

    Returns:
        f1, which is 0 for like curves.

    Example:
        >>> from depotlab.similarity import f1
        >>> float(f1([20, 30, 50], [25, 35, 50]))
        10.0
    """
    reference = np.asarray(reference_pct)
    return np.asarray(100 * np.abs(reference - np.asarray(test_pct)).sum(axis=-1) / reference.sum(axis=-1))


def f2(reference_pct: ArrayLike, test_pct: ArrayLike) -> Floats:
    """Plain f2, in which every point counts: leave out time 0 first. `compare` applies the guidelines' rules.

    Args:
        reference_pct: The reference's release in percent, with time on the last axis.
        test_pct: The test batch's, at the same times.

    Returns:
        f2, which is 100 for like curves, and about 50 for curves that are 10 points apart.

    Example:
        >>> from depotlab.similarity import f2
        >>> round(float(f2([20, 30, 50], [30, 40, 60])), 1)
        49.9
    """
    return f2_of_mean_square(np.square(np.asarray(reference_pct) - np.asarray(test_pct)).mean(axis=-1))


def f2_of_mean_square(mean_square: Floats) -> Floats:
    """f2 from the mean squared difference in points of release."""
    return np.asarray(100 - 25 * np.log10(1 + mean_square))
