"""Each kind of mark in Plotly: as traces, or as shapes of the layout. Only the cartesian bundle's types are used."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from depotlab.report import marks
from depotlab.report.palette import BLUE_TO_RED, MUTED, channels

Trace = dict[str, Any]
Shape = dict[str, Any]

PIXELS_PER_POINT = 4 / 3
DASHES = {"solid": "solid", "dashed": "dash", "dotted": "dot"}
SYMBOLS = {"circle": "circle", "square": "square", "diamond": "diamond", "cross": "x", "star": "star"}
LABEL_PLACES = {"on": "middle center", "above": "top right", "below": "bottom right"}
WINDOW_HALF_WIDTH_PX = 5


def text(value: object) -> str:
    """A user's text, as Plotly must be given it to show it as it is."""
    return escape(str(value), quote=False)


def numbers(values: ArrayLike) -> Any:
    """As JSON can hold them: what is not finite becomes None, which Plotly leaves as a gap."""
    array = np.asarray(values, float)
    is_finite = np.isfinite(array)
    return array.tolist() if is_finite.all() else np.where(is_finite, array, np.array(None)).tolist()


@singledispatch
def traces_of(mark: marks.Mark) -> list[Trace]:
    """None, for a mark that is a shape."""
    return []


@singledispatch
def shapes_of(mark: marks.Mark) -> list[Shape]:
    """None, for a mark that is a trace."""
    return []


def _named(mark: marks.Mark) -> Trace:
    entry = {"name": text(mark.name), "showlegend": bool(mark.legend_name)}
    return {**entry, "legendgroup": text(mark.group)} if mark.group else entry


def _scatter(mark: marks.Mark, x: ArrayLike, y: ArrayLike, mode: str) -> Trace:
    return {"type": "scatter", "mode": mode, "x": numbers(x), "y": numbers(y), **_named(mark)}


def _pen(colour: str, width: float, dash: marks.Dash = "solid") -> dict[str, Any]:
    return {"color": colour, "width": width * PIXELS_PER_POINT, "dash": DASHES[dash]}


def _tint(colour: str, opacity: float) -> str:
    red, green, blue = channels(colour)
    return f"rgba({red},{green},{blue},{opacity})"


def _colour_scale(scale: Sequence[str]) -> list[list[Any]]:
    return [[at / (len(scale) - 1), colour] for at, colour in enumerate(scale)]


def _colour_bar(title: str) -> dict[str, Any]:
    return {"title": {"text": text(title), "side": "right"}, "thickness": 12, "outlinewidth": 0}


@traces_of.register
def _line(mark: marks.Line) -> list[Trace]:
    trace = _scatter(mark, mark.x, mark.y, "lines+markers" if mark.symbol else "lines")
    trace["line"] = _pen(mark.colour, mark.width, mark.dash)
    if mark.symbol:
        trace["marker"] = {"color": mark.colour, "size": 6, "symbol": SYMBOLS[mark.symbol]}
    if mark.sd is not None:
        trace["error_y"] = {"array": numbers(mark.sd), "thickness": 1, "color": mark.colour}
    return [trace]


@traces_of.register
def _points(mark: marks.Points) -> list[Trace]:
    trace = _scatter(mark, mark.x, mark.y, "markers")
    trace["marker"] = {
        "color": mark.colour,
        "size": mark.size * PIXELS_PER_POINT,
        "symbol": SYMBOLS[mark.symbol],
        "opacity": mark.opacity,
        "line": {"color": mark.outline or mark.colour, "width": 1 if mark.outline else 0},
    }
    if mark.x_interval:
        lower, upper = mark.x_interval
        reach = {"array": numbers(np.subtract(upper, mark.x)), "arrayminus": numbers(np.subtract(mark.x, lower))}
        trace["error_x"] = {**reach, "color": mark.colour, "width": 0}
    return [trace]


@traces_of.register
def _ranked_points(mark: marks.RankedPoints) -> list[Trace]:
    colours = {"color": numbers(mark.ranks), "colorscale": _colour_scale(BLUE_TO_RED), "cmin": 0, "cmax": 1}
    bar = {**_colour_bar(mark.name), "tickvals": [0, 1], "ticktext": ["low", "high"]}
    marker = {**colours, "colorbar": bar, "size": 6, "line": {"color": MUTED, "width": 0.4}}
    return [{**_scatter(mark, mark.x, mark.y, "markers"), "marker": marker, "showlegend": False}]


