"""Finding the blocks in a grid, whichever way round they lie."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from depotlab.core.arrays import crossing
from depotlab.core.errors import InputError
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.axes import axes_with_units, has_own_headers, headed_axes, likely_time_axes, unlabelled_axis
from depotlab.tables.blocks.block import MAX_EMPTY_ROWS, Axis, Block
from depotlab.tables.blocks.extent import Extent, data_rows, extent_of, with_times_filled_down
from depotlab.tables.blocks.heading import batch_above, heading_of, time_header_of
from depotlab.tables.grid.cell import DATE
from depotlab.tables.grid.grid import Grid

CLEARLY_RISING_SHARE = 0.8
SAMPLED_COLUMNS = 200
_OF_A_ROW = ("formulation", "replicate", "dose_mg", *ALL_CONDITIONS)


def labelled_blocks(grid: Grid) -> list[Block]:
    """The blocks whose time axis has a header or, failing that, units in its cells."""
    if has_own_headers(grid):
        return _blocks_along(grid, headed_axes(grid), is_labelled=True)
    return _better_way_round(grid, headed_axes) or _better_way_round(grid, axes_with_units)


def guessed_blocks(grid: Grid) -> list[Block]:
    """For a file that names no time axis: the one column in a unit of time, or else times with no header at all."""
    in_time_units = [axis for axis in likely_time_axes(grid) if grid.header(axis.header_row, axis.column).unit]
    if len(in_time_units) == 1:
        return _blocks_along(grid, in_time_units, is_labelled=False)
    guesses = []
    for view in (grid, grid.transposed()):
        guesses += _blocks_along(view, unlabelled_axis(view), is_labelled=False)
    # Both ways round may rise; the true one has names over its columns.
    headed = [block for block in guesses if block.header_rows]
    has_words = grid.is_text.sum(axis=1).max() > 1
    return (headed if headed or has_words else guesses)[:1]


def _better_way_round(grid: Grid, find_axes: Callable[[Grid], list[Axis]]) -> list[Block]:
    """Where batches are named by numbers a table reads both ways round, and release rises along the true one."""
    readings = []
    errors = []
    for view in (grid, grid.transposed()):
        try:
            readings.append(_blocks_along(view, find_axes(view), is_labelled=True))
        except InputError as error:
            errors.append(error)
    best = max(readings, key=_rising_share, default=[])
    if errors and _rising_share(best) <= CLEARLY_RISING_SHARE:
        raise errors[0]
    return best


def _rising_share(blocks: list[Block]) -> float:
    """How much of the first block's change is upward, in steps coarse enough that noise leaves a tie."""
    if not blocks:
        return -1.0
    block = blocks[0]
    values = block.grid.value[crossing(block.sampled_rows, block.columns[:SAMPLED_COLUMNS])]
    steps = np.diff(values, axis=0)
    upward = np.nansum(steps.clip(0))
    either_way = np.nansum(np.abs(steps))
    return round(float(upward / either_way), 1) if either_way else 0.0


def _blocks_along(grid: Grid, axes: list[Axis], is_labelled: bool) -> list[Block]:
    blocks: list[Block] = []
    for own_axes in _axes_by_table(grid, axes):
        extent = extent_of(grid, own_axes, axes)
        if not extent.rows:
            continue
        try:
            block = _block_in(grid, extent, blocks, is_labelled)
        except InputError:
            # Far below a table, sheets often hold the loose working for a chart.
            is_far_below = blocks and extent.header_row - blocks[0].rows[-1] > MAX_EMPTY_ROWS
            if not is_far_below:
                raise
            continue
        if block:
            blocks.append(block)
    return blocks


def _block_in(grid: Grid, extent: Extent, earlier: list[Block], is_labelled: bool) -> Block | None:
    grid = with_times_filled_down(grid, extent)
    rows = data_rows(grid, extent)
    if not len(rows):
        return None
    is_used = np.asarray(grid.filled[rows, extent.columns.start : extent.columns.stop].any(axis=0))
    columns = tuple(column for column in extent.value_columns if is_used[column - extent.columns.start])
    heading = heading_of(grid, extent)
    above = next((block for block in reversed(earlier) if block.time_column == extent.time_columns[0]), None)
    block = Block(
        grid=grid,
        time_columns=extent.time_columns,
        time_header=time_header_of(grid, extent),
        columns=columns,
        header_rows=heading.rows,
        rows=rows,
        title=heading.title,
        is_labelled=is_labelled,
        batch=batch_above(grid, extent, first_free_row=above.rows[-1] + 1 if above else 0),
    )
    if above and _goes_on(above, block):
        return replace(above, grid=grid, time_header=block.time_header, rows=rows, continues=True)
    return block


def _goes_on(above: Block, block: Block) -> bool:
    """Whether a block has no names of its own, or repeats those above it at later times."""
    if block.title or block.batch or above.columns != block.columns:
        return False
    names = _header_texts(block)
    first_time = block.grid.value[block.rows[0], block.time_column]
    last_time_above = above.grid.value[above.rows[-1], above.time_column]
    return not any(names) or (names == _header_texts(above) and bool(first_time > last_time_above))


def _header_texts(block: Block) -> list[str]:
    return [block.grid.text(row, column) for row in block.header_rows for column in block.columns]


def _axes_by_table(grid: Grid, axes: list[Axis]) -> list[list[Axis]]:
    """Each table's axes, from left to right. Most have one."""
    tables: list[list[Axis]] = []
    for axis in sorted(axes, key=lambda axis: (axis.first_row, axis.column)):
        # Hours may give way to days in the next column, further down.
        neighbours = [table for table in tables[-5:] if _is_next_to(table[-1], axis)]
        if tables and _is_same_clock(grid, tables[-1][-1], axis):
            tables[-1].append(axis)
        elif neighbours:
            neighbours[0].append(axis)
            neighbours[0].sort(key=lambda other: other.column)
        else:
            tables.append([axis])
    return tables


def _is_next_to(one: Axis, other: Axis) -> bool:
    return one.header_row == other.header_row and abs(one.column - other.column) == 1


def _is_same_clock(grid: Grid, left: Axis, right: Axis) -> bool:
    """Two axes belong to one table unless each has values of its own. So do a date and the days since the start."""
    row = right.first_row
    if left.first_row != row:
        return False
    just_one_is_dates = (grid.unit[row, left.column] == DATE) != (grid.unit[row, right.column] == DATE)
    between = left.column + 1 + np.flatnonzero(np.isfinite(grid.value[row, left.column + 1 : right.column]))
    has_values_between = any(grid.header(right.header_row, at).column not in _OF_A_ROW for at in between.tolist())
    is_in_one_run = grid.filled[right.header_row, left.column : right.column].all()
    is_last = is_in_one_run and not grid.filled[right.header_row : row + 1, right.column + 1 :].any()
    return bool(just_one_is_dates or not has_values_between or is_last)
