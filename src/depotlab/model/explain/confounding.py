"""A table's settings as the columns of a linear model, and those that its batches cannot tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.columns import numbers_of
from depotlab.core.formulations import label_of
from depotlab.core.learning.encoding import level_key
from depotlab.core.result import cell_text

# Two columns are confounded if one explains this share of the other's variance.
CONFOUNDED_R2 = 0.9
# A setting that spans this ratio or more is taken to act by its ratios.
LOG_RATIO = 3
MAX_LEVELS = 12
MIN_BATCHES = 3


@dataclass(frozen=True, eq=False)
class Contrast:
    """One change of one setting."""

    factor: str
    change: str
    """Such as "500 to 1500"."""
    coded: Floats
    """For each batch, centred, and rising by 1 over the change. A gap counts as the mean."""


def contrasts_of(table: pd.DataFrame, factors: Sequence[str]) -> list[Contrast]:
    """A number goes from its lowest value to its highest. A name goes from the first one to each of the others."""
    contrasts = []
    for name in factors:
        if pd.api.types.is_numeric_dtype(table[name]):
            contrasts += _of_numbers(name, numbers_of(table, name))
        else:
            contrasts += _of_names(name, table[name])
    return contrasts


def _of_numbers(name: str, values: Floats) -> list[Contrast]:
    given = values[~np.isnan(values)]
    if not len(given) or given.min() == given.max():
        return []
    low, high = given.min(), given.max()
    scaled = np.log(values) if 0 < LOG_RATIO * low <= high else values
    coded = (scaled - np.nanmean(scaled)) / (np.nanmax(scaled) - np.nanmin(scaled))
    return [Contrast(name, f"{cell_text(low)} to {cell_text(high)}", np.nan_to_num(coded))]


def _of_names(name: str, column: "pd.Series[Any]") -> list[Contrast]:
    keys = column.map(level_key, na_action="ignore")
    spellings = column.groupby(keys).first()
    contrasts = []
    for key in spellings.index[1:] if len(spellings) <= MAX_LEVELS else []:
        is_level = np.where(keys.isna(), np.nan, keys == key)
        change = f"{spellings.iloc[0]} to {spellings[key]}"
        contrasts.append(Contrast(name, change, np.nan_to_num(is_level - np.nanmean(is_level))))
    return contrasts


def confounded_sets(contrasts: Sequence[Contrast]) -> list[list[str]]:
    """Settings that always changed together, or of which some fix another, as a grade fixes its end cap."""
    if not contrasts or len(contrasts[0].coded) < MIN_BATCHES:
        return []
    columns = np.array([contrast.coded for contrast in contrasts]).T
    columns /= np.linalg.norm(columns, axis=0)
    linked = (columns.T @ columns) ** 2 > CONFOUNDED_R2
    # With more settings than batches, any one is a mix of the others, which tells nothing about these in particular.
    if np.linalg.matrix_rank(columns, tol=1e-6) < len(columns) - 1:
        aliases = np.eye(len(contrasts)) - np.linalg.pinv(columns, rcond=1e-6) @ columns
        linked |= np.abs(aliases) > 1e-3
    factors = np.array([contrast.factor for contrast in contrasts])
    sets: list[set[str]] = []
    for row in linked:
        members = set(factors[row].tolist())
        if len(members) > 1:
            overlapping = [other for other in sets if other & members]
            sets = [other for other in sets if other not in overlapping] + [members.union(*overlapping)]
    return [[name for name in dict.fromkeys(factors.tolist()) if name in members] for members in sets]


def confounding_note(names: Sequence[str]) -> str:
    """For one of the `confounded_sets`."""
    labels = [label_of(name) for name in names]
    return (
        f"These batches cannot tell apart {', '.join(labels[:-1])} and {labels[-1]}: they are confounded, so an effect "
        "shown for one may belong to another. A batch that changes only one of them would settle it."
    )
