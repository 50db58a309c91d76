"""A learner of one number, made to learn a whole curve from one row for each of its points."""

from dataclasses import dataclass, field

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.learning.learner import Fitted, Learner, Settings
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.papers.learners.boosting import XGBoost


def _points(inputs: Floats, times: Floats) -> Floats:
    return np.column_stack([inputs.repeat(len(times), axis=0), np.tile(times, len(inputs))])


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A fitted learner, and the time that it is shown at each point."""

    fitted: Fitted
    times: Floats

    def predict(self, inputs: Floats) -> Floats:
        """(row, point)."""
        return self.fitted.predict(_points(inputs, self.times)).reshape(len(inputs), -1)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return {**prefixed("inner", self.fitted.to_arrays()), "times": self.times}


@dataclass(frozen=True)
class AlongTime(Learner):
    """Without `with_time`, every point looks alike to the learner, and its curve is flat."""

    inner: Learner = field(default_factory=XGBoost)
    with_time: bool = True

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Unrolled:
        times = np.linspace(0, self.with_time, target.shape[1])
        return Unrolled(self.inner.fit(_points(inputs, times), target.reshape(-1, 1), settings, seed), times)

    def load(self, arrays: Arrays) -> Unrolled:
        return Unrolled(self.inner.load(part("inner", arrays)), arrays["times"])
