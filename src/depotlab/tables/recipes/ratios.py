"""Ratios as people type them, and as Excel then mangles them: 75:25, 1/10, 3, or a time of day."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from depotlab.core.arrays import Bools, Floats
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.grid.cell import CLOCK, DATE, is_gap
from depotlab.tables.headers.glossary import OWN
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import Kind
from depotlab.tables.source import column_question

LEAST_LACTIDE_PCT = 20
"""A smaller number with no unit under LA:GA is a quotient, such as 3 for 75:25."""
_PAIR = re.compile(r"(?:plga ?)?(\d+(?:[.,]\d+)?) ?%? ?[:/] ?(\d+(?:[.,]\d+)?)(?::00| ?%)?", re.I)
_MINUTES_A_DAY = 1_440
_SHARES = (Kind.SHARE, Kind.MASS_RATIO)


@dataclass(frozen=True)
class Parts:
    """The two sides of a ratio, which add up to more than 0."""

    first: float
    second: float

    @property
    def first_pct(self) -> float:
        """The first as a share of both."""
        return 100 * self.first / (self.first + self.second)

    @property
    def quotient(self) -> float:
        """The first over the second."""
        return self.first / self.second if self.second else np.inf


def parts_of_ratio(content: Any) -> Parts | None:
    """Excel takes 75:25 for hours and minutes, from which the parts come back exactly."""
    parts = Parts(0, 0)
    if isinstance(content, dt.time):
        parts = Parts(content.hour, content.minute)
    elif isinstance(content, dt.timedelta):
        parts = Parts(*divmod(round(content.total_seconds() / 60), 60))
    elif isinstance(content, str) and (match := _PAIR.fullmatch(content.strip())):
        parts = Parts(float(match[1].replace(",", ".")), float(match[2].replace(",", ".")))
    return parts if parts.first + parts.second > 0 else None


def lactide_values(table: HeadedTable, position: int, header: Header) -> Floats:
    """The lactide content in percent, from a column of LA:GA."""
    values, unit_pct = _numbers_and_units(table, position, header)
    # With its format lost, the 75:25 that Excel took for a time is 3.14 days.
    hours, minutes = np.divmod(values * _MINUTES_A_DAY, 60)
    is_serial = (np.abs(hours + minutes - 100) < 0.01) & (values % 0.01 > 1e-6)
    is_bare = (unit_pct != 1) & ~is_serial
    is_quotient = is_bare & (values < LEAST_LACTIDE_PCT)
    has_shares = (is_bare & ~is_quotient & (values < 100)).any()
    is_small = (values < 1) & ~table.grid.has_unit[table.rows, position]
    _refuse_unclear(table, position, header, (values > 0) & (is_small | (is_quotient & has_shares)), "75:25")
    lactide_pct = np.select([is_serial, is_quotient], [hours, 100 * values / (1 + values)], values)
    for index, parts in _typed_ratios(table, position, header, example="75:25").items():
        lactide_pct[index] = parts.first_pct
    return lactide_pct


def drug_polymer_values(table: HeadedTable, position: int, header: Header) -> Floats:
    """The drug-to-polymer ratio by weight, from a column of it or of its inverse."""
    if header.kind not in (None, Kind.PLAIN, *_SHARES):
        title = table.title_with_unit(position)
        question = f'{table.grid.where(table.header_row, position)}: "{title}" is not a ratio by weight.'
        raise column_question(question, title, OWN, f"{header.column} (w/w)")
    values, unit_pct = _numbers_and_units(table, position, header)
    ratios = values * np.nan_to_num(unit_pct / 100, nan=1)
    if header.column == "polymer_drug_ratio":
        # 90% is more likely the polymer's share of the whole than 0.9 parts to one of drug.
        _refuse_unclear(table, position, header, (unit_pct == 1) & (values < 100), "10:1")
    for index, parts in _typed_ratios(table, position, header, example="1:10").items():
        ratios[index] = parts.quotient
    with np.errstate(divide="ignore"):
        return 1 / ratios if header.column == "polymer_drug_ratio" else ratios


def _numbers_and_units(table: HeadedTable, position: int, header: Header) -> tuple[Floats, Floats]:
    """Each number, and its unit in percent: 1 for %, 0.1 for mg/g, NaN for none. A cell's own unit wins."""
    values = table.grid.numbers(table.rows, position)
    unit_pct = np.full(len(values), header.unit.factor if header.unit and header.kind in _SHARES else np.nan)
    for unit, has_it in table.grid.stated_units(table.rows, position):
        if unit is None:
            # A date or a time of day is a typed ratio.
            values = np.where(has_it, np.nan, values)
        elif unit.kind in _SHARES:
            unit_pct[has_it] = unit.factor
        elif unit.kind != Kind.PLAIN:
            raise table.grid.error(table.rows[has_it][0], position, header.name, "a ratio or a percentage.")
    return values, unit_pct


def _refuse_unclear(table: HeadedTable, position: int, header: Header, is_unclear: Bools, example: str) -> None:
    if is_unclear.any():
        expected = f"a ratio such as {example}; this could be a share or a quotient."
        raise table.grid.error(table.rows[is_unclear][0], position, header.name, expected)


def _typed_ratios(table: HeadedTable, position: int, header: Header, example: str) -> dict[int, Parts]:
    """By their place among the table's rows."""
    grid = table.grid
    is_typed = grid.is_text[table.rows, position].copy()
    if grid.symbols(table.rows, position):
        is_typed |= np.isin(grid.unit[table.rows, position], [DATE, CLOCK])
    found = {}
    for index in np.flatnonzero(is_typed).tolist():
        row = table.rows[index]
        parts = parts_of_ratio(grid.raw[row, position])
        if parts:
            found[index] = parts
        elif not is_gap(grid.text(row, position)):
            is_date = grid.unit[row, position] == DATE
            hint = " Excel has made a date of it: format the column as text." if is_date else ""
            raise grid.error(row, position, header.name, f"a ratio such as {example}.{hint}")
    return found
