"""Ratios as people type them, and as Excel then mangles them: 75:25, 1/10, 3, or a time of day."""

import re
from collections.abc import Callable

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.grid.cell import CLOCK, DATE, Cell
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.glossary import OWN
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import FRACTION, PERCENT, Kind, Unit
from depotlab.tables.source import column_question

LEAST_LACTIDE_PCT = 20
"""A smaller number with no unit under LA:GA is a quotient, such as 3 for 75:25."""
_PAIR = re.compile(r"(?:plga ?)?(\d+(?:[.,]\d+)?) ?%? ?[:/] ?(\d+(?:[.,]\d+)?)(?::00| ?%)?", re.I)
_MINUTES_A_DAY = 1_440
_SHARES = (Kind.SHARE, Kind.MASS_RATIO)
_UNCLEAR = "this could be a share or a quotient."
AsCell = Callable[[float, float], Cell]


def typed_ratio(grid: Grid, row: int, position: int, as_cell: AsCell) -> Cell | None:
    """The cell that a ratio's two parts make. Excel takes 75:25 for hours and minutes, which give them back exactly."""
    minutes = round(float(grid.value[row, position]) * _MINUTES_A_DAY, 3)
    first = second = 0.0
    if grid.unit[row, position] == CLOCK and minutes.is_integer():
        first, second = divmod(minutes, 60)
    elif match := _PAIR.fullmatch(grid.text(row, position)):
        first, second = (float(part.replace(",", ".")) for part in match.groups())
    return as_cell(first, second) if first + second > 0 else None


def as_share(first: float, second: float) -> Cell:
    """The first part in percent of both."""
    return Cell(value=100 * first / (first + second), unit=PERCENT.symbol)


def _as_quotient(first: float, second: float) -> Cell:
    return Cell(value=first / second if second else np.inf, unit=FRACTION.symbol)


def lactide_values(table: HeadedTable, position: int, header: Header) -> Floats:
    """The lactide content in percent, from a column of LA:GA."""
    grid = _with_ratios_read(table, position, header, as_share, example="75:25")
    values = grid.numbers(table.rows, position)
    # With its format lost, the 75:25 that Excel took for a time is 3.14 days.
    hours, minutes = np.divmod(values * _MINUTES_A_DAY, 60)
    is_serial = (np.abs(hours + minutes - 100) < 0.01) & (values % 0.01 > 1e-6)
    is_bare = (_units_pct(grid, table.rows, position, header) != 1) & ~is_serial
    is_quotient = is_bare & (values < LEAST_LACTIDE_PCT)
    has_shares = (is_bare & ~is_quotient & (values < 100)).any()
    is_small = (values < 1) & ~grid.has_unit[table.rows, position]
    is_unclear = (values > 0) & (is_small | (is_quotient & has_shares))
    table.refuse(is_unclear, position, header.name, f"a ratio such as 75:25; {_UNCLEAR}")
    return np.select([is_serial, is_quotient], [hours, 100 * values / (1 + values)], values)


def drug_polymer_values(table: HeadedTable, position: int, header: Header) -> Floats:
    """The drug-to-polymer ratio by weight, from a column of it or of its inverse."""
    if header.kind not in (None, Kind.PLAIN, *_SHARES):
        title = table.title_with_unit(position)
        question = f'{table.grid.where(table.header_row, position)}: "{title}" is not a ratio by weight.'
        raise column_question(question, title, OWN, f"{header.column} (w/w)")
    grid = _with_ratios_read(table, position, header, _as_quotient, example="1:10")
    units_pct = _units_pct(grid, table.rows, position, header)
    ratios = grid.numbers(table.rows, position) * np.nan_to_num(units_pct / 100, nan=1)
    if header.column != "polymer_drug_ratio":
        return ratios
    # 90% is more likely the polymer's share of the whole than 0.9 parts to one of drug.
    table.refuse((units_pct == 1) & (ratios < 1), position, header.name, f"a ratio such as 10:1; {_UNCLEAR}")
    with np.errstate(divide="ignore"):
        return 1 / ratios


def _units_pct(grid: Grid, rows: Ints, position: int, header: Header) -> Floats:
    """Each number's unit in percent: 1 for %, 0.1 for mg/g, NaN for none. A cell's w/w leaves the header's unit."""

    def in_percent(values: Floats, unit: Unit | None) -> Floats:
        factors = [stated.factor for stated in (unit, header.unit) if stated and stated.kind in _SHARES]
        return np.full(len(values), factors[0] if factors else np.nan)

    return grid.converted(rows, position, None, (Kind.PLAIN, *_SHARES), header.name, in_percent)


def _with_ratios_read(table: HeadedTable, position: int, header: Header, as_cell: AsCell, example: str) -> Grid:
    grid = table.grid
    numbers = {}
    by_content: dict[object, Cell] = {}
    for row in table.worded_rows(position):
        content = grid.raw[row, position]
        cell = by_content.get(content) or typed_ratio(grid, row, position, as_cell)
        if cell is None:
            is_date = grid.unit[row, position] == DATE
            hint = " Excel has made a date of it: format the column as text." if is_date else ""
            raise grid.error(row, position, header.name, f"a ratio such as {example}.{hint}")
        numbers[row, position] = by_content[content] = cell
    return grid.with_numbers(numbers)
