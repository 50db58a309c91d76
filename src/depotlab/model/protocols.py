"""What other packages may assume about a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.files import PathLike
from depotlab.core.learning.encoding import Encoder
from depotlab.core.prediction import Prediction
from depotlab.core.values import Values
from depotlab.experiment import Data
from depotlab.experiment.observations import Observations


@runtime_checkable
class CurveModel(Protocol):
    """Predicts release curves in days."""

    @property
    def kind(self) -> str:
        """The name that `train(kind=...)` takes."""

    @property
    def encoder(self) -> Encoder:
        """The inputs that the model uses, with their training ranges."""

    def predict(
        self, formulations: Data, times_days: ArrayLike | None = None, measured: Data | None = None
    ) -> Prediction:
        """Curves with bands for every row of `formulations`, given any measured curves, whole or partial."""

    def predict_observed(self, observations: Observations, times_days: ArrayLike | None = None) -> Prediction:
        """As `predict`, for the rows that are asked for."""

    def recipe_release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time): the middle curve of `predict` with nothing measured, for a table of inputs alone.

        Nothing is read or checked, so that thousands of made-up recipes can be scored quickly.
        """

    def save(self, path: PathLike) -> Path:
        """Write a model file."""


@runtime_checkable
class TableModel(Protocol):
    """Predicts fixed outputs for each formulation: numbers, a class's chance, or a curve in normalised time."""

    @property
    def kind(self) -> str:
        """The name that `train(kind=...)` takes."""

    @property
    def encoder(self) -> Encoder:
        """The inputs that the model uses, with their training ranges."""

    @property
    def axis(self) -> str:
        """What the outputs are, as a column's name: output, or time_share for a curve in normalised time."""

    @property
    def outputs(self) -> Sequence[str | float]:
        """Each output's name or normalised time."""

    def outputs_pct(self, recipes: pd.DataFrame) -> Floats:
        """(recipe, output), for a table of inputs alone. A class's output is its chance."""

    def predict(self, formulations: Data) -> Values:
        """Each output with its band, or a class with its chance."""

    def save(self, path: PathLike) -> Path:
        """Write a model file."""


@runtime_checkable
class NormalisedCurveModel(TableModel, Protocol):
    """Predicts curves whose time runs from 0 to 1 over a study."""

    def in_days(self, formulations: Data, duration_days: float, times_days: ArrayLike | None = None) -> Prediction:
        """The curves for a study of a given length."""
