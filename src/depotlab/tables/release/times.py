"""A block's times, in days."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints, Objects
from depotlab.core.curves import MAX_DAYS
from depotlab.core.errors import unknown_choice
from depotlab.tables.blocks.block import Block
from depotlab.tables.grid.cell import CLOCK, DATE
from depotlab.tables.headers.glossary import ROOT_OF_TIME
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.units import DAYS, Kind, Unit, has_scale, unit_named
from depotlab.tables.release.dates import days_since_start, start_time_of_day
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import AmbiguityError, Source, column_question

TIME_UNITS = ("s", "min", "h", "d", "wk", "mo")
ORIGIN_SHARE = 0.02
"""A point picked off a plot may lie this share of the axis before 0."""
EARLIEST_WORKING_HOUR = 6
_UNIT_IN_PROSE = re.compile(r"time\W*(?:in )?\w+\)?|[(\[]\w+[)\]]", re.I)
_ROOT = re.compile(
    r"√|sqrt|(square )?root( of)?|\w*wurzel|racine|ra[ií]z|radice|平方根"
    r"|\^ ?(0?[.,]5|1/2|\((0?[.,]5|1/2)\))|(?<=[a-z])(½|1/2|0\.5)",
    re.I,
)
_CLOCK_FORMAT = re.compile(r"\b(?P<first>d+|h+|m+|min):(h+|m+|min|s+|sec)\b", re.I)
# The units of a clock's three parts, by the first letter of its format.
_CLOCK_PARTS = {"d": ("d", "h", "min"), "h": ("h", "min", "s"), "m": ("min", "s", "s")}
_OTHER_TRANSFORM = re.compile(r"\b(log(10)?|ln|lg)\b|^1 ?/|²|\^", re.I)


@dataclass(frozen=True)
class _Clock:
    """One column of times, and what its header says."""

    column: int
    header: str
    unit: Unit | None
    is_root: bool


def block_days(block: Block, names: Objects, row_units: Objects | None, source: Source, remarks: Remarks) -> Floats:
    """`names` are the rows' batches, and `row_units` a column that gives each row's unit.

    A time just before 0 is let through, for the caller to judge beside its value.
    """
    marks = {column: block.grid.unit[block.rows[0], column] for column in block.time_columns}
    dates = [column for column, mark in marks.items() if mark == DATE]
    times_of_day = [column for column, mark in marks.items() if mark == CLOCK]
    counted = [column for column, mark in marks.items() if mark not in (DATE, CLOCK)]
    if dates and not counted:
        days = days_since_start(block, dates[0], times_of_day, names, source)
        _check_range(block, dates[0], days, 0, "a time after the start.")
        return days
    clocks = [_clock_of(block, column) for column in counted or times_of_day]
    clock, days = _finest(block, clocks, row_units, source)
    _check_range(block, clock.column, days, -ORIGIN_SHARE * float(np.nanmax(days)), f"0 to {MAX_DAYS:,.0f} days.")
    if clock.is_root:
        remarks.assumptions.append(f'{block.grid.place}: "{clock.header}" is read as the square root of the time.')
    elif not block.is_labelled and clock.header:
        remarks.assumptions.append(f'{block.grid.place}: "{clock.header}" is read as the time.')
    return days


def _check_range(block: Block, column: int, days: Floats, earliest: float, expected: str) -> None:
    impossible = block.rows[~((days >= earliest) & (days <= MAX_DAYS))]
    if len(impossible):
        raise block.grid.error(impossible[0], column, "time_days", expected)


def _clock_of(block: Block, column: int) -> _Clock:
    texts = [] if block.continues and column == block.time_column else _header_texts(block, column)
    if column == block.time_column:
        texts += [block.time_header, *_UNIT_IN_PROSE.findall(block.time_header)]
    headers = [block.grid.glossary.header(text) for text in texts]
    title = block.time_header if column == block.time_column else block.header_text(column)
    is_root = any(header.meaning == ROOT_OF_TIME for header in headers)
    if not is_root and not any(header.is_unit_confirmed for header in headers):
        plain = _ROOT.sub(" ", title)
        is_root = plain != title
        if is_root:
            headers = [header_of(" ".join(plain.split()).replace("( ", "(").replace(" )", ")")), *headers]
        is_scaled = has_scale(title)
        has_unit = any(header.kind == Kind.TIME and header.unit.symbol not in DAYS for header in headers if header.unit)
        if len(block.time_columns) == 1 and (not has_unit if is_scaled else _OTHER_TRANSFORM.search(plain)):
            question = f'{block.grid.place}: "{title}" may not be the time since the start. Give the times themselves.'
            raise column_question(f"{question} If it is, say so with its unit.", title, "time (h)", "time (d)")
    unit = next((header.unit for header in headers if header.kind == Kind.TIME), None)
    return _Clock(column, title, unit, is_root)


def _header_texts(block: Block, column: int) -> list[str]:
    return [block.grid.text(row, column) for row in block.header_rows]


def _finest(block: Block, clocks: list[_Clock], row_units: Objects | None, source: Source) -> tuple[_Clock, Floats]:
    """Of several columns, such as Week and Day, the finest counts and the others fill its gaps."""
    clocks = [clock for clock in clocks if clock.unit and not clock.is_root] or clocks[:1]
    readings = {clock: _elapsed_days(block, clock, row_units, source) for clock in clocks}
    if len(clocks) > 1:
        clocks.sort(key=lambda clock: -pd.Series(readings[clock]).nunique())
    finest = clocks[0]
    days = readings[finest]
    for other in clocks[1:]:
        coarsest_step = max(clock.unit.factor for clock in (finest, other) if clock.unit)
        disagreeing = block.rows[np.abs(days - readings[other]) > 1.001 * np.fmax(coarsest_step, 0.1 * days)]
        if len(disagreeing):
            cell = block.grid.address(disagreeing[0], other.column)
            expected = f"the same time as in cell {cell}. Keep one column of times."
            raise block.grid.error(disagreeing[0], finest.column, "the time", expected)
        days = np.where(np.isnan(days), readings[other], days)
    return finest, days


def _elapsed_days(block: Block, clock: _Clock, row_units: Objects | None, source: Source) -> Floats:
    grid = block.grid
    values = grid.numbers(block.rows, clock.column)
    if clock.is_root:
        values = values**2
    given_unit = given_time_unit(source)
    unit = clock.unit or given_unit
    days = values * (unit.factor if unit else np.nan)
    days[values == 0] = 0
    symbols = grid.symbols(block.rows, clock.column)
    if symbols or row_units is not None:
        own_units = grid.unit[block.rows, clock.column]
        if row_units is not None:
            own_units = np.where(own_units == "", row_units, own_units)
        for symbol in set(own_units.tolist()) - {""}:
            has_it = own_units == symbol
            if symbol != CLOCK and symbol not in DAYS:
                raise grid.error(block.rows[has_it][0], clock.column, "the time", "elapsed time, like the others.")
            if symbol == CLOCK:
                days[has_it] = _clock_days(block, clock, block.rows[has_it], unit)
            else:
                days[has_it] = values[has_it] * DAYS[symbol]
    times = f"{grid.place}: the times from cell {grid.address(block.rows[0], clock.column)}"
    if np.isnan(days[np.isfinite(values)]).any():
        raise AmbiguityError(f"{times} state no unit.", "time_unit", TIME_UNITS)
    if symbols != [CLOCK] or not grid.has_unit[block.rows, clock.column].all():
        return days
    if source.start is not None:
        return np.asarray(days - (days[0] if source.start == "first" else start_time_of_day(source)))
    if (
        unit is None
        and not _CLOCK_FORMAT.search(clock.header)
        and values.max() < 1
        and values[0] > EARLIEST_WORKING_HOUR / 24
    ):
        question = f"{times} may be times of day, or hours and minutes elapsed (--time-unit h)."
        raise AmbiguityError(question, "start", ("first",))
    return days


def _clock_days(block: Block, clock: _Clock, rows: Ints, unit: Unit | None) -> Floats:
    """Cells such as 1:30 were read as hours and minutes. A header such as (min) or (mm:ss) may say otherwise."""
    days = np.asarray(block.grid.value[rows, clock.column])
    has_two_parts = np.array([text.count(":") == 1 for text in block.grid.texts(rows, clock.column)])
    stated = _CLOCK_FORMAT.search(clock.header)
    if stated:
        first = stated["first"][0].casefold()
        # A spreadsheet takes 30:00 for hours, whatever was meant. A true duration under mm:ss stays short.
        is_misread = has_two_parts | (first == "d") | (days.max() > 1 / 24 and not (days * 1_440 % 1 > 1e-6).any())
    else:
        first = "m" if unit and unit.symbol == "min" else "h"
        is_misread = has_two_parts
    minutes, third = np.divmod(np.round(days * 86_400), 60)
    leading, second = np.divmod(minutes, 60)
    as_stated = sum(
        part * DAYS[symbol] for part, symbol in zip((leading, second, third), _CLOCK_PARTS[first], strict=True)
    )
    return days if first == "h" else np.where(is_misread, as_stated, days)


def given_time_unit(source: Source) -> Unit | None:
    """The user's answer for times that state no unit."""
    if source.time_unit is None:
        return None
    unit = unit_named(source.time_unit)
    if unit is None or unit.kind != Kind.TIME:
        raise unknown_choice("time_unit", source.time_unit, TIME_UNITS)
    return unit
