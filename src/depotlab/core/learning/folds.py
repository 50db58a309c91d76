"""Splitting rows so that no group is on both sides."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Ints


def group_folds(groups: ArrayLike, count: int, seed: int) -> Ints:
    """Each row's fold. Whole groups go, in random order, to the smallest fold; few groups give fewer folds."""
    codes, names = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    sizes = np.bincount(codes)
    filled = np.zeros(min(count, len(names)))
    fold_of = np.zeros(len(names), dtype=int)
    for group in np.random.default_rng(seed).permutation(len(names)):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[codes]


def splits_of(folds: Ints) -> list[tuple[Ints, Ints]]:
    """(training rows, test rows) for each fold."""
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def evenly_from_groups(groups: Ints, count: int) -> Ints:
    """At most `count` rows, taken from the groups in turn."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    turn = pd.Series(shuffled).groupby(groups[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:count]])
