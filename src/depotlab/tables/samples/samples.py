"""Measured values that still know their cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.core.arrays import Bools, Floats, Ints, Objects
from depotlab.core.conditions import SEPARATOR

_ARRAYS = ("row", "column", "formulation", "replicate", "time_days", "value", "sd")


@dataclass(frozen=True, eq=False)
class Samples:
    """Arrays with an item for each value, column after column. `row` and `column` are its cell in the block's grid."""

    row: Ints
    column: Ints
    formulation: Objects
    replicate: Objects
    """Or its subject. It is "" where none is given."""
    time_days: Floats
    value: Floats
    sd: Floats
    conditions: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Numbers or text by their keys, with NaN or None where one is not stated."""
    are_named: bool = True
    """Whether the table says whose they are."""

    def __len__(self) -> int:
        return len(self.row)

    def only(self, kept: Bools) -> "Samples":
        """Some of them."""
        if kept.all():
            return self
        arrays: dict[str, Any] = {name: getattr(self, name)[kept] for name in _ARRAYS}
        return replace(self, **arrays, conditions={key: values[kept] for key, values in self.conditions.items()})

    def in_column(self, column: int) -> slice:
        """Where those of one column are."""
        return slice(*np.searchsorted(self.column, [column, column + 1]))

    def under(self, key: str, values: NDArray[Any]) -> "Samples":
        """The same, with one more condition."""
        return replace(self, conditions={**self.conditions, key: values})

    @cached_property
    def curves(self) -> Ints:
        """A number for each batch under each set of conditions."""
        return groups_of(self.formulation, *self.conditions.values())

    @cached_property
    def vessels(self) -> Ints:
        """A number for each replicate of each curve."""
        return groups_of(self.curves, self.replicate)

    @cached_property
    def runs(self) -> Ints:
        """A number for each vessel in each column."""
        return groups_of(self.vessels, self.column)

    def column_numbers(self) -> Ints:
        """From 1, for each column of a vessel that has several under one header; 0 for the others."""
        if self.runs.max(initial=0) == self.vessels.max(initial=0):
            return np.zeros(len(self), int)
        columns = pd.Series(self.column).groupby(self.vessels)
        return np.where(columns.transform("nunique") > 1, columns.rank(method="dense"), 0).astype(int)


def groups_of(first: NDArray[Any], *others: NDArray[Any]) -> Ints:
    """A number from 0 for each combination of the arrays' items, in order of appearance. Only `first` has no gaps."""
    groups = pd.factorize(first)[0]
    for values in others:
        codes, distinct = pd.factorize(values)
        groups = groups * (len(distinct) + 1) + codes + 1
        groups = pd.factorize(groups)[0]
    return groups


def count_groups(*arrays: NDArray[Any]) -> int:
    """How many combinations of the arrays' items there are."""
    return int(groups_of(*arrays).max(initial=-1)) + 1


def joined(labels: Objects, more: Objects) -> Objects:
    """Labels with a second part. Either part may be empty."""
    has_both = more.astype(bool) & labels.astype(bool)
    if not has_both.any():
        return np.where(more.astype(bool), more, labels)
    return np.asarray(np.where(has_both, labels + SEPARATOR + more, labels + more))


def numbered(labels: Objects, numbers: Ints) -> Objects:
    """Labels with a number as their second part, where that is not 0."""
    return joined(labels, np.where(numbers > 0, numbers.astype(str), "").astype(object)) if numbers.any() else labels
