"""A revision of format version 1 or 2, as today's project."""

from dataclasses import replace

import pandas as pd

from depotlab.core.conditions import SEPARATOR, condition_text
from depotlab.core.formulations import ACCELERATED, CONDITIONS
from depotlab.projects.merging import stacked
from depotlab.projects.project import Project


def upgraded(project: Project, accelerated: pd.DataFrame | None) -> Project:
    """Those versions stored derived figures, kept the accelerated test apart, and named curves as batches."""
    project = replace(project, experiment=project.experiment.without_derived_figures())
    if accelerated is not None:
        release = stacked(project.release, accelerated.assign(test_type=ACCELERATED))
        project = replace(project, experiment=project.experiment.revised(release=release))

    needed = {*project.recipes["formulation"], *project.experiment.plasma["formulation"]}
    needed |= {(brief.get("reference") or {}).get("formulation") for brief in project.briefs.values()}
    needed |= {name for basis in project.bases.values() for name in basis.leave_out}
    needed |= {name for made in project.rounds for name in made.names.values()}
    for curve in project.experiment.curves.values():
        figures = {key: curve.conditions[key] for key in CONDITIONS if key in curve.conditions}
        words = {text for key, value in figures.items() for text in (f"{value:g}", condition_text(key, value))}
        batch = SEPARATOR.join(part for part in curve.batch.split(SEPARATOR) if part not in words)
        if batch in ("", curve.batch) or curve.batch in needed:
            continue
        joined = project.revised(release=project.release.replace({"formulation": {curve.batch: batch}}))
        # The batch may have a curve in that test already.
        if len(joined.curves) == len(project.curves):
            project = replace(joined, former_names={**project.former_names, curve.batch: batch})
    return project
