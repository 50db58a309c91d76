"""The same jobs beside other tools, in one run and on one core."""

import os
import subprocess
import warnings
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from ikpls.numpy import PLS
from inputs import laboratory, vessels
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits
from timing import ROOT, Timing, time_call, time_command, time_python

import depotlab
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.metrics import rmse
from depotlab.core.learning.running import Runner
from depotlab.correlation import deconvolve
from depotlab.papers.kinds.explainable import METHODS
from depotlab.papers.learners.tuning import Problem, Search, _distributions, _new_study
from depotlab.plasma import UnitResponse
from depotlab.sensor.pls import COMPONENTS, FOLDS, INTERVALS, backward_intervals, pls_misses
from depotlab.sensor.simulated import TARGETS, simulated_extrusion
from depotlab.similarity.statistics import f2_intervals

SHARED_LAWS = ["zero_order", "first_order", "higuchi", "korsmeyer_peppas", "weibull", "hixson_crowell"]
RNG = np.random.default_rng(2027)
INPUTS = RNG.standard_normal((289, 13))
TARGET = np.tanh(INPUTS[:, :1] * INPUTS[:, 1:2]) + RNG.normal(0, 0.3, (289, 1))
TRIALS = 50
PLS_SIZES = [(100, 601), (628, 601), (628, 3_501)]
PLS_COMPONENTS = 15


def kinetics():
    from openpkflow.dissolution.bootstrap import bootstrap_f2
    from openpkflow.dissolution.models import fit_dissolution_models

    release = laboratory(321)[1]
    curves = [
        (rows.time_days.to_numpy(), rows.release_pct.clip(0, 100).to_numpy())
        for _, rows in release.groupby("formulation")
    ]
    theirs = time_call(lambda: [fit_dissolution_models(*curve, "batch", SHARED_LAWS) for curve in curves])
    yield "Six laws on 321 curves", time_call(lambda: depotlab.fit(release, SHARED_LAWS)), "openpkflow", theirs
    units = vessels(2).release_pct.to_numpy().reshape(2, 12, -1)
    theirs = time_call(lambda: bootstrap_f2(*units, n_replicates=5_000, seed=0))
    yield "Bootstrap f2, 5,000 resamples", time_call(lambda: f2_intervals(*units, 0.9, 5_000, 0)), "openpkflow", theirs


def deconvolution():
    from pyvivc import NumDeconv

    days = np.linspace(0, 20, 21)
    response = UnitResponse((0.5,), (1.0,))
    levels = 0.2 / 0.3 * (np.exp(-0.2 * days) - np.exp(-0.5 * days))
    true_mg = 1 - np.exp(-0.2 * days)

    def ours():
        return np.interp(days, *deconvolve(days[1:], levels[1:], response))

    def theirs():
        with redirect_stdout(None):
            return NumDeconv(np.c_[days, response.at(days)], np.c_[days, levels])["par"][:, 1]

    misses = " and ".join(f"{100 * np.abs(method() - true_mg).max():.2f}" for method in (ours, theirs))
    yield f"Deconvolving 20 samples (worst misses {misses} points)", time_call(ours), "pyvivc", time_call(theirs)


def forest_search():
    learner, rows = METHODS["early-forest"].learner, np.arange(len(INPUTS))

    def plain():
        study, space = _new_study(0), _distributions(learner.space)
        for trial in (study.ask(space) for _ in range(TRIALS)):
            fits = [
                (RandomForestRegressor(**trial.params).fit(INPUTS[a], TARGET[a, 0]), b) for a, b in splits_of(rows % 2)
            ]
            study.tell(
                trial, np.mean([rmse(TARGET[hidden, 0], forest.predict(INPUTS[hidden])) for forest, hidden in fits])
            )
        RandomForestRegressor(**study.best_params).fit(INPUTS, TARGET[:, 0])

    ours = time_call(lambda: Search(learner, rmse, TRIALS).fit("", [Problem(INPUTS, TARGET, rows)], Runner()))
    yield f"One outer fold's forest search, {TRIALS} trials", ours, "scikit-learn loop", time_call(plain)


