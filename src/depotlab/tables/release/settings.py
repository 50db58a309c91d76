"""What a block says of its test besides release: the dose, the volumes, the temperature and the pH."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Objects
from depotlab.core.formulations import CONDITIONS, QUANTITIES, TOLERANCES
from depotlab.core.result import listed
from depotlab.tables.blocks.block import Block
from depotlab.tables.blocks.margins import Caption
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.conditions import (
    Conditions,
    clauses_of,
    conditions_in,
    is_of_making,
    is_of_the_test,
    possible,
)
from depotlab.tables.headers.units import Kind, Unit, unit_named
from depotlab.tables.release.choosing import ReleaseBlock
from depotlab.tables.release.rows import Rows
from depotlab.tables.release.series import Series
from depotlab.tables.remarks import Remarks

Settings = dict[str, Floats | float]
"""By the product's name: a number for each row, or one for them all."""
_KINDS = {
    "dose_mg": (Kind.MASS,),
    "vessel_ml": (Kind.VOLUME,),
    "sample_ml": (Kind.VOLUME,),
    "loading_pct": (Kind.SHARE, Kind.MASS_RATIO),
    "temperature_c": (Kind.TEMPERATURE, None),
    "medium_ph": (None,),
}
SETTINGS = tuple(_KINDS)


@dataclass(frozen=True, eq=False)
class BlockSettings:
    """What a block's columns and margins give, to which each series may add its own."""

    block: Block
    in_columns: Settings
    in_margins: "_Stated"
    row_names: Objects

    @classmethod
    def of(cls, item: ReleaseBlock, rows: Rows, remarks: Remarks) -> "BlockSettings":
        """Read the columns and the margins."""
        in_columns: Settings = {}
        for name in SETTINGS:
            if name in item.layout.described:
                values = _column_values(item.block, name, item.layout.described[name], remarks)
                # A blank under another batch's temperature may mean the same, or unknown.
                in_columns[name] = values if name in CONDITIONS else pd.Series(values).ffill().to_numpy()
        return cls(item.block, in_columns, _in_margins(item, rows, remarks), rows.names)

    def of_series(self, series: Series) -> Settings:
        """The nearer a statement is to the values, the more it counts."""
        grid = self.block.grid
        settings: Settings = {**self.in_margins.of_all}
        for batch, conditions in self.in_margins.by_batch.items():
            is_own = (self.row_names == batch) | (series.name == batch)
            for name, value in conditions.items():
                settings[name] = np.where(is_own, value, settings.get(name, np.nan))
        settings |= conditions_in_header(series)
        settings |= self.in_columns
        for row in self.block.header_rows:
            label = grid.header(row, self.block.time_column).column
            if label in _KINDS:
                value = _labelled_value(grid, (row, self.block.time_column), (row, series.column))
                if not np.isnan(value):
                    settings[label] = value
        return settings


@dataclass(frozen=True)
class _Stated:
    """The conditions that the text around a table gives."""

    of_all: Conditions
    by_batch: dict[str, Conditions]


@dataclass(frozen=True)
class _Clause:
    """Part of a caption that states a temperature or a pH. With no `batches`, it is about them all."""

    text: str
    conditions: Conditions
    is_of_the_test: bool
    batches: list[str]


def conditions_in_header(series: Series) -> Conditions:
    """Such as 45 °C in "F1 45°C". A header that the user has explained is only a name."""
    conditions = {} if series.meaning else conditions_in(series.header)
    return {} if conditions and is_of_making(series.header) else conditions


def _in_margins(item: ReleaseBlock, rows: Rows, remarks: Remarks) -> _Stated:
    """The sheet's name, overruled by the sheet's captions, overruled by the table's own."""
    grid = item.block.grid
    in_sheet_name = conditions_in(grid.sheet) if grid.is_worksheet and not is_of_making(grid.sheet) else {}
    shared = _clauses_in(item.margins.shared, item, rows)
    own = _clauses_in(item.margins.own, item, rows)
    of_the_test = [clause for clause in (*shared, *own) if clause.is_of_the_test]
    by_batch: dict[str, Conditions] = {}
    for clause in of_the_test:
        for batch in clause.batches:
            by_batch[batch] = by_batch.get(batch, {}) | clause.conditions

    taken = [grid.sheet] if in_sheet_name else []
    taken += [clause.text for clause in of_the_test]
    passed_over = [clause.text for clause in (*shared, *own) if not clause.is_of_the_test]
    if taken:
        remarks.assumptions.append(f"{grid.place}: the test's conditions are taken from {_quoted(taken)}.")
    if passed_over:
        remarks.assumptions.append(f"{grid.place}: the test's conditions are not taken from {_quoted(passed_over)}.")
    return _Stated(in_sheet_name | _agreed_for_all(shared) | _agreed_for_all(own), by_batch)


