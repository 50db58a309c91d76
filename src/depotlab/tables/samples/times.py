"""A block's times, in days."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints, Objects
from depotlab.core.curves import MAX_DAYS
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.axes import counts_rows, has_own_headers
from depotlab.tables.blocks.block import Block
from depotlab.tables.grid.cell import CLOCK, DATE
from depotlab.tables.headers.glossary import ROOT_OF_TIME
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.statements import time_unit_stated
from depotlab.tables.headers.units import DAYS, Kind, Unit, has_scale, in_product_unit
from depotlab.tables.samples.dates import days_since_start, start_time_of_day
from depotlab.tables.samples.finding import CurveBlock, given_unit
from depotlab.tables.source import CHOICES, AmbiguityError, Source, column_question

TIME_UNITS = ("s", "min", "h", "d", "wk", "mo")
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

    @property
    def step_days(self) -> float:
        """The length of its unit."""
        return self.unit.factor if self.unit else 0.0


def block_days(item: CurveBlock, names: Objects) -> tuple[Floats, list[int]]:
    """Each row's time, and the columns that gave it. `names` are the rows' batches.

    A time before 0 is let through, for the caller to judge beside its value.
    """
    block = item.block
    source = item.source
    # A footnote such as "Times are in hours" stands for the user's answer.
    stated = [unit.symbol for text in item.statements if (unit := time_unit_stated(text))]
    if stated and source.time_unit is None:
        source = replace(source, time_unit=stated[0])
    marks = {column: block.grid.unit[block.rows[0], column] for column in block.time_columns}
    dates = [column for column, mark in marks.items() if mark == DATE]
    times_of_day = [column for column, mark in marks.items() if mark == CLOCK]
    counted = [column for column, mark in marks.items() if mark not in (DATE, CLOCK)]
    if dates and not counted:
        days = days_since_start(block, dates[0], times_of_day, names, source)
        _check_range(block, dates[0], days, 0, "a time after the start.")
        return days, [dates[0], *times_of_day]
    clocks = [_clock_of(block, column) for column in counted or times_of_day]
    # Of columns that state no unit, the first that does not count the rows is the surest.
    surest = min(clocks, key=lambda clock: counts_rows(block.grid.value[block.rows, clock.column]))
    clocks = [clock for clock in clocks if clock.unit and not clock.is_root] or [surest]
    clock = clocks[0]
    _check_not_row_numbers(block, clock, names, source)
    days = _from_all(block, clocks, source)
    _check_range(block, clock.column, days, -MAX_DAYS, f"0 to {MAX_DAYS:,.0f} days.")
    if clock.is_root:
        item.assume(f'"{clock.header}" is read as the square root of the time.')
    elif not block.is_labelled and clock.unit:
        item.assume(f'"{clock.header}" is read as the time.')
    return days, [clock.column for clock in clocks]


def time_title(block: Block, column: int) -> str:
    """The header of one of its columns of times."""
    return block.time_header if column == block.time_column else block.header_text(column)


def _check_not_row_numbers(block: Block, clock: _Clock, names: Objects, source: Source) -> None:
    """Numbers that count on from one batch to the next are no times, whatever their header says."""
    grid = block.grid
    is_answered = grid.glossary.header(clock.header).meaning or source.is_settled or has_own_headers(grid)
    if not is_answered and names[0] != names[-1] and counts_rows(grid.value[block.rows, clock.column]):
        question = f'{grid.place}: "{clock.header}" counts the rows of all batches, and may not be the time.'
        raise column_question(question, clock.header, "record", "time")


def _check_range(block: Block, column: int, days: Floats, earliest: float, expected: str) -> None:
    impossible = block.rows[~((days >= earliest) & (days <= MAX_DAYS))]
    if len(impossible):
        raise block.grid.error(impossible[0], column, "time_days", expected)


def _clock_of(block: Block, column: int) -> _Clock:
    texts = (
        []
        if block.continues and column == block.time_column
        else [block.grid.text(row, column) for row in block.header_rows]
    )
    # A row's label stands over the times too. "Storage (months)" says nothing of them, and "Day" more than "Month".
    stacked = {text: block.grid.glossary.header(text) for text in texts}
    of_rows = [text for text, header in stacked.items() if header.role or header.column in ALL_CONDITIONS]
    headers = [header for text, header in stacked.items() if text not in of_rows]
    headers.sort(key=lambda header: header.unit.factor if header.unit else 0)
    if column == block.time_column:
        prose = " ".join(re.sub("|".join(map(re.escape, of_rows)), "", block.time_header).split())
        headers += map(block.grid.glossary.header, [prose, *_UNIT_IN_PROSE.findall(prose)])
    title = time_title(block, column)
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


def _from_all(block: Block, clocks: list[_Clock], source: Source) -> Floats:
    """Of several columns, such as Week and Day, the finest counts and the others fill its gaps."""
    readings = {clock: _elapsed_days(block, clock, source) for clock in clocks}
    if len(clocks) == 1:
        return readings[clocks[0]]
    fine, *others = sorted(clocks, key=lambda clock: (-pd.Series(readings[clock]).nunique(), clock.step_days))
    days = readings[fine]
    for other in others:
        if _agree(days, readings[other], max(fine.step_days, other.step_days)):
            days = np.where(np.isnan(days), readings[other], days)
        else:
            hour, day = sorted([fine, other], key=lambda clock: clock.step_days)
            return _day_plus_hours(block, day, readings[day], hour, readings[hour], source)
    return days


def _agree(days: Floats, other_days: Floats, step_days: float) -> bool:
    """Whether two columns give the same times, to within the step of the coarser, and in the same order."""
    are_both_given = np.isfinite(days + other_days)
    days = days[are_both_given]
    other_days = other_days[are_both_given]
    is_in_order = (np.diff(days[np.lexsort((days, other_days))]) >= 0).all()
    return bool(is_in_order and (np.abs(days - other_days) <= 1.001 * np.fmax(step_days, 0.1 * days)).all())


def _day_plus_hours(
    block: Block, day: _Clock, days: Floats, hour: _Clock, hours_days: Floats, source: Source
) -> Floats:
    """A study's day and the hours into it. Any other second column of times may be the time in storage."""
    # A day is often written once for all of its samples.
    times = pd.DataFrame({"day": pd.Series(days).ffill(), "part": np.nan_to_num(hours_days)})
    has_same_hours_each_day = len(times.drop_duplicates()) == times.nunique().prod() and times["part"].nunique() > 1
    may_be_a_sum = day.step_days == 1 and hour.step_days < 1 and (times["day"] % 1 == 0).all()
    both = f'{block.grid.place}: "{day.header}" and "{hour.header}"'
    if not may_be_a_sum or (source.first_day is None and (has_same_hours_each_day or times["part"].max() > 1)):
        advice = " If the time is their sum, give the number of the first day (--first-day)." if may_be_a_sum else ""
        question = f'{both} give different times. Is "{day.header}" the time in storage?{advice}'
        raise column_question(question, day.header, "storage_months", "condition", "ignore")
    if source.first_day is None and not (times["day"] == 0).any():
        question = f"{both} are read as a day and the hours into it. Is the day of the start day 0 or day 1?"
        raise AmbiguityError(question, "first_day", CHOICES["first_day"])
    # Studies that start on day 1 have no day 0, and day -1 is the day before.
    whole_days = times["day"] - int(source.first_day or 0) * (times["day"] > 0)
    return np.asarray(whole_days + times["part"])


