"""How far a block reaches: the columns that are its own, and the rows that hold its data."""

import re
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Bools, Ints, crossing
from depotlab.tables.blocks.block import MAX_EMPTY_ROWS, MAX_HEADER_ROWS, SEARCHED_ROWS, Axis
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.labels import is_remark, statistic_named, summary_rows

_NEARLY_A_TIME = re.compile(r"[\W_]*\d.*|\D+ [\d.,]+ ?\w*|n/?a|#.*", re.I | re.S)
_ROW_LABELS = ("formulation", "replicate", "notes")


@dataclass(frozen=True)
class Extent:
    """The part of a grid in which one block lies."""

    header_row: int
    """-1 where there is none."""
    rows: range
    columns: range
    time_columns: tuple[int, ...]

    @property
    def top(self) -> int:
        """The header's row, or else the first."""
        return max(self.header_row, 0)

    @property
    def value_columns(self) -> list[int]:
        """All but the times."""
        return [column for column in self.columns if column not in self.time_columns]


def extent_of(grid: Grid, own_axes: list[Axis], all_axes: list[Axis]) -> Extent:
    """A block ends at the next header below it, and at the next table beside it."""
    header_row = min(axis.header_row for axis in own_axes)
    first_row = min(axis.first_row for axis in own_axes)
    time_columns = tuple(axis.column for axis in own_axes)
    others = [axis for axis in all_axes if axis not in own_axes]
    below = [axis for axis in others if axis.column == time_columns[0] and axis.first_row > first_row]
    stop_row = min((axis.header_row for axis in below), default=grid.height)
    beside = [axis.column for axis in others if abs(axis.first_row - first_row) <= MAX_HEADER_ROWS]
    is_used = np.asarray(grid.filled[max(header_row, 0) : stop_row].any(axis=0))
    columns = _columns_between(is_used, time_columns, beside)
    extent = Extent(header_row, range(first_row, stop_row), columns, time_columns)
    return _without_side_tables(grid, extent) if extent.rows else extent


def _columns_between(is_used: Bools, time_columns: tuple[int, ...], other_axes: list[int]) -> range:
    before = [column for column in other_axes if column < time_columns[0]]
    after = [column for column in other_axes if column > time_columns[-1]]
    start = _border(is_used, max(before), time_columns[0]) if before else 0
    stop = _border(is_used, time_columns[-1], min(after)) if after else len(is_used)
    return range(start, stop)


def _border(is_used: Bools, left_axis: int, right_axis: int) -> int:
    """Two tables part at the last empty column between their axes, or else at the second axis."""
    empty = left_axis + np.flatnonzero(~is_used[left_axis:right_axis])
    if len(empty) and is_used[left_axis + 1 : empty[-1]].any():
        return int(empty[-1])
    return right_axis


def _without_side_tables(grid: Grid, extent: Extent) -> Extent:
    """Beyond an empty column there may be more batches, or else settings or a calibration with rows of their own."""
    rows = np.asarray(extent.rows[: 10 * SEARCHED_ROWS])
    is_used = grid.filled[extent.top : rows[-1] + 1, extent.columns.start : extent.columns.stop].any(axis=0)
    used = extent.columns.start + np.flatnonzero(is_used)
    parts = [part.tolist() for part in np.split(used, 1 + np.flatnonzero(np.diff(used) > 1))]
    main = next(number for number, part in enumerate(parts) if extent.time_columns[0] in part)
    value_columns = [column for column in parts[main] if column not in extent.time_columns]
    if len(parts) == 1 or not np.isfinite(grid.value[crossing(rows, value_columns)]).any():
        return extent
    is_main_row = np.asarray(grid.filled[crossing(rows, parts[main])].any(axis=1))
    aside = [part for part in parts if part is not parts[main] and _is_aside(grid, extent, rows, is_main_row, part)]
    start = max((part[-1] + 1 for part in aside if part[0] < parts[main][0]), default=extent.columns.start)
    stop = min((part[0] for part in aside if part[0] > parts[main][0]), default=extent.columns.stop)
    return replace(extent, columns=range(start, stop))


