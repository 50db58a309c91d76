"""The columns beside the spectra, as people head and fill them."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import unknown_choice
from depotlab.tables.grid.cell import text_of
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.units import folded

RUN_COLUMNS = ("run", "batch", "lot")
TIME_COLUMNS = ("time", "timestamp", "datetime", "elapsed time", "time_s", "time_min", "time_h")
_RESULT = re.compile(
    "releas|dissol|burst|strength|tensile|elongation|modulus|assay|active|content|densit|crystal|glass|melting", re.I
)
_SETTING = re.compile(
    r"temp|zone|barrel|melt|screw|speed|feed|throughput|torque|motor|press|vacuum|haul|humid"
    r"|(?<![a-z])(die|rpm|hz|bar|psi|t ?\d+)(?![a-z])|[°_(] ?c\)?$",
    re.I,
)
_NUMBERED = re.compile(r"^(run|batch|lot|file)(id|no|number|name)$")
_BRACKETS = re.compile(r"[(\[].*")
_WITH_UNIT = r"^\s*([-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*([^\d\s.,_-][^\d]{0,9})?$"


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """What stays of a header whatever its case and punctuation. "Run No." and "run_id" are both "run"."""
    return _NUMBERED.sub(r"\1", re.sub(r"[^\w%]|_", "", folded(header)))


def bare_header(header: str) -> str:
    """A header without the unit that it has in brackets."""
    return _BRACKETS.sub("", header)


def column_named(table: pd.DataFrame, *names: str | None) -> str | None:
    """The first of `names` that the table has, whatever its case and punctuation, or with a unit added in brackets."""
    headers = table.columns.tolist()
    by_key = {header_key(bare_header(header)): header for header in reversed(headers)}
    by_key |= {header_key(header): header for header in reversed(headers)}
    for name in filter(None, names):
        if name in headers:
            return name
        if header_key(name) in by_key:
            return str(by_key[header_key(name)])
    return None


def is_named_as_result(header: str) -> bool:
    """Whether a header names something that a laboratory measures."""
    return bool(_RESULT.search(header))


def is_named_as_setting(header: str) -> bool:
    """Whether a header names one of a machine's values."""
    return bool(_SETTING.search(header))


def holds_labels(column: "pd.Series[Any]") -> bool:
    """Whether a column could name things: it has text or whole numbers, and is not headed as a quantity."""
    header = str(column.name)
    if header_key(bare_header(header)) in map(header_key, TIME_COLUMNS):
        return False
    if column.dtype.kind not in "fi":
        return True
    is_quantity = is_named_as_setting(header) or is_named_as_result(header)
    return not is_quantity and bool((column.dropna() % 1 == 0).all())


def required_column(table: pd.DataFrame, what: str, name: str) -> str:
    """As `column_named`, or say which columns there are."""
    found = column_named(table, name)
    if found is None:
        raise unknown_choice(what, name, table.columns.tolist() or ["(the spectra have no other columns)"])
    return found


def labels_of(column: "pd.Series[Any]") -> list[str]:
    """Names to match by: 7, 7.0 and "007" are one, in any letter case."""
    codes, values = pd.factorize(column)
    labels = [re.sub(r"(?<![\d.])0+(?=\d)", "", text_of(value).casefold()) for value in values.tolist()]
    return [labels[code] if code >= 0 else "" for code in codes.tolist()]


def numbers_of(column: "pd.Series[Any]") -> Floats:
    """A logger may write the unit beside each number, as in "6.0 Hz". Text, and a second unit, give NaN."""
    if column.dtype.kind in "fi":
        return column.to_numpy(float)
    parts = column.astype(str).str.extract(_WITH_UNIT)
    digits = parts[0].where(parts[1].isna() | parts[1].isin(parts[1].mode().head(1)))
    cells = Grid.of(str(column.name), "", digits.to_numpy(object)[:, None], None)
    return np.where(cells.unit == "", cells.value, np.nan)[:, 0]


def with_numbers(table: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    """With each text column that holds only numbers in one unit as numbers. Those that name things stay text."""
    naming = {column_named(table, name) for name in (*names, "file", "sample", *RUN_COLUMNS, *TIME_COLUMNS)}
    found = {name: numbers_of(table[name]) for name in table.select_dtypes(exclude="number") if name not in naming}
    return table.assign(
        **{str(name): values for name, values in found.items() if (np.isfinite(values) == table[name].notna()).all()}
    )
