"""Columns of a wide table that cannot teach anything, or would mislead."""

from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.result import listed

# A count that ran past 32 bits comes back as a huge whole number of either sign.
WRAPPED_ABOVE, WRAPPED_UP_TO = 2**26, 2**31
TOO_LARGE = 1e30


def screened(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table without its constant, duplicated and overflowed columns, and why each was left out."""
    reasons = {}
    first_with_values: dict[bytes, str] = {}
    for label, column in table.items():
        name = str(label)
        if column.nunique() < 2:
            reasons[name] = "constant"
        elif _has_overflowed(column):
            reasons[name] = "overflowed"
        else:
            values = pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()
            first = first_with_values.setdefault(values, name)
            if first != name:
                reasons[name] = f"a duplicate of {first}"
    return table.drop(columns=list(reasons)), reasons


def _has_overflowed(column: "pd.Series[Any]") -> bool:
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.dropna().to_numpy(float)
    largest = np.abs(values).max()
    are_whole = not (values % 1).any()
    has_wrapped = are_whole and values.min() < -WRAPPED_ABOVE and largest <= WRAPPED_UP_TO
    return bool(has_wrapped or largest > TOO_LARGE)


def screening_notes(reasons: dict[str, str]) -> list[str]:
    """One sentence for each kind of reason."""
    kinds = {"constant": "constant", "overflowed": "overflowed", "duplicates": "a duplicate"}
    names = {kind: [name for name, why in reasons.items() if why.startswith(start)] for kind, start in kinds.items()}
    return [f"Left out as {kind}: {listed(found, 8)}." for kind, found in names.items() if found]
