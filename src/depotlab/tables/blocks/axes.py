"""Finding time axes in a grid: by their header, by the units in their cells, or by their numbers."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.tables.blocks.block import MAX_EMPTY_ROWS, MAX_HEADER_ROWS, SAMPLED_ROWS, Axis
from depotlab.tables.blocks.headed import widest_header_row
from depotlab.tables.grid.cell import DATE, text_of
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.labels import SECOND_HEADER, is_blank_unit, statistic_named
from depotlab.tables.headers.units import DAYS, Kind

OWN_TIME_HEADER = "time_days"
_PLOT_X = ("X", "x")


def has_own_headers(grid: Grid) -> bool:
    """Whether a grid opens with the product's own headers. Its layout is then known, whatever the batches are named."""
    return {"formulation", OWN_TIME_HEADER, "release_pct"} <= {grid.text(0, at) for at in range(min(grid.width, 50))}


def headed_axes(grid: Grid) -> list[Axis]:
    """Numbers under a header such as "Time (h)"."""
    axes: dict[tuple[int, int], Axis] = {}
    for row, column in _time_headers(grid):
        if grid.turned and _is_merged_over_times(grid.transposed(), column, row):
            axes[row, column + 1] = Axis(header_row=row - 1, first_row=row, column=column + 1)
        elif _heads_an_axis(grid, row, column):
            first_row = _first_time(grid, row, column)
            if first_row is not None:
                axes.setdefault((first_row, column), Axis(row, first_row, column))
    return list(axes.values())


def _time_headers(grid: Grid) -> list[tuple[int, int]]:
    """The row and column of each cell that may head times. Only the surest kind of header in a grid counts."""
    if has_own_headers(grid) and not grid.glossary.meanings:
        column = [grid.text(0, at) for at in range(grid.width)].index(OWN_TIME_HEADER)
        worded = np.flatnonzero(grid.is_text[:, column]).tolist()
        return [(row, column) for row in worded if grid.header(row, column).column == "time"]
    codes, contents = pd.factorize(grid.raw[grid.is_text])
    texts = [text_of(content) for content in contents]
    # A large table's text is mostly numbered names, which need no closer look.
    worth_a_look = {text for text in texts if grid.glossary.meanings or not text[-1:].isdigit()}
    timely = {text for text in worth_a_look if grid.glossary.header(text).column == "time"}
    by_the_user = {text for text in timely if grid.glossary.header(text).meaning}
    # One letter may be a batch's name, so it counts only where nothing else does.
    in_words = {text for text in timely if len(text) > 1}
    chosen = by_the_user or in_words or {*timely, *_PLOT_X}
    is_chosen = np.array([text in chosen for text in texts], bool)[codes]
    rows, columns = np.nonzero(grid.is_text)
    return list(zip(rows[is_chosen].tolist(), columns[is_chosen].tolist(), strict=True))


def _heads_an_axis(grid: Grid, row: int, column: int) -> bool:
    """T may be a batch, X is time only beside Y, and Min beside Max is no unit."""
    text = grid.text(row, column)
    if grid.header(row, column).meaning:
        return not _is_merged_over_times(grid, row, column)
    nearby = range(max(column - 2, 0), min(column + 3, grid.width))
    neighbours = [grid.text(row, at) for at in nearby if at != column]
    if text in _PLOT_X:
        return any(neighbour.casefold().startswith("y") for neighbour in neighbours)
    if text == "T":
        return not grid.filled[row + 1 : row + 2, :column].any()
    other_words = [neighbour for neighbour in neighbours if neighbour.casefold() != text.casefold()]
    if statistic_named(text) and any(map(statistic_named, other_words)):
        return False
    return not _is_merged_over_times(grid, row, column)


def _is_merged_over_times(grid: Grid, row: int, column: int) -> bool:
    """Whether a header is alone over a row of times, which has a label such as "Batch" before it."""
    if column == 0 or row + 2 >= grid.height or grid.filled[row, column + 1 :].any():
        return False
    times_row = row + 1
    times = grid.value[times_row, column:][grid.filled[times_row, column:]]
    has_label = not grid.filled[times_row, column - 1] or grid.header(times_row, column - 1).column is not None
    is_table = grid.filled[times_row + 1, :column].any() and grid.is_number(times_row, column)
    return bool(has_label and is_table and len(times) > 2 and (np.diff(times) > 0).all())


def _first_time(grid: Grid, header_row: int, column: int) -> int | None:
    """None where the header is only one of many labels, such as "Date: ..." above the table."""
    filled_below = header_row + 1 + np.flatnonzero(grid.filled[header_row + 1 : _reach(grid, header_row), column])
    for row in filled_below[:MAX_HEADER_ROWS].tolist():
        if grid.is_number(row, column) or _is_spoilt_time(grid, header_row, row, column):
            return int(row - 1 if _lacks_its_time(grid, header_row, row - 1, column) else row)
        text = grid.text(row, column)
        between = grid.header(row, column)
        is_label = between.name and between.column != "time" and not is_blank_unit(text) and text not in _PLOT_X
        is_under_headers = grid.is_text[header_row].sum() > 1
        is_section = is_under_headers and grid.filled[row].sum() == 1
        # Such as "Dose (mg)" or "Medium", with an entry for each of several batches.
        labels_columns = is_under_headers and not grid.turned and grid.filled[row, column + 1 :].sum() > 1
        after_gap = not grid.filled[header_row + 1 : row].any(axis=1).all()
        if not is_section and ((is_label and not labels_columns) or after_gap):
            break
    return None