def recurrent():
    """PyTorch is large, so it runs in the Python that DEPOTLAB_TORCH_PYTHON names."""
    if python := os.environ.get("DEPOTLAB_TORCH_PYTHON"):
        learner, curves = METHODS["shape-lstm"].learner, TARGET * np.linspace(0, 1, 11)
        seconds = float(subprocess.check_output([python, Path(__file__).with_name("torch_lstm.py")]))
        # In a search, each size is compiled once and trained dozens of times.
        learner.fit(INPUTS, curves, {**learner.start, "epochs": 1}, 0)
        ours = time_call(lambda: learner.fit(INPUTS, curves, learner.start, 0))
        yield "One LSTM, 500 epochs, once compiled", ours, "PyTorch loop", Timing(seconds)


def extrusion(rows, points, targets=1):
    table = simulated_extrusion(2027, wavenumbers=points, rows=rows)
    spectra = np.ascontiguousarray(table.iloc[:, -points:])
    return spectra, table[list(TARGETS[:targets])].to_numpy(), table.run.factorize()[0]


def ikpls_squares(spectra, targets, folds, components):
    """The held-out sum of squares for each number of components, each target fitted alone.

    At these sizes a loop over its first algorithm is ikpls's quickest way, ahead of its own fast cross-validation.
    """
    squares = np.zeros(components)
    model = PLS(algorithm=1, scale_X=False, scale_Y=False, copy=False)
    for rows, hidden in splits_of(folds):
        for target in targets.T:
            predicted = model.fit(spectra[rows], target[rows], components).predict(spectra[hidden])
            squares += ((predicted[..., 0] - target[hidden]) ** 2).sum(axis=1)
    return squares


def cross_validated_pls():
    for (rows, points), count in product(PLS_SIZES, (1, len(TARGETS))):
        spectra, targets, groups = extrusion(rows, points, count)
        job = (spectra, targets, group_folds(groups, FOLDS, 0), PLS_COMPONENTS)
        np.testing.assert_allclose((pls_misses(*job) ** 2).sum(axis=(0, 2)), ikpls_squares(*job), rtol=1e-6)
        ours, theirs = (time_call(partial(method, *job), repeats=20) for method in (pls_misses, ikpls_squares))
        yield f"Cross-validated PLS, {rows} x {points:,}, targets: {count}", ours, "ikpls loop", theirs


def ikpls_intervals(spectra, target, groups, seed):
    interval_of = np.arange(spectra.shape[1]) * INTERVALS // spectra.shape[1]
    folds = group_folds(groups, FOLDS, seed)

    def error(kept):
        return ikpls_squares(spectra.compress(np.isin(interval_of, kept), axis=1), target, folds, COMPONENTS).min()

    left = list(range(INTERVALS))
    path = [(error(left), left)]
    while len(left) > 1:
        candidates = [[other for other in left if other != gone] for gone in left]
        least, left = min((error(kept), kept) for kept in candidates)
        path.append((least, left))
    return np.isin(interval_of, min(path)[1])


def interval_pls():
    for rows, points in PLS_SIZES:
        job = (*extrusion(rows, points), 0)
        np.testing.assert_array_equal(backward_intervals(*job), ikpls_intervals(*job))
        ours, theirs = (time_call(partial(method, *job)) for method in (backward_intervals, ikpls_intervals))
        yield f"Backward interval PLS, {rows} x {points:,}", ours, "ikpls loop", theirs


def cold_start():
    ours = time_command("predict", ROOT / "examples" / "recipes.csv", repeats=5)
    yield (
        "`predict` from a cold start",
        ours,
        "importing pandas and sklearn.ensemble",
        time_python("-c", "import pandas, sklearn.ensemble", repeats=5),
    )


def main():
    print("| Job | depotlab | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for job in (cold_start, kinetics, deconvolution, forest_search, recurrent, cross_validated_pls, interval_pls):
            for label, ours, peer, theirs in job():
                print(f"| {label} | {ours} | {peer} | {theirs} | {theirs.seconds / ours.seconds:.1f} |", flush=True)
