"""What a stored model was trained from, for its reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from depotlab.projects.stored_tables import columns_of, table_of


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """`inputs` are plain values and tables by label, and `remarks` are the reader's."""

    inputs: Mapping[str, object]
    remarks: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        """In plain values."""
        tables = {label: columns_of(item) for label, item in self.inputs.items() if isinstance(item, pd.DataFrame)}
        settings = {label: item for label, item in self.inputs.items() if label not in tables}
        return {"settings": settings, "tables": tables, "remarks": list(self.remarks)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "TrainingRecord":
        """The reverse of `to_json`."""
        tables = {label: table_of(columns) for label, columns in stored["tables"].items()}
        return cls({**stored["settings"], **tables}, stored["remarks"])
