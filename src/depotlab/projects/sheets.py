"""A project's tables as sheets to look through: found by a search, a page at a time, with every digit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.conditions import SAMPLE_COLUMNS, curve_numbers, with_curve_names
from depotlab.core.labels import heading
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.statuses import Status, status_named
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
    name: str
    """Of its batch or its curve."""
    derived: list[str]
    """The columns whose cells are worked out, and not saved."""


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
    derived = derived_cells(project) if table == "recipes" else {}
    columns = list(dict.fromkeys([*USUAL_COLUMNS[table], *saved.columns.drop("below_loq", errors="ignore"), *derived]))
    if table == "recipes" and saved.empty:
        columns += FIRST_RECIPE_COLUMNS
    shown = saved.reindex(columns=columns)
    names = saved["formulation"]
    for column, texts in derived.items():
        shown[column] = names.map(texts).astype(object).fillna(shown[column].map(exact_text))
    if table != "recipes":
        shown = shown.iloc[np.lexsort((shown["time_days"], curve_numbers(saved)))]
        names = with_curve_names(saved)["formulation"]
    for word in search.casefold().split():
        shown = shown[_holds(shown, word)]

    last_page = max(len(shown) - 1, 0) // PAGE_ROWS * PAGE_ROWS
    start = min(start, last_page)
    page = shown.iloc[start : start + PAGE_ROWS]
    rows = []
    for row, *cells in page.itertuples(name=None):
        worked_out = [column for column, texts in derived.items() if names[row] in texts]
        rows.append(SheetRow(row, [exact_text(cell) for cell in cells], names[row], worked_out))
    return Sheet(columns, [label_in(project, name) for name in columns], rows, start, len(shown), len(saved))


def label_in(project: Project, column: str) -> str:
    """As a header, it reads back as that column."""
    is_of_a_sample = column in SAMPLE_COLUMNS and column not in project.experiment.columns
    return _LABELS.get(column) or (heading(column) if is_of_a_sample else project.experiment.label(column))


def derived_cells(project: Project) -> dict[str, dict[str, str]]:
    """By column and batch, the text of each cell that is worked out. Status and form show where they tell something."""
    experiment = project.experiment
    figures = project.figures.set_index("formulation")
    saved = project.recipes.set_index("formulation")
    if "status" in saved or (experiment.statuses != Status.MADE).any():
        figures = figures.assign(status=experiment.statuses)
    if "dosage_form" in saved or (experiment.forms != DosageForm.MICROSPHERES).any():
        figures = figures.assign(dosage_form=experiment.forms)
    is_derived = figures.notna() & saved.reindex(columns=figures.columns).isna()
    if "status" in saved:
        # A planned batch that has a curve was made.
        is_derived["status"] |= (saved["status"].map(status_named) == Status.PLANNED) & (
            figures["status"] == Status.MADE
        )
    return {
        str(column): {str(batch): _rounded(value) for batch, value in figures[column][cells].items()}
        for column, cells in is_derived.items()
        if cells.any()
    }


def _rounded(value: float | str) -> str:
    return str(value) if isinstance(value, str) else exact_text(float(f"{value:.4g}"))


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
