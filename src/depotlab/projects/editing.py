"""Edits of a project's tables, cell by cell. Each changes the value that it names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import CONDITIONS
from depotlab.core.result import listed
from depotlab.projects import batches, merging
from depotlab.projects.adding import numbered_as_replicates
from depotlab.projects.project import Project
from depotlab.projects.recipe_changes import corrected, side_effects
from depotlab.projects.sheets import USUAL_COLUMNS
from depotlab.projects.typed_values import POINT_QUANTITIES, number_in, recipe_column

MAX_NOTES = 4


@dataclass(frozen=True)
class RowEdit:
    """Text that was typed or pasted into one row, by column. Without `row`, it is a new row."""

    cells: Mapping[str, str]
    row: int | None = None


@dataclass(frozen=True)
class Edited:
    """A project after an edit, and whatever the edit did beyond the values that it named."""

    project: Project
    notes: Sequence[str] = ()


def edited(project: Project, table: str, edits: Sequence[RowEdit], keep: str | None = None) -> Edited:
    """Apply all the edits, or refuse them all. `keep` is as for `batches.renamed`."""
    _check_rows(project.tables[table], [edit.row for edit in edits if edit.row is not None])
    edits = [RowEdit({name: text.strip() for name, text in edit.cells.items()}, edit.row) for edit in edits]
    edits = [edit for edit in edits if edit.row is not None or any(edit.cells.values())]
    if table == "recipes":
        return _recipes_edited(project, edits, keep)
    after = batches.forgetting_absent(_points_edited(project, table, edits))
    return Edited(after, _point_notes(project, after, table))


def without_rows(project: Project, table: str, rows: Collection[int]) -> Project:
    """Less some rows of one table. A recipe's points stay."""
    saved = project.tables[table].reset_index(drop=True)
    _check_rows(saved, rows)
    return batches.forgetting_absent(project.with_table(table, saved.drop(index=list(rows))))


def with_corrections(project: Project, corrections: Mapping[str, Mapping[str, Any]]) -> Edited:
    """For each batch, new values of some of its inputs. A batch that has no recipe gets one."""
    recipes = {row["formulation"]: row for row in project.recipes.to_dict("records")}
    notes = []
    for batch, values in corrections.items():
        before = {str(name): value for name, value in recipes.get(batch, {}).items() if not pd.isna(value)}
        after = {"formulation": batch, **before}
        # A name brings its figures, and a figure that is given beside it comes after, so that it wins.
        for column in sorted(values, key=lambda name: name not in ("drug", "polymer")):
            after = corrected(after, column, values[column], project.recipes)
        recipes[batch] = dict(after.items())
        notes += side_effects(before, after, values)
    table = pd.DataFrame(recipes.values())
    in_order = table.reindex(columns=list(dict.fromkeys([*project.recipes.columns, *table.columns])))
    if len(corrections) > 1 and len(notes) > MAX_NOTES:
        notes = ["Figures that depend on a changed polymer or drug followed it. Loadings stay as they were."]
    return Edited(project.with_table("recipes", in_order.dropna(axis=1, how="all")), notes)


def _check_rows(table: pd.DataFrame, rows: Collection[int]) -> None:
    for row in rows:
        if not 0 <= row < len(table):
            raise InputError(f"There is no row {row}: the table has {len(table):,}, counted from 0.")


def _recipes_edited(project: Project, edits: Sequence[RowEdit], keep: str | None) -> Edited:
    names = [_recipe_name(project, edit) for edit in edits]
    if len(set(names)) < len(names):
        raise InputError(f"{pd.Series(names).mode()[0]} is in these rows twice.")
    corrections: dict[str, dict[str, Any]] = {name: {} for name in names}
    readings: list[str] = []
    for header in dict.fromkeys(header for edit in edits for header in edit.cells if header != "formulation"):
        texts = {name: edit.cells[header] for name, edit in zip(names, edits, strict=True) if header in edit.cells}
        column = recipe_column(header, list(texts.values()), project.recipes)
        if column.name == "formulation":
            raise InputError(f'"{header}" names the batches, and there is such a column already.')
        readings += column.notes
        for name, value in zip(texts, column.values, strict=True):
            corrections[name][column.name] = value
    result = with_corrections(project, corrections) if corrections else Edited(project)

    new_names = {
        name: edit.cells.get("formulation", name)
        for name, edit in zip(names, edits, strict=True)
        if edit.row is not None
    }
    new_names = {name: new for name, new in new_names.items() if new != name}
    renamed = _all_renamed(result.project, new_names, keep, may_merge=len(edits) == 1)
    return Edited(renamed, [*list(dict.fromkeys(readings))[:MAX_NOTES], *result.notes])


