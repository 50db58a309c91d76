"""Described figures in matplotlib, and as .png or .svg."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing

from depotlab.core.result import Result
from depotlab.report.artists import add_mark
from depotlab.report.artists import literal as literal
from depotlab.report.describing import figures_of
from depotlab.report.description import Axis, Figure, Panel, first_of, sentences, shortened
from depotlab.report.fonts import choose_fonts
from depotlab.report.palette import COLOURS, GRID, INK, MUTED

LARGE_PANEL_IN = (7.5, 4.6)
SMALL_PANEL_IN = (4.3, 3.3)
STRIP_HEIGHT_IN = 1.3
LETTERS_PER_INCH = 12
NO_FONT = "Some letters have no font on this computer: save as .svg or .html."
# Text stays text in an SVG, so that a browser draws any script with its own fonts.
SVG_SETTINGS: Any = {"svg.hashsalt": "depotlab", "svg.fonttype": "none"}
# matplotlib's settings belong to the process, and the web app draws in several threads.
_SAVING = threading.Lock()


@singledispatch
def draw(result: Result) -> Iterator[Drawing]:
    """The pages of each described figure. A paper's reproduction registers drawings of its own."""
    for figure in figures_of(result):
        yield from map(drawing_of, pages(figure))


def figures(result: Result) -> Iterator[Drawing]:
    """A result's figures, drawn as they are asked for, with the main one first."""
    return draw(result)


def pages(figure: Figure) -> Iterator[Figure]:
    """A figure with a panel for each batch, in parts that fit a page. Each says which batches it has."""
    each = figure.each
    if each is None:
        yield figure
        return
    drawn = figure.panels[: each.per_page * each.pages]
    for first in range(0, len(drawn), each.per_page):
        some = drawn[first : first + each.per_page]
        if first == 0:
            part = first_of(len(some), each.total, each.noun)
        else:
            part = f"{each.noun.capitalize()} {first + 1} to {first + len(some)} of {each.total:,} are drawn."
        columns = 2 if len(some) == 4 else figure.columns
        yield replace(figure, panels=some, columns=columns, note=sentences(part, figure.note))


def drawing_of(figure: Figure) -> Drawing:
    """One page."""
    columns = min(len(figure.panels), figure.columns)
    has_strips = any(panel.strip for panel in figure.panels)
    drawing, all_axes = panels(len(figure.panels), columns, figure.panel_size_in, has_strips)
    shared: dict[str, Any] = {}
    for at, (panel, axes) in enumerate(zip(figure.panels, all_axes, strict=False)):
        _draw_panel(panel, axes)
        if at % columns and panel.y.ticks and panel.y.ticks == figure.panels[at - 1].y.ticks:
            axes.tick_params(labelleft=False)
        entries = _legend_entries(axes)
        if not panel.has_own_legend:
            shared |= entries
        elif entries:
            axes.legend(entries.values(), entries.keys(), frameon=False, fontsize="small")
        if panel.strip:
            _draw_panel(replace(panel.strip, title=""), all_axes[len(figure.panels) + at])
            axes.set_xlabel("")
    if figure.title:
        drawing.suptitle(literal(figure.title), fontsize=14, color=INK, fontweight="bold")
    _add_foot(drawing, shared, figure.note)
    return drawing


def panels(
    count: int = 1, columns: int = 3, size_in: tuple[float, float] | None = None, has_strips: bool = False
) -> tuple[Drawing, list[Axes]]:
    """A drawing of `count` styled panels, each `size_in` wide and high, followed by any strips beneath them."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    width, height = size_in or (LARGE_PANEL_IN if count == 1 else SMALL_PANEL_IN)
    heights = [height, STRIP_HEIGHT_IN] if has_strips else [height]
    drawing = Drawing(figsize=(width * columns, sum(heights) * rows), layout="constrained")
    grid = drawing.add_gridspec(rows * len(heights), columns, height_ratios=heights * rows)
    all_axes = [
        drawing.add_subplot(grid[at // columns * len(heights) + level, at % columns])
        for level in range(len(heights))
        for at in range(count)
    ]
    for axes in all_axes:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(colors=MUTED, labelcolor=INK)
        axes.grid(color=GRID, linewidth=0.8)
        axes.set_axisbelow(True)
    return drawing, all_axes


def _draw_panel(panel: Panel, axes: Axes) -> None:
    for mark in panel.marks:
        add_mark(mark, axes)
    axes.set(**_axis_settings("x", panel.x), **_axis_settings("y", panel.y))
    for axis, side in ((panel.x, axes.xaxis), (panel.y, axes.yaxis)):
        if axis.ticks is not None:
            side.set_ticks(list(axis.ticks), [literal(text) for text in axis.ticks.values()])
    if _is_crowded(list((panel.x.ticks or {}).values())):
        for label in axes.get_xticklabels():
            label.set(rotation=40, horizontalalignment="right")
    title = literal(shortened(panel.title, 60))
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", pad=17 if panel.caption else 6)
    if panel.caption:
        caption = literal(panel.caption)
        axes.annotate(caption, (0, 1), (0, 4), "axes fraction", "offset points", size=8.5, color=MUTED)


def _axis_settings(side: str, axis: Axis) -> dict[str, Any]:
    settings: dict[str, Any] = {f"{side}label": literal(axis.title)}
    if axis.is_log:
        settings[f"{side}scale"] = "log"
    if axis.start != axis.end:
        settings[f"{side}lim"] = (axis.start, axis.end)
    return settings


def _is_crowded(texts: Sequence[str]) -> bool:
    return len(texts) * max(map(len, texts), default=0) > 60


def _legend_entries(axes: Axes) -> dict[str, Any]:
    """One for each name."""
    handles, labels = axes.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def _add_foot(drawing: Drawing, entries: dict[str, Any], note: str) -> None:
    """The legend and the note. The layout has room for one thing here, so a note is the legend's title."""
    letters = int(LETTERS_PER_INCH * drawing.get_figwidth())
    wrapped = literal(textwrap.fill(note, letters))
    if entries:
        # An entry's sample is about as wide as eight letters.
        columns = max(1, letters // (max(map(len, entries)) + 8))
        look: dict[str, Any] = {"frameon": False, "fontsize": 9, "title_fontsize": 9, "ncols": columns}
        drawing.legend(entries.values(), entries.keys(), loc="outside lower center", title=wrapped or None, **look)
    elif note:
        drawing.supxlabel(wrapped, fontsize=9)


def figure_bytes(drawing: Drawing, suffix: str) -> bytes:
    """A drawing as .png or .svg."""
    content = io.BytesIO()
    with _SAVING, mpl.rc_context(SVG_SETTINGS), warnings.catch_warnings():
        if not choose_fonts(drawing) and suffix == ".png":
            drawing.text(0.995, 0.002, NO_FONT, ha="right", va="bottom", fontsize=6.5, color=MUTED)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        drawing.savefig(content, format=suffix[1:], dpi=160, metadata={"Date": None} if suffix == ".svg" else None)
    return content.getvalue()
