"""Release learned point by point, from the chosen inputs and time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.learning.encoding import Encoder, NumberInput
from depotlab.core.learning.learner import Fitted, Learner, Settings
from depotlab.core.model_file import Arrays
from depotlab.experiment.training_set import TrainingSet
from depotlab.papers.kinds.banded import curve_of_each_point
from depotlab.papers.kinds.macromolecule.ranking import selected
from depotlab.papers.kinds.targets import filled_inputs, learned_encoder

NOISY_COPIES = 2


@dataclass(frozen=True, eq=False)
class PointTable:
    """A row for each measured point."""

    recipes: pd.DataFrame
    days: Floats
    release_pct: Floats

    @classmethod
    def of(cls, data: TrainingSet) -> "PointTable":
        """The points after time 0."""
        release = data.release
        later = (release["time_days"] > 0).to_numpy()
        rows = curve_of_each_point(data.curves)
        return cls(
            recipes=data.recipes.iloc[rows[later]],
            days=release["time_days"].to_numpy()[later],
            release_pct=release["release_pct"].to_numpy()[later],
        )

    def with_noisy_copies(self, encoder: Encoder, noise: float, seed: int) -> "PointTable":
        """These points, then copies in which every number is moved by up to the share `noise`."""
        count = len(self.days)
        copies = 1 + NOISY_COPIES
        # A column for each input, then one for time and one for release.
        factors = np.ones((copies * count, len(encoder.inputs) + 2))
        factors[count:] += np.random.default_rng(seed).uniform(-noise, noise, factors[count:].shape)
        recipes = pd.concat([self.recipes[encoder.names]] * copies, ignore_index=True)
        for column, item in enumerate(encoder.inputs):
            if isinstance(item, NumberInput):
                recipes[item.name] = item.numbers(recipes[item.name]) * factors[:, column]
        days = np.tile(self.days, copies) * factors[:, -2]
        return PointTable(recipes, days, np.tile(self.release_pct, copies) * factors[:, -1])


@dataclass(frozen=True, eq=False)
class PointRegression:
    """A `Regression` for `BandedModel`. Time goes in as its square root, in standard deviations."""

    encoder: Encoder
    fitted: Fitted
    root_time: Sequence[float]
    """The mean and the standard deviation, in training."""
    notes: Sequence[str]

    @classmethod
    def fit(cls, learner: Learner, data: TrainingSet, seed: int, settings: Settings) -> "PointRegression":
        """Choose the inputs by `selection`, add copies with `noise`, and leave the other settings to the learner."""
        chosen, notes = selected(data, settings["selection"], seed)
        encoder = learned_encoder(chosen)
        points = PointTable.of(chosen)
        roots = np.sqrt(points.days)
        root_time = float(roots.mean()), float(roots.std() or 1)
        if settings["noise"]:
            points = points.with_noisy_copies(encoder, settings["noise"], seed)
        inputs = _with_time(filled_inputs(encoder, points.recipes), points.days, root_time)
        fitted = learner.fit(inputs, points.release_pct[:, None] / 100, settings, seed)
        return cls(encoder, fitted, root_time, notes)

    @classmethod
    def load(cls, learner: Learner, settings: Mapping[str, Any], arrays: Arrays) -> "PointRegression":
        """The reverse of `to_settings` and `to_arrays`."""
        encoder = Encoder.from_settings(settings["encoder"])
        return cls(encoder, learner.load(arrays), settings["root_time"], settings["notes"])

    def release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time)."""
        encoded = filled_inputs(self.encoder, recipes).repeat(len(times_days), axis=0)
        release = self.release_at(encoded, np.tile(times_days, len(recipes)))
        return release.reshape(len(recipes), len(times_days))

    def release_at(self, encoded: Floats, days: Floats) -> Floats:
        """For each encoded recipe at its own time, in percent."""
        return 100 * self.fitted.predict(_with_time(encoded, days, self.root_time))[:, 0]

    def to_settings(self) -> Mapping[str, Any]:
        """For a model file's manifest."""
        return {"encoder": self.encoder.to_settings(), "root_time": self.root_time, "notes": self.notes}

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return self.fitted.to_arrays()


def _with_time(encoded: Floats, days: Floats, root_time: Sequence[float]) -> Floats:
    mean, sd = root_time
    return np.column_stack([encoded, (np.sqrt(days) - mean) / sd])