def _clauses_in(captions: tuple[Caption, ...], item: ReleaseBlock, rows: Rows) -> list[_Clause]:
    sheet = item.block.grid.upright
    clauses = []
    for caption in captions:
        for text, conditions in _clauses_with_conditions(sheet, caption).items():
            clauses.append(_Clause(text, conditions, is_of_the_test(text), _batches_named(text, item, rows)))
    return clauses


def _agreed_for_all(clauses: list[_Clause]) -> Conditions:
    """Each condition on which the clauses that name no batch agree."""
    general = [clause.conditions for clause in clauses if clause.is_of_the_test and not clause.batches]
    agreed = {}
    for name in CONDITIONS:
        values = {conditions[name] for conditions in general if name in conditions}
        if len(values) == 1:
            agreed[name] = values.pop()
    return agreed


def _quoted(texts: list[str]) -> str:
    return listed([f'"{text}"' for text in dict.fromkeys(texts)])


def _clauses_with_conditions(sheet: Grid, caption: Caption) -> dict[str, Conditions]:
    label = (caption.row, caption.column)
    beside = (caption.row, caption.column + 1)
    name = sheet.header(*label).column
    if name in CONDITIONS and beside[1] < sheet.width and sheet.is_number(*beside):
        found = {f"{sheet.text(*label)} {sheet.text(*beside)}": possible({name: _labelled_value(sheet, label, beside)})}
    else:
        found = {clause: conditions_in(clause) for clause in clauses_of(caption.text)}
    return {clause: conditions for clause, conditions in found.items() if conditions}


def _batches_named(clause: str, item: ReleaseBlock, rows: Rows) -> list[str]:
    """Those that a clause is about: by their names, or by a star after them."""
    names = {series.name for series in item.layout.series} | set(rows.names.tolist())
    starred = [name for name in names if "*" in name] if clause.startswith("*") else []
    if starred:
        return starred
    present = [name for name in names if name and name in clause]
    return [name for name in present if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", clause)]


def _labelled_value(grid: Grid, label: tuple[int, int], cell: tuple[int, int]) -> float:
    header = grid.header(*label)
    unit = unit_named(grid.unit[cell]) if grid.has_unit[cell] else header.unit
    if grid.has_unit[cell] and unit is None:
        return np.nan
    return float(_converted(str(header.column), np.array([grid.value[cell]]), unit)[0])


def _column_values(block: Block, name: str, column: int, remarks: Remarks) -> Floats:
    grid = block.grid
    rows = block.rows
    headers = [grid.header(row, column) for row in block.header_rows]
    written = grid.value[rows, column] if name == "loading_pct" else grid.numbers(rows, column)
    values = _converted(name, written, next((header.unit for header in headers if header.unit), None))
    for unit, has_it in grid.stated_units(rows, column):
        values[has_it] = _converted(name, written[has_it], unit) if unit else np.nan
    unusable = rows[grid.filled[rows, column] & np.isnan(values)]
    if len(unusable) and name in CONDITIONS:
        remarks.losses.append(f"{grid.place}: {name} counts as missing in {grid.quoted(unusable, column)}.")
    return values


def _converted(name: str, values: Floats, unit: Unit | None) -> Floats:
    """In the product's unit; NaN where the unit does not fit or the value is impossible."""
    if (unit.kind if unit else None) not in _KINDS[name]:
        return np.full(len(values), np.nan)
    converted = values * unit.factor + unit.offset if unit else values
    if name not in QUANTITIES:
        return converted
    return np.where((converted >= QUANTITIES[name].low) & (converted <= QUANTITIES[name].high), converted, np.nan)


def with_steady_conditions(points: pd.DataFrame, label: str, remarks: Remarks) -> pd.DataFrame:
    """Each batch with one temperature and one pH on all its rows. One that drifts, as pH may, is a result, and goes."""
    for name in [name for name in CONDITIONS if name in points]:
        batches = points.groupby("formulation", sort=False)[name]
        drifts = batches.transform("max") - batches.transform("min") > 2 * TOLERANCES[name]
        if drifts.any():
            drifting = listed(points["formulation"][drifts].unique())
            remarks.losses.append(f"{label}: {name} is left out for {drifting}, as it changes during the test.")
        steady = batches.transform("median").mask(drifts)
        points = points.assign(**{name: steady}) if steady.notna().any() else points.drop(columns=name)
    return points
