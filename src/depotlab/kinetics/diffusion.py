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
    order = np.arange(1, TERMS + 1)
    dimensions, roots = {
        "slab": (1, (order - 0.5) * np.pi),
        "cylinder": (2, _bessel_zeros(TERMS)),
        "sphere": (3, order * np.pi),
    }[geometry]
    root_times = np.arange(ROOT_STEP, ROOT_END + ROOT_STEP, ROOT_STEP)
    left = np.exp(-np.minimum(np.outer(root_times, roots) ** 2, 50)) @ (2 * dimensions / roots**2)
    return np.concatenate([[0], 1 - left, [1]])


def _bessel_zeros(count: int) -> Floats:
    """Of J0, by McMahon's expansion. The first few, where that is rough, get Newton's steps on Bessel's integral."""
    phases = (np.arange(1, count + 1) - 0.25) * np.pi
    zeros = phases + 1 / (8 * phases) - 31 / (384 * phases**3)
    first = zeros[:20]
    sines = np.sin((np.arange(64) + 0.5) * np.pi / 64)
    for _ in range(3):
        angles = first[:, None] * sines
        first += np.cos(angles).sum(axis=1) / (sines * np.sin(angles)).sum(axis=1)
    return np.asarray(zeros)


def diffused_share(geometry: str, reduced_time: Floats) -> Floats:
    """`reduced_time` is D t / r², where r is the radius or half the thickness."""
    table = _table(geometry)
    position = np.fmin(np.sqrt(reduced_time) / ROOT_STEP, len(table) - 2)
    below = position.astype(int)
    start = table.take(below)
    return np.asarray(start + (position - below) * (table.take(below + 1) - start))
