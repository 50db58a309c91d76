"""Times in shorthand, such as D7, T0 or "Release at 24 h". Alone they could be names, so their neighbours decide."""

import re

import numpy as np

from depotlab.tables.grid.cell import Cell, cell_of, time_symbol
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.numerals import Marks
from depotlab.tables.headers.cues import Cue, cues_in, without_cues
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.labels import START
from depotlab.tables.headers.units import DAYS, Kind

SEARCHED_CELLS = 60
SEARCHED_HEADERS = 600
_SHORT = re.compile(r"(?P<unit>[dwh]) ?(?P<number>\d+(?:\.\d+)?)", re.I)
_NUMBERED_TIME = re.compile(r"(?:t|time|x)[._ ]?(?P<number>\d+(?:\.\d+)?)(?:[._ ]?(?P<unit>[a-z]+))?\.?", re.I)
_SIZE_PERCENTILES = {10, 50, 90}

Times = dict[tuple[int, int], Cell]
"""By row and column."""


def with_shorthand_read(grid: Grid) -> Grid:
    """Give such cells their value and unit where they follow a time header, or run across a header row."""
    times: Times = {}
    for row, column in np.argwhere(grid.is_text[:SEARCHED_CELLS, :SEARCHED_CELLS]).tolist():
        text = grid.text(row, column)
        if (row, column) in times:
            continue
        if grid.header(row, column).column == "time" and text != "T":
            below = row + 1 + np.flatnonzero(grid.is_text[row + 1 :, column])
            found = _times_among(grid, [(other, column) for other in below.tolist()])
            # Down a column, T1, T2 and T3 number the samples.
            times |= {place: time for place, time in found.items() if time.unit or not time.value}
        elif _in_shorthand(text) and _opens_run_of_times(grid, row, column):
            beside = column + np.flatnonzero(grid.is_text[row, column:])
            times |= _times_among(grid, [(row, other) for other in beside.tolist()])
        elif START.fullmatch(text) and grid.header(row, max(column - 1, 0)).column in ("time", "formulation"):
            times[row, column] = Cell(value=0.0)
    for row in np.flatnonzero(grid.is_text[:SEARCHED_CELLS].sum(axis=1) > 1).tolist():
        times |= _times_in_headers(grid, row)
    return grid.with_numbers(times)


def _times_among(grid: Grid, places: list[tuple[int, int]]) -> Times:
    times: Times = {}
    for place in places:
        text = grid.text(*place)
        if START.fullmatch(text):
            times[place] = Cell(value=0.0)
        elif time := _in_shorthand(text):
            times[place] = time
    return times


def _in_shorthand(text: str) -> Cell | None:
    """Such as D7, or t.30 and X24h, which is how R heads times."""
    match = _SHORT.fullmatch(text) or _NUMBERED_TIME.fullmatch(text)
    if match is None or (match["unit"] and not time_symbol(match["unit"])):
        return None
    return Cell(value=float(match["number"]), unit=time_symbol(match["unit"] or ""))


def _opens_run_of_times(grid: Grid, row: int, first: int) -> bool:
    """D1, D2, D3 are as likely batches, and D10, D50, D90 are particle sizes."""
    if any(grid.header(row, column).column == "time" for column in range(first)):
        return False
    columns = range(first, min(first + SEARCHED_CELLS, grid.width))
    times = [time for column in columns if (time := _in_shorthand(grid.text(row, column)))]
    numbers = [time.value for time in times]
    steps = np.diff([time.value * DAYS.get(time.unit, 1) for time in times])
    is_count = (np.diff(numbers) == 1).all() and not (numbers[0] == 0 and times[-1].unit)
    is_sizes = len(set(numbers) - _SIZE_PERCENTILES) <= 1
    return len(numbers) > 2 and bool((steps > 0).all()) and not is_count and not is_sizes


def _times_in_headers(grid: Grid, row: int) -> Times:
    """Headers that each give a time with the word for release."""
    times: Times = {}
    for column in np.flatnonzero(grid.is_text[row, :SEARCHED_HEADERS]).tolist():
        text = re.sub(r"^Q(?=\d)", "Q ", grid.text(row, column))
        header = header_of(text)
        if header.kind == Kind.SHARE:
            text = header.name
        if cues_in(text) - {Cue.FILLER, Cue.PERCENT, Cue.MEAN} == {Cue.RELEASE}:
            cell = cell_of(re.sub(r"^(at|after|by|on)[ _]", "", without_cues(text)), Marks())
            if cell.unit in DAYS:
                times[row, column] = cell
    return times if len(times) > 1 else {}
