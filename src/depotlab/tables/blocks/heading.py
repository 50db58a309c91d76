"""What stands above a block's data: its header rows, its title, and a line that names its batch."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.columns import Role
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.block import MAX_HEADER_ROWS, SEARCHED_ROWS
from depotlab.tables.blocks.extent import Extent
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.labels import is_blank_unit

_OVER_COLUMNS = ("formulation", "replicate", "time", "polymer", "drug", "dose_mg")


@dataclass(frozen=True)
class Heading:
    """The rows that name the columns, and the text above them."""

    rows: tuple[int, ...]
    title: str = ""


def heading_of(grid: Grid, extent: Extent) -> Heading:
    """Rows above the time's header may be the batches' names and recipes or, turned, the table's label columns."""
    time_column = extent.time_columns[0]
    start = extent.columns.start
    filled = grid.filled[: extent.rows.start, start : extent.columns.stop]
    rows = [row for row in range(extent.top, extent.rows.start) if filled[row].any()]
    highest_row = 0 if grid.turned else max(extent.header_row - SEARCHED_ROWS, 0)
    for row in reversed(range(highest_row, extent.top)):
        columns = (start + np.flatnonzero(filled[row])).tolist()
        if not columns and (rows or row < extent.header_row - 1):
            break
        if not columns:
            continue
        is_over_values = columns[-1] > time_column
        is_near = row >= extent.header_row - MAX_HEADER_ROWS
        is_over_columns = columns[0] > time_column or _stands_over_columns(grid, row, columns[0])
        is_header = is_near and (is_over_columns or _differs_over_columns(grid, row, extent))
        if is_over_values and (grid.turned or is_header):
            rows.insert(0, row)
            continue
        names_row = _names_row(grid, row, time_column) if is_over_values else None
        if names_row is not None:
            return Heading((*range(names_row, row + 1), *rows))
        is_data = np.isfinite(grid.value[row, columns]).sum() > 1
        return Heading(tuple(rows), "" if is_data else " ".join(grid.text(row, column) for column in columns))
    return Heading(tuple(rows))


def _stands_over_columns(grid: Grid, row: int, column: int) -> bool:
    """Whether a row's label is one that heads columns. "Operator: JB" and "Temperature 37" are not."""
    return grid.header(row, column).column in _OVER_COLUMNS and not grid.text(row, column).endswith(":")


def _differs_over_columns(grid: Grid, row: int, extent: Extent) -> bool:
    """Whether a labelled row has unlike entries over columns that it may tell apart, as "Medium" has PBS and SDS."""
    entries = {grid.text(row, column) for column in extent.value_columns if column > extent.time_columns[0]} - {""}
    names = [grid.text(extent.top, column) for column in extent.value_columns if grid.filled[extent.top, column]]
    label = grid.header(row, extent.time_columns[0])
    is_condition = label.column in ALL_CONDITIONS or label.role == Role.CONDITION
    is_list = any(text.endswith(":") for text in entries)
    return len(entries) > 1 and not is_list and (is_condition or len(set(names)) < len(names))


def _names_row(grid: Grid, row: int, column: int) -> int | None:
    """The row of names that opens a run of labelled rows, such as Batch, Polymer, Mass."""
    while row >= 0 and grid.is_text[row, column] and grid.filled[row, column + 1 :].sum() > 1:
        if grid.header(row, column).column == "formulation" and _stands_over_columns(grid, row, column):
            return row
        row -= 1
    return None


def time_header_of(grid: Grid, extent: Extent) -> str:
    """All the text over the first column of times."""
    column = extent.time_columns[0]
    texts = [grid.text(row, column) for row in range(extent.top, extent.rows.start)]
    if grid.turned and column > 0:
        # Times across the top often have their label in a merged cell above them.
        texts.append(grid.text(extent.rows.start, column - 1))
    return " ".join(text for text in texts if not is_blank_unit(text))


def batch_above(grid: Grid, extent: Extent, first_free_row: int) -> str | None:
    """An instrument's report names its batch among the lines above the table."""
    top = max(first_free_row, extent.top - SEARCHED_ROWS)
    is_text = grid.is_text[top : extent.top, extent.columns.start : extent.columns.stop]
    for row, column in np.argwhere(is_text)[::-1] + np.array([top, extent.columns.start]):
        nearby = range(column, min(column + 4, extent.columns.stop))
        label, *following = [grid.text(row, other) for other in nearby if grid.filled[row, other]]
        name = grid.glossary.batch_in(label)
        if not name and (len(following) == 1 or (following and label.endswith(":"))):
            name = grid.glossary.batch_in(f"{label.rstrip(':')}:{following[0]}")
        if name:
            return name
    return None
