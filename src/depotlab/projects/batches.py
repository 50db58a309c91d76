"""Renaming, merging and deleting a batch, wherever the project names it."""

from dataclasses import replace

import pandas as pd

from depotlab.core.formulations import label_of
from depotlab.core.result import listed
from depotlab.projects import merging
from depotlab.projects.project import Project, Round
from depotlab.tables import AmbiguityError


def without_day(project: Project, batch: str, day: float) -> Project:
    """Less a batch's release on one day."""
    project.check_known(batch)
    return project.with_table("release", project.release[~merging.on_day(project.release, batch, day)])


def without_batch(project: Project, batch: str) -> Project:
    """Less all that is saved of a batch."""
    project.check_known(batch)
    for name, table in project.tables.items():
        project = project.with_table(name, table[table["formulation"] != batch])
    return forgetting_absent(project)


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
    if name in project.spellings.names:
        project = _merged(project, batch, name, keep)
    for key, table in project.tables.items():
        project = project.with_table(key, table.replace({"formulation": {batch: name}}))
    for key in ("release", "accelerated"):
        project = project.with_table(key, merging.of_one_test(project.tables[key]))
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
    project = project.with_table("recipes", recipes)

    for key in ("release", "accelerated"):
        points = project.tables[key]
        winning = _points_of(points, winner).assign(formulation=loser)
        project = project.with_table(key, points[~merging.covered(points, winning)])
    if winner in set(project.plasma["formulation"]):
        project = project.with_table("plasma", project.plasma[project.plasma["formulation"] != loser])
    return project


def _differences(project: Project, batch: str, name: str) -> list[str]:
    ours = project.recipe(batch)
    theirs = project.recipe(name)
    shared = [column for column in ours if column in theirs and column != "formulation"]
    found = [label_of(column) for column in shared if ours[column] != theirs[column]]
    for key in ("release", "accelerated"):
        first = _points_of(project.tables[key], batch).assign(formulation=name)
        second = _points_of(project.tables[key], name)
        for points, others in ((first, second), (second, first)):
            differs = merging.covered(points, others) & ~merging.covered(points, others, "release_pct")
            found += [f"day {day:g}" for day in points["time_days"][differs]]
    if {batch, name} <= set(project.plasma["formulation"]):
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
