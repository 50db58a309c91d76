"""A figure as axes, panels and marks. `report.drawing` makes files of it, and `web.charts` the screen's charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depotlab.report.marks import Mark

MAX_PANELS = 12


@dataclass(frozen=True)
class Axis:
    """An end that is not given follows the data. An axis whose start is above its end runs backwards."""

    title: str = ""
    start: float | None = None
    end: float | None = None
    is_log: bool = False
    ticks: Mapping[float, str] | None = None
    """Texts by their place, instead of numbers."""


@dataclass(frozen=True, eq=False)
class Panel:
    """Marks on one pair of axes. Later marks lie on top."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""
    """A small line under the title."""
    subject: str = ""
    """What its main line is called among other panels' lines. The title, unless given."""
    has_own_legend: bool = False
    """Otherwise its names join the figure's legend."""
    strip: "Panel | None" = None
    """A low panel beneath it, such as residuals."""


@dataclass(frozen=True)
class OnePanelEach:
    """Says that a figure's panels are alike, one for each batch. Files set them in pages; the screen overlays them."""

    noun: str
    """What they show, in the plural."""
    total: int
    """How many the result has, which may be more than are described."""
    per_page: int = MAX_PANELS
    pages: int = 4
    overlaid_bands: int = 8
    """With more panels than this, an overlay has the first one's band alone."""


@dataclass(frozen=True, eq=False)
class Figure:
    """Panels that belong together."""

    panels: Sequence[Panel]
    title: str = ""
    note: str = ""
    """What is left out, or how to read it."""
    columns: int = 3
    panel_size_in: tuple[float, float] | None = None
    each: OnePanelEach | None = None
    is_first_on_screen: bool = False
    """Whether a page builds on this figure, even where another is the main one in a file."""


def first_of(drawn: int, total: int, noun: str) -> str:
    """The note that says that not everything is drawn; empty if everything is."""
    return f"The first {drawn:,} of {total:,} {noun} are drawn." if drawn < total else ""


def sentences(*notes: str) -> str:
    """Those of the notes that are not empty, as one."""
    return " ".join(filter(None, notes))


def shortened(name: str, letters: int = 44) -> str:
    """A name that fits a title or a legend."""
    return name if len(name) <= letters else f"{name[: letters - 1]}…"
