"""An experiment as tables that read back as the same experiment."""

import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.conditions import condition_keys
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.experiment.experiment import Experiment


def sheets_of(experiment: Experiment) -> dict[str, pd.DataFrame]:
    """Each table that has rows, by the name of its sheet. Figures that are worked out are not among them."""
    marked = roles_to_mark(experiment)
    sheets = {
        "Recipes": experiment.batches.rename(columns={key: key + role.mark for key, role in marked.items()}),
        "Release": _with_conditions_marked(experiment.release),
        "Plasma levels": _with_conditions_marked(experiment.plasma),
    }
    return {name: table for name, table in sheets.items() if len(table)}


def roles_to_mark(experiment: Experiment) -> dict[str, Role]:
    """The roles that would not be suggested again, and so must stand after their headers."""
    marked: dict[str, Role] = {}
    while True:
        # One column's role bears on the suggestions for others. The curves may go to a file of their own.
        again = [Experiment.of(experiment.batches, points, roles=marked) for points in (experiment.release, None)]
        changed = {
            key: experiment.role_of(key)
            for key in map(str, experiment.batches.columns.drop("formulation"))
            if key not in marked and any(other.role_of(key) != experiment.role_of(key) for other in again)
        }
        if not changed:
            return marked
        marked |= changed


def _with_conditions_marked(points: pd.DataFrame) -> pd.DataFrame:
    own = [key for key in condition_keys(points) if key not in ALL_CONDITIONS]
    return points.rename(columns={key: key + Role.CONDITION.mark for key in own})
