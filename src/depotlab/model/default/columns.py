"""A laboratory's own columns: which of them are inputs, and how they are scaled for its batches."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.errors import unknown_choice
from depotlab.core.formulations import IDENTIFIERS, OUTCOMES, QUANTITIES
from depotlab.core.learning.encoding import level_key
from depotlab.model.default.constants import Constants
from depotlab.tables import names_a_record

# Whole words of a header that mark a record of who, when and where, and no setting.
_RECORD_KEEPING = re.compile(
    r"\b(date|datum|dated|timestamp|operator|analyst|technician|scientist|chemist|person|initials|author|by"
    r"|notes?|comments?|remarks?|notebook|eln|id|no|nr|number|code|order|round|status|probability)$"
    r"|^(date|operator|analyst|notes?|comments?|notebook|eln)\b|^(run|lot|page|row|index|vial|(made|prepared) on)$"
    r"|\b(lot|unnamed)\b"
)
# Whole words that mark something measured on a batch once it is made.
_MEASURED = re.compile(
    r"\b(yield|zeta|pdi|span|d[159]0|porosity|residual|moisture|tg|density|assay|impurit\w+|potency|measured)\b"
)
_DATE = re.compile(r"\d{1,4}[-/.](\d{1,2}|[a-z]{3})[-/.]\d{2,4}\b", re.I)
STRAIGHT_DEVIATIONS = 2.0


def input_columns(table: pd.DataFrame, asked_for: Sequence[str] = ()) -> list[str]:
    """Every column but the names, and but records such as a date or an operator unless they are `asked_for`."""
    candidates = [str(name) for name in table if name not in IDENTIFIERS]
    for name in asked_for:
        if name not in candidates:
            raise unknown_choice("The column to use", name, candidates)
    return [name for name in candidates if name in asked_for or not _is_record_keeping(name, table[name])]


def outcome_columns(names: Iterable[str], also: Collection[str] = ()) -> list[str]:
    """Those that are measured on a batch and cannot be set: by their names, or because they are `also` said to be."""
    return [name for name in names if name in (*OUTCOMES, *also) or _MEASURED.search(_words(name))]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _is_record_keeping(name: str, column: "pd.Series[Any]") -> bool:
    if name in QUANTITIES:
        return False
    return bool(_RECORD_KEEPING.search(_words(name))) or names_a_record(name) or _holds_dates(column)


def _holds_dates(column: "pd.Series[Any]") -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    first = next((value for value in column.array if not pd.isna(value)), "")
    return bool(_DATE.match(str(first)))


@dataclass(frozen=True, eq=False)
class Columns:
    """Inputs as numbers (row, column), NaN where missing. Text is numbered, however it is spelt."""

    names: tuple[str, ...]
    is_text: Bools
    values: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Any], count: int) -> "Columns":
        """For `count` rows. Dates become days."""
        values = np.empty((count, len(columns)))
        is_text = np.zeros(len(columns), bool)
        for at, given in enumerate(columns.values()):
            column = given if isinstance(given, pd.Series) else pd.Series(given)
            if pd.api.types.is_numeric_dtype(column):
                values[:, at] = column.to_numpy(float, na_value=np.nan)
            elif _holds_dates(column):
                dates = pd.to_datetime(column, errors="coerce", format="mixed")
                values[:, at] = (dates - pd.Timestamp("2100-01-01")).dt.days.to_numpy(float, na_value=np.nan)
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