@traces_of.register
def _band(mark: marks.Band) -> list[Trace]:
    group = mark.group or mark.name
    middle = marks.Line(mark.x, mark.middle, symbol=mark.symbol, name=mark.name, colour=mark.colour, group=group)
    edge = replace(middle, width=0 if mark.opacity else 0.75, dash="dotted", symbol=None, in_legend=False)
    band_name = mark.band_name or "Band"
    (lower,) = _line(replace(edge, y=mark.lower, name=f"{band_name}, from"))
    (upper,) = _line(replace(edge, y=mark.upper, name=f"{band_name}, to"))
    if mark.opacity:
        upper |= {"fill": "tonexty", "fillcolor": _tint(mark.colour, mark.opacity)}
    return [lower, upper, *_line(replace(middle, in_legend=mark.in_legend))]


@traces_of.register
def _bundle(mark: marks.Bundle) -> list[Trace]:
    names: list[str] = []
    for line in mark.lines:
        names += [text(line.name)] * (np.size(line.x) + 1)
    hover = {"text": names, "hovertemplate": "(%{x}, %{y})<extra>%{text}</extra>"}
    look = {"line": _pen(mark.colour, mark.width), "marker": {"color": mark.colour, "size": 4}}
    return [{**_scatter(mark, *mark.stroke, "lines+markers" if mark.has_dots else "lines"), **look, **hover}]


@traces_of.register
def _bars(mark: marks.Bars) -> list[Trace]:
    across, along = ("x", "y") if mark.is_upright else ("y", "x")
    trace = {"type": "bar", "orientation": "v" if mark.is_upright else "h", **_named(mark)}
    trace |= {across: numbers(mark.places), along: numbers(mark.lengths), "base": numbers(mark.starts)}
    trace |= {"width": mark.thickness, "marker": {"color": mark.colour}}
    if mark.texts:
        trace |= {"text": [text(item) for item in mark.texts], "textposition": "outside", "cliponaxis": False}
        trace |= {"hoverinfo": "skip", "constraintext": "none"}
    return [trace]


def _surface(mark: marks.HeatMap | marks.Contour, kind: str) -> Trace:
    return {"type": kind, "x": numbers(mark.x), "y": numbers(mark.y), "z": numbers(mark.values), **_named(mark)}


@traces_of.register
def _heat_map(mark: marks.HeatMap) -> list[Trace]:
    colours = {"colorscale": _colour_scale(mark.scale), "zmin": mark.low, "zmax": mark.high}
    bar = {"showscale": bool(mark.name), "colorbar": _colour_bar(mark.name), "showlegend": False}
    return [{**_surface(mark, "heatmap"), **colours, **bar, "hoverinfo": "x+y+z"}]


@traces_of.register
def _contour(mark: marks.Contour) -> list[Trace]:
    level = {"type": "constraint", "operation": "=", "value": mark.level}
    return [{**_surface(mark, "contour"), "contours": level, "line": _pen(mark.colour, 1.5), "hoverinfo": "skip"}]


@traces_of.register
def _labels(mark: marks.Labels) -> list[Trace]:
    # Plotly sets a text right against its point.
    gap = "" if mark.side == "on" else "  "
    font = {"color": mark.colour, "size": mark.size * PIXELS_PER_POINT}
    look = {"textposition": LABEL_PLACES[mark.side], "textfont": font, "hoverinfo": "skip", "cliponaxis": False}
    return [{**_scatter(mark, mark.x, mark.y, "text"), "text": [gap + text(item) for item in mark.texts], **look}]


@shapes_of.register
def _rule(mark: marks.Rule) -> list[Shape]:
    at, across = ("x", "y") if mark.is_upright else ("y", "x")
    place = {f"{at}0": float(mark.value), f"{at}1": float(mark.value)}
    span = {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    return [{"type": "line", **place, **span, "line": _pen(mark.colour, 1, mark.dash), **_named(mark)}]


@shapes_of.register
def _windows(mark: marks.Windows) -> list[Shape]:
    look = {"type": "rect", "fillcolor": _tint(mark.colour, 0.3), "line": _pen(mark.colour, 1), **_named(mark)}
    width = {"xsizemode": "pixel", "x0": -WINDOW_HALF_WIDTH_PX, "x1": WINDOW_HALF_WIDTH_PX}
    windows = numbers(np.column_stack([mark.x, mark.lower, mark.upper]))
    return [{**look, **width, "xanchor": x, "y0": lower, "y1": upper} for x, lower, upper in windows]


@shapes_of.register
def _shading(mark: marks.Shading) -> list[Shape]:
    place = {"x0": float(mark.start), "x1": float(mark.end), "yref": "paper", "y0": 0, "y1": 1}
    look = {"fillcolor": _tint(mark.colour, 0.6), "line": {"width": 0}, "layer": "below"}
    return [{"type": "rect", **place, **look, **_named(mark)}]