def _is_aside(grid: Grid, extent: Extent, rows: Ints, is_main_row: Bools, columns: list[int]) -> bool:
    is_number = np.isfinite(grid.value[crossing(rows, columns)])
    if not is_number.any():
        return False
    is_text = grid.is_text[rows, columns[0]]
    labels_rows = grid.header(extent.top, columns[0]).column in _ROW_LABELS or is_text[is_main_row].all()
    is_list_of_settings = is_text.any() and not is_number[:, 0].any() and not labels_rows
    starts_late = not is_number[:2].any() and not grid.filled[extent.top, columns].any()
    main_end = int(np.argmin(is_main_row))
    runs_on = len(columns) > 1 and not is_main_row[main_end] and is_number[main_end - 1 : main_end + 1].all()
    return bool(is_list_of_settings or starts_late or runs_on)


def with_times_filled_down(grid: Grid, extent: Extent) -> Grid:
    """A time is often written once for its replicates, or for its mean and SD. Their labels then repeat each time."""
    rows = np.arange(extent.rows.start, extent.rows.stop)
    time_column = extent.time_columns[0]
    has_time = np.isfinite(grid.value[rows, time_column])
    is_untimed = ~grid.filled[crossing(rows, extent.time_columns)].any(axis=1)
    if has_time.sum() < 2 or not is_untimed.any():
        return grid
    last_timed_rows = rows[np.maximum.accumulate(np.where(has_time, np.arange(len(rows)), 0))]
    for column in extent.value_columns:
        if grid.is_text[rows[0], column] or grid.header(extent.top, column).column == "replicate":
            labels = grid.texts(rows, column)
            follows = is_untimed & (labels != "") & (labels != labels[0])
            if len(set(labels[has_time])) == 1 and follows.sum() >= has_time.sum() - 1:
                return grid.filled_from(rows[follows], last_timed_rows[follows], time_column)
    return grid


def data_rows(grid: Grid, extent: Extent) -> Ints:
    """The rows that have a time and a value. One with values but no time is refused, unless it is a footer."""
    rows = _without_summary(grid, extent, _rows_before_gap(grid, extent))
    # A name such as 007 is no value.
    is_name = [not grid.turned and grid.header(extent.top, at).column == "formulation" for at in extent.value_columns]
    values = crossing(rows, np.array(extent.value_columns, int)[~np.array(is_name, bool)])
    has_time = np.asarray(np.isfinite(grid.value[crossing(rows, extent.time_columns)]).any(axis=1))
    has_value = np.asarray(np.isfinite(grid.value[values]).any(axis=1))
    has_entry = np.asarray(grid.filled[values].any(axis=1))
    last_row = rows[has_time & has_entry].max(initial=-1)
    untimed = rows[has_value & ~has_time]
    if len(untimed) and not (untimed[0] > last_row and _opens_a_footer(grid, extent, untimed[0])):
        raise grid.error(untimed[0], extent.time_columns[0], "the time", "a number, as the values beside it need one.")
    return np.asarray(rows[has_time & (rows <= last_row)])


def _rows_before_gap(grid: Grid, extent: Extent) -> Ints:
    filled = grid.filled[extent.rows.start : extent.rows.stop, extent.columns.start : extent.columns.stop]
    rows = extent.rows.start + np.flatnonzero(filled.any(axis=1))
    gaps = np.flatnonzero(np.diff(rows) > MAX_EMPTY_ROWS + 1)
    return rows[: gaps[0] + 1] if len(gaps) else rows


def _without_summary(grid: Grid, extent: Extent, rows: Ints) -> Ints:
    labels = [grid.text(row, extent.columns.start) for row in rows[-SEARCHED_ROWS:]]
    count = summary_rows(labels)
    # Where each time has its own Mean and SD rows, the last of them are no footer.
    if count and not any(map(statistic_named, labels[:-count])):
        return rows[:-count]
    return rows


def _opens_a_footer(grid: Grid, extent: Extent, row: int) -> bool:
    label = next(grid.text(row, column) for column in extent.columns if grid.filled[row, column])
    if statistic_named(label) or is_remark(label) or label.endswith(":"):
        return True
    is_labelled = label == grid.text(row, extent.time_columns[0]) and not _NEARLY_A_TIME.fullmatch(label)
    is_loose_working = not grid.filled[row, extent.time_columns].any() and len(extent.value_columns) > 3
    follows_empty_row = not grid.filled[row - 1, extent.columns.start : extent.columns.stop].any()
    return is_labelled or is_loose_working or follows_empty_row
