"""How well a search predicts runs that it never saw."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import evenly_from_groups, group_folds, splits_of
from depotlab.core.learning.metrics import r_squared, rmse
from depotlab.core.progress import Progress
from depotlab.sensor.preprocessing import BOTH, PROCESS, SPECTRA, Samples
from depotlab.sensor.search import Search, Shares

OUTER_FOLDS = 5
TEST_SHARE = 0.3
QUICK_FOLDS = 3
QUICK_ROWS = 100
COVERAGE = 0.9
MAX_SHUFFLED_COLUMNS = 40
AT_RANDOM = "spectra at random"


def in_parallel(
    task: str, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], progress: Progress
) -> list[Any]:
    """On threads, which share the prepared spectra."""
    answers: list[Any] = []
    # Warning filters are shared by all threads, so they are set once, around them all.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        progress(task, 0, len(calls))
        for answer in joblib.Parallel(-1, prefer="threads", return_as="generator")(
            joblib.delayed(function)(*call) for call in calls
        ):
            answers.append(answer)
            progress(task, len(answers), len(calls))
    return answers


@dataclass(frozen=True, eq=False)
class Nested:
    """Predictions (row, target) from searches that never saw the row's run, and the choice made on all runs."""

    folds: Ints
    predicted: Floats
    baseline: Floats
    ablation: dict[str, Floats]
    shuffled: Floats
    """(process column, row, target): the predictions with that column taken from other rows."""
    shares: Shares

    @classmethod
    def of(cls, search: Search, progress: Progress) -> "Nested":
        """Run the whole search inside each outer fold, and once on everything."""
        folds = group_folds(search.groups, OUTER_FOLDS, search.seed)
        everyone = np.arange(len(search.groups))
        splits = splits_of(folds)
        calls = [(search, *split) for split in [*splits, (everyone, everyone[:0])]]
        *answers, (shares, _) = in_parallel("Choosing and validating", _outer_fold, calls, progress)
        order = np.argsort(np.concatenate([hidden for _, hidden in splits]))
        found = {key: np.concatenate([answer[key] for _, answer in answers])[order] for key in answers[0][1]}
        shuffled = np.array([found[key] for key in found if isinstance(key, int)])
        ablation = {uses: found[uses] for uses in (SPECTRA, PROCESS, BOTH) if uses in found}
        return cls(folds, found["all"], found["mean"], ablation, shuffled, shares)


def _outer_fold(search: Search, rows: Ints, hidden: Ints) -> tuple[Shares, dict[str | int, Floats]]:
    misses = search.misses(rows, search.recipes(rows))
    shares = search.chosen(misses)
    samples = search.samples
    if not len(hidden):
        return shares, {}
    ensemble = search.fit(shares, rows)
    found: dict[str | int, Floats] = {"all": ensemble.predict(samples, hidden)}
    found["mean"] = np.tile(ensemble.levels, (len(hidden), 1))
    for uses in (SPECTRA, PROCESS, BOTH) if samples.process.shape[1] else ():
        some = search.chosen({key: values for key, values in misses.items() if key[0].uses == uses})
        found[uses] = search.fit(some, rows).predict(samples, hidden)
    trial = Samples(samples.spectra[hidden], samples.process[hidden])
    others = np.random.default_rng(search.seed).choice(rows, len(hidden))
    for column in range(min(samples.process.shape[1], MAX_SHUFFLED_COLUMNS)):
        trial.process[:, column] = samples.process[others, column]
        found[column] = ensemble.predict(trial)
        trial.process[:, column] = samples.process[hidden, column]
    return shares, found


def half_width(misses: Floats, groups: Ints) -> float:
    """Of the 90% interval, from held-out misses. Runs count alike, and few widen it, as in conformal bands."""
    from scipy.special import stdtrit

    sizes = np.bincount(groups)
    runs = np.count_nonzero(sizes)
    weights = 1 / sizes[groups]
    order = np.argsort(np.abs(misses))
    aim = COVERAGE * (runs + 1) / runs
    reach = float(np.interp(aim * runs, weights[order].cumsum(), np.abs(misses)[order]))
    # Under nine runs cannot show where 90% lies, so Student's t speaks for the tail.
    return max(reach, (aim > 1) * float(stdtrit(runs - 1, 0.95) * np.sqrt(np.average(misses**2, weights=weights))))


def held_out_coverage(misses: Floats, groups: Ints, folds: Ints) -> float:
    """The share of rows inside an interval whose width came from the other folds."""
    inside = [np.abs(misses[hidden]) <= half_width(misses[rows], groups[rows]) for rows, hidden in splits_of(folds)]
    return float(np.concatenate(inside).mean())


def monte_carlo(search: Search, held_out: str, count: int, progress: Progress) -> Floats:
    """(split, target, RMSE or R² or the mean's RMSE) with 30% held out. Each split makes its own choices."""
    groups = np.arange(len(search.groups)) if held_out == AT_RANDOM else search.groups
    search = replace(search, folds=QUICK_FOLDS, groups=groups)
    rng = np.random.default_rng(search.seed)
    names = np.unique(groups)
    tested = [np.isin(groups, rng.permutation(names)[: max(1, round(TEST_SHARE * len(names)))]) for _ in range(count)]
    calls = [(search, np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested]
    return np.array(in_parallel(f"Holding out {held_out}", _split_scores, calls, progress))


def _split_scores(search: Search, rows: Ints, hidden: Ints) -> Floats:
    # A hundred wide searches are affordable only on a part of the training rows.
    some = rows if search.is_narrow else rows[evenly_from_groups(search.groups[rows], QUICK_ROWS)]
    ensemble = search.fit(search.chosen(search.misses(some, search.recipes(some, not search.is_narrow))), rows)
    columns = zip(search.targets[hidden].T, ensemble.predict(search.samples, hidden).T, ensemble.levels, strict=True)
    return np.array(
        [(rmse(true, ours), r_squared(true, ours), rmse(true, 0 * true + mean)) for true, ours, mean in columns]
    )


def monte_carlo_table(scores: Floats, names: Iterable[str], targets: Floats) -> pd.DataFrame:
    """Means and deviations over the splits, one row for each target."""
    errors, explained, baseline = (pd.DataFrame(scores[..., at]) for at in range(3))
    columns = {"rmse": errors.mean(), "rmse_sd": errors.std(), "r2": explained.mean(), "r2_sd": explained.std()}
    relative = errors.mean() / np.ptp(targets, axis=0)
    return pd.DataFrame({"target": list(names), **columns, "nrmse": relative, "baseline_rmse": baseline.mean()})
