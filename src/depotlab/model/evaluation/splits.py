"""What to hold out."""

import numpy as np

from depotlab.core.arrays import Ints
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.learning.folds import group_folds
from depotlab.experiment.training_set import TrainingSet

SPLITS = {"study": "studies", "drug": "drugs", "formulation": "formulations"}
"""From the strictest down, with their plurals."""
FOLDS = 5
MIN_TRAINING_CURVES = 5


def held_out_folds(data: TrainingSet, split: str | None, seed: int) -> tuple[str, Ints]:
    """The split, by default the strictest that leaves enough to train on, and each formulation's fold."""
    if split is not None:
        split = split.strip().lower()
        if split not in SPLITS:
            raise unknown_choice("split", split, SPLITS)
    for name in [split] if split else SPLITS:
        folds = group_folds(data.groups(name), FOLDS, seed)
        left = len(data) - np.bincount(folds).max()
        if left >= MIN_TRAINING_CURVES:
            return name, folds
    raise InputError(
        f"Holding out whole {SPLITS[name]} leaves {left} formulations to train on, expected at least "
        f"{MIN_TRAINING_CURVES}. Fill in the {name} column, or leave the split out to take the strictest that works."
    )


def split_notes(split: str) -> list[str]:
    """What a score under this split does not show."""
    if split == "study":
        return []
    return ["One laboratory's batches are on both sides of this split: expect more error in another."]