def _recipe_name(project: Project, edit: RowEdit) -> str:
    """The name that the row is saved under."""
    typed = edit.cells.get("formulation")
    if typed == "" or (typed is None and edit.row is None):
        raise InputError("A recipe needs a batch's name. To take a recipe away, delete its row.")
    if edit.row is not None:
        return str(project.recipes["formulation"].iloc[edit.row])
    name = project.spellings.saved(typed or "")
    if name in project.batches[: len(project.recipes)]:
        raise InputError(f"{name} has a recipe already. Change it in its own row, or choose another name.")
    return name


def _all_renamed(project: Project, new_names: Mapping[str, str], keep: str | None, may_merge: bool) -> Project:
    for name, new in new_names.items():
        # A block that is pasted one row off must not fold each batch into the next.
        if not may_merge and project.spellings.saved(new) in project.spellings.names.keys() - {name}:
            raise InputError(f"{name} cannot become {new}, which exists. To merge two batches, rename one on its own.")
        project = batches.renamed(project, name, new, keep)
    return project


def _points_edited(project: Project, table: str, edits: Sequence[RowEdit]) -> Project:
    saved = project.tables[table]
    rows = saved.to_dict("records")
    touched = []
    for edit in edits:
        values = {column: _point_value(project, table, column, text) for column, text in edit.cells.items()}
        if edit.row is None:
            rows.append({})
        place = len(rows) - 1 if edit.row is None else edit.row
        rows[place].update(values.items())
        _check_point(rows[place], USUAL_COLUMNS[table][:3])
        if table == "plasma":
            rows[place]["below_loq"] = rows[place].get("below_loq", False) and rows[place]["plasma_ng_per_ml"] == 0
        touched.append(place)
    points = pd.DataFrame(
        rows, columns=list(dict.fromkeys([*saved.columns, *(name for at in touched for name in rows[at])]))
    )
    points = points.dropna(axis=1, how="all") if len(points) else saved
    if table == "plasma":
        return project.with_table(table, points)
    for edit, place in zip(edits, touched, strict=True):
        # A test's conditions belong to the whole curve.
        for name in edit.cells.keys() & set(CONDITIONS) & set(points):
            points.loc[points["formulation"] == rows[place]["formulation"], name] = rows[place][name]
    return project.with_table(table, merging.of_one_test(_with_replicates_told_apart(points, touched)))


def _point_notes(before: Project, after: Project, table: str) -> list[str]:
    """A slip in a name or a day shows as a new batch, or as a replicate that nobody meant."""

    def repeated_days(project: Project) -> set[tuple[Any, ...]]:
        days = project.tables[table][["formulation", "time_days"]].round(merging.DAY_DECIMALS)
        return set(days[days.duplicated()].itertuples(index=False, name=None))

    notes = []
    new_names = [name for name in after.spellings.names if name not in before.spellings.names]
    if new_names:
        notes.append(f"New to the project: {listed(new_names)}.")
    repeated = [f"day {day:g} of {batch}" for batch, day in sorted(repeated_days(after) - repeated_days(before))]
    if repeated and table != "plasma":
        notes.append(f"There are now replicates on {listed(repeated)}.")
    return notes


def _point_value(project: Project, table: str, column: str, text: str) -> Any:
    known = [*USUAL_COLUMNS[table], *project.tables[table].columns.drop("below_loq", errors="ignore")]
    if column not in known:
        raise unknown_choice("The column", column, dict.fromkeys(known))
    if column in POINT_QUANTITIES:
        return number_in(column, text)
    return (project.spellings.saved(text) if column == "formulation" else text) or None


def _check_point(point: Mapping[Any, Any], needed: Sequence[str]) -> None:
    if any(pd.isna(point.get(column)) for column in needed):
        raise InputError("A point needs its batch, its day and its value. To take a point away, delete its row.")


def _with_replicates_told_apart(points: pd.DataFrame, touched: Sequence[int]) -> pd.DataFrame:
    """A second value on a day is a replicate, and replaces nothing."""
    days = points[["formulation", "time_days"]].round(merging.DAY_DECIMALS)
    day_numbers = days.groupby(["formulation", "time_days"]).ngroup()
    is_crowded = day_numbers.isin(day_numbers.iloc[list(touched)]) & day_numbers.duplicated(keep=False)
    if not is_crowded.any():
        return points
    points = points.assign(replicate=points["replicate"].astype(object) if "replicate" in points else None)
    for _, rows in points[is_crowded].groupby(day_numbers[is_crowded]):
        labels = numbered_as_replicates(rows)["replicate"]
        if labels.duplicated().any():
            batch = rows["formulation"].iloc[0]
            day = rows["time_days"].iloc[0]
            raise InputError(
                f"Day {day:g} of {batch} would have replicate {labels[labels.duplicated()].iloc[0]} twice."
            )
        points.loc[rows.index, "replicate"] = labels
    return points
