"""Each kind of mark in matplotlib."""

import re
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from depotlab.report import marks
from depotlab.report.description import shortened
from depotlab.report.palette import BLUE_TO_RED, MUTED

SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "cross": "X", "star": "*", None: ""}
LABEL_PLACES: dict[str, dict[str, Any]] = {
    "on": {"xytext": (0, 0), "ha": "center", "va": "center"},
    "above": {"xytext": (6, 3), "va": "bottom"},
    "below": {"xytext": (6, -3), "va": "top"},
}
# A mark with more points goes into an SVG as a picture, which keeps the file small.
MAX_VECTOR_POINTS = 1_500
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def literal(text: object) -> str:
    """A user's text for a title or label: dollar signs do not start a formula, and a legend does not drop it."""
    escaped = _CONTROL_CHARACTERS.sub(" ", str(text)).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


@singledispatch
def add_mark(mark: marks.Mark, axes: Axes) -> None:
    """Draw a mark on the axes."""
    raise NotImplementedError(type(mark))


def _look(mark: marks.Mark) -> dict[str, Any]:
    return {"color": mark.colour, "label": literal(shortened(mark.legend_name))}


def _colour_map(scale: Sequence[str]) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("", list(scale))


@add_mark.register
def _line(mark: marks.Line, axes: Axes) -> None:
    symbol = SYMBOLS[mark.symbol]
    axes.plot(mark.x, mark.y, linewidth=mark.width, linestyle=mark.dash, marker=symbol, markersize=4, **_look(mark))
    if mark.sd is not None:
        axes.errorbar(mark.x, mark.y, mark.sd, fmt="none", color=mark.colour, linewidth=1)


@add_mark.register
def _points(mark: marks.Points, axes: Axes) -> None:
    if not np.size(mark.x):
        return
    if mark.x_interval:
        axes.hlines(mark.y, *mark.x_interval, colors=mark.colour, linewidth=2)
    axes.plot(
        mark.x,
        mark.y,
        SYMBOLS[mark.symbol],
        markersize=mark.size,
        markeredgecolor=mark.outline or "none",
        alpha=mark.opacity,
        rasterized=np.size(mark.x) > MAX_VECTOR_POINTS,
        **_look(mark),
    )


@add_mark.register
def _ranked_points(mark: marks.RankedPoints, axes: Axes) -> None:
    colours = _colour_map(BLUE_TO_RED)
    dots = axes.scatter(mark.x, mark.y, 14, mark.ranks, cmap=colours, vmin=0, vmax=1, linewidths=0.3, edgecolors=MUTED)
    dots.set_rasterized(len(mark.x) > MAX_VECTOR_POINTS)
    bar = axes.figure.colorbar(dots, ax=axes, aspect=40)
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.set_label(literal(mark.name), labelpad=-15)


@add_mark.register
def _band(mark: marks.Band, axes: Axes) -> None:
    axes.plot(mark.x, mark.middle, linewidth=2.2, marker=SYMBOLS[mark.symbol], markersize=4, **_look(mark))
    if mark.opacity:
        label = literal(mark.band_name)
        axes.fill_between(mark.x, mark.lower, mark.upper, color=mark.colour, alpha=mark.opacity, lw=0, label=label)
    else:
        axes.plot(mark.x, mark.lower, mark.x, mark.upper, color=mark.colour, linewidth=1, linestyle="dotted")


@add_mark.register
def _bundle(mark: marks.Bundle, axes: Axes) -> None:
    x, y = mark.stroke
    look = {"marker": "o" if mark.has_dots else "", "markersize": 1.8, "alpha": 0.7, "zorder": 0.9, **_look(mark)}
    axes.plot(x, y, linewidth=mark.width, rasterized=len(x) > MAX_VECTOR_POINTS, **look)


@add_mark.register
def _bars(mark: marks.Bars, axes: Axes) -> None:
    if not np.size(mark.places):
        return
    add_bars = axes.bar if mark.is_upright else axes.barh
    bars = add_bars(mark.places, mark.lengths, mark.thickness, mark.starts, **_look(mark))
    if mark.texts:
        axes.bar_label(bars, [literal(text) for text in mark.texts], padding=3, fontsize="small")
        axes.use_sticky_edges = False
        axes.margins(0.15)


@add_mark.register
def _rule(mark: marks.Rule, axes: Axes) -> None:
    add_rule = axes.axvline if mark.is_upright else axes.axhline
    add_rule(mark.value, linestyle=mark.dash, linewidth=1, **_look(mark))


@add_mark.register
def _windows(mark: marks.Windows, axes: Axes) -> None:
    for x, lower, upper in np.column_stack([mark.x, mark.lower, mark.upper]):
        axes.plot([x, x], [lower, upper], "_-", linewidth=2.5, markersize=11, markeredgewidth=2, **_look(mark))


@add_mark.register
def _shading(mark: marks.Shading, axes: Axes) -> None:
    axes.axvspan(mark.start, mark.end, alpha=0.6, zorder=0, **_look(mark))


@add_mark.register
def _heat_map(mark: marks.HeatMap, axes: Axes) -> None:
    colours: dict[str, Any] = {"cmap": _colour_map(mark.scale), "vmin": mark.low, "vmax": mark.high}
    cells = axes.pcolormesh(mark.x, mark.y, mark.values, shading="nearest", zorder=0, rasterized=True, **colours)
    axes.grid(visible=False)
    if mark.name:
        axes.figure.colorbar(cells, ax=axes, label=literal(mark.name))


@add_mark.register
def _contour(mark: marks.Contour, axes: Axes) -> None:
    axes.contour(mark.x, mark.y, mark.values, [mark.level], colors=mark.colour, linewidths=1.5)
    # A contour has no entry of its own in a legend.
    axes.plot([], [], linewidth=1.5, **_look(mark))


@add_mark.register
def _labels(mark: marks.Labels, axes: Axes) -> None:
    look = {"color": mark.colour, "fontsize": mark.size, **LABEL_PLACES[mark.side]}
    for x, y, text in zip(np.ravel(mark.x), np.ravel(mark.y), mark.texts, strict=True):
        axes.annotate(literal(text), (x, y), textcoords="offset points", **look)
