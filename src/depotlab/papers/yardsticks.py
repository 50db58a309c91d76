"""What every paper's models are set beside: the default model and the median curve, on the same folds."""

from collections.abc import Sequence

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.model_file import Arrays
from depotlab.core.spread import Quantiles, Spread
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.baselines import median_curve
from depotlab.model.default.model import Model
from depotlab.papers.form import Run

Splits = Sequence[tuple[Ints, Ints]]


# A reproduction trains the default model a hundred times, so each is calibrated on one study in each fold.
FEW_REPLAYS = 20


def default_spreads(data: TrainingSet, splits: Splits, run: Run) -> list[Spread]:
    """For each split, the default model's quantiles for the test rows, from their recipes alone."""
    answers = run.runner.map("The default model", _default_spread, [(data, *split, run.seed) for split in splits])
    return [Quantiles(answer["grid_days"], answer["quantiles_pct"]) for answer in answers]


def default_draws(data: TrainingSet, splits: Splits, run: Run) -> tuple[Floats, Floats]:
    """The grid's days, and whole curves (row, draw, grid) from the recipes alone. The splits test every row once."""
    answers = run.runner.map("The default model", _default_draws, [(data, *split, run.seed) for split in splits])
    order = np.argsort(np.concatenate([hidden for _, hidden in splits]))
    return answers[0]["grid_days"], np.concatenate([answer["draws_pct"] for answer in answers])[order]


def default_middles(data: TrainingSet, splits: Splits, run: Run) -> list[Floats]:
    """For each split, the default model's middle curves at the test rows' own times. With no band, it is quick."""
    answers = run.runner.map("The default model", _default_middle, [(data, *split, run.seed) for split in splits])
    return [answer["middle_pct"] for answer in answers]


def median_curves(data: TrainingSet, splits: Splits) -> list[Floats]:
    """For each split, the median of the training curves at the test rows' own times."""
    return [
        median_curve(data.take(rows).curves, data.take(hidden).release["time_days"].to_numpy())
        for rows, hidden in splits
    ]


def in_row_order(spreads: Sequence[Spread], splits: Splits) -> Spread:
    """The spreads of splits that test every row once, as one."""
    order = np.argsort(np.concatenate([hidden for _, hidden in splits]))
    return Quantiles(spreads[0].grid_days, np.concatenate([spread.quantiles_pct for spread in spreads])[order])


def bands_at_own_times(spread: Spread, data: TrainingSet) -> Floats:
    """(lower or middle or upper, point): each curve's band at its measured times, one curve after another."""
    return np.hstack([np.vstack(spread.take([row]).band(curve.time_days)) for row, curve in enumerate(data.curves)])


def _held_out(data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Spread:
    return (
        Model.fit(data.take(rows), seed, scores=(), replays=FEW_REPLAYS).predict(data.recipes.iloc[hidden], [1]).spread
    )


def _default_draws(data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Arrays:
    spread = _held_out(data, rows, hidden, seed)
    return {"grid_days": spread.grid_days, "draws_pct": spread.sample(same_scatter=True)}


def _default_spread(data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Arrays:
    spread = _held_out(data, rows, hidden, seed)
    return {"grid_days": spread.grid_days, "quantiles_pct": spread.quantiles_pct}


def _default_middle(data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Arrays:
    _, middle_pct, _ = bands_at_own_times(_held_out(data, rows, hidden, seed), data.take(hidden))
    return {"middle_pct": middle_pct}
