"""What one column of an experiment is."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.formulations import QUANTITIES
from depotlab.tables.headers.header import OWN_MARK, header_of


class Kind(StrEnum):
    """What a column's values are."""

    NUMBER = "number"
    WHOLE_NUMBER = "whole number"
    CATEGORY = "category"

    @classmethod
    def of(cls, key: str, values: "pd.Series[Any]") -> "Kind":
        """A known quantity is a number, however round its values. So is a column that is still empty."""
        if key in QUANTITIES:
            return cls.NUMBER
        stated = values.dropna()
        if stated.empty:
            return cls.NUMBER
        if not pd.api.types.is_numeric_dtype(stated):
            return cls.CATEGORY
        return cls.WHOLE_NUMBER if (stated % 1 == 0).all() else cls.NUMBER


@dataclass(frozen=True)
class Column:
    """One column of the batches, or one condition of the curves."""

    key: str
    """The product's name for a column that it knows, and otherwise the header."""
    header: str
    """As the user wrote it."""
    unit: str
    """Of the stored values; empty where none is known."""
    kind: Kind
    role: Role
    is_role_given: bool
    """By the user, a run sheet or a brief. Otherwise the header and the values suggested it."""


def unit_of(key: str, header: str) -> str:
    """A laboratory's own column has the unit in its header's last brackets, known or not."""
    if key in QUANTITIES:
        return QUANTITIES[key].unit
    header = header.removesuffix(OWN_MARK)
    if header.endswith(")") and "(" in header:
        return header[header.rindex("(") + 1 : -1]
    unit = header_of(header).unit
    return unit.symbol if unit else ""
