"""The times at which the model works, and the scale on which it adds effects."""

import numpy as np

from depotlab.core.arrays import Floats, Ints

GRID_DAYS = np.geomspace(0.01, 2000, 112)
LOG_GRID = np.log(GRID_DAYS)
LOG_STEP = float(LOG_GRID[1] - LOG_GRID[0])
# The logit's ends lie a little outside 0 to 100%, as assays do.
FLOOR_PCT = -1
CEILING_PCT = 106


def values_at(lines: Floats, log_days: Floats) -> Floats:
    """Lines (row, grid) at times that are shared (time) or each row's own (row, time). They are level past the ends."""
    left, share = grid_places(log_days)
    return read_between(lines, left + len(GRID_DAYS) * np.arange(len(lines))[:, None], share)


def grid_places(log_days: Floats) -> tuple[Ints, Floats]:
    """The column of the grid before each time, and the time's share of the way to the next."""
    position = ((log_days - LOG_GRID[0]) / LOG_STEP).astype(np.float32).clip(0, len(GRID_DAYS) - 1)
    left = np.minimum(np.floor(position), len(GRID_DAYS) - 2)
    return left.astype(np.int32), position - left


def read_between(lines: Floats, places: Ints, share: Floats) -> Floats:
    """A share of the way from some places in the flattened lines to the places after them."""
    flat = lines.ravel()
    start = flat.take(places)
    return np.asarray(start + share * (flat[1:].take(places) - start))


def to_logit(release_pct: Floats) -> Floats:
    """Release on a scale that has room at both ends, so that effects can add up without leaving 0 to 100%."""
    release_pct = release_pct.clip(0, 100)
    return np.asarray(np.log((release_pct - FLOOR_PCT) / (CEILING_PCT - release_pct)))


def from_logit(logit: Floats) -> Floats:
    """The reverse of `to_logit`."""
    share = 0.5 + 0.5 * np.tanh(0.5 * logit)
    return np.asarray((FLOOR_PCT + (CEILING_PCT - FLOOR_PCT) * share).clip(0, 100))


def pct_per_logit(release_pct: Floats) -> Floats:
    """The slope of `from_logit`."""
    return np.asarray((release_pct - FLOOR_PCT) * (CEILING_PCT - release_pct) / (CEILING_PCT - FLOOR_PCT))
