"""Adding a file or a typed point to a project, and saying first what that would change."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.formulations import label_of
from depotlab.core.result import cell_text, listed
from depotlab.experiment import Understood
from depotlab.projects import merging
from depotlab.projects.project import Project
from depotlab.tables import AmbiguityError, settled

Curves = Literal["release", "accelerated"]
Existing = Literal["ask", "replace", "add"]


def _tables(found: Understood) -> tuple[pd.DataFrame | None, pd.DataFrame | None, pd.DataFrame | None]:
    experiment = found.measurements()
    recipes, release, plasma = (
        settled(table) if len(table) else None
        for table in (experiment.figures.table, experiment.named_release, experiment.plasma)
    )
    return recipes, release, plasma


def with_file(project: Project, found: Understood, curves: Curves = "release") -> Project:
    """Add what a file holds. `curves` is the table that its release goes into."""
    recipes, release, plasma = _tables(found)
    if plasma is not None:
        project = project.with_plasma(plasma)
    if release is None and recipes is None:
        return project
    if curves == "release":
        return project.with_recipes(recipes).with_points(release)
    return project.with_points(_accelerated_points(found), "accelerated")


def _accelerated_points(found: Understood) -> pd.DataFrame:
    """Its recipes state the hot test's temperature, which belongs to these curves and not to the saved recipes."""
    recipes, points, _ = _tables(found)
    if points is None:
        raise InputError(f"{found.label} holds no release, so it is no accelerated test.")
    if "temperature_c" not in points and recipes is not None and "temperature_c" in recipes:
        return points.merge(recipes[["formulation", "temperature_c"]], how="left")
    return points


def clashes(project: Project, found: Understood, curves: Curves = "release") -> list[str]:
    """What adding a file would change of what is saved, or leave beside it, in sentences."""
    recipes, release, plasma = _tables(found)
    after = with_file(project, found, curves)
    tables = [table for table in (recipes, release, plasma) if table is not None]
    respelt = project.spellings.changes_in(name for table in tables for name in table["formulation"].unique())
    notes = []
    if respelt:
        notes.append(f"Taken as saved batches: {listed([f'{name} as {saved}' for name, saved in respelt.items()])}.")
    notes += _recipe_clashes(project.recipes, after.recipes)
    if release is not None:
        notes += _point_clashes(project.tables[curves], project.spellings.applied_to(release))
    if plasma is not None:
        arms = project.spellings.applied_to(plasma)["formulation"]
        replaced = arms[arms.isin(project.plasma["formulation"])].unique()
        if len(replaced):
            notes.append(f"It replaces all saved plasma levels of {listed(replaced)}.")
    return notes


def _recipe_clashes(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    old = before.set_index("formulation")
    new = after.set_index("formulation").reindex(index=old.index, columns=old.columns)
    is_erased = old.notna() & new.isna()
    is_changed = old.notna() & new.notna() & old.ne(new)
    notes = []
    for verb, cells in (("changes", is_changed), ("erases", is_erased)):
        if cells.any(axis=None):
            columns = [label_of(name) for name in old.columns[cells.any(axis=0)]]
            notes.append(f"It {verb} saved values of {listed(old.index[cells.any(axis=1)])}: {listed(columns)}.")
    return notes


def _point_clashes(saved: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    is_covered = merging.covered(saved, new)
    is_replaced = is_covered & ~merging.covered(saved, new, "release_pct")
    names = saved["formulation"]
    notes = []
    if is_replaced.any():
        count = "1 saved value" if is_replaced.sum() == 1 else f"{is_replaced.sum():,} saved values"
        notes.append(f"It replaces {count} of {listed(names[is_replaced].unique())}.")
    staying = names[~is_covered & names.isin(new["formulation"])].unique()
    if len(staying):
        notes.append(f"Saved points of {listed(staying)} are not in it, and will stay.")
    return notes


def with_typed_point(
    project: Project, batch: str, day: float, values_pct: Sequence[float], existing: Existing
) -> Project:
    """One day's value of a batch, or its replicates. `existing` says what becomes of values that the day has."""
    batch = project.spellings.saved(batch)
    is_that_day = merging.on_day(project.release, batch, day)
    saved = project.release[is_that_day]
    if len(saved) and existing == "ask":
        values = ", ".join(f"{cell_text(value)}%" for value in saved["release_pct"])
        question = f"Day {day:g} of {batch} already has {values}. Replace that, or add to it as replicates?"
        raise AmbiguityError(question, "existing", ("replace", "add"))
    rows = pd.DataFrame({"formulation": batch, "time_days": day, "release_pct": values_pct})
    # The conditions of a batch's test may be stated on this day alone.
    conditions = saved.drop(columns=[*rows.columns, "replicate", "sd_pct"], errors="ignore").head(1)
    rows = rows.assign(
        **{str(name): values.iloc[0] for name, values in conditions.dropna(axis=1).items() if len(saved)}
    )
    if existing == "add" and len(saved):
        rows = merging.stacked(saved, rows.assign(time_days=saved["time_days"].iloc[0]))
    others = project.with_table("release", project.release[~is_that_day])
    return others.with_points(numbered_as_replicates(rows))


def numbered_as_replicates(rows: pd.DataFrame) -> pd.DataFrame:
    """The points of one batch and day. Where there are several, each without a replicate gets the first free number."""
    if len(rows) < 2:
        return rows
    labels: list[Any] = rows["replicate"].tolist() if "replicate" in rows else [None] * len(rows)
    free = (str(number) for number in range(1, 2 * len(rows)) if str(number) not in labels)
    return rows.assign(replicate=[next(free) if pd.isna(label) else label for label in labels])
