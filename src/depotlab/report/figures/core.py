"""Predicted curves."""

from collections.abc import Iterator

import numpy as np

from depotlab.core.prediction import Prediction
from depotlab.core.values import Values
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, OnePanelEach, Panel, first_of
from depotlab.report.marks import Bars
from depotlab.report.parts import (
    MAX_CURVES,
    days_axis,
    measured_points,
    predicted_band,
    release_axis,
    rows_axis,
    smooth_days,
    your_batches,
)

MAX_BARS = 36


@describe.register
def _prediction(result: Prediction) -> Iterator[Figure]:
    names = result.names[:MAX_CURVES]
    asked = set(result.names)
    background, note = your_batches([curve for name, curve in result.measured.items() if name not in asked])
    last_measured_days = [result.measured[name].time_days[-1] for name in names if name in result.measured]
    end_days = max([result.times_days.max(), *last_measured_days]) or 1.0
    days = smooth_days(end_days, 90)
    bands = np.stack(result.spread.take(np.arange(len(names))).band(days), axis=1)
    panels = []
    for name, evidence, band in zip(names, result.evidence, bands, strict=False):
        marks = [*background, predicted_band(days, band)]
        curve = result.measured.get(name)
        if curve:
            marks.append(measured_points(curve))
        caption = evidence.kind
        if evidence.held_out_mae_pct:
            caption += f"; held-out error {evidence.held_out_mae_pct:.0f} points"
        y = release_axis(curve.release_pct.max() if curve else 100)
        panels.append(Panel(name, days_axis(1.02 * end_days), y, marks, caption))
    yield Figure(panels, "Predicted release", note, each=OnePanelEach("formulations", len(result.names)))


@describe.register
def _values(result: Values) -> Iterator[Figure]:
    if result.band_pct is None:
        yield _chances(result)
        return
    if result.axis == "time_share":
        places = np.array(result.outputs, float)
        x = Axis("Share of the study")
    else:
        places = np.arange(len(result.outputs), dtype=float)
        x = Axis(ticks={at: str(output) for at, output in enumerate(result.outputs)})
    panels = [
        Panel(name, x, release_axis(), [predicted_band(places, band)])
        for name, band in zip(result.names[:MAX_CURVES], result.band_pct, strict=False)
    ]
    yield Figure(panels, result.title, each=OnePanelEach("formulations", len(result.names)))


def _chances(result: Values) -> Figure:
    names = result.names[:MAX_BARS]
    bars = Bars(range(len(names)), result.values_pct[: len(names), 0])
    panel = Panel(result.title, Axis(f"Chance of {result.outputs[0]} (%)", 0, 100), rows_axis(names), [bars])
    note = first_of(len(names), len(result.names), "formulations")
    return Figure([panel], note=note, panel_size_in=(7.5, 1.8 + 0.2 * len(names)))
