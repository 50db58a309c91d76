"""Calendar dates and times of day, as days since the study began."""

import re
import warnings

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Objects
from depotlab.core.errors import InputError
from depotlab.tables.blocks.block import Block
from depotlab.tables.source import CHOICES, AmbiguityError, Source

_NUMERIC_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}\b")
_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0)


def days_since_start(block: Block, column: int, clock_columns: list[int], names: Objects, source: Source) -> Floats:
    """From a column of dates and any column of times of day. `names` are the rows' batches."""
    grid = block.grid
    rows = block.rows
    # A date is often written once for all of that day's samples.
    texts = pd.Series(grid.texts(rows, column)).replace("", None).ffill()
    day_first = _is_day_first(texts.dropna().unique().tolist(), grid.where(rows[0], column), source)
    moments = texts.map({text: _moment(text, day_first) for text in texts.dropna().unique()})
    if moments.isna().any():
        raise grid.error(rows[moments.isna().to_numpy()][0], column, "the date", "a date such as 2025-03-01 09:00.")
    days = (pd.to_datetime(moments) - _EPOCH) / _DAY
    if clock_columns:
        days += np.nan_to_num(grid.value[rows, clock_columns[0]])
    if source.start is None:
        times = f"{grid.place}: the times from cell {grid.address(rows[0], column)}"
        question = f'{times} are dates, and need the start of the study, such as "2025-03-01 09:00".'
        raise AmbiguityError(question, "start", ("first",))
    if source.start == "first":
        days -= days.groupby(names).transform("min")
    else:
        days -= (_start(source, day_first) - _EPOCH) / _DAY
    return np.asarray(days.round(9), float)


def start_time_of_day(source: Source) -> float:
    """When the study began, in days since that midnight."""
    start = _start(source, day_first=True)
    return (start - start.normalize()) / _DAY


def _is_day_first(texts: list[str], place: str, source: Source) -> bool:
    if source.date_order:
        return source.date_order == "day-first"
    pairs = [(int(match[1]), int(match[2])) for text in texts if (match := _NUMERIC_DATE.match(text))]
    if any(first > 12 for first, _ in pairs) or all(first == second for first, second in pairs):
        return True
    if any(second > 12 for _, second in pairs):
        return False
    question = f"{place}: {texts[0]} may have its day or its month first."
    raise AmbiguityError(question, "date_order", CHOICES["date_order"])


def _moment(text: str, day_first: bool) -> pd.Timestamp | None:
    with warnings.catch_warnings(action="ignore"):
        moment = pd.to_datetime(text, dayfirst=day_first and bool(_NUMERIC_DATE.match(text)), errors="coerce", utc=True)
    return None if pd.isna(moment) else moment.tz_localize(None)


def _start(source: Source, day_first: bool) -> pd.Timestamp:
    moment = _moment(str(source.start), day_first)
    if moment is None:
        raise InputError(f'start is "{source.start}", expected a date and time such as "2025-03-01 09:00", or "first".')
    return moment
