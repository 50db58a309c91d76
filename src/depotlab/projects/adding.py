"""Adding a file to a project, and saying first what that would change."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.conditions import condition_keys
from depotlab.core.errors import InputError
from depotlab.core.formulations import ACCELERATED, CONDITIONS, USUAL_CONDITIONS
from depotlab.core.result import listed
from depotlab.experiment import Experiment, experiment_of
from depotlab.experiment.statuses import Status
from depotlab.experiment.usual import by_batch, differing
from depotlab.projects import merging
from depotlab.projects.conditions import are_accelerated, curves_under
from depotlab.projects.project import Project

Curves = Literal["release", "accelerated"]


def with_tables(project: Project, recipes: pd.DataFrame | None = None, release: pd.DataFrame | None = None) -> Project:
    """Add tables that are yet to be read."""
    return with_experiment(project, experiment_of(recipes, release, are_running=True))


def with_experiment(project: Project, found: Experiment, into: Curves = "release") -> Project:
    """New points replace those of their curve and day, unless they are other replicates. All others stay."""
    new = _as_added(project, found, into)
    tables = {}
    if len(new.batches):
        tables["batches"] = merging.recipes_with(project.recipes, _without_restated(new.batches, project))
    if len(new.release):
        is_covered = merging.covered(project.release, new.release, tables.get("batches", project.recipes))
        tables["release"] = merging.stacked(project.release[~is_covered], new.release)
    if len(new.plasma):
        saved = project.experiment.plasma
        tables["plasma"] = merging.stacked(saved[~merging.replaced_levels(saved, new.plasma)], new.plasma)
    joined = project.revised(**tables)
    headers = {key: header for key, header in new.headers.items() if header != key}
    joined = replace(joined, experiment=joined.experiment.revised(headers=headers, roles=new.given_roles))
    return joined if "status" in new.batches else with_measured_as_made(joined, project)


def with_measured_as_made(project: Project, before: Project) -> Project:
    """A batch is no longer planned once it gets its first outcome, which would otherwise count as an aim."""
    if "status" not in project.recipes:
        return project
    recipes = project.recipes
    outcomes = recipes.columns.intersection(project.experiment.keys(Role.OUTCOME))
    unmeasured = before.recipes["formulation"][before.recipes.reindex(columns=outcomes).isna().all(axis=1)]
    is_newly_measured = recipes["formulation"].isin(unmeasured) & recipes[outcomes].notna().any(axis=1)
    is_made = is_newly_measured & (project.experiment.statuses == Status.PLANNED)
    return project.revised(batches=recipes.assign(status=recipes["status"].mask(is_made)))


def _as_added(project: Project, found: Experiment, into: Curves) -> Experiment:
    """Under the project's names, with each curve's conditions as the project will keep them."""
    batches, release, plasma = map(project.spellings.applied_to, (found.batches, found.release, found.plasma))
    if "replicate" in release:
        release = release.assign(replicate=release["replicate"].map(str, na_action="ignore"))
    new = found.revised(batches=batches, release=release, plasma=plasma)
    new = _as_accelerated(project, new) if into == "accelerated" else _with_repeated_tests_told_apart(project, new)
    return _continuing_saved_curves(project, new)


def _as_accelerated(project: Project, new: Experiment) -> Experiment:
    """Its recipes state the hot test's temperature, which belongs to these curves and not to the saved recipes."""
    points = new.release
    if points.empty and len(new.batches):
        raise InputError("That file holds no release, so it is no accelerated test.")
    is_fast = are_accelerated(points, new.batches)
    if points.empty or (is_fast.any() and not is_fast.all()):
        # It tells its two tests apart by itself.
        return new
    if "temperature_c" not in points and "temperature_c" in new.batches:
        points = points.merge(new.batches[["formulation", "temperature_c"]], how="left")
    is_fast = are_accelerated(merging.stacked(points, project.release), project.recipes)[: len(points)]
    if not is_fast.all():
        points = points.assign(test_type=ACCELERATED)
    return Experiment.of(None, points, new.plasma, new.headers)


