"""The daily jobs of a release laboratory, from tables as people save them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from depotlab.core.curves import Curve, curves_of
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.progress import Progress, silent
from depotlab.core.result import Result
from depotlab.core.scenarios import HasScenarios, Scenarios
from depotlab.kinetics import Acceleration, Fits, Law, accelerate_curves, fit_curves
from depotlab.plasma import Body, Levels, Regimen, plasma_levels
from depotlab.similarity import Comparison, compare_profiles
from depotlab.tables import TableSource, read, read_measurements, read_release

if TYPE_CHECKING:
    from depotlab.correlation import Correlation


def fit(
    release: TableSource,
    laws: str | Sequence[str | Law] | None = None,
    *,
    lag: bool = False,
    plateau: bool = False,
    geometry: str = "sphere",
    progress: Progress = silent,
) -> Fits:
    """Fit kinetic laws to each measured curve, and say which fits best.

    Args:
        release: Measured release. Replicates are averaged.
        laws: Names from docs/kinetics.md, or a `Law` of your own; if not given, all the built-in ones.
        lag: Allow some days before release starts.
        plateau: Allow every law to end below 100%.
        geometry: sphere, cylinder or slab, for the two Peppas laws.
        progress: Called with a task, the steps done and their total.

    Returns:
        Every law on every curve, best first: the miss in points of release, t50 and t80 in days, and each
        parameter with its 90% interval. `best` names each curve's law.

    Example:
        >>> import depotlab
        >>> import pandas as pd
        >>> release = pd.DataFrame({"formulation": "A", "time_days": [1, 4, 9, 16], "release_pct": [20, 40, 60, 80]})
        >>> fits = depotlab.fit(release, ["zero-order", "first-order", "higuchi"])
        >>> fits.best
        {'A': 'higuchi'}
        >>> round(float(fits.release_pct("A", [6.25])[0]))
        50
    """
    laws = [laws] if isinstance(laws, str) else laws
    return fit_curves(_curves(release), laws, lag=lag, plateau=plateau, geometry=geometry, progress=progress)


def compare(
    release: TableSource,
    reference: str | Sequence[str],
    test: str | Sequence[str] | None = None,
    rule: str = "ema",
    *,
    times_days: ArrayLike | None = None,
    interpolate: bool = False,
    confidence: float = 0.9,
    resamples: int = 5_000,
    seed: int = 0,
    correlation: "Correlation | PathLike | None" = None,
    partial_auc_days: ArrayLike | None = None,
    cv_pct: float | None = None,
    subjects_per_arm: int | None = None,
) -> Comparison:
    """Say whether batches release like the reference.

    Args:
        release: Measured release, as means or by vessel.
        reference: The reference lot's name, or those of several lots to pool.
        test: The batches to judge; if not given, all the others.
        rule: ema, fda or all-points.
        times_days: The only days to use; by default, all that both batches were sampled on.
        interpolate: Whether to read a test batch at the reference's days, where its own differ.
        confidence: Of f2's intervals.
        resamples: For the bootstrap.
        seed: Fixes the bootstrap.
        correlation: One that `ivivc` gave or saved, to predict the ratios of Cmax and AUC in the body.
        partial_auc_days: The days in the body at which partial AUCs are cut.
        cv_pct: The CV between subjects in percent, for the power of a parallel bioequivalence study.
        subjects_per_arm: That study's size.

    Returns:
        A verdict for each test batch, with its reason, f1, f2 and its intervals, and the ratios of t50 and lag time.

    Example:
        >>> import depotlab
        >>> depotlab.compare("examples/simulated_replicates.csv", "Reference").summary().lead
        'Similar: Batch A. Not similar: Batch B.'
    """
    if (cv_pct is None) != (subjects_per_arm is None):
        raise InputError("The power of a study needs both cv_pct and subjects_per_arm.")
    if correlation is None and (cv_pct is not None or partial_auc_days is not None):
        raise InputError(
            "Partial AUCs and the power of a study need a correlation. `depotlab ivivc --save` writes one."
        )
    comparison = compare_profiles(
        read_measurements(release),
        reference,
        test,
        rule,
        times_days=times_days,
        interpolate=interpolate,
        confidence=confidence,
        resamples=resamples,
        seed=seed,
    )
    if correlation is None:
        return comparison
    from depotlab.correlation import Study, compared_in_body, load_correlation

    study = None if cv_pct is None or subjects_per_arm is None else Study(cv_pct, subjects_per_arm)
    return compared_in_body(comparison, load_correlation(correlation), partial_auc_days, study)


def accelerate(
    accelerated: TableSource, real_time: TableSource, time_map: str = "auto", real_time_c: float = 37.0
) -> Acceleration:
    """Find how much faster an accelerated test runs than real time, and convert its curves to real time.

    Args:
        accelerated: Release in the accelerated test.
        real_time: Real-time release of at least one of those batches, under the same name.
        time_map: factor, power, or auto to choose.
        real_time_c: The real-time test's temperature in °C, for tests at several temperatures.

    Returns:
        The `time_map`, whether the `shapes_agree`, and every accelerated curve in real days with a 90% band.

    Example:
        >>> import depotlab
        >>> result = depotlab.accelerate("examples/simulated_accelerated.csv", "examples/simulated_measured.csv")
        >>> round(result.facts()["factor"]), result.shapes_agree
        (8, True)
    """
    release = read_measurements(accelerated)
    # The template gives the temperature with the recipes.
    recipes = None if "temperature_c" in release else read(accelerated).recipes
    if recipes is not None and "temperature_c" in recipes:
        release = release.merge(recipes[["formulation", "temperature_c"]], how="left")
    fast = list(curves_of(release).values())
    slow = list(curves_of(read_measurements(real_time)).values())
    return accelerate_curves(fast, slow, time_map, real_time_c)


def plasma_level(
    release: HasScenarios | TableSource, body: "Body | Correlation | PathLike", regimen: Regimen
) -> Levels:
    """Work out the plasma concentration that a depot gives, after one dose or several.

    Args:
        release: A prediction, fitted laws, an implant, or a table of measured release.
        body: How the body clears the drug. Or a correlation or its file, which also maps release in vitro to the body.
        regimen: The dose in mg, how often it is given, and any therapeutic window in ng/mL.

    Returns:
        The level in ng/mL over days, with a 90% band where the release has one. `figures()` gives Cmax, its day, the
        trough and the AUC.

    Example:
        A steady 1.2 mg a day, cleared at 5 L/h, levels off at 10 ng/mL.

        >>> import depotlab
        >>> import pandas as pd
        >>> from depotlab.plasma import Body, Regimen
        >>> release = pd.DataFrame({"formulation": "A", "time_days": [10, 20], "release_pct": [50, 100]})
        >>> levels = depotlab.plasma_level(release, Body(clearance_l_per_h=5, half_life_h=20), Regimen(depot_mg=24))
        >>> round(float(levels.figures()["cmax_ng_per_ml"][0]), 1)
        10.0
    """
    if isinstance(release, Result) and not isinstance(release, HasScenarios):
        raise InputError(f'"{release.summary().title}" holds no release curves in days.')
    cautions = release.cautions() if isinstance(release, Fits) else ()
    if isinstance(body, Body):
        curves = release.scenarios() if isinstance(release, HasScenarios) else map(Scenarios.of_curve, _curves(release))
        return plasma_levels(curves, body, regimen, cautions)
    from depotlab.correlation import load_correlation
    from depotlab.correlation.smoothing import smooth_release

    correlation = load_correlation(body)
    curves = release.scenarios() if isinstance(release, HasScenarios) else map(smooth_release, _curves(release))
    return correlation.levels(curves, regimen, cautions)


def _curves(release: TableSource) -> list[Curve]:
    return list(curves_of(read_release(release)).values())
