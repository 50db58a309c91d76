"""Points that are typed: into the cells of a table, or as one day's values."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from depotlab.core.conditions import SAMPLE_COLUMNS, Conditions, condition_keys, curve_numbers
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import ACCELERATED, ALL_CONDITIONS, REAL_TIME
from depotlab.core.result import cell_text, listed
from depotlab.experiment.usual import UsualConditions, by_batch
from depotlab.projects import merging
from depotlab.projects.conditions import curves_under
from depotlab.projects.project import Project, stated
from depotlab.projects.sheets import USUAL_COLUMNS
from depotlab.projects.typed_values import POINT_QUANTITIES, key_labelled, number_in
from depotlab.tables import AmbiguityError

Existing = Literal["ask", "replace", "add"]


def with_typed_point(
    project: Project, name: str, day: float, values_pct: Sequence[float], existing: Existing, conditions: Conditions
) -> Project:
    """One day's value of a curve or a batch, or its replicates. `existing` says what becomes of that day's values."""
    said = dict(_cell(project, "release", key, str(value)) for key, value in conditions.items())
    rows = pd.DataFrame({"formulation": name, "time_days": day, "release_pct": values_pct})
    rows = rows.assign(**_curve_meant(project, "release", {"formulation": name, **said}))
    is_that_day = merging.covered(project.release, rows, project.recipes)
    saved = project.release[is_that_day]
    if len(saved) and existing == "ask":
        values = ", ".join(f"{cell_text(value)}%" for value in saved["release_pct"])
        question = f"Day {day:g} of {name} already has {values}. Replace that, or add to it as replicates?"
        raise AmbiguityError(question, "existing", ("replace", "add"))
    if existing == "add" and len(saved):
        rows = merging.stacked(saved, rows.assign(time_days=saved["time_days"].iloc[0]))
    return project.revised(release=merging.stacked(project.release[~is_that_day], _numbered_as_replicates(rows)))


def points_edited(
    project: Project, table: str, edits: Sequence[tuple[int | None, Mapping[str, str]]]
) -> tuple[Project, list[str]]:
    """Each edit has a row's place, or None for a new row, and the typed cells. The notes say what else happened."""
    saved = project.tables[table]
    rows: list[dict[Any, Any]] = saved.to_dict("records")
    meant: dict[tuple[Any, ...], dict[str, Any]] = {}
    for place, cells in edits:
        values = dict(_cell(project, table, column, text) for column, text in cells.items())
        row = values if place is None else rows[place] | values
        if any(pd.isna(row.get(column)) for column in USUAL_COLUMNS[table][:3]):
            raise InputError("A point needs its batch, its day and its value. To take a point away, delete its row.")
        if table == "plasma":
            row["below_loq"] = row.get("below_loq", False) and row["plasma_ng_per_ml"] == 0
        elif place is None:
            said = stated({key: row[key] for key in row if key == "formulation" or key not in SAMPLE_COLUMNS})
            if tuple(said.items()) not in meant:
                meant[tuple(said.items())] = _curve_meant(project, table, said)
            row |= meant[tuple(said.items())]
        if place is None:
            rows.append(row)
        else:
            rows[place] = row
    points = pd.DataFrame(rows) if rows else saved
    if table == "plasma":
        after = project.with_table(table, points)
        return after, _new_names(project, after)

    if len(edits) == 1 and edits[0][0] is not None:
        points = _with_whole_curve_moved(project, table, points, edits[0][0])
    after = _with_replicates_told_apart(project.with_table(table, points))
    repeated = [f"day {day:g} of {name}" for name, day in _newly_repeated_days(project, after)]
    return after, _new_names(project, after) + [f"There are now replicates on {listed(repeated)}."] * bool(repeated)


def _cell(project: Project, table: str, header: str, text: str) -> tuple[str, Any]:
    saved = project.experiment.plasma if table == "plasma" else project.release
    known = [*USUAL_COLUMNS[table], *saved.columns.drop("below_loq", errors="ignore"), *ALL_CONDITIONS]
    column = header if header in known else key_labelled(header, project.experiment) or header
    if column not in known:
        raise unknown_choice("The column", header, dict.fromkeys(known))
    is_numeric_condition = column in condition_keys(saved) and pd.api.types.is_numeric_dtype(saved[column])
    if column in POINT_QUANTITIES or is_numeric_condition:
        return column, number_in(column, text)
    if column == "test_type" and text not in ("", REAL_TIME, ACCELERATED):
        raise unknown_choice("test_type", text, (REAL_TIME, ACCELERATED))
    return column, (project.spellings.saved(text) if column == "formulation" else text) or None


