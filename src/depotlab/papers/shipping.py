"""Rebuilding the shipped models from the published data."""

from typing import TYPE_CHECKING

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.columns import numbers_of
from depotlab.core.errors import unknown_choice
from depotlab.core.progress import Progress, silent
from depotlab.experiment.training_set import TrainingSet, read_training_set
from depotlab.papers.datasets.published import load_published

if TYPE_CHECKING:
    from depotlab.model.default.model import Model

DATA_SETS = {"default": "bao2025", "protein": "szlek2013"}
SUPPORTING_SET = "bannigan2023"
# One drug's weight as a free form, and as a hydrochloride or a sodium salt, differ by less than this.
SALT_G_PER_MOL = 40


def rebuild(name: str, progress: Progress = silent) -> "Model":
    """Train a shipped model again from the local copies of its data sets, with the seed that it shipped with."""
    from depotlab.model.default.model import Model

    if name not in DATA_SETS:
        raise unknown_choice("The shipped model", name, DATA_SETS)
    data = read_training_set(*load_published(DATA_SETS[name]))
    supporting = None
    if name == "default":
        supporting = new_plga_curves(read_training_set(*load_published(SUPPORTING_SET)), data)
    return Model.fit(data, 0, progress, supporting=supporting, replays=len(data))


def new_plga_curves(offered: TrainingSet, data: TrainingSet) -> TrainingSet:
    """The curves of PLGA and PLA that cannot come from a paper in `data`, with the columns that it has.

    The sets share some papers and `offered` names none, so a like drug in a polymer of like weight counts as shared.
    """
    theirs = offered.recipes
    ours = data.recipes

    def gaps(column: str) -> Floats:
        return np.asarray(np.abs(numbers_of(theirs, column)[:, None] - numbers_of(ours, column)))

    same_drug = (gaps("drug_mw") < SALT_G_PER_MOL) & (gaps("drug_tpsa") < 4)
    same_polymer = gaps("polymer_mw_kda") < 0.05 * ours["polymer_mw_kda"].to_numpy(float)
    is_shared = (same_drug & same_polymer).any(axis=1)
    kept = offered.take(np.flatnonzero(theirs["polymer"].isin(["PLGA", "PLA"]) & ~is_shared))
    return TrainingSet(kept.recipes[ours.columns.intersection(theirs.columns)], kept.curves)
