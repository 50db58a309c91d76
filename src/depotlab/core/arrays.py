"""Array types and the few array operations that several packages share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.str_]
Objects = NDArray[np.object_]


def interpolate_last_axis(x: Floats, grid: Floats, values: Floats) -> Floats:
    """`np.interp` for many lines on one grid: `values` (..., grid) at `x`, level beyond the ends."""
    position = np.interp(x, grid, np.arange(len(grid)))
    left = np.minimum(position.astype(int), len(grid) - 2)
    share = (position - left).astype(values.dtype)
    start = values[..., left]
    result: Floats = start + share * (values[..., left + 1] - start)
    return result


def in_chunks(rows: Ints, size: int) -> Iterator[Ints]:
    """Some at a time, and at least one, so that work on them stays in the processor's cache."""
    size = max(size, 1)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def never_falling(values: Floats) -> Floats:
    """The midpoint of the upper and lower monotone envelopes on the last axis. Rising lines stay as they are."""
    from_above = np.maximum.accumulate(values, axis=-1)
    from_below = np.minimum.accumulate(values[..., ::-1], axis=-1)[..., ::-1]
    result: Floats = (from_above + from_below) / 2
    return result


def monotone_cubic(x: Floats, known_x: Floats, known_y: Floats) -> Floats:
    """A smooth line through rising points that never overshoots, level beyond the ends.

    Inner slopes are those of SciPy's PCHIP (Fritsch and Butland, 1984), whose import would slow `predict` by a third.
    """
    widths = known_x[1:] - known_x[:-1]
    secants = (known_y[1:] - known_y[:-1]) / widths
    left_weights = 2 * widths[1:] + widths[:-1]
    right_weights = widths[1:] + 2 * widths[:-1]
    denominators = np.maximum(left_weights * secants[1:] + right_weights * secants[:-1], 1e-300)
    inner_slopes = (left_weights + right_weights) * secants[:-1] * secants[1:] / denominators
    slopes = np.concatenate([secants[:1], inner_slopes, secants[-1:]])
    return cubic_hermite(x, known_x, known_y, slopes)


def cubic_hermite(x: Floats, known_x: Floats, known_y: Floats, slopes: Floats) -> Floats:
    """The line of cubics that has the given value and slope at each known point, level beyond the ends."""
    widths = known_x[1:] - known_x[:-1]
    secants = (known_y[1:] - known_y[:-1]) / widths
    position = np.interp(x, known_x, np.arange(len(known_x)))
    left = np.minimum(position.astype(int), len(widths) - 1)
    share = position - left
    bend = (1 - share) * (slopes[left] - secants[left]) - share * (slopes[left + 1] - secants[left])
    return np.asarray(known_y[left] + widths[left] * share * (secants[left] + (1 - share) * bend))


def crossing(rows: Ints | Sequence[int], columns: Ints | Sequence[int]) -> tuple[Ints, Ints]:
    """An index for the items at which some rows cross some columns, either of which may be none."""
    return np.asarray(rows, int)[:, None], np.asarray(columns, int)[None, :]


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(row of the first, row of the second), for points (row, axis)."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.maximum(squares, 0))
