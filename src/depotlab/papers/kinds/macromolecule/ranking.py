"""Which of many inputs to keep."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.errors import unknown_choice
from depotlab.core.learning.screening import screened, screening_notes
from depotlab.core.result import Result, Summary, listed
from depotlab.experiment import Data
from depotlab.experiment.training_set import TrainingSet, read_training_set
from depotlab.model.kinds import checked_size
from depotlab.papers.kinds.targets import filled_inputs, learned_encoder
from depotlab.papers.learners.importance import MOST, RANKERS, cut_offs

TIME_LEVELS = [0.15, 0.35, 0.55, 0.75, 0.9]


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Inputs by importance, and the places where it drops."""

    method: str
    importance: Mapping[str, float]
    """Shares that sum to 1, largest first."""
    cut_offs: tuple[int, ...]
    left_out: dict[str, str]

    def to_frame(self) -> pd.DataFrame:
        """input, importance, kept (at the wider cut-off) and left_out (the reason)."""
        ranked = pd.DataFrame({"input": list(self.importance), "importance": list(self.importance.values())})
        others = pd.DataFrame({"input": list(self.left_out), "kept": False, "left_out": list(self.left_out.values())})
        return pd.concat([ranked.assign(kept=ranked.index < self.cut_offs[-1]), others], ignore_index=True)

    def facts(self) -> Mapping[str, object]:
        return {"method": self.method, "cut_offs": self.cut_offs}

    def summary(self) -> Summary:
        lead = f"Importance drops after {' and after '.join(map(str, self.cut_offs))} of {len(self.importance)} inputs."
        table = self.to_frame().head(min(len(self.importance), MOST + 5))[["input", "importance", "kept"]]
        caution = "To score a model, rank inside each fold, as `evaluate` does: this ranking has seen every curve."
        return Summary(
            f"Inputs ranked by {self.method}", lead, {"Ranking": table}, [*screening_notes(self.left_out), caution]
        )


def rank_inputs(formulations: Data, release: Data, method: str = "vote", seed: int = 0) -> Ranking:
    """Rank the columns of a recipes table by how much they tell about release.

    Args:
        formulations: The recipes, as a file or a DataFrame. Every column but the names is an input.
        release: Their measured curves, in percent against days.
        method: "vote" asks seven kinds of model. "sensitivity" measures how steeply trained networks follow each input.
        seed: Fixes the models' random choices.

    Returns:
        The ranking. Its `importance` has each input's share, largest first; `cut_offs` has the counts after which
        importance drops most; and `left_out` names the constant, duplicated and overflowed columns.

    Example:
        >>> import depotlab
        >>> ranking = depotlab.rank_inputs(
        ...     "examples/simulated_lab_formulations.csv", "examples/simulated_lab_release.csv"
        ... )
        >>> list(ranking.importance)[0]
        'polymer_mw_kda'
    """
    return ranking_of(checked_size(read_training_set(formulations, release)), method, seed)


def ranking_of(data: TrainingSet, method: str, seed: int) -> Ranking:
    """The target is each curve's release at five of the table's usual times."""
    if method not in RANKERS:
        raise unknown_choice("The ranking method", method, RANKERS)
    inputs, left_out = screened(data.inputs)
    encoder = learned_encoder(TrainingSet(inputs, data.curves))
    days = data.release["time_days"]
    times = np.quantile(days[days > 0], TIME_LEVELS)
    target = np.array([curve.at(times) for curve in data.curves]) / 100
    column_shares = RANKERS[method](filled_inputs(encoder, inputs), target, seed)
    # A text input takes several columns.
    shares = np.bincount(encoder.input_of_column, column_shares)
    importance = {encoder.names[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}
    return Ranking(method, importance, tuple(cut_offs(shares.astype(float)).tolist()), left_out)


def selected(data: TrainingSet, method: str, seed: int) -> tuple[TrainingSet, list[str]]:
    """The data with only the inputs to learn from, and notes. "auto" ranks by vote if the table is wide."""
    choices = ("auto", "all", *RANKERS)
    if method not in choices:
        raise unknown_choice("selection", method, choices)
    inputs, left_out = screened(data.inputs)
    notes = screening_notes(left_out)
    if method == "auto":
        method = "vote" if inputs.shape[1] > MOST else "all"
    if method != "all":
        ranking = ranking_of(data, method, seed)
        kept = list(ranking.importance)[: ranking.cut_offs[-1]]
        notes.append(f"Kept {len(kept)} of {inputs.shape[1]} inputs, by {ranking.method}: {listed(kept, MOST)}.")
        inputs = inputs[kept]
    return TrainingSet(inputs, data.curves), notes
