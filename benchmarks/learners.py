"""Each learner and solver that depotlab writes out, beside the same job done with SciPy or scikit-learn.

The forest search and PLS are in `peers`.
"""

import subprocess
import sys
import warnings
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import numpy as np
from inputs import DAYS, laboratory
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator
from scipy.optimize import least_squares
from scipy.signal import savgol_filter
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits
from timing import Timing, time_call

import depotlab
from depotlab.core.arrays import monotone_cubic, never_falling
from depotlab.core.curves import Curve
from depotlab.core.learning.metrics import rmse
from depotlab.correlation.smoothing import _held, smooth_release
from depotlab.kinetics.solver import Solver
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.extra_trees import Rules, grow_extra_trees
from depotlab.papers.kinds.macromolecule.learners import LEARNERS
from depotlab.papers.learners.perceptrons import BATCH_ROWS, RATE
from depotlab.papers.learners.process import Process
from depotlab.sensor.learners import FAMILIES, KERNEL_REACH
from depotlab.sensor.preprocessing import Inputs, savitzky_golay
from depotlab.sensor.simulated import TARGETS, simulated_extrusion

IMPORT_TIMER = "import time, pandas; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


@dataclass(frozen=True)
class Row:
    job: str
    ours: Timing
    theirs: Timing
    module: str
    """What the library's way would import."""
    errors: tuple[float, float] | None = None
    """Ours and theirs, as root mean squares in points of release. None where the answers are the same."""


def compared(job, ours, theirs, module, truth=None):
    """`ours` and `theirs` each fit and predict. With no `truth` to miss, they must agree."""
    if truth is None:
        np.testing.assert_allclose(ours(), theirs(), atol=1e-5)
    errors = None if truth is None else (rmse(truth, ours()), rmse(truth, theirs()))
    return Row(job, time_call(ours), time_call(theirs), module, errors)


def batches(count):
    """Standardised recipes (batch, input) and their release (batch, day)."""
    recipes, release = laboratory(count)
    return scale(recipes.select_dtypes("number").to_numpy(float)), release.release_pct.to_numpy().reshape(count, -1)


def scipy_solve(solver, points, starts):
    """In place of `Solver.solve`: one curve at a time, from the same starts and within the same bounds."""

    def best_fit(curve):
        own = points.take([curve])
        fits = [
            least_squares(lambda free: solver.residuals(own, free[None])[0], start, bounds=(solver.low, solver.high))
            for start in solver.free(starts[:, curve]).clip(solver.low, solver.high)
        ]
        return min(fits, key=lambda fit: fit.cost).x

    free = np.array([best_fit(curve) for curve in range(len(points.days))])
    return solver.free(solver.law.in_order(solver.values(free)))


def kinetic_laws():
    release = laboratory(20)[1]

    def measure():
        return time_call(partial(depotlab.fit, release)), depotlab.fit(release).to_frame().rmse_pct.mean()

    ours, our_error = measure()
    with patch.object(Solver, "solve", scipy_solve):
        theirs, their_error = measure()
    yield Row("All kinetic laws on 20 curves", ours, theirs, "scipy.optimize", (our_error, their_error))


def extra_trees():
    trees = len(depotlab.load_model().library.forest.roots)
    for count in (20, 321):
        inputs, release_pct = batches(count + 200)
        yield _extra_trees(trees, inputs[:count], release_pct[:count], inputs[count:], release_pct[count:])


def _extra_trees(trees, inputs, release_pct, new_inputs, new_pct):
    rules = Rules(inputs_tried=2, min_leaf_rows=1)
    stand_ins = np.zeros((trees, inputs.shape[1]))

    def ours():
        return grow_extra_trees(inputs, stand_ins, release_pct, np.ones(len(inputs)), rules, np.random.default_rng(0))

    def theirs():
        return ExtraTreesRegressor(trees, max_features=rules.inputs_tried, random_state=0).fit(inputs, release_pct)

    forest = ours()
    shares_a_leaf = forest.leaves(new_inputs)[:, None] == forest.leaves(inputs)
    our_pct = (shares_a_leaf / shares_a_leaf.sum(axis=1, keepdims=True)).mean(axis=2) @ release_pct
    errors = rmse(new_pct, our_pct), rmse(new_pct, theirs().predict(new_inputs))
    return Row(f"Extra trees on {len(inputs)} curves", time_call(ours), time_call(theirs), "sklearn.ensemble", errors)


def monotone_line():
    release_pct = never_falling(batches(1)[1][0])
    # The two take their slopes at the first and last points by different rules.
    days = GRID_DAYS[(DAYS[1] < GRID_DAYS) & (DAYS[-2] > GRID_DAYS)]
    yield compared(
        "A monotone line through each of 200 curves",
        lambda: [monotone_cubic(days, DAYS, release_pct) for _ in range(200)],
        lambda: [PchipInterpolator(DAYS, release_pct)(days) for _ in range(200)],
        "scipy.interpolate",
    )


