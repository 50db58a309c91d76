"""Renaming, merging and deleting a batch, wherever the project names it."""

from dataclasses import replace

import pandas as pd

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import CONDITIONS, USUAL_CONDITIONS
from depotlab.core.result import listed
from depotlab.experiment.usual import differing
from depotlab.projects import merging
from depotlab.projects.project import Project, Round
from depotlab.tables import AmbiguityError


def without(project: Project, name: str, day: float | None = None) -> Project:
    """Less all that is saved of a batch, or less one of its curves. With `day`, less only that day of the curve."""
    batch = project.batch_of(name)
    project.check_known(batch)
    if day is None and name not in project.curves.keys() - {batch}:
        tables = _tables_of(project)
        kept = project.revised(**{key: table[table["formulation"] != batch] for key, table in tables.items()})
        return forgetting_absent(kept)
    curve = project.curves.get(name) or project.usual_curves.get(batch)
    if curve is None:
        raise unknown_choice("The curve", name, project.curves)
    is_deleted = project.experiment.named_release["formulation"] == curve.name
    if day is not None:
        is_deleted &= merging.on_day(project.release, day)
    return forgetting_absent(project.revised(release=project.release[~is_deleted]))


def _tables_of(project: Project) -> dict[str, pd.DataFrame]:
    return {"batches": project.recipes, "release": project.release, "plasma": project.experiment.plasma}


def forgetting_absent(project: Project) -> Project:
    """A later batch of the same name is not the one that a round proposed, or that a brief left out."""
    known = project.spellings.names
    rounds = [
        Round(made.proposal, {proposed: name for proposed, name in made.names.items() if name in known})
        for made in project.rounds
    ]
    bases = {
        brief: replace(basis, leave_out=tuple(name for name in basis.leave_out if name in known))
        for brief, basis in project.bases.items()
    }
    return replace(project, rounds=tuple(rounds), bases=bases)


def renamed(project: Project, batch: str, name: str, keep: str | None = None) -> Project:
    """A batch under another name. If that name is in use, the two become one batch.

    Raises:
        AmbiguityError: If both have a value for the same thing and these differ, unless `keep` names one of the two.
    """
    project.check_known(batch)
    if project.spellings.saved(name) != batch:
        name = project.spellings.saved(name)
    if name == batch:
        return project
    if project.batch_of(name) != project.spellings.saved(name):
        raise InputError(f"{name} is a curve of {project.batch_of(name)}. To merge two batches, give the batch's name.")
    if name in project.spellings.names:
        project = _merged(_with_tests_stated(project, batch, name), batch, name, keep)
    tables = {key: table.replace({"formulation": {batch: name}}) for key, table in _tables_of(project).items()}
    project = project.revised(**tables)
    return _mentions_renamed(project, batch, name)


def _merged(project: Project, batch: str, name: str, keep: str | None) -> Project:
    """With no recipe, point or plasma level under both names."""
    if keep not in (batch, name):
        differences = _differences(project, batch, name)
        if differences:
            question = f"{batch} and {name} would become one batch, but differ in {listed(differences)}."
            raise AmbiguityError(f"{question} Whose values hold there?", "keep", (name, batch))
    winner = keep if keep in (batch, name) else name
    loser = batch if winner == name else name

    recipes = project.recipes
    if {batch, name} <= set(recipes["formulation"]):
        both = project.recipe(loser) | project.recipe(winner) | {"formulation": name}
        rows = [both if row["formulation"] == name else row for row in recipes.to_dict("records")]
        recipes = pd.DataFrame([row for row in rows if row["formulation"] != batch], columns=recipes.columns)
    points = project.release
    plasma = project.experiment.plasma
    is_covered = merging.covered(points, _points_of(points, winner).assign(formulation=loser), project.recipes)
    is_replaced = merging.replaced_levels(plasma, _points_of(plasma, winner).assign(formulation=loser))
    return project.revised(batches=recipes, release=points[~is_covered], plasma=plasma[~is_replaced])


def _with_tests_stated(project: Project, batch: str, name: str) -> Project:
    """Where two recipes name different tests, their curves take those along, and so stay two curves."""
    points = project.release.copy()
    recipes = project.recipes.copy()
    tests = {each: {**USUAL_CONDITIONS, **project.recipe(each)} for each in (batch, name)}
    if {batch, name} <= set(project.measured_batches):
        for key in differing({key: tests[batch][key] for key in CONDITIONS}, tests[name]):
            own = points["formulation"].map({each: test[key] for each, test in tests.items()})
            points[key] = points[key].fillna(own) if key in points else own
            recipes[key] = recipes[key].mask(recipes["formulation"].isin(tests))
    return project.revised(batches=recipes, release=points)


def _differences(project: Project, batch: str, name: str) -> list[str]:
    ours = project.recipe(batch)
    theirs = project.recipe(name)
    shared = [column for column in ours if column in theirs and column != "formulation"]
    found = [project.experiment.label(column) for column in shared if ours[column] != theirs[column]]
    points = project.release
    for one, other in ((batch, name), (name, batch)):
        moved = _points_of(points, one).assign(formulation=other)
        is_alike = merging.covered(points, moved, project.recipes, "release_pct")
        differs = merging.covered(points, moved, project.recipes) & ~is_alike
        found += [f"day {day:g}" for day in points["time_days"][differs]]
    plasma = project.experiment.plasma
    if merging.replaced_levels(plasma, _points_of(plasma, batch).assign(formulation=name)).any():
        found.append("their plasma levels")
    return list(dict.fromkeys(found))


def _points_of(points: pd.DataFrame, batch: str) -> pd.DataFrame:
    return points[points["formulation"] == batch]


def _mentions_renamed(project: Project, batch: str, name: str) -> Project:
    def today(mention: str) -> str:
        return name if mention == batch else mention

    rounds = [Round(made.proposal, {key: today(now) for key, now in made.names.items()}) for made in project.rounds]
    bases = {key: replace(basis, leave_out=tuple(map(today, basis.leave_out))) for key, basis in project.bases.items()}
    former_names = {old: today(new) for old, new in project.former_names.items()} | {batch: name}
    project = replace(project, rounds=tuple(rounds), bases=bases, former_names=former_names)
    return replace(project, briefs={key: project.brief_today(brief) for key, brief in project.briefs.items()})
