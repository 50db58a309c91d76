"""Axes and marks that many figures share."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.curves import Curve
from depotlab.report.description import Axis, first_of, shortened
from depotlab.report.marks import Band, Bundle, Line, Mark, Points, Rule
from depotlab.report.palette import MUTED, ORANGE

MAX_CURVES = 2_000
# Behind a prediction, more dots would hide it and slow every redraw.
MAX_DOTTED_BACKGROUND = 12
MAX_DOTS = 5_000
BODY_DAYS = "Time in the body (days)"
PLASMA_LEVEL = "Plasma level (ng/mL)"


def days_axis(end_days: float | None = None) -> Axis:
    """Time from 0."""
    return Axis("Time (days)", 0, end_days)


def release_axis(top_pct: float = 100) -> Axis:
    """From 0 to a little over 100%, or over the highest measurement."""
    return Axis("Released (%)", 0, max(top_pct, 100) + 4)


def rows_axis(names: Sequence[str]) -> Axis:
    """Names at 0, 1, 2 and so on, from the top down."""
    return Axis("", len(names) - 0.5, -0.5, ticks={row: shortened(name, 60) for row, name in enumerate(names)})


def smooth_days(end_days: float, count: int = 120) -> Floats:
    """Times for a smooth curve. They are closest at the start, where a burst bends it."""
    return np.linspace(0, 1, count) ** 2 * end_days


def predicted_band(x: Floats, lines: Iterable[Floats], name: str = "Predicted") -> Band:
    """A panel's subject in its 90% band, from (lower, middle, upper)."""
    lower, middle, upper = lines
    return Band(x, lower, middle, upper, name=name, role="subject")


def measured_points(curve: Curve, name: str = "Measured") -> Points:
    """What was measured of a panel's subject."""
    return Points(curve.time_days, curve.release_pct, name=name, colour=ORANGE, role="subject")


def curve_lines(curves: Iterable[Curve]) -> list[Line]:
    """As many of the curves as can be drawn."""
    return [Line(curve.time_days, curve.release_pct, name=curve.name) for curve in islice(curves, MAX_CURVES)]


def your_batches(curves: Collection[Curve]) -> tuple[list[Mark], str]:
    """Measured curves as a faint background, and a note if there are too many to draw."""
    lines = curve_lines(curves)
    marks: list[Mark] = (
        [Bundle(lines, has_dots=len(lines) <= MAX_DOTTED_BACKGROUND, name="Your batches")] if lines else []
    )
    return marks, first_of(len(lines), len(curves), "measured curves")


def limit_rules(limits: Iterable[float | None], name: str) -> list[Rule]:
    """A line across the panel for each limit that is given."""
    return [Rule(limit, name=name) for limit in limits if limit is not None]


def zero_rule(is_upright: bool = False) -> Rule:
    """The line of no effect, or of no error."""
    return Rule(0, is_upright, colour=MUTED, dash="solid")


def agreement(measured: ArrayLike, predicted: ArrayLike) -> tuple[list[Mark], str]:
    """Predicted against measured with the line of equality, and a note if the points had to be thinned."""
    x = np.ravel(measured)
    y = np.ravel(predicted)
    step = math.ceil(len(x) / MAX_DOTS)
    opacity = float(np.clip(300 / len(x), 0.25, 0.8))
    ends = [np.nanmin(x), np.nanmax(x)]
    marks = [
        Points(x[::step], y[::step], size=3.5, opacity=opacity, name="Held out", in_legend=False),
        Line(ends, ends, width=1, colour=MUTED, name="Equal", in_legend=False),
    ]
    return marks, f"One in {step} of the {len(x):,} points is drawn." if step > 1 else ""
