"""A project's experiment as a result to look at, and as a workbook."""

from dataclasses import replace

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.result import Summary, listed
from depotlab.experiment import Experiment, Understood
from depotlab.experiment.writing import sheets_of
from depotlab.projects.project import TABLES, Project
from depotlab.tables import workbook_bytes


class _Overview(Understood):
    def summary(self) -> Summary:
        return replace(super().summary(), title=self.label)


def overview_of(project: Project, table: str | None = None) -> Understood:
    """Its recipes with all their curves, or with the "release" in real time; or only another of its tables."""
    if table in ("accelerated", "plasma"):
        points = needed_table(project, table)
        alone = Experiment.of(plasma=points) if table == "plasma" else Experiment.of(release=points)
        return _Overview(TABLES[table], alone, ())
    if not project.batches:
        raise InputError("This project has no recipes and no release yet.")
    notes = project.experiment.cautions()
    if bare := project.batches[len(project.recipes) :]:
        notes.append(f"No recipe for {listed(bare)}: add one, or rename the batch if its recipe is spelt otherwise.")
    release = project.tables[table] if table else project.release
    shown = replace(project.experiment, release=release, plasma=project.experiment.plasma.iloc[:0])
    return _Overview(project.name, shown, tuple(notes))


def needed_table(project: Project, table: str) -> pd.DataFrame:
    """One of `TABLES`, for a job that cannot do without it."""
    if project.tables[table].empty:
        raise InputError(f"{TABLES[table]}: this project has none yet. Add them on the Data page.")
    return project.tables[table]


def workbook_of(project: Project) -> bytes:
    """It reads back as the same experiment, with no question."""
    return workbook_bytes(sheets_of(project.experiment) or {"Recipes": project.recipes})