def _elapsed_days(block: Block, clock: _Clock, source: Source) -> Floats:
    grid = block.grid
    unit = clock.unit or given_unit(source, "time_unit", [Kind.TIME], TIME_UNITS)

    def in_days(numbers: Floats, unit: Unit | None) -> Floats:
        return in_product_unit(numbers**2 if clock.is_root else numbers, unit)

    values = grid.value[block.rows, clock.column]
    days = grid.converted(block.rows, clock.column, unit, [Kind.TIME], "the time", in_days)
    symbols = grid.symbols(block.rows, clock.column)
    if CLOCK in symbols:
        is_clock = grid.unit[block.rows, clock.column] == CLOCK
        days[is_clock] = _clock_days(block, clock, block.rows[is_clock], unit)
    times = f"{grid.place}: the times from cell {grid.address(block.rows[0], clock.column)}"
    if np.isnan(days[np.isfinite(values)]).any():
        raise AmbiguityError(f"{times} state no unit.", "time_unit", TIME_UNITS)
    if symbols != [CLOCK] or not grid.has_unit[block.rows, clock.column].all():
        return days
    if source.start is not None:
        return np.asarray(days - (days[0] if source.start == "first" else start_time_of_day(source)))
    is_in_a_working_day = values.max() < 1 and values[0] > EARLIEST_WORKING_HOUR / 24
    if unit is None and not _CLOCK_FORMAT.search(clock.header) and is_in_a_working_day:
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
