"""Finding the header row of a table of recipes, which may run down or across."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.headed import SEARCHED_ROWS, HeadedTable
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import candidate_sheets
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.units import DAYS
from depotlab.tables.headers.vocabulary import VAGUE_NAME_RANK
from depotlab.tables.recipes.run_sheets import heads_a_run_sheet, run_order_column, without_factor_letters
from depotlab.tables.source import Source

SEARCHED_HEADERS = 400
SEARCHED_COLUMNS = 3
_SHEET_NAMES = ("recipes", "recipe", "formulations")
_NO_SIGN_OF_RECIPES = (None, "time", "replicate", "notes", "dose_mg", "vessel_ml", "sample_ml")


@dataclass(frozen=True, eq=False)
class HeaderRow:
    """A row that may head recipes."""

    grid: Grid
    row: int
    known_columns: int
    """How many different columns of a recipe it names."""
    is_wide: bool
    is_run_sheet: bool

    @classmethod
    def at(cls, grid: Grid, row: int) -> "HeaderRow":
        """Count what a row names."""
        columns = np.flatnonzero(grid.is_text[row])[:SEARCHED_HEADERS].tolist()
        # "Method:" labels one value in a report's head, and no column.
        heads = [column for column in columns if not (grid.turned and grid.text(row, column).endswith(":"))]
        named = {grid.header(row, column).column for column in heads}
        # Beside times, a temperature is that of a curve.
        signs = named.difference(_NO_SIGN_OF_RECIPES, ALL_CONDITIONS if "time" in named else ())
        # A laboratory's recipes may have only columns of its own. Then the sheet's name is the sign.
        if signs == {"formulation"} and not grid.turned and grid.sheet.strip().casefold() in _SHEET_NAMES:
            signs.add(grid.sheet)
        is_run_sheet = not grid.turned and len(columns) < SEARCHED_HEADERS and heads_a_run_sheet(grid, row)
        return cls(grid, row, len(signs), is_wide=len(columns) > 2, is_run_sheet=is_run_sheet)

    @property
    def merit(self) -> tuple[bool, int, bool]:
        """Greater for a likelier header. A list of names is as wide as any, so a column must name more inputs."""
        return self.is_run_sheet, self.known_columns, self.is_wide and not self.grid.turned

    @property
    def names_an_input(self) -> bool:
        """Whether it has more than a column of names."""
        return self.known_columns > 1 or self.is_run_sheet

    @property
    def is_recipes_alone(self) -> bool:
        """Whether its sheet has no curves, so that run numbers, dates and stirring times are no time axis."""
        if not self.names_an_input or any(unit in DAYS for unit in self.grid.unit[self.row]):
            return False
        table = self.table
        headers = [table.header(position) for position in table.titles]
        if self.is_run_sheet:
            return all(header.column != "time" for header in headers) or self.has_one_row_a_name()
        names_batches = any(header.column == "formulation" and header.rank < VAGUE_NAME_RANK for header in headers)
        says_release = any(Cue.RELEASE in cues_in(title) for title in table.titles.values())
        is_number = np.isfinite(self.grid.value)
        has_other_numbers = is_number.sum() > is_number[table.rows][:, list(table.titles)].sum()
        return names_batches and not says_release and not has_other_numbers and self.has_one_row_a_name()

    def has_one_row_a_name(self) -> bool:
        """Whether it heads a column of batch names, each of which is there once, and other columns."""
        table = self.table
        positions = table.columns_named("formulation")
        run_order = run_order_column(table)
        if run_order is not None and (self.is_run_sheet or not positions):
            positions = [run_order]
        names = table.texts(positions[0]).tolist() if positions else []
        return len(table.titles) > 1 and 0 < len(set(names)) == len(names)

    @cached_property
    def table(self) -> HeadedTable:
        """What is under it."""
        table = HeadedTable.under(self.grid, self.row)
        return without_factor_letters(table) if self.is_run_sheet else table


def header_rows(sheets: list[Grid], source: Source) -> list[HeaderRow]:
    """Each sheet's likeliest header, the best first."""
    candidates = candidate_sheets(sheets, source) if len(sheets) > 1 else sheets
    found = [likeliest_header(sheet) for sheet in candidates]
    # The choice of a sheet may be meant for the release in the same workbook.
    if len(candidates) < len(sheets) and not any(header.names_an_input for header in found):
        found = [likeliest_header(sheet) for sheet in sheets]
    return sorted(found, key=lambda header: header.merit, reverse=True)


def likeliest_header(sheet: Grid) -> HeaderRow:
    """The row, or the column, with the most known headers."""
    rows = np.flatnonzero(sheet.filled.any(axis=1))[:SEARCHED_ROWS].tolist()
    first = HeaderRow.at(sheet, rows[0])
    # Under the product's own header, batches may be named anything.
    if sheet.text(rows[0], 0) == "formulation" and first.names_an_input:
        return first
    columns = np.flatnonzero(sheet.filled.any(axis=0))[:SEARCHED_COLUMNS].tolist()
    turned = sheet.transposed()
    others = [*(HeaderRow.at(sheet, row) for row in rows[1:]), *(HeaderRow.at(turned, column) for column in columns)]
    return max([first, *others], key=lambda header: header.merit)
