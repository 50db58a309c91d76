"""A smooth rising line through measured release.

A depot's plasma level follows its rate of release, so the line's slope must be right too. Straight lines would give
steps, and the usual monotone cubic (PCHIP) puts the peak of a quickly cleared drug several percent off.
"""

import numpy as np

from depotlab.core.arrays import Floats, cubic_hermite, never_falling
from depotlab.core.curves import Curve
from depotlab.core.scenarios import Scenarios

SMOOTH_POINTS = 160
# A spline rings after a burst, so each slope is held near those of the straight lines on either side.
LEAST_OF_GENTLER = 0.75
MOST_OF_STEEPER = 1.25
# Up to 3 would keep the line rising (Hyman, 1983), but could stop it dead between two samples.
MOST_OF_GENTLER = 2.5


def smooth_release(curve: Curve) -> Scenarios:
    """From the origin through the points, with dips evened out."""
    is_later = curve.time_days > 0
    days = np.append(0.0, curve.time_days[is_later])
    rising = np.append(0.0, never_falling(curve.release_pct[is_later].clip(0)))
    intervals = len(days) - 1
    if intervals < 3:
        return Scenarios(curve.name, days, rising[None])
    # Where there is room, every sample is on the grid.
    count = intervals * (SMOOTH_POINTS // intervals) or SMOOTH_POINTS
    places = np.linspace(0, intervals, count + 1)
    grid = np.interp(places, np.arange(len(days)), days)
    if count <= intervals:
        return Scenarios(curve.name, grid, np.interp(grid, days, rising)[None])

    widths = np.diff(days)
    secants = np.diff(rising) / widths
    slopes = _held(_spline_slopes(widths, secants), secants)
    return Scenarios(curve.name, grid, cubic_hermite(grid, days, rising, slopes)[None])


def _spline_slopes(widths: Floats, secants: Floats) -> Floats:
    """At each point, those of the not-a-knot cubic spline. Importing SciPy's would slow `plasma` by half."""
    count = len(widths) + 1
    system = np.zeros((count, count))
    wanted = np.zeros(count)
    inner = np.arange(1, count - 1)
    system[inner, inner - 1] = widths[1:]
    system[inner, inner] = 2 * (widths[1:] + widths[:-1])
    system[inner, inner + 1] = widths[:-1]
    wanted[inner] = 3 * (widths[1:] * secants[:-1] + widths[:-1] * secants[1:])
    for end, beside in ((0, 1), (-1, -2)):
        span = widths[end] + widths[beside]
        system[end, end] = widths[beside]
        system[end, beside] = span
        wanted[end] = (
            (widths[end] + 2 * span) * widths[beside] * secants[end] + widths[end] ** 2 * secants[beside]
        ) / span
    return np.linalg.solve(system, wanted)


def _held(slopes: Floats, secants: Floats) -> Floats:
    gentler = np.minimum(secants[:-1], secants[1:])
    steeper = np.maximum(secants[:-1], secants[1:])
    inner_highest = np.minimum(MOST_OF_GENTLER * gentler, MOST_OF_STEEPER * steeper)
    # At the end no later sample shows a rise, so none is made up.
    highest = np.r_[MOST_OF_GENTLER * secants[0], inner_highest, MOST_OF_STEEPER * secants[-1]]
    return np.asarray(np.clip(slopes, np.r_[0, LEAST_OF_GENTLER * gentler, 0], highest))
