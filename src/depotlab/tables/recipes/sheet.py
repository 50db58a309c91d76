"""From one headed table to its recipes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.core.errors import InputError
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.core.result import listed
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.blocks.margins import account_for_rest, captions_of
from depotlab.tables.headers.glossary import IGNORE, OWN
from depotlab.tables.recipes.checks import Checks
from depotlab.tables.recipes.columns import SheetColumn, columns_of, name_column
from depotlab.tables.recipes.finding import HeaderRow
from depotlab.tables.recipes.qualifiers import names_the_polymer
from depotlab.tables.recipes.run_sheets import marked_columns, run_sheet_roles
from depotlab.tables.recipes.values import values_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import Source, column_question

MAX_RECIPES = 200_000

Recipes = dict[str, NDArray[Any]]
"""Each column's values by its name."""


@dataclass(frozen=True, eq=False)
class SheetRecipes:
    """One sheet's recipes, and what each of their columns was read from."""

    values: Recipes
    columns: list[SheetColumn]
    headers: dict[str, str]
    """By key, as written."""


def sheet_recipes(header: HeaderRow, source: Source, remarks: Remarks) -> SheetRecipes:
    """Known columns take the product's names and units. Any other is kept as it is."""
    table = header.table()
    grid = table.grid
    if not 0 < len(table.rows) <= MAX_RECIPES:
        raise InputError(f"{grid.place} has {len(table.rows):,} formulations, expected 1 to {MAX_RECIPES:,}.")
    sheet = grid.upright
    used = table.used
    if header.is_run_sheet:
        used[table.header_row - 1, marked_columns(table)] = True
    names_position = name_column(table, header.is_run_sheet)
    shown_roles = run_sheet_roles(table) if header.is_run_sheet else {}
    columns = columns_of(table, names_position, shown_roles, captions_of(sheet, used), remarks)
    _check_no_twins(table, columns)

    if names_position is None:
        remarks.assumptions.append(f"{grid.place} has no names, so its runs are named by their rows, from 1.")
        values: Recipes = {"formulation": np.arange(1, len(table.rows) + 1).astype(str).astype(object)}
    else:
        values = {"formulation": table.texts(names_position)}
    # Where several columns give one input, the surest comes first and the others fill its gaps.
    for column in sorted(columns, key=lambda column: column.header.rank):
        own = values_of(table, column, remarks)
        earlier = values.get(column.name)
        values[column.name] = own if earlier is None else np.where(pd.isna(earlier), own, earlier)
    values = {name: values[name] for name in ["formulation", *(column.name for column in columns)]}
    if not source.is_settled:
        Checks(table, columns, values, remarks).run()
    if names_position is not None:
        values = _one_row_each(values, table, columns, names_position)
    account_for_rest(sheet, used, "recipes", remarks)
    kept = {names_position, *(column.position for column in columns if column.name in values)}
    left_out = [title for at, title in table.titles.items() if at not in kept and table.header(at).meaning != IGNORE]
    if left_out:
        remarks.notes.append(f"{grid.place}: results, and so not part of the recipes: {listed(left_out, 12)}.")
    columns = [column for column in columns if column.name in values]
    headers = {column.name: _as_written(table, column) for column in reversed(columns)}
    headers["formulation"] = "Row" if names_position is None else table.titles.get(names_position, "Name")
    return SheetRecipes(values, columns, headers)


def _as_written(table: HeadedTable, column: SheetColumn) -> str:
    """With the unit from a row of units, even one that the product has no use for."""
    unit = table.units.get(column.position, "").strip("()[]")
    return f"{column.title} ({unit})" if unit and not column.title.endswith(f"({unit})") else column.title


def _check_no_twins(table: HeadedTable, columns: list[SheetColumn]) -> None:
    """Two columns that are equally sure to be one thing cannot both be kept."""
    seen: dict[tuple[str | None, int], SheetColumn] = {}
    for column in columns:
        key = (column.header.column, column.header.rank) if column.is_input else (column.name, 0)
        twin = seen.setdefault(key, column)
        if twin is column and column.name != "formulation":
            continue
        other = table.grid.address(table.header_row, twin.position)
        expected = f"only one column for {column.name}; cell {other} is another."
        error = table.grid.error(table.header_row, column.position, "the header", expected)
        if twin.title == column.title:
            raise error
        # Of "MW" and "Polymer Mw", the first is the doubtful one.
        doubtful = twin if names_the_polymer(column.header) and not names_the_polymer(twin.header) else column
        of_the_drug = ["drug_mw (g/mol)"] if column.name == "polymer_mw_kda" else []
        raise column_question(str(error), doubtful.title, *of_the_drug, OWN, IGNORE)


def _one_row_each(values: Recipes, table: HeadedTable, columns: list[SheetColumn], names_position: int) -> Recipes:
    """A table with a row for each time point repeats each recipe, or gives it on its first row only."""
    grid = table.grid
    is_long = any(column.header.column == "time" and column.header.rank <= 0 for column in columns)
    names = values["formulation"]
    if is_long:
        names = pd.Series(names, dtype=object).ffill().to_numpy()
    is_unnamed = pd.isna(names)
    if is_unnamed.any():
        raise grid.error(table.rows[is_unnamed][0], names_position, "formulation", "a name.")
    if len(set(names.tolist())) == len(names):
        return values
    if not is_long:
        repeat = int(np.argmax(pd.Series(names).duplicated()))
        first = grid.address(table.rows[names == names[repeat]][0], names_position)
        expected = f"a name of its own: it is a duplicate of cell {first}."
        raise grid.error(table.rows[repeat], names_position, "formulation", expected)
    batches = pd.DataFrame({**values, "formulation": names}).groupby("formulation", sort=False)
    varies = batches.nunique() > 1
    for column in columns:
        if column.is_input and column.name not in ALL_CONDITIONS and varies[column.name].any():
            batch = varies[column.name].idxmax()
            raise InputError(f'{grid.place}: {column.name} differs among the rows of "{batch}", expected one value.')
    return arrays_of(batches.first().loc[:, ~varies.any()].reset_index())


def arrays_of(frame: pd.DataFrame) -> Recipes:
    """A table's columns by name."""
    return {str(name): column.to_numpy() for name, column in frame.items()}