def _with_repeated_tests_told_apart(project: Project, new: Experiment) -> Experiment:
    """A recipe that names another test, beside other points than the saved ones, speaks only of those points."""
    keys = [key for key in CONDITIONS if key in new.batches]
    batches = new.batches.set_index("formulation")
    points = new.release.copy()
    saved = project.recipes.set_index("formulation").reindex(index=batches.index, columns=keys)
    for name in batches.index.intersection(list(project.usual_curves.keys() & new.curves.keys())):
        if not new.curves[name].shares_points_with(project.usual_curves[name]):
            was = {**USUAL_CONDITIONS, **saved.loc[name].dropna()}
            for key in differing(batches.loc[name, keys].dropna().to_dict(), was):
                if key not in new.curves[name].conditions:
                    points.loc[points["formulation"] == name, key] = batches.loc[name, key]
                batches[key] = batches[key].mask(batches.index == name, saved[key])
    return new.revised(batches=batches.reset_index(), release=points)


def _continuing_saved_curves(project: Project, new: Experiment) -> Experiment:
    """A batch's only new curve may leave out a medium or the like, where just one saved curve fits what it states."""
    keys = [key for key in condition_keys(project.release) if key not in USUAL_CONDITIONS]
    saved = by_batch(project.curves.values())
    continued = {}
    for batch, (curve, *others) in by_batch(new.curves.values()).items():
        fitting = curves_under({**USUAL_CONDITIONS, **curve.conditions}, saved.get(batch, []))
        if len(fitting) == 1 and not others:
            continued[batch] = fitting[0].conditions
    points = new.release
    for key in keys if continued else ():
        values = points["formulation"].map({batch: own[key] for batch, own in continued.items() if key in own})
        points = points.assign(**{key: values.combine_first(points[key]) if key in points else values})
    return new.revised(release=points)


def _without_restated(new: pd.DataFrame, project: Project) -> pd.DataFrame:
    """A figure that was shown as worked out, and comes back unchanged, goes on following its sources."""
    shown, given = (
        table.set_index("formulation").reindex(index=new["formulation"], columns=new.columns).set_axis(new.index)
        for table in (project.figures, project.recipes)
    )
    return new.mask(given.isna() & (shown.astype(object) == new))


def clashes(project: Project, found: Experiment, into: Curves = "release") -> list[str]:
    """What adding a file would change of what is saved, or leave beside it, in sentences."""
    new = _as_added(project, found, into)
    after = with_experiment(project, found, into)
    tables = (found.batches, found.release, found.plasma)
    respelt = project.spellings.changes_in(name for table in tables for name in table["formulation"].unique())
    notes = []
    if respelt:
        notes.append(f"Taken as saved batches: {listed([f'{name} as {saved}' for name, saved in respelt.items()])}.")
    notes += _recipe_clashes(project, after)
    notes += _point_clashes(project, new.release, after)
    plasma = project.experiment.plasma
    replaced = plasma["formulation"][merging.replaced_levels(plasma, new.plasma)].unique()
    if len(replaced):
        notes.append(f"It replaces all saved plasma levels of {listed(replaced)}.")
    return notes


def _recipe_clashes(before: Project, after: Project) -> list[str]:
    old = before.recipes.set_index("formulation").drop(columns="status", errors="ignore")
    new = after.figures.set_index("formulation").reindex(index=old.index, columns=old.columns)
    is_erased = old.notna() & new.isna()
    is_changed = old.notna() & new.notna() & old.ne(new)
    notes = []
    for verb, cells in (("changes", is_changed), ("erases", is_erased)):
        if cells.any(axis=None):
            columns = [before.experiment.label(name) for name in old.columns[cells.any(axis=0)]]
            notes.append(f"It {verb} saved values of {listed(old.index[cells.any(axis=1)])}: {listed(columns)}.")
    return notes


def _point_clashes(project: Project, new: pd.DataFrame, after: Project) -> list[str]:
    saved = project.release
    is_covered = merging.covered(saved, new, after.recipes)
    is_replaced = is_covered & ~merging.covered(saved, new, after.recipes, "release_pct")
    is_continued = merging.covered(saved.assign(time_days=0, replicate=None), new.assign(time_days=0), after.recipes)
    names = project.experiment.named_release["formulation"]
    notes = []
    if is_replaced.any():
        count = "1 saved value" if is_replaced.sum() == 1 else f"{is_replaced.sum():,} saved values"
        notes.append(f"It replaces {count} of {listed(names[is_replaced].unique())}.")
    staying = names[is_continued & ~is_covered].unique()
    if len(staying):
        notes.append(f"Saved points of {listed(staying)} are not in it, and will stay.")
    curves_before = by_batch(project.curves.values())
    curves_after = by_batch(after.curves.values())
    further = [batch for batch, own in curves_before.items() if len(curves_after[batch]) > len(own)]
    if further:
        notes.append(f"It tests {listed(further)} under other conditions, which gives further curves.")
    return notes
