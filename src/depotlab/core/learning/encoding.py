"""From a table with numbers, text and gaps to a scaled matrix, using only what the training rows showed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.core.names import plain_spelling

MAX_LEVELS = 30
# Above this skewness a non-negative column is spread over orders of magnitude, and is taken in logs.
LOG_SKEWNESS = 1.0
QUANTILE_LEVELS = np.linspace(0, 1, 11)


def level_key(value: object) -> str:
    """What stays of a text value whatever its letter case, its spacing, or a full stop after it."""
    return plain_spelling(" ".join(str(value).split()))


@dataclass(frozen=True)
class NumberInput:
    """A numeric column, as the training rows showed it."""

    name: str
    deciles: Sequence[float]
    """From the lowest value to the highest."""
    log_offset: float | None
    """Added before taking logs; None for a column that is not logged."""
    centre: float
    scale: float

    @classmethod
    def fit(cls, name: str, column: "pd.Series[Any]") -> "NumberInput":
        """Choose the scale of a column that has at least two different values."""
        values = column.dropna().to_numpy(float)
        offset = None
        if values.min() >= 0 and np.mean(((values - values.mean()) / values.std()) ** 3) > LOG_SKEWNESS:
            offset = 0.0 if values.min() > 0 else float(np.quantile(values[values > 0], 0.1))
        shaped = values if offset is None else np.log(values + offset)
        deciles = np.quantile(values, QUANTILE_LEVELS).tolist()
        return cls(name, deciles, offset, float(shaped.mean()), float(shaped.std()))

    @property
    def low(self) -> float:
        """The lowest training value."""
        return self.deciles[0]

    @property
    def high(self) -> float:
        """The highest training value."""
        return self.deciles[-1]

    @property
    def width(self) -> int:
        """Matrix columns taken."""
        return 1

    def encode(self, column: "pd.Series[Any]") -> Floats:
        """(row, 1) in standard deviations; NaN where missing."""
        return self.scaled(self.numbers(column))[:, None]

    def scaled(self, values: Floats) -> Floats:
        """Values in standard deviations from the training mean."""
        if self.log_offset is not None:
            # A zero where training had none is far below the range, not infinitely so.
            values = np.log(np.maximum(values + self.log_offset, (self.low + self.log_offset) / 100))
        return (values - self.centre) / self.scale

    def unscaled(self, deviations: Floats) -> Floats:
        """The reverse of `scaled`."""
        values = self.centre + self.scale * deviations
        return values if self.log_offset is None else np.exp(values) - self.log_offset

    def numbers(self, column: "pd.Series[Any]") -> Floats:
        """The column as floats."""
        try:
            return column.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            row = int(np.argmax(pd.to_numeric(column, errors="coerce").isna() & column.notna()))
            found = f'{self.name} is "{column.iloc[row]}" in row {row + 1} of the table'
            raise InputError(f"{found}, expected a number, as in the model's training table.") from error


@dataclass(frozen=True)
class TextInput:
    """A text column: one matrix column for each of its commoner values, however they are spelt."""

    name: str
    levels: Sequence[str]
    shares: Sequence[float]

    @classmethod
    def fit(cls, name: str, column: "pd.Series[Any]") -> "TextInput":
        """Keep the commonest values, each under its first spelling."""
        spellings = column.dropna().astype(str).str.strip()
        groups = spellings.groupby(spellings.map(level_key))
        counts = groups.size().sort_values(ascending=False, kind="stable").head(MAX_LEVELS)
        return cls(name, groups.first()[counts.index].tolist(), (counts / len(spellings)).tolist())

    @property
    def width(self) -> int:
        """Matrix columns taken."""
        return len(self.levels)

    def encode(self, column: "pd.Series[Any]") -> Floats:
        """(row, level) indicators less their training shares; NaN where missing or never seen."""
        position = {level_key(level): index for index, level in enumerate(self.levels)}
        codes, spellings = pd.factorize(column, use_na_sentinel=False)
        levels = np.array([position.get(level_key(text), -1) for text in spellings], dtype=int)
        rows = np.where(levels[:, None] < 0, np.nan, np.eye(self.width)[levels] - np.array(self.shares))
        return np.asarray(rows[codes])


Input = NumberInput | TextInput


@dataclass(frozen=True)
class Encoder:
    """A model's inputs. Columns that did not vary in training are left out."""

    inputs: tuple[Input, ...]

    @classmethod
    def fit(cls, table: pd.DataFrame) -> "Encoder":
        """Learn every column of `table`."""
        inputs: list[Input] = []
        for name, column in table.items():
            if pd.api.types.is_numeric_dtype(column) and column.nunique() > 1:
                inputs.append(NumberInput.fit(str(name), column))
            elif column.nunique() > 1 and (text := TextInput.fit(str(name), column)).width > 1:
                inputs.append(text)
        return cls(tuple(inputs))

    @classmethod
    def from_settings(cls, settings: Sequence[Mapping[str, Any]]) -> "Encoder":
        """The reverse of `to_settings`."""
        return cls(tuple(TextInput(**item) if "levels" in item else NumberInput(**item) for item in settings))

    def to_settings(self) -> list[dict[str, Any]]:
        """For a model file's manifest."""
        return [asdict(item) for item in self.inputs]

    @property
    def names(self) -> list[str]:
        """The table columns that are used."""
        return [item.name for item in self.inputs]

    @property
    def input_of_column(self) -> list[int]:
        """For each matrix column, the position of its input."""
        return [position for position, item in enumerate(self.inputs) for _ in range(item.width)]

    def encode(self, table: pd.DataFrame) -> Floats:
        """(row, matrix column), centred, so that `np.nan_to_num` fills a gap with the training mean."""
        blocks = [
            item.encode(table[item.name]) if item.name in table else np.full((len(table), item.width), np.nan)
            for item in self.inputs
        ]
        return np.hstack([np.empty((len(table), 0)), *blocks])
