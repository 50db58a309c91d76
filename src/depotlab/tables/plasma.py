"""Plasma levels over time: one column of them, or one for each formulation or subject."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.curves import MAX_DAYS
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.blocks.headed import HeadedTable, widest_header_row
from depotlab.tables.blocks.margins import Caption, account_for_rest, captions_of
from depotlab.tables.blocks.stars import excluded_by_stars
from depotlab.tables.grid.cell import is_gap
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import candidate_sheets, chosen_sheet, sheets_of
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import Kind, Unit, folded, words_of
from depotlab.tables.plasma_columns import PlasmaColumns, plasma_columns
from depotlab.tables.release.times import given_time_unit
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import AmbiguityError, Source, column_question

MAX_SAMPLES = 200_000
MG_PER_NG = 1e-6
TIME_UNITS = ("min", "h", "d", "wk")
_BODY_FLUID = re.compile(r"(mean )?(plasma|serum|blood)( (conc|concentration|level)s?)?")
_BELOW_LIMIT = re.compile(
    r"[<≤].*|b(lq|ql|loq|lloq|lod|dl|ld)|l?lo[qd]|n\.?[dq]\.?|below .*|not (detect|quantif).*", re.I
)


@dataclass(frozen=True, eq=False)
class _Levels:
    """One column of plasma levels, row for row with its table. A sample that is missing is NaN."""

    ng_per_ml: Floats
    is_below_limit: Bools


def plasma_of(sheets: list[Grid], source: Source, remarks: Remarks) -> pd.DataFrame:
    """formulation, time_days, plasma_ng_per_ml and below_loq, with subject and dose_mg where there are any."""
    table = _plasma_table(sheets, source, remarks)
    grid = table.grid
    columns = plasma_columns(table, remarks)
    count = len(table.rows) * len(columns.levels)
    if not 0 < count <= MAX_SAMPLES:
        raise InputError(f"{grid.place} has {count:,} plasma samples, expected 1 to {MAX_SAMPLES:,}.")
    shared: dict[str, Floats | Objects] = {"time_days": _days(table, columns.time, source)}
    for name, position in (("formulation", columns.formulation), ("subject", columns.subject)):
        if position is not None:
            shared[name] = _names(table, position, name)
    if columns.dose is not None:
        shared["dose_mg"] = _doses_mg(table, columns.dose)
    captions = captions_of(grid, table.used)
    parts = []
    for position, name in columns.levels.items():
        levels = _levels(table, position, captions, remarks)
        own = {"plasma_ng_per_ml": levels.ng_per_ml, "below_loq": levels.is_below_limit | _marked_below_limit(table)}
        parts.append(pd.DataFrame({**_labels(columns, name, grid), **shared, **own}))
    account_for_rest(grid, table.used, "plasma levels", remarks)
    samples = pd.concat(parts, ignore_index=True).dropna(subset="plasma_ng_per_ml")
    if samples.empty:
        raise InputError(f"{grid.place} has no plasma levels: every cell for them is empty.")
    order = ["formulation", "subject", "time_days", "plasma_ng_per_ml", "below_loq", "dose_mg"]
    return samples[[name for name in order if name in samples]].reset_index(drop=True)


def _marked_below_limit(table: HeadedTable) -> Bools:
    """The reader's own mark, in a table that it gave."""
    marks = [position for position, title in table.titles.items() if title == "below_loq"]
    if not marks:
        return np.zeros(len(table.rows), bool)
    return np.array([text.casefold() in ("true", "1") for text in table.texts(marks[0])])


def likely_release_sheets(source: Source) -> list[str]:
    """The names of a workbook's other sheets, if one could be taken for plasma levels or for a release medium's."""
    sheets = [sheet for sheet in sheets_of(source, Remarks()) if not says_plasma(sheet)]
    others = [sheet.sheet for sheet in sheets if not _holds_plasma(_headed(sheet))]
    return others if len(others) < len(sheets) else []


def says_plasma(sheet: Grid) -> bool:
    """Whether a header says so in words. Bare concentrations are as likely those of a release medium."""
    row = widest_header_row(sheet)
    headers = [sheet.header(row, column) for column in np.flatnonzero(sheet.is_text[row]).tolist()]
    is_said = any(header.meaning == "plasma" or _is_body_fluid(header) for header in headers)
    return is_said and _holds_plasma(_headed(sheet))


def _is_body_fluid(header: Header) -> bool:
    """Release may be tested in plasma too, and then the header says release or names the batch."""
    is_level = header.meaning is None and header.kind == Kind.CONCENTRATION
    return is_level and bool(_BODY_FLUID.fullmatch(words_of(header.name)))


def _headed(sheet: Grid) -> HeadedTable:
    return HeadedTable.under(sheet, widest_header_row(sheet))


def _plasma_table(sheets: list[Grid], source: Source, remarks: Remarks) -> HeadedTable:
    """Among several sheets, the one that reads as plasma levels. One that was named may be meant for the release."""
    tables = [_headed(sheet) for sheet in candidate_sheets(sheets, replace(source, sheet=None))]
    if len(tables) == 1:
        return tables[0]
    likely = [table for table in tables if _holds_plasma(table)]
    if len(likely) != 1:
        chosen = chosen_sheet(sheets, source)
        if chosen:
            return _headed(chosen)
        names = tuple(table.grid.sheet for table in likely or tables)
        question = f"{source.label} has several sheets, and it is not clear which holds the plasma levels."
        raise AmbiguityError(question, "sheet", names)
    others = [f'"{table.grid.sheet}"' for table in tables if table is not likely[0]]
    remarks.assumptions.append(f"Plasma levels are read from {likely[0].grid.place}, and not from {listed(others)}.")
    return likely[0]


