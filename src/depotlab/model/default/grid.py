"""The times at which the model works, and the scale g on which it adds effects."""

import numpy as np

from depotlab.core.arrays import Floats, Ints

GRID_DAYS = np.geomspace(0.01, 2000, 100)
LOG_GRID = np.log(GRID_DAYS)
LOG_STEP = float(LOG_GRID[1] - LOG_GRID[0])
# The ends of g lie outside 0 to 100%, so that a point at either end has a finite weight.
FLOOR_PCT = -6
CEILING_PCT = 105


def values_at(lines: Floats, log_days: Floats) -> Floats:
    """Lines (..., grid) at times that are shared (time) or each line's own (..., time). Level past the ends."""
    left, share = grid_places(log_days)
    starts = len(GRID_DAYS) * np.arange(lines[..., 0].size).reshape(*lines.shape[:-1], 1)
    flat = lines.ravel()
    places = starts + left
    before = flat.take(places)
    return np.asarray(before + share * (flat[1:].take(places) - before))


def grid_places(log_days: Floats) -> tuple[Ints, Floats]:
    """The column of the grid before each time, and the time's share of the way to the next."""
    position = ((log_days - float(LOG_GRID[0])) / LOG_STEP).clip(0, len(GRID_DAYS) - 1.001)
    left = np.floor(position)
    return left.astype(np.intp), position - left


def reading_matrix(log_days: Floats) -> Floats:
    """(..., time, grid): times a line on the grid, it gives the line's values at those times."""
    left, share = grid_places(log_days[..., None])
    matrix = np.zeros((*log_days.shape, len(GRID_DAYS)))
    np.put_along_axis(matrix, left, 1 - share, axis=-1)
    np.put_along_axis(matrix, left + 1, share, axis=-1)
    return matrix


def to_logit(release_pct: Floats) -> Floats:
    """The scale g."""
    release_pct = release_pct.clip(0, 100)
    return np.asarray(np.log((release_pct - FLOOR_PCT) / (CEILING_PCT - release_pct)))


def from_logit(logit: Floats) -> Floats:
    """The reverse of `to_logit`."""
    share = 0.5 + 0.5 * np.tanh(0.5 * logit)
    return np.asarray((FLOOR_PCT + (CEILING_PCT - FLOOR_PCT) * share).clip(0, 100))


def pct_per_logit(release_pct: Floats) -> Floats:
    """The slope of `from_logit`."""
    return np.asarray((release_pct - FLOOR_PCT) * (CEILING_PCT - release_pct) / (CEILING_PCT - FLOOR_PCT))