def _curve_meant(project: Project, table: str, said: Mapping[str, Any]) -> dict[str, Any]:
    """A new point's batch and conditions: those of the curve that it names, or of the usual one that fits it."""
    conditions = stated(said)
    name = conditions.pop("formulation")
    batch = project.batch_of(name)
    if name in project.curves.keys() - {batch}:
        return {"formulation": batch, **project.curves[name].conditions, **conditions}
    own = by_batch(project.curves.values()).get(batch, [])
    if table == "accelerated" or not conditions:
        own = [curve for curve in own if (curve in project.accelerated_curves) == (table == "accelerated")]
    if fitting := curves_under(conditions, own):
        return {"formulation": batch, **UsualConditions.among(project.curves.values()).one_of(fitting).conditions}
    return {"formulation": batch, **({"test_type": ACCELERATED} if table == "accelerated" else {}), **conditions}


def _with_whole_curve_moved(project: Project, table: str, points: pd.DataFrame, place: int) -> pd.DataFrame:
    """A condition that is typed into one row holds for that row's whole curve."""
    saved = project.tables[table]
    keys = condition_keys(points)
    if stated(points.iloc[place][keys].to_dict()) == stated(saved.reindex(columns=keys).iloc[place].to_dict()):
        return points
    numbers = curve_numbers(saved)
    points.loc[numbers == numbers[place], keys] = points.iloc[place][keys].to_numpy()
    if len(project.with_table(table, points).curves) < len(project.curves):
        batch = saved["formulation"].iloc[place]
        raise InputError(f"{batch} has another curve under those conditions, and the two would be averaged.")
    return points


def _day_numbers(project: Project) -> "pd.Series[int]":
    points = project.experiment.named_release
    return points.groupby(["formulation", points["time_days"].round(merging.DAY_DECIMALS)]).ngroup()


def _with_replicates_told_apart(project: Project) -> Project:
    """A second value on a day is a replicate, and replaces nothing."""
    points = project.release.reindex(columns=project.release.columns.union(["replicate"], sort=False))
    points = points.astype({"replicate": object})
    days = _day_numbers(project)
    is_alone = ~days.duplicated(keep=False)
    is_unclear = ~is_alone & (points["replicate"].isna() | points.assign(day=days).duplicated(["day", "replicate"]))
    for _, rows in points.groupby(days[days.isin(days[is_unclear])]):
        labels = _numbered_as_replicates(rows)["replicate"]
        if labels.duplicated().any():
            first = rows[labels.duplicated()].iloc[0]
            raise InputError(
                f"Day {first['time_days']:g} of {first['formulation']} would have replicate {first['replicate']} twice."
            )
        points.loc[rows.index, "replicate"] = labels
    return project.revised(release=points) if is_unclear.any() else project


def _numbered_as_replicates(rows: pd.DataFrame) -> pd.DataFrame:
    """The points of one curve and day. Where there are several, each without a replicate gets the first free number."""
    if len(rows) < 2:
        return rows
    labels: list[Any] = rows["replicate"].tolist() if "replicate" in rows else [None] * len(rows)
    free = (str(number) for number in range(1, 2 * len(rows)) if str(number) not in labels)
    return rows.assign(replicate=[next(free) if pd.isna(label) else label for label in labels])


def _new_names(before: Project, after: Project) -> list[str]:
    """A slip in a name shows as a new batch."""
    names = [name for name in after.spellings.names if name not in before.spellings.names]
    return [f"New to the project: {listed(names)}."] if names else []


def _newly_repeated_days(before: Project, after: Project) -> list[tuple[Any, ...]]:
    """A slip in a day shows as a replicate that nobody meant."""

    def repeated_days(project: Project) -> set[tuple[Any, ...]]:
        days = project.release[["formulation", "time_days"]].round(merging.DAY_DECIMALS)
        return set(days[_day_numbers(project).duplicated()].itertuples(index=False, name=None))

    return sorted(repeated_days(after) - repeated_days(before))