def _holds_plasma(table: HeadedTable) -> bool:
    try:
        plasma_columns(table, Remarks())
    except InputError:
        return False
    return True


def _labels(columns: PlasmaColumns, name: str, grid: Grid) -> dict[str, str]:
    """What a column's own header says of whose levels they are."""
    if columns.formulation is not None:
        return {"subject": name} if len(columns.levels) > 1 else {}
    return {"formulation": name or grid.sheet}


def _names(table: HeadedTable, position: int, what: str) -> Objects:
    """A name that is written only on its first row holds for those below."""
    names = pd.Series(table.texts(position), dtype=object).ffill()
    if pd.isna(names.iloc[0]):
        raise table.grid.error(table.rows[0], position, what, "a name.")
    return np.asarray(names, object)


def _in_own_unit(table: HeadedTable, position: int, values: Floats, kind: Kind, default: Unit | None) -> Floats | None:
    """By each cell's unit, or else the header's, or else `default`. None where some number has none."""
    unit = table.header(position).unit or default
    factors = np.full(len(values), unit.factor if unit and unit.kind == kind and not unit.basis else np.nan)
    for stated, has_it in table.grid.stated_units(table.rows, position):
        if stated is None or stated.kind != kind:
            raise table.grid.error(table.rows[has_it][0], position, table.titles[position], "a plain number.")
        factors[has_it] = stated.factor
    # Zero is the same in every unit.
    factors[values == 0] = 1
    return None if np.isnan(factors[np.isfinite(values)]).any() else values * factors


def _days(table: HeadedTable, position: int, source: Source) -> Floats:
    grid = table.grid
    is_predose = np.array([text.casefold() in ("predose", "pre-dose") for text in grid.texts(table.rows, position)])
    values = np.where(is_predose, 0, grid.numbers(table.rows, position))
    days = _in_own_unit(table, position, values, Kind.TIME, given_time_unit(source))
    if days is None:
        raise AmbiguityError(
            f"{grid.where(table.header_row, position)}: the times state no unit.", "time_unit", TIME_UNITS
        )
    bad = table.rows[~((days >= 0) & (days <= MAX_DAYS))]
    if len(bad):
        raise grid.error(bad[0], position, "the time", f"the time since the dose, from 0 to {MAX_DAYS:,.0f} days.")
    return days


def _doses_mg(table: HeadedTable, position: int) -> Floats:
    doses = _in_own_unit(table, position, table.numbers(position, "the dose"), Kind.MASS, None)
    if doses is None:
        where = table.grid.where(table.header_row, position)
        question = f"{where}: the dose must be an amount for each subject, such as mg, and not one per kg."
        raise column_question(question, table.titles[position], "dose (mg)", "ignore")
    bad = table.rows[doses <= 0]
    if len(bad):
        raise table.grid.error(bad[0], position, "the dose", "a number above 0.")
    return doses


def _levels(table: HeadedTable, position: int, captions: list[Caption], remarks: Remarks) -> _Levels:
    grid = table.grid
    rows = table.rows
    title = table.titles[position]
    is_text = grid.is_text[rows, position]
    is_below_limit = np.zeros(len(rows), bool)
    for at in np.flatnonzero(is_text):
        text = grid.text(rows[at], position)
        is_below_limit[at] = bool(_BELOW_LIMIT.fullmatch(folded(text).rstrip(".")))
        if not (is_below_limit[at] or is_gap(text)):
            raise grid.error(rows[at], position, "the plasma level", "a number, or a mark such as BLQ.")
    mg_per_ml = _in_own_unit(table, position, grid.numbers(rows, position), Kind.CONCENTRATION, None)
    if mg_per_ml is None:
        question = f'{grid.where(table.header_row, position)}: "{title}" states no unit of mass per volume.'
        raise column_question(question, title, "plasma (ng/mL)", "plasma (ug/mL)", "plasma (pg/mL)")
    bad = rows[mg_per_ml < 0]
    if len(bad):
        raise grid.error(bad[0], position, "the plasma level", "0 or more, or a mark such as BLQ.")

    is_excluded = excluded_by_stars(grid, rows, [position], captions, remarks)[:, 0]
    if is_below_limit.any():
        cells = grid.quoted(rows[is_below_limit], position)
        remarks.assumptions.append(f"{grid.place}: below the limit of quantification, and taken as 0: {cells}.")
    left_out = rows[(is_text & ~is_below_limit) | is_excluded]
    if len(left_out):
        remarks.losses.append(f"{grid.place}: missing or starred, and left out: {grid.quoted(left_out, position)}.")
    empty = rows[~grid.filled[rows, position]]
    if len(empty):
        remarks.assumptions.append(
            f'{grid.place}: empty cells under "{title}" ({len(empty):,}, from {grid.address(empty[0], position)}) are '
            "taken as not sampled. Write BLQ in any that were below the limit of quantification."
        )
    ng_per_ml = np.where(is_excluded, np.nan, mg_per_ml / MG_PER_NG)
    return _Levels(np.where(is_below_limit, 0, ng_per_ml), is_below_limit)
