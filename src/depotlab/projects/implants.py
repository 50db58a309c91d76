"""A project's batches as measured implants."""

from collections.abc import Collection

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.labels import heading
from depotlab.implant import Tube
from depotlab.projects.project import Project
from depotlab.tables import settled

TUBE_COLUMNS = ("wall_um", "length_mm", "load_mg", "diameter_mm")


def measured_implants(
    project: Project, batches: Collection[str], tube: Tube | None
) -> tuple[Tube | pd.DataFrame, pd.DataFrame]:
    """The tubes and the release that `calibrate_implant` takes. Without `tube`, each batch's recipe gives its own."""
    chosen = project.experiment.only(batches)
    release = settled(chosen.release)
    if release.empty:
        raise InputError("None of those batches has measured release.")
    if tube is not None:
        return tube, release
    tubes = chosen.batches.rename(columns={heading(name): name for name in TUBE_COLUMNS})
    if not set(TUBE_COLUMNS[:3]) <= set(tubes):
        raise InputError("Give their tube, or give each recipe the columns wall_um, length_mm and load_mg.")
    return tubes[["formulation", *tubes.columns.intersection(list(TUBE_COLUMNS))]], release
