"""What part a column plays, and its values, whether or not a table has it."""

from enum import StrEnum

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats


class Role(StrEnum):
    """What a column is to an experiment."""

    SETTING = "setting"
    """Chosen when the batch is made."""
    OUTCOME = "outcome"
    """Measured on the batch."""
    CONDITION = "condition"
    """Of a test, such as its temperature or the time in storage."""
    RECORD = "record"
    """Who, when, and in what order. Nothing is learned from it."""

    @property
    def mark(self) -> str:
        """After a header, this settles the column's role wherever the table is read."""
        return f" ({self})"


def numbers_of(table: pd.DataFrame, column: str, missing: float = np.nan) -> Floats:
    """A numeric column, with `missing` for a gap."""
    if column not in table:
        return np.full(len(table), missing)
    return table[column].to_numpy(float, na_value=missing)


def texts_of(table: pd.DataFrame, column: str) -> list[str]:
    """A text column, with "" for a gap."""
    values = table[column].tolist() if column in table else [None] * len(table)
    return [value.strip() if isinstance(value, str) else "" for value in values]