def _reach(grid: Grid, header_row: int) -> int:
    """The row before which times must start. Days may start late, while a column of hours keeps the rows filled."""
    is_filled = grid.filled[header_row + 1 : header_row + 10 * MAX_EMPTY_ROWS].any(axis=1)
    unbroken_rows = int(np.argmin(np.append(is_filled, False)))
    has_partner = sum(grid.header(header_row, at).column == "time" for at in range(min(grid.width, 50))) > 1
    return header_row + 1 + max(MAX_EMPTY_ROWS + 1, unbroken_rows if has_partner else 0)


def _is_spoilt_time(grid: Grid, header_row: int, row: int, column: int) -> bool:
    """A first time such as "n/a" or "burst" is a bad cell in the data, and no second header."""
    text = grid.text(row, column)
    as_header = grid.header(row, column)
    if grid.turned or as_header.column or as_header.unit or is_blank_unit(text) or SECOND_HEADER.fullmatch(text):
        return False
    is_in_header_row = grid.is_text[header_row].sum() > 1 and not grid.text(header_row, column).endswith(":")
    is_among_times = text[:1].isdigit() or np.isfinite(grid.value[row + 1 : row + MAX_HEADER_ROWS, column]).any()
    has_value_beside = np.isfinite(grid.value[row, column + 1 : column + 2]).any()
    return bool(is_in_header_row and is_among_times and has_value_beside)


def _lacks_its_time(grid: Grid, header_row: int, row: int, column: int) -> bool:
    """Whether a row under the header holds measurements. One that names replicates holds whole numbers."""
    beside = grid.value[row, column + 1 :]
    if row == header_row or grid.filled[row, column] or not np.isfinite(beside).any():
        return False
    if column > 0 and grid.filled[row, column - 1] and grid.text(row, column - 1) == grid.text(row + 1, column - 1):
        return True
    is_headed = grid.filled[header_row:row, column + 1 :].any(axis=0)
    return bool((is_headed == np.isfinite(beside)).all() and (beside % 1 > 0).any())


def axes_with_units(grid: Grid) -> list[Axis]:
    """Runs of cells such as "24 h" or "Day 7", which may be merged over several rows each."""
    is_time = grid.has_unit.copy()
    is_time[grid.has_unit] = np.isin(grid.unit[grid.has_unit], [*DAYS, DATE])
    axes = []
    for column in np.flatnonzero(is_time.sum(axis=0) > 1).tolist():
        rows = np.flatnonzero(grid.filled[:, column])
        this_is = is_time[rows[:-1], column]
        next_is = is_time[rows[1:], column]
        previous_is = np.append(False, this_is[:-1])
        for start in np.flatnonzero(this_is & next_is & ~previous_is).tolist():
            # A bare 0 needs no unit.
            follows_zero = start > 0 and grid.value[rows[start - 1], column] == 0
            first_row = int(rows[start - 1 if follows_zero else start])
            axes.append(Axis(first_row - 1, first_row, column))
    return axes


def unlabelled_axis(grid: Grid) -> list[Axis]:
    """Times that have no header of their own, if their numbers leave no doubt.

    They are the first numbers of a table, they rise, and they do not merely count its rows.
    """
    is_number = np.isfinite(grid.value)
    rows = np.flatnonzero(is_number.sum(axis=1) >= 2)
    if len(rows) < 2:
        return []
    column = int(np.argmax(is_number[rows].sum(axis=0) > len(rows) / 2))
    rows = rows[is_number[rows, column]]
    times = grid.value[rows, column]
    if len(rows) < 2 or not (np.diff(times) > 0).all():
        return []
    header_row = int(rows[0]) - 1
    is_headed = header_row >= 0 and grid.filled[header_row, column]
    # Over times that run across, the cell before them heads the batches' names.
    heads_names = grid.turned and is_headed and grid.is_text[: header_row + 1, column:].all(axis=1).any()
    may_be_row_numbers = counts_rows(times) and (header_row >= 0 or is_number[rows[0]].sum() > 2)
    if (is_headed and not heads_names) or may_be_row_numbers:
        return []
    return [Axis(header_row, int(rows[0]), column)]


def likely_time_axes(grid: Grid) -> list[Axis]:
    """Columns under a header that is not understood whose numbers could be times, the likeliest first."""
    row = widest_header_row(grid)
    if row > 0 and np.isfinite(grid.value[row]).sum() > 1:
        # Row numbers often have no header, which makes the first row of data the wider.
        row -= 1
    merits = {}
    for column in np.flatnonzero(grid.is_text[row]).tolist():
        header = grid.header(row, column)
        is_unknown = not (header.column or header.meaning or header.role or cues_in(header.name) - {Cue.NOT_RELEASE})
        rows = row + 1 + np.flatnonzero(np.isfinite(grid.value[row + 1 : row + SAMPLED_ROWS, column]))
        times = grid.value[rows, column]
        steps = np.diff(times)
        mostly_rises = (steps > 0).any() and (steps > 0).sum() >= (steps < 0).sum()
        if is_unknown and header.kind in (None, Kind.TIME) and mostly_rises:
            # Times are round numbers, and come again for each batch.
            is_round = (times * 4 % 1 == 0).mean() > 0.5
            merit = (header.kind == Kind.TIME, not counts_rows(times), is_round, len(set(times)) > 2)
            merits[Axis(row, int(rows[0]), column)] = (*merit, len(set(times)) < len(times))
    return sorted(merits, key=merits.__getitem__, reverse=True)


def counts_rows(numbers: Floats, least_rows: int = 3) -> bool:
    """Whether numbers go up by one from 0 or 1, as row numbers do."""
    return len(numbers) >= least_rows and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
