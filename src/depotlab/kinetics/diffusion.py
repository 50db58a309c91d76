"""Fickian release from a body that starts evenly loaded, into a sink (Crank's series)."""

from functools import cache

import numpy as np

from depotlab.core.arrays import Floats

TERMS = 400
# Release starts as the root of time, so a table in that root is nearly straight between its points.
ROOT_STEP = 0.003
ROOT_END = 3.0


@cache
def _table(geometry: str) -> Floats:
    from scipy.special import jn_zeros

    order = np.arange(1, TERMS + 1)
    dimensions, roots = {
        "slab": (1, (order - 0.5) * np.pi),
        "cylinder": (2, jn_zeros(0, TERMS)),
        "sphere": (3, order * np.pi),
    }[geometry]
    root_times = np.arange(ROOT_STEP, ROOT_END + ROOT_STEP, ROOT_STEP)
    left = np.exp(-np.minimum(np.outer(root_times, roots) ** 2, 50)) @ (2 * dimensions / roots**2)
    return np.concatenate([[0], 1 - left, [1]])


def diffused_share(geometry: str, reduced_time: Floats) -> Floats:
    """`reduced_time` is D t / r², where r is the radius or half the thickness."""
    table = _table(geometry)
    position = np.fmin(np.sqrt(reduced_time) / ROOT_STEP, len(table) - 2)
    below = position.astype(int)
    start = table.take(below)
    return np.asarray(start + (position - below) * (table.take(below + 1) - start))
