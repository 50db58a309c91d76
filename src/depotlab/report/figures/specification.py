"""Lots within their proposed limits."""

from collections.abc import Iterator

import numpy as np

from depotlab.correlation.exposure import Exposure
from depotlab.report.describing import describe
from depotlab.report.description import Figure, Panel, first_of, sentences
from depotlab.report.figures.correlation import exposure_figure
from depotlab.report.marks import Bundle, Labels, Line, Mark, Points, Windows
from depotlab.report.palette import BLUE, MUTED, ORANGE
from depotlab.report.parts import MAX_CURVES, MAX_DOTS, days_axis, release_axis
from depotlab.specification import Specification


@describe.register
def _specification(result: Specification) -> Iterator[Figure]:
    lots = result.lots[:MAX_CURVES]
    means = [Line(np.append(0, lot.time_days), np.append(0, lot.mean_pct), name=lot.name) for lot in lots]
    days, release_pct = _vessel_points(result)
    marks = [
        Bundle(means, 1, colour=BLUE, name="Lot means"),
        *_limit_marks(result),
        Points(days[:MAX_DOTS], release_pct[:MAX_DOTS], size=2.5, name="Vessels", colour=MUTED),
    ]
    x = days_axis(max(1.25 * result.limits.time_days[-1], *(1.04 * lot.time_days[-1] for lot in lots)))
    y = release_axis(max(lot.mean_pct.max() for lot in lots))
    note = sentences(first_of(len(lots), len(result.lots), "lots"), first_of(MAX_DOTS, len(days), "vessels' points"))
    yield Figure([Panel("Proposed specification", x, y, marks)], note=note)
    if result.limit_lots:
        exposures: dict[str, Exposure] = {}
        for way, (upper, lower) in result.limit_lots.ways.items():
            exposures |= {f"{way}: lower": lower, f"{way}: upper": upper}
        yield exposure_figure(exposures, "the first curve's")


def _vessel_points(result: Specification) -> tuple[list[float], list[float]]:
    """The day and the release of each vessel, on the days that have limits."""
    days: list[float] = []
    release_pct: list[float] = []
    for lot in result.lots:
        if len(lot.units_pct) > 1:
            has_limit = np.isin(lot.time_days, result.limits.time_days)
            days.extend(np.tile(lot.time_days[has_limit], len(lot.units_pct)))
            release_pct.extend(lot.units_pct[:, has_limit].ravel())
    return days, release_pct


def _limit_marks(result: Specification) -> Iterator[Mark]:
    limits = result.limits
    yield Windows(limits.time_days, limits.min_pct, limits.max_pct, name="Limits")
    for day, lower, upper, text in zip(limits.time_days, limits.min_pct, limits.max_pct, limits.texts(), strict=True):
        # Below and to the right of a rising curve there is room, except at the origin.
        if lower > 0:
            yield Labels([day], [lower], [text], "below", colour=ORANGE)
        else:
            yield Labels([day], [upper], [text], "above", colour=ORANGE)
