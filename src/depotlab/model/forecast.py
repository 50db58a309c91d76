"""Continuing curves that have no recipe."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.prediction import Prediction
from depotlab.core.progress import Progress, silent
from depotlab.core.result import listed
from depotlab.core.spread import Quantiles
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.observations import Observations
from depotlab.model.kinds import curve_model
from depotlab.model.protocols import CurveModel

EARLY_PCT = 50
# Each curve has a fit of its own, which takes some 20 ms and 5 MB.
MAX_CURVES = 5_000
MAX_KEPT_FITS = 50
MAX_SAMPLED_DAYS = 500
CURVES_AT_ONCE = 20


def forecast(
    release: Data,
    times_days: ArrayLike | None = None,
    model: CurveModel | PathLike | None = None,
    *,
    progress: Progress = silent,
) -> Prediction:
    """Continue running release curves from their points so far, each on its own and with no recipe.

    Args:
        release: The points so far, in days and percent.
        times_days: The days to report; by default, round ones that span the curves.
        model: A model of the default kind, or its file. By default the shipped one.
        progress: Is called with a task's name, the steps done and the steps in all.

    Returns:
        Curves with 90% bands, which pass through the measured points. Of more than 50 curves only the bands are
        kept, so each of their draws stays at one quantile.

    Example:
        >>> import depotlab
        >>> table = depotlab.forecast("examples/simulated_measured.csv", [7, 28]).to_frame()
        >>> running = table[table.formulation == "RIS-04"]  # It was at 19% on day 7, its last.
        >>> round(running.release_pct.iloc[0])
        19
        >>> (running.upper_pct - running.lower_pct > 20).tolist()  # The band is wide only after that.
        [False, True]
    """
    chosen = curve_model(model)
    if chosen.kind != "default":
        raise InputError(f'A model of kind "{chosen.kind}" cannot use measured points, so it cannot forecast.')
    curves = experiment_of(release=release, are_running=True).curves
    if len(curves) > MAX_CURVES:
        raise InputError(
            f"There are {len(curves):,} curves to forecast, and the limit is {MAX_CURVES:,}. Split the table, or give "
            "them to `predict` with their recipes, which fits them all at once."
        )
    bare = [name for name, curve in curves.items() if curve.time_days[-1] <= 0]
    if bare:
        raise InputError(f'time_days is only 0 for "{bare[0]}", expected at least one later point to forecast from.')
    prediction = chosen.predict_observed(Observations.of_curves(curves), times_days)
    if len(curves) > MAX_KEPT_FITS:
        prediction = replace(prediction, spread=_bands_alone(chosen, prediction, progress))
    early = [name for name, curve in prediction.measured.items() if curve.release_pct.max() < EARLY_PCT]
    if not early:
        return prediction
    note = (
        f"For {listed(early)}, the points do not yet show whether the polymer erodes, or when, so the band is wide. "
        "With the recipe, `predict` knows more about when erosion sets in."
    )
    return replace(prediction, notes=(note, *prediction.notes))


def _bands_alone(model: CurveModel, prediction: Prediction, progress: Progress) -> Quantiles:
    """The curves are fitted a few at a time, and their fits are let go."""
    curves = list(prediction.measured.items())
    sampled_days = np.unique(np.concatenate([curve.time_days for _, curve in curves]))
    is_one_schedule = len(sampled_days) <= MAX_SAMPLED_DAYS
    days = np.unique(np.r_[prediction.spread.grid_days, prediction.times_days, sampled_days if is_one_schedule else []])
    lines_pct = []
    for start in range(0, len(curves), CURVES_AT_ONCE):
        progress("Forecasting", start, len(curves))
        some = Observations.of_curves(dict(curves[start : start + CURVES_AT_ONCE]))
        lines_pct.append(model.predict_observed(some, [1.0]).spread.quantiles_at(days))
    return Quantiles(days, np.concatenate(lines_pct))