def plasma_spline():
    curve = Curve("A", np.append(0, DAYS), np.append(0, never_falling(batches(1)[1][0])))
    days, release_pct = curve.time_days, curve.release_pct
    grid_days = smooth_release(curve).grid_days

    def scipy_line():
        slopes = _held(CubicSpline(days, release_pct)(days, nu=1), np.diff(release_pct) / np.diff(days))
        return CubicHermiteSpline(days, release_pct, slopes)(grid_days)

    yield compared(
        "The spline for plasma levels, on 200 curves",
        lambda: [smooth_release(curve).release_pct[0] for _ in range(200)],
        lambda: [scipy_line() for _ in range(200)],
        "scipy.interpolate",
    )


def point_learners():
    """A row is a recipe and a time. 60 batches teach, and 60 others test."""
    recipes, release_pct = batches(120)
    points = np.c_[recipes.repeat(len(DAYS), axis=0), np.tile(scale(np.sqrt(DAYS)), len(recipes))]
    inputs, new_inputs = np.split(points, 2)
    fractions, new_fractions = np.split(release_pct.reshape(-1, 1) / 100, 2)

    def beside(job, learner, settings, peer, module):
        return compared(
            job,
            lambda: 100 * learner.fit(inputs, fractions, settings, 0).predict(new_inputs)[:, 0],
            lambda: 100 * peer.fit(inputs, fractions[:, 0]).predict(new_inputs),
            module,
            100 * new_fractions[:, 0],
        )

    networks = LEARNERS["monotone-mlp"]
    settings = networks.start
    epochs = settings["steps"] * BATCH_ROWS // len(inputs)
    network = partial(
        MLPRegressor,
        hidden_layer_sizes=settings["hidden"],
        activation="tanh",
        batch_size=BATCH_ROWS,
        learning_rate_init=RATE,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    ensemble = VotingRegressor([(str(seed), network(random_state=seed)) for seed in range(settings["members"])])
    yield beside("The networks of `monotone-mlp`", networks, settings, ensemble, "sklearn.neural_network")
    kernel = ConstantKernel() * Matern(np.ones(inputs.shape[1])) + WhiteKernel(0.03)
    peer = GaussianProcessRegressor(kernel, normalize_y=True)
    yield beside("The Gaussian process of `blend`", Process(), {}, peer, "sklearn.gaussian_process")


def sensor_learners():
    table = simulated_extrusion(2027, wavenumbers=601, rows=628)
    spectra = table.iloc[:, -601:].to_numpy()
    inputs, new_inputs = np.split(scale(spectra) / 601**0.5, [500])
    inputs = inputs - inputs.mean(axis=0)
    targets = scale(table[list(TARGETS)].to_numpy()[:500])

    def beside(job, family, peer_for, module):
        return compared(
            f"The sensor's {job}, all {len(family.settings)} settings",
            lambda: family.fit(Inputs(inputs), targets, family.settings, 0).predict(new_inputs),
            lambda: np.hstack([peer_for(each).fit(inputs, targets).predict(new_inputs) for each in family.settings]),
            module,
        )

    def components(count):
        return make_pipeline(PCA(count, svd_solver="covariance_eigh"), LinearRegression())

    ridge = partial(KernelRidge, kernel="rbf", gamma=1 / (2 * KERNEL_REACH))
    yield beside("kernel ridge", FAMILIES["gauss-kernel"], ridge, "sklearn.kernel_ridge")
    yield beside("PCR", FAMILIES["pcr"], components, "sklearn.decomposition")
    yield beside("nearest neighbours", FAMILIES["knn"], KNeighborsRegressor, "sklearn.neighbors")
    # The two treat the ends by different rules.
    yield compared(
        "Savitzky-Golay on 628 spectra",
        lambda: savitzky_golay(1, 3, spectra)[:, 3:-3],
        lambda: savgol_filter(spectra, 7, 2, deriv=1)[:, 3:-3],
        "scipy.signal",
    )


JOBS = (kinetic_laws, extra_trees, monotone_line, plasma_spline, point_learners, sensor_learners)


def import_time(module):
    """What it adds to a process that has imported pandas, as every command has."""
    command = [sys.executable, "-c", IMPORT_TIMER.format(module)]
    return Timing(min(float(subprocess.check_output(command)) for _ in range(3)))


def main():
    print("| Job | depotlab | Library | Its time | Its import | Errors, ours and its |\n|---|---|---|---|---|---|")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for job in JOBS:
            for row in job():
                errors = " and ".join(f"{error:.2f}" for error in row.errors) if row.errors else "Same answers"
                cells = [row.job, row.ours, f"`{row.module}`", row.theirs, import_time(row.module), errors]
                print("|", " | ".join(map(str, cells)), "|", flush=True)
