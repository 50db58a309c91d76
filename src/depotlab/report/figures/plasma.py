"""Concentration over time."""

from collections.abc import Iterator

from depotlab.plasma import Levels
from depotlab.report.describing import describe
from depotlab.report.description import MAX_PANELS, Axis, Figure, OnePanelEach, Panel
from depotlab.report.parts import PLASMA_LEVEL, days_axis, limit_rules, predicted_band


@describe.register
def _levels(result: Levels) -> Iterator[Figure]:
    regimen = result.regimen
    window = limit_rules([regimen.min_ng_per_ml or None, regimen.max_ng_per_ml], "Therapeutic window")
    panels = []
    for level in result.levels[: 2 * MAX_PANELS]:
        marks = [predicted_band(level.time_days, level.band_ng_per_ml), *window]
        panels.append(Panel(level.name, days_axis(level.telling_days), Axis(PLASMA_LEVEL, 0), marks))
    yield Figure(panels, "Plasma level", each=OnePanelEach("formulations", len(result.levels), overlaid_bands=4))
