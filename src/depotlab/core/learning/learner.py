"""What a learner is: a way to fit a matrix of targets to a matrix of inputs, with settings that can be tuned."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from depotlab.core.arrays import Floats
from depotlab.core.model_file import Arrays

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Between:
    """A range to search, of whole numbers if both ends are `int`."""

    low: float
    high: float
    log: bool = False


Space = Mapping[str, Between | tuple[Any, ...]]
"""For each setting, a range or its choices."""


class Fitted(Protocol):
    """A learner's answer."""

    def predict(self, inputs: Floats) -> Floats:
        """(row, output). A classifier's one output is the chance of a yes."""

    def to_arrays(self) -> Arrays:
        """For a model file."""


@dataclass(frozen=True)
class Learner(ABC):
    """Inputs are (row, column) without gaps, and targets (row, output). A class is a target of 0 or 1."""

    start: Settings = field(default_factory=dict)
    """Used as they are when nothing is tuned, and otherwise the first trial."""
    space: Space = field(default_factory=dict)

    @abstractmethod
    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Fitted:
        """Train once."""

    @abstractmethod
    def load(self, arrays: Arrays) -> Fitted:
        """The reverse of `Fitted.to_arrays`."""

    def shared_work(self, settings: Settings) -> Hashable:
        """Trials with the same answer here are given to `fit_trials` together."""
        return tuple(settings.items())

    def fit_trials(self, inputs: Floats, target: Floats, trials: Sequence[Settings], seed: int) -> list[Fitted]:
        """Train for each of some trials of a search, whose `shared_work` is the same."""
        return [self.fit(inputs, target, trials[0], seed)] * len(trials)
