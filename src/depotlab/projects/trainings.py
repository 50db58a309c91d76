"""What a model is trained from, and the record of that for its reports."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from depotlab.core.formulations import DEPENDENTS
from depotlab.experiment import Experiment
from depotlab.projects.stored_tables import columns_of, table_of


def without_columns(experiment: Experiment, columns: Collection[str]) -> Experiment:
    """Less some columns, and so also those that would give them back. Other figures that those gave are kept."""
    if not columns:
        return experiment
    figures = experiment.figures
    givers = [name for name in ("polymer", "smiles", "drug") if set(DEPENDENTS[name]) & set(columns)]
    givers += [source for column in columns for source in figures.sources.get(column, ())]
    batches = figures.table.drop(columns=list({*columns, *givers} - {"formulation"}), errors="ignore")
    return experiment.revised(batches=batches, roles={key: column.role for key, column in experiment.columns.items()})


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
