"""What a model file says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from depotlab.core.files import PathLike
from depotlab.core.model_file import ModelFile, opened_model_file
from depotlab.core.result import Result, Summary, listed

# A model is usable if its error is below this share of the simple rule's.
CLEAR_GAIN = 0.8
HEADERS = {
    "evidence": "What was known",
    "curves": "Curves",
    "mae_pct": "Error (points)",
    "band_widening": "Band widened by",
    "coverage_90": "Inside the 90% band",
    "baseline_mae_pct": "With no features",
    "brier": "Brier score",
    "baseline_brier": "With no features",
}


@dataclass(frozen=True, eq=False, repr=False)
class ModelCard(Result):
    """A stored model's kind, inputs and held-out scores.

    It reads these keys where a kind stores them: `held_out["split"]`, `held_out["scores"]` (rows of a table),
    `settings["formulations"]` (a count), `settings["encoder"]` and `settings["notes"]`.
    """

    path: Path
    stored: ModelFile

    def to_frame(self) -> pd.DataFrame:
        """The held-out scores."""
        return pd.DataFrame(self.stored.held_out.get("scores", []))

    @property
    def inputs(self) -> list[str]:
        """The columns that the model uses."""
        return [item["name"] for item in self.stored.settings.get("encoder", [])]

    def verdict(self) -> str:
        """Whether the model is usable, by its first held-out score beside that of a rule that ignores the recipe."""
        first: Mapping[str, Any] = next(iter(self.stored.held_out.get("scores", [])), {})
        measure = next((name for name in first if first.get(f"baseline_{name}") and first[name] is not None), None)
        if measure is None:
            return ""
        error = first[measure]
        baseline = first[f"baseline_{measure}"]
        words = f"misses by {error:.1f} points" if measure.endswith("_pct") else f"has a Brier score of {error:.2f}"
        figures = f"held out, it {words}, and a rule that ignores the recipe {baseline:.3g}."
        if error >= baseline:
            return f"Not usable from a recipe alone: {figures} More batches, or more of their settings, may help."
        if error > CLEAR_GAIN * baseline:
            return f"Of little use from a recipe alone: {figures} Lean on measurements and on the band."
        return f"Usable: {figures}"

    def facts(self) -> Mapping[str, object]:
        stamp = {key: getattr(self.stored, key) for key in ("kind", "data_hash", "seed")}
        return {
            "model": str(self.path),
            **stamp,
            "split": self.stored.held_out.get("split"),
            "inputs": self.inputs,
            "verdict": self.verdict(),
        }

    def summary(self) -> Summary:
        count = self.stored.settings.get("formulations")
        split = self.stored.held_out.get("split")
        holds = f"{self.path} holds the {self.stored.kind} model" + (f" of {count:,} formulations." if count else ".")
        lead = f"{self.verdict()} {holds}".strip()
        scores = self.to_frame().rename(columns=HEADERS)
        tables = {f"Scores, with each {split or 'formulation'} held out": scores} if len(scores) else {}
        notes = [f"Inputs: {listed(self.inputs, 30) or 'none'}.", *self.stored.settings.get("notes", [])]
        return Summary("Trained model", lead, tables, notes)


def read_card(path: PathLike) -> ModelCard:
    """Describe a model file."""
    with opened_model_file(path) as stored:
        return ModelCard(Path(path), stored)
