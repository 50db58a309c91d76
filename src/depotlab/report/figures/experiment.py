"""Curves as they were read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.experiment import Understood
from depotlab.report.describing import describe
from depotlab.report.description import Figure, Panel, first_of
from depotlab.report.marks import Bundle, Line, Mark, Points, Symbol
from depotlab.report.palette import BLUE, COLOURS, colour
from depotlab.report.parts import MAX_DOTS, curve_lines, days_axis, release_axis

SYMBOLS: tuple[Symbol, ...] = ("circle", "square")
MAX_NAMED = len(SYMBOLS) * len(COLOURS)
MAX_COLOURED = 60
MAX_SYMBOLS_ON_A_LINE = 100


@describe.register
def _understood(result: Understood) -> Iterator[Figure]:
    release = result.experiment.named_release
    if release.empty:
        return
    curves = result.experiment.curves
    lines = curve_lines(curves.values())
    marks: list[Mark]
    if len(lines) <= MAX_NAMED:
        marks = list(_named(lines, release))
    elif len(lines) <= MAX_COLOURED:
        marks = [replace(line, width=1, colour=colour(at), in_legend=False) for at, line in enumerate(lines)]
    else:
        marks = [Bundle(lines, 0.4, colour=BLUE, name=f"{len(lines):,} curves")]
    panel = Panel("Measured release", days_axis(), release_axis(release["release_pct"].max()), marks, result.label)
    yield Figure([panel], note=first_of(len(lines), len(curves), "curves"))


def _named(lines: Sequence[Line], release: pd.DataFrame) -> Iterator[Mark]:
    """Each mean, among its replicates if it has any."""
    for at, line in enumerate(lines):
        count = np.size(line.x)
        symbol = SYMBOLS[at // len(COLOURS)] if count < MAX_SYMBOLS_ON_A_LINE else None
        yield replace(line, width=1.4, symbol=symbol, colour=colour(at), group=line.name)
        rows = release[release["formulation"] == line.name]
        if len(rows) > count and len(release) <= MAX_DOTS:
            replicates = Points(rows["time_days"], rows["release_pct"], size=3, opacity=0.35, colour=colour(at))
            yield replace(replicates, name=f"{line.name}, replicates", in_legend=False, group=line.name)
