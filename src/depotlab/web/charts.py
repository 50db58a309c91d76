"""A result's figures as Plotly charts, one for each panel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from depotlab.core.result import Result
from depotlab.report.describing import figures_of
from depotlab.report.description import Axis, Figure, Panel
from depotlab.report.overlay import overlaid
from depotlab.web.traces import Shape, Trace, numbers, shapes_of, text, traces_of

HEIGHT_PX = 360
STRIP_HEIGHT_PX = 200
PIXELS_PER_INCH = 85


class Chart(BaseModel):
    """Plotly's `data` and `layout`. Names in them are escaped, since Plotly reads markup; other text is plain."""

    about: str
    data: list[Trace]
    layout: dict[str, Any]
    note: str = ""
    """Says when not everything is drawn."""


def charts_of(result: Result) -> Iterator[Chart]:
    """The main chart first. None, for a result that is only tables."""
    figures = sorted(figures_of(result), key=lambda figure: not figure.is_first_on_screen)
    for figure in figures:
        yield from _charts(overlaid(figure, figure.each) if figure.each else figure)


def _charts(figure: Figure) -> Iterator[Chart]:
    height_px = round(PIXELS_PER_INCH * figure.panel_size_in[1]) if figure.panel_size_in else HEIGHT_PX
    for at, panel in enumerate(figure.panels):
        yield chart_of(panel, height_px, note=figure.note if at == 0 else "")
        if panel.strip:
            # The legend above it serves both.
            unlisted = [replace(mark, in_legend=False) for mark in panel.strip.marks]
            yield chart_of(replace(panel.strip, marks=unlisted), STRIP_HEIGHT_PX)


def chart_of(panel: Panel, height_px: int = HEIGHT_PX, note: str = "") -> Chart:
    """One panel."""
    data: list[Trace] = []
    for at, mark in enumerate(panel.marks):
        traces = traces_of(mark)
        if mark.role == "subject":
            # The first subject is drawn last, to lie on top, and still heads the legend.
            traces[-1]["legendrank"] = len(panel.marks) - at
        data += traces
    shapes = [shape for mark in panel.marks for shape in shapes_of(mark)]
    layout = {
        "xaxis": _axis(panel.x),
        "yaxis": _axis(panel.y),
        "shapes": shapes,
        "height": height_px,
        "barmode": "overlay",
        "showlegend": _list_each_name_once([*data, *shapes]),
    }
    about = f"{panel.title} ({panel.caption})" if panel.caption else panel.title
    return Chart(about=about, data=data, layout=layout, note=note)


def _list_each_name_once(entries: Sequence[Trace | Shape]) -> bool:
    """Take repeats out of the legend, and say whether anything is in it."""
    listed = set()
    for entry in entries:
        if entry["name"] in listed:
            entry["showlegend"] = False
        elif entry["showlegend"]:
            listed.add(entry["name"])
    return bool(listed)


def _axis(axis: Axis) -> dict[str, Any]:
    settings: dict[str, Any] = {"title": {"text": text(axis.title), "font": {"size": 12.5}}}
    if axis.is_log:
        settings |= {"type": "log", "dtick": 1, "exponentformat": "none"}
    if axis.start is not None and axis.end is not None:
        ends = [axis.start, axis.end]
        settings["range"] = numbers(np.log10(ends) if axis.is_log else ends)
    elif axis.start == 0:
        settings["rangemode"] = "tozero"
    if axis.ticks is not None:
        labels = [text(label) for label in axis.ticks.values()]
        settings |= {
            "tickvals": numbers(list(axis.ticks)),
            "ticktext": labels,
            "zeroline": False,
            "ticklabeloverflow": "allow",
        }
    return settings
