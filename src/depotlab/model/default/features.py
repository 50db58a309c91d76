"""A table's columns as numbers, and those numbers as the standardised inputs of a regression."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints, Texts
from depotlab.core.columns import Role
from depotlab.core.formulations import QUANTITIES
from depotlab.core.learning.encoding import level_key
from depotlab.experiment.columns import unit_of

MAX_LEVELS = 20
# These act by their ratios. Each has a known unit, so its zero is a true one.
LOGGED = ("drug_mw", "protein_kda", "polymer_mw_kda", "drug_polymer_ratio", "particle_size_um", "loading_pct")


USUAL_STEPS = {
    **dict.fromkeys(LOGGED, 0.7),
    "drug_tpsa": 50,
    "drug_logp": 1.4,
    "lactide_pct": 20,
    "encapsulation_pct": 70,
    "enhancer_pct": 0.2,
    "temperature_c": 4,
    "medium_ph": 0.5,
}
"""A change that is large enough to matter to release; in natural logs for the `LOGGED`."""
TEMPERATURE_STEP = 20
ANY_AMOUNT = 1e-9
"""The step for something that no batch has any of, whatever its unit."""
EXTRAPOLATED_SDS = 4
"""This far past the batches, a value is as unknown as one step in a column that they never varied."""
INDICATOR_STEP = 1.2


@dataclass(frozen=True, eq=False)
class Columns:
    """Values (row, column), NaN where missing. Text is numbered, however it is spelt."""

    names: tuple[str, ...]
    roles: Texts
    is_text: Bools
    values: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Any], roles: Mapping[str, Role], count: int) -> "Columns":
        """For `count` rows. The columns are sorted, so that their order in a table changes nothing."""
        names = tuple(sorted(columns))
        values = np.empty((count, len(names)))
        is_text = np.zeros(len(names), bool)
        for at, name in enumerate(names):
            column = columns[name]
            is_text[at] = not pd.api.types.is_numeric_dtype(column)
            values[:, at] = _numbered(column) if is_text[at] else column
        return cls(names, np.array([roles.get(name, Role.SETTING) for name in names], str), is_text, values)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Bools) -> "Columns":
        """Some of the rows."""
        return replace(self, values=self.values[rows])

    def column(self, name: str) -> Floats:
        """One column's values, which are all missing if there is no such column."""
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self), np.nan)

    def stated(self) -> dict[str, Floats]:
        """By column that some row states, the values that they state."""
        given = {name: values[~np.isnan(values)] for name, values in zip(self.names, self.values.T, strict=True)}
        return {name: values for name, values in given.items() if len(values)}

    def only(self, kept: Bools) -> "Columns":
        """Some of the columns."""
        names = tuple(name for name, keep in zip(self.names, kept, strict=True) if keep)
        return Columns(names, self.roles[kept], self.is_text[kept], self.values[:, kept])

    def filled(self, stand_ins: Mapping[str, Floats]) -> "Columns":
        """With the gaps of some columns filled."""
        values = self.values.copy()
        for at, name in enumerate(self.names):
            if name in stand_ins:
                values[:, at] = np.where(np.isnan(values[:, at]), stand_ins[name], values[:, at])
        return replace(self, values=values)


def _numbered(column: Any) -> Floats:
    codes, spellings = pd.factorize(column)
    numbers = [zlib.crc32(level_key(text).encode()) for text in spellings]
    # A gap has the code -1, which is the last.
    return np.asarray(np.append(numbers, np.nan)[codes])


@dataclass(frozen=True, eq=False)
class NumberScale:
    """A numeric column in standard deviations of the measured batches, so that its unit and its zero do not matter."""

    name: str
    centre: float
    scale: float
    lowest: float
    highest: float
    """Of the batches, standardised."""

    @classmethod
    def of(cls, name: str, tried: Floats, least_scale: float) -> "NumberScale":
        """For the values that the batches have."""
        shaped = _shaped(name, tried)
        centre = float(shaped.mean())
        scale = float(np.hypot(shaped.std(), least_scale))
        if not np.ptp(shaped):
            # Nothing shows how large a step is, so it is the usual one, or else the value itself.
            scale = USUAL_STEPS.get(name) or (TEMPERATURE_STEP if _is_temperature(name) else abs(centre)) or ANY_AMOUNT
        return cls(name, centre, scale, (shaped.min() - centre) / scale, (shaped.max() - centre) / scale)

    @property
    def varies(self) -> bool:
        """Among the batches."""
        return self.highest > self.lowest

    def inputs(self, values: Floats) -> Floats:
        """(..., 1), with 0 for a gap. A trend is followed only a little way past the batches that showed it."""
        scores = self._scores(values)
        within = scores.clip(self.lowest, self.highest)
        return np.asarray(within + np.tanh(scores - within))[..., None]

    def untried(self, values: Floats) -> Floats:
        """The square of a change that no batch has made."""
        scores = self._scores(values)
        steps = (scores - scores.clip(self.lowest, self.highest)) / (EXTRAPOLATED_SDS if self.varies else 1)
        return np.asarray(4 * np.tanh(steps / 2) ** 2)

    def _scores(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), 0, (_shaped(self.name, values) - self.centre) / self.scale)


def _is_temperature(name: str) -> bool:
    """Its zero depends on its unit, so its value is no measure of a change."""
    return unit_of(name, name).casefold().lstrip("°") in ("c", "k", "kelvin") or name.casefold().endswith(("_c", "_k"))


def _shaped(name: str, values: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(values, max(QUANTITIES[name].low, 1e-3)))) if name in LOGGED else values


@dataclass(frozen=True, eq=False)
class TextScale:
    """A text column as an indicator of each name, less its share of the measured batches."""

    name: str
    seen: Floats
    levels: Floats
    """The commonest of those."""
    shares: Floats

    @classmethod
    def of(cls, name: str, tried: Floats) -> "TextScale":
        """For the names that the batches have."""
        levels, counts = np.unique(tried, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
        return cls(name, levels, levels[commonest], counts[commonest] / len(tried))

    @property
    def varies(self) -> bool:
        """Among the batches."""
        return len(self.levels) > 1

    def inputs(self, values: Floats) -> Floats:
        """(row, level). A gap or a new name counts as the batches' mean."""
        is_level = values[:, None] == self.levels
        return np.asarray(INDICATOR_STEP * (is_level - self.shares) * is_level.any(axis=1, keepdims=True))

    def untried(self, values: Floats) -> Floats:
        """The square of a change that no batch has made."""
        return 2.0 * (~np.isnan(values) & ~np.isin(values, self.seen))


Scale = NumberScale | TextScale


def scales_of(batches: Columns, least_scales: Mapping[str, float]) -> list[Scale]:
    """For each column that some batch has. One that varies by less than its least scale is expected to matter less."""
    is_text = dict(zip(batches.names, batches.is_text, strict=True))
    return [
        TextScale.of(name, tried) if is_text[name] else NumberScale.of(name, tried, least_scales.get(name, 0))
        for name, tried in batches.stated().items()
    ]
