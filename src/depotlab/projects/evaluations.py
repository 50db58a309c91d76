"""An evaluation as a project file keeps it, so that it is shown again whenever the same batches are chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import depotlab
from depotlab.core.model_file import hash_tables
from depotlab.experiment import Experiment
from depotlab.model.evaluation import Evaluation
from depotlab.model.kinds import gives_curves, method_named
from depotlab.papers.kinds.evaluation import ValueEvaluation
from depotlab.projects.stored_tables import columns_of, table_of


def evaluation_key(training: Experiment, kind: str, split: str | None, seed: int) -> str:
    """All that an evaluation depends on. Any other value, role, batch or release of depotlab gives another key."""
    key = f"{depotlab.__version__} {kind} {split} {seed} {hash_tables(training.batches, training.release)}"
    return " ".join([key, *(f"{column}={role}" for column, role in sorted(training.given_roles.items()))])


@dataclass(frozen=True, eq=False)
class KeptEvaluation:
    """`remarks` say what was left out or assumed in reading its tables."""

    evaluation: Evaluation | ValueEvaluation
    remarks: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        """In plain values."""
        evaluation = self.evaluation
        about = {"kind": evaluation.kind, "split": evaluation.split, "remarks": list(self.remarks)}
        if isinstance(evaluation, Evaluation):
            return {**about, "folds": evaluation.folds, "points": columns_of(evaluation.points)}
        return {
            **about,
            "folds": evaluation.folds.tolist(),
            "measured": evaluation.measured.tolist(),
            "predicted": evaluation.predicted.tolist(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "KeptEvaluation":
        """The reverse of `to_json`."""
        kind = stored["kind"]
        if gives_curves(kind):
            curves = Evaluation(kind, stored["split"], stored["folds"], table_of(stored["points"]))
            return cls(curves, stored["remarks"])
        values = ValueEvaluation(
            kind=kind,
            split=stored["split"],
            target=method_named(kind).target,
            folds=np.array(stored["folds"]),
            measured=np.array(stored["measured"]),
            predicted=np.array(stored["predicted"]),
        )
        return cls(values, stored["remarks"])
