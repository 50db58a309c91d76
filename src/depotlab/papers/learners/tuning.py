"""Choosing a learner's settings on inner folds: with Optuna for many training sets at once, or from a small grid."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.errors import require_extra
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.learner import Between, Fitted, Learner, Settings, Space
from depotlab.core.learning.running import Runner
from depotlab.core.model_file import Arrays

INNER_FOLDS = 2
# Trials that a search proposes before it hears how they did. It is fixed, so that the cores do not change the answer.
ROUND = 10

Loss = Callable[[Floats, Floats], float]
"""Of (target, predicted). Less is better."""


@dataclass(frozen=True, eq=False)
class Problem:
    """One training set. No group is on both sides of an inner fold."""

    inputs: Floats
    target: Floats
    groups: Ints


@dataclass(frozen=True, eq=False)
class _Batch:
    """Those of an Optuna study's trials that the learner can train together, and the settings of each."""

    study: Any
    problem: Problem
    trials: list[Any]
    settings: list[Settings]


@dataclass(frozen=True)
class Search:
    """A learner, and how to choose its settings. With no trials it keeps those that it starts from."""

    learner: Learner
    loss: Loss
    trials: int = 0
    seed: int = 0

    def fit(self, task: str, problems: Sequence[Problem], runner: Runner) -> list[tuple[Fitted, Settings]]:
        """For each problem, the learner trained on all of it with its best settings, and those."""
        chosen = self.best_settings(task, problems, runner)
        calls = [(self.learner, *pair, self.seed) for pair in zip(problems, chosen, strict=True)]
        answers = runner.map(f"{task}: training", _fit, calls)
        return [(self.learner.load(arrays), settings) for arrays, settings in zip(answers, chosen, strict=True)]

    def best_settings(self, task: str, problems: Sequence[Problem], runner: Runner) -> list[Settings]:
        """The searches advance together, so that all their trials of a round run side by side.

        To resume, they are replayed: the same seed proposes the same trials, whose losses the runner has kept.
        """
        if self.trials < 2 or not self.learner.space:
            return [self.learner.start] * len(problems)
        space = _distributions(self.learner.space)
        studies = [_new_study(self.seed + index) for index in range(len(problems))]
        for study in studies:
            study.enqueue_trial({name: self.learner.start[name] for name in space})
        for done in range(0, self.trials, ROUND):
            count = min(ROUND, self.trials - done)
            batches = []
            for study, problem in zip(studies, problems, strict=True):
                batches += self._batches(study, problem, [study.ask(space) for _ in range(count)])
            calls = [(self.learner, self.loss, batch.problem, batch.settings, self.seed) for batch in batches]
            answers = runner.map(f"{task}: trials {done + 1} to {done + count} of {self.trials}", _losses, calls)
            for batch, answer in zip(batches, answers, strict=True):
                for trial, loss in zip(batch.trials, answer["losses"].tolist(), strict=True):
                    batch.study.tell(trial, loss)
        return [{**self.learner.start, **study.best_params} for study in studies]

    def _batches(self, study: Any, problem: Problem, trials: Sequence[Any]) -> list[_Batch]:
        batches: dict[Hashable, _Batch] = {}
        for trial in trials:
            settings = {**self.learner.start, **trial.params}
            batch = batches.setdefault(self.learner.shared_work(settings), _Batch(study, problem, [], []))
            batch.trials.append(trial)
            batch.settings.append(settings)
        return list(batches.values())


def best_of_grid(learner: Learner, loss: Loss, problem: Problem, settings: Settings, seed: int) -> Settings:
    """The settings with one value each. Where they hold tuples, every combination is tried on inner folds."""
    choices = [value if isinstance(value, tuple) else (value,) for value in settings.values()]
    grid = [dict(zip(settings, values, strict=True)) for values in product(*choices)]
    if len(grid) == 1:
        return grid[0]
    return min(grid, key=lambda candidate: _losses(learner, loss, problem, [candidate], seed)["losses"].item())


def _new_study(seed: int) -> Any:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distributions(space: Space) -> dict[str, Any]:
    require_extra("optuna", "tuning")
    from optuna import distributions

    def distribution(values: Between | tuple[Any, ...]) -> Any:
        if not isinstance(values, Between):
            return distributions.CategoricalDistribution(values)
        if isinstance(values.low, int) and isinstance(values.high, int):
            return distributions.IntDistribution(values.low, values.high, values.log)
        return distributions.FloatDistribution(values.low, values.high, values.log)

    return {name: distribution(values) for name, values in space.items()}


def _losses(learner: Learner, loss: Loss, problem: Problem, trials: Sequence[Settings], seed: int) -> Arrays:
    groups = problem.groups if np.ptp(problem.groups) else np.arange(len(problem.groups))
    losses = []
    for rows, held_out in splits_of(group_folds(groups, INNER_FOLDS, seed)):
        fits = learner.fit_trials(problem.inputs[rows], problem.target[rows], trials, seed)
        losses.append([loss(problem.target[held_out], fitted.predict(problem.inputs[held_out])) for fitted in fits])
    return {"losses": np.nan_to_num(np.mean(losses, axis=0), nan=np.inf)}


def _fit(learner: Learner, problem: Problem, settings: Settings, seed: int) -> Arrays:
    return learner.fit(problem.inputs, problem.target, settings, seed).to_arrays()
