"""The numbers in a block's columns of release, as written, with every cell that is left out named."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats, crossing
from depotlab.tables.blocks.block import Block
from depotlab.tables.blocks.stars import excluded_by_stars
from depotlab.tables.grid.cell import UNCLEAR, is_gap
from depotlab.tables.headers.statements import sample_size, says_standard_error
from depotlab.tables.headers.units import RELEASE_KINDS, Unit, unit_named
from depotlab.tables.release.choosing import ReleaseBlock
from depotlab.tables.release.rows import NO_ROW, Rows
from depotlab.tables.release.series import Series
from depotlab.tables.remarks import Remarks


@dataclass(frozen=True, eq=False)
class Values:
    """One series' numbers, with an item for each of the block's rows."""

    series: Series
    numbers: Floats
    """NaN where there is no sample to use."""
    sd: Floats
    is_excluded: Bools
    unit_in_cells: Unit | None


def values_of(item: ReleaseBlock, rows: Rows, remarks: Remarks) -> list[Values]:
    """For each series of release."""
    block = item.block
    grid = item.block.grid
    columns = [series.column for series in item.layout.series]
    cells = crossing(block.rows, columns)
    is_excluded = item.layout.marks.excluded(columns)
    is_excluded |= excluded_by_stars(grid, block.rows, columns, item.margins.statements, remarks)
    _name_left_out(block, columns, is_excluded & grid.filled[cells], "they are marked so", remarks)
    is_gap_or_word = grid.is_text[cells] & ~is_excluded
    _check_gaps(block, columns, is_gap_or_word)
    _name_left_out(block, columns, is_gap_or_word, "not numbers", remarks)
    in_margins = " ".join(caption.text for caption in item.margins.statements)
    found = []
    for position, series in enumerate(item.layout.series):
        numbers = np.where(is_excluded[:, position], np.nan, grid.numbers(block.rows, series.column))
        sd = _deviations(block, series, in_margins, remarks)
        sd = np.where(rows.sd_rows == NO_ROW, sd, numbers[rows.sd_rows])
        numbers[~rows.is_measured] = np.nan
        found.append(Values(series, numbers, sd, is_excluded[:, position], _unit_in_cells(block, series, rows)))
    return found


def _check_gaps(block: Block, columns: list[int], is_text: Bools) -> None:
    for position, row in np.argwhere(is_text.T):
        cell = (block.rows[row], columns[position])
        if not is_gap(block.grid.text(*cell)):
            raise block.grid.error(*cell, "release_pct", "a number, or an empty cell.")


def _name_left_out(block: Block, columns: list[int], is_left_out: Bools, reason: str, remarks: Remarks) -> None:
    if is_left_out.any():
        positions, rows = np.nonzero(is_left_out.T)
        cells = block.grid.quoted(block.rows[rows], np.array(columns)[positions])
        remarks.losses.append(f"{block.grid.place}: left out, as {reason}: {cells}.")


def _deviations(block: Block, series: Series, in_margins: str, remarks: Remarks) -> Floats:
    """From a column of SDs, or from cells such as 45 ± 3, where that may be a standard error."""
    grid = block.grid
    if series.sd_column is not None:
        return grid.numbers(block.rows, series.sd_column)
    spreads = np.asarray(grid.sd[block.rows, series.column])
    said = f"{series.header} {in_margins}"
    if not says_standard_error(said) or np.isnan(spreads).all():
        return spreads
    count = sample_size(said)
    if count is None:
        remarks.losses.append(f"{grid.place}: the standard errors are left out, as an SD needs their n, such as n = 3.")
        return np.full(len(spreads), np.nan)
    remarks.assumptions.append(f"{grid.place}: the standard errors are turned into SDs with n = {count}.")
    return np.asarray(spreads * np.sqrt(count))


def _unit_in_cells(block: Block, series: Series, rows: Rows) -> Unit | None:
    """The unit in the column's own cells, such as 45%, or in a column of units."""
    grid = block.grid
    if rows.value_units is None:
        symbols = [symbol for symbol in grid.symbols(block.rows, series.column) if symbol != UNCLEAR]
    else:
        symbols = list(dict.fromkeys(rows.value_units.tolist()))
    if not symbols:
        return None
    unit = unit_named(symbols[0])
    if len(symbols) > 1 or unit is None or unit.kind not in RELEASE_KINDS:
        stated = grid.unit[block.rows, series.column] if rows.value_units is None else rows.value_units
        row = block.rows[stated == symbols[-1]][0]
        raise grid.error(row, series.column, "release_pct", "a number, in one unit for the whole column.")
    return unit
