"""A laboratory's columns as numbers, scaled for its batches."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.formulations import QUANTITIES
from depotlab.core.learning.encoding import level_key
from depotlab.model.default.constants import Constants

STRAIGHT_DEVIATIONS = 2.0


@dataclass(frozen=True, eq=False)
class Columns:
    """Inputs as numbers (row, column), NaN where missing. Text is numbered, however it is spelt."""

    names: tuple[str, ...]
    is_text: Bools
    values: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Any], count: int) -> "Columns":
        """For `count` rows."""
        values = np.empty((count, len(columns)))
        is_text = np.zeros(len(columns), bool)
        for at, given in enumerate(columns.values()):
            column = given if isinstance(given, pd.Series) else pd.Series(given)
            if pd.api.types.is_numeric_dtype(column):
                values[:, at] = column.to_numpy(float, na_value=np.nan)
            else:
                is_text[at] = True
                values[:, at] = _numbered(column)
        return cls(tuple(columns), is_text, values)

    def take(self, rows: Ints) -> "Columns":
        """Some of the rows."""
        return Columns(self.names, self.is_text, self.values[rows])

    def column(self, name: str) -> Floats:
        """One column's values, which are all missing if there is no such column."""
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self.values), np.nan)

    def only(self, kept: Bools) -> "Columns":
        """Some of the columns."""
        names = tuple(name for name, keep in zip(self.names, kept, strict=True) if keep)
        return Columns(names, self.is_text[kept], self.values[:, kept])


def _numbered(column: "pd.Series[Any]") -> Floats:
    codes, spellings = pd.factorize(column)
    levels = pd.factorize(np.array([level_key(text) for text in spellings], object))[0]
    # A gap has the code -1, which is the last.
    return np.asarray(np.append(levels, np.nan)[codes])


@dataclass(frozen=True, eq=False)
class Features:
    """The columns in which a laboratory's batches differ, centred and scaled on those batches alone."""

    names: tuple[str, ...]
    """The column that each feature came from."""
    of_batches: Floats
    of_targets: Floats
    untried: Mapping[str, Floats]
    """By column, how far each target lies beyond what the batches tried, in logs. A new name counts as 1."""
    lacking: int
    """How many columns the batches have and the targets lack. Those are left out."""

    @classmethod
    def of(cls, batches: Columns, targets: Columns, constants: Constants) -> "Features":
        """For targets that all lack the same columns. A batch's gap is filled with the mean of the others."""
        batch_count = len(batches.values)
        in_batches = ~np.isnan(batches.values).all(axis=0)
        in_targets = ~np.isnan(targets.values[0])
        names: list[str] = []
        blocks = [np.empty((batch_count + len(targets.values), 0))]
        untried = {}
        for at in np.flatnonzero(in_batches & in_targets):
            name = batches.names[at]
            tried = batches.values[:, at][~np.isnan(batches.values[:, at])]
            values = np.concatenate([batches.values[:, at], targets.values[:, at]])
            if batches.is_text[at]:
                block = _indicators(values, tried)
                untried[name] = 1.0 * ~np.isin(targets.values[:, at], tried)
            else:
                relative = _relative(values, tried)
                relative_tried = _relative(tried, tried)
                asked = relative[batch_count:]
                untried[name] = np.abs(asked - asked.clip(relative_tried.min(), relative_tried.max()))
                block = (relative - relative_tried.mean())[:, None]
            if tried.min() < tried.max():
                is_own_number = name not in QUANTITIES and not batches.is_text[at]
                least_step = constants.own_log_step if is_own_number else constants.usual_log_step
                block = np.where(np.isnan(block), 0, block)
                blocks.append(block / np.hypot(block[:batch_count].std(axis=0), least_step))
                names += [name] * block.shape[1]
        of_batches, of_targets = np.split(np.hstack(blocks), [batch_count])
        lacking = np.count_nonzero(in_batches & ~in_targets)
        return cls(tuple(names), of_batches, _levelling_off(of_targets), untried, int(lacking))

    def are_from(self, columns: Collection[str]) -> Bools:
        """For each feature, whether it came from one of those columns."""
        return np.array([name in columns for name in self.names], bool)

    def untried_squares(self, rows: Ints, but: Sequence[str]) -> Floats:
        """For some targets, the sum of squares of `untried` over all but some columns."""
        squares = [values[rows] ** 2 for name, values in self.untried.items() if name not in but]
        return np.asarray(np.sum([np.zeros(len(rows)), *squares], axis=0))

    def with_feature(self, name: str, of_batches: Floats, of_targets: Floats) -> "Features":
        """One more, already scaled."""
        return replace(
            self,
            names=(*self.names, name),
            of_batches=np.c_[self.of_batches, of_batches],
            of_targets=np.c_[self.of_targets, of_targets],
        )


def _relative(values: Floats, tried: Floats) -> Floats:
    """In logs, as most settings act by their ratios; or else as shares of the largest."""
    if tried.min() > 0:
        return np.asarray(np.log(np.maximum(values, tried.min() / 10)))
    return np.asarray(values / (np.ptp(tried) or np.abs(tried).max() or 1))


def _indicators(codes: Floats, tried: Floats) -> Floats:
    """(row, level), centred. A name that no batch has counts as their mean. Two levels need one column."""
    levels, counts = np.unique(tried, return_counts=True)
    centred = (codes[:, None] == levels) - counts / len(tried)
    centred[~np.isin(codes, levels)] = 0
    return np.asarray(centred[:, :1] if len(levels) == 2 else centred)


def _levelling_off(features: Floats) -> Floats:
    """A trend is followed only a little way past the batches that showed it."""
    within = features.clip(-STRAIGHT_DEVIATIONS, STRAIGHT_DEVIATIONS)
    return np.asarray(within + np.tanh(features - within))
