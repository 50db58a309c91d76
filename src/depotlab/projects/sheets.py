"""A project's tables as sheets to look through: found by a search, a page at a time, with every digit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.formulations import label_of
from depotlab.core.labels import heading
from depotlab.projects.project import Project
from depotlab.report.words import exact_text

PAGE_ROWS = 100
_CURVE_COLUMNS = ("formulation", "time_days", "release_pct", "replicate")
USUAL_COLUMNS = {
    "recipes": ("formulation",),
    "release": _CURVE_COLUMNS,
    "accelerated": _CURVE_COLUMNS,
    "plasma": ("formulation", "time_days", "plasma_ng_per_ml", "subject", "dose_mg"),
}
"""These come first, and are there to type into even while they are empty."""
_LABELS = {"formulation": "Batch", "time_days": "Day", "sd_pct": "SD (%)"}
FIRST_RECIPE_COLUMNS = ("drug", "polymer", "drug_polymer_ratio", "particle_size_um", "encapsulation_pct")


@dataclass(frozen=True)
class SheetRow:
    """`row` is its place in the saved table, by which an edit names it."""

    row: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """A page of the rows that were found."""

    columns: list[str]
    labels: list[str]
    rows: list[SheetRow]
    start: int
    found: int
    total: int


def sheet_of(project: Project, table: str, search: str = "", start: int = 0) -> Sheet:
    """The rows of one of a project's tables in which some cell holds each word of `search`, from number `start` on."""
    saved = project.tables[table]
    columns = list(dict.fromkeys([*USUAL_COLUMNS[table], *saved.columns.drop("below_loq", errors="ignore")]))
    if table == "recipes" and saved.empty:
        columns += FIRST_RECIPE_COLUMNS
    shown = saved.reset_index(drop=True).reindex(columns=columns)
    if table != "recipes":
        batch_order = pd.factorize(shown["formulation"])[0]
        shown = shown.iloc[np.lexsort((shown["time_days"], batch_order))]
    for word in search.casefold().split():
        shown = shown[_holds(shown, word)]

    last_page = max(len(shown) - 1, 0) // PAGE_ROWS * PAGE_ROWS
    start = min(start, last_page)
    page = shown.iloc[start : start + PAGE_ROWS]
    rows = [SheetRow(row, [exact_text(cell) for cell in cells]) for row, *cells in page.itertuples(name=None)]
    labels = [_LABELS.get(name) or (label_of(name) if table == "recipes" else heading(name)) for name in columns]
    return Sheet(columns, labels, rows, start, len(shown), len(saved))


def _holds(table: pd.DataFrame, word: str) -> "pd.Series[bool]":
    """A text holds any part of itself, and a number only the whole: day 7 is not found by day 70."""
    found = pd.Series(False, table.index)
    for _, cells in table.items():
        distinct = cells.dropna().unique().tolist()
        if pd.api.types.is_numeric_dtype(cells):
            found |= cells.isin([value for value in distinct if exact_text(value) == word.replace(",", ".")])
        else:
            found |= cells.isin([value for value in distinct if word in str(value).casefold()])
    return found
