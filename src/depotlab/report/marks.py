"""What a panel can show, in no drawing library's terms. All text is plain: each renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.report.palette import BAND_ALPHA, BLUE, BLUES, FAINT, GRID, INK, ORANGE

Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal["circle", "square", "diamond", "cross", "star"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Mark:
    """What all marks have. Widths and sizes are in printer's points."""

    name: str = ""
    colour: str = BLUE
    in_legend: bool = True
    """A mark with no name never is."""
    role: Literal["context", "subject", "detail"] = "context"
    """When panels are overlaid, context is drawn once, each subject gets a colour, and details are left out."""
    group: str = ""
    """Marks of one group are hidden and shown together on the screen."""

    @property
    def legend_name(self) -> str:
        """Empty for a mark that the legend leaves out."""
        return self.name if self.in_legend else ""


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A line, with a symbol at each point if it was measured there."""

    x: ArrayLike
    y: ArrayLike
    width: float = 1.8
    dash: Dash = "solid"
    symbol: Symbol | None = None
    sd: ArrayLike | None = None
    """The half-length of each point's error bar."""


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """Points that are not joined."""

    x: ArrayLike
    y: ArrayLike
    symbol: Symbol = "circle"
    size: float = 4.5
    opacity: float = 1
    outline: str | None = None
    x_interval: tuple[ArrayLike, ArrayLike] | None = None
    """The lower and upper ends of each point's error bar."""


@dataclass(frozen=True, eq=False)
class RankedPoints(Mark):
    """Points coloured from blue to red by a rank from 0 to 1."""

    x: Floats
    y: Floats
    ranks: Floats


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """A middle line between two edges."""

    x: Floats
    lower: Floats
    middle: Floats
    upper: Floats
    band_name: str = "90% band"
    opacity: float = BAND_ALPHA
    """At 0, the edges are dotted lines."""
    symbol: Symbol | None = None


@dataclass(frozen=True, eq=False)
class Bundle(Mark):
    """Many faint lines, drawn in one stroke, which is far quicker than one for each."""

    lines: Sequence[Line]
    colour: str = field(default=FAINT, kw_only=True)
    width: float = 0.8
    has_dots: bool = False

    @cached_property
    def stroke(self) -> tuple[Floats, Floats]:
        """All x and all y, with a NaN after each line to lift the pen."""
        x = np.concatenate([np.append(line.x, np.nan) for line in self.lines])
        y = np.concatenate([np.append(line.y, np.nan) for line in self.lines])
        return x, y


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Bars that lie along x, unless they are upright."""

    places: ArrayLike
    lengths: ArrayLike
    starts: ArrayLike = 0
    thickness: float = 0.65
    is_upright: bool = False
    texts: Sequence[str] = ()
    """Written at the bars' ends."""


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole panel at one value of y, or of x if it is upright: a limit, or zero."""

    value: float
    is_upright: bool = False
    colour: str = field(default=ORANGE, kw_only=True)
    dash: Dash = "dashed"


@dataclass(frozen=True, eq=False)
class Windows(Mark):
    """Limits on y, each at one x."""

    x: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    colour: str = field(default=ORANGE, kw_only=True)


@dataclass(frozen=True, eq=False)
class Shading(Mark):
    """A stretch of x, behind everything else."""

    start: float
    end: float
    colour: str = field(default=GRID, kw_only=True)


@dataclass(frozen=True, eq=False)
class HeatMap(Mark):
    """Cells centred on `x` and `y`. With a name, it has a colour bar."""

    x: Floats
    y: Floats
    values: Floats
    """(y, x)"""
    low: float
    high: float
    scale: Sequence[str] = BLUES


@dataclass(frozen=True, eq=False)
class Contour(Mark):
    """The line on which values (y, x) cross a level."""

    x: Floats
    y: Floats
    values: Floats
    level: float


@dataclass(frozen=True, eq=False)
class Labels(Mark):
    """A text at each point, or to its right and above or below it."""

    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]
    side: Literal["on", "above", "below"] = "on"
    colour: str = field(default=INK, kw_only=True)
    size: float = 8.5
