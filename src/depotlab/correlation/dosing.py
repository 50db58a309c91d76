"""From release and a dose to plasma levels, by way of a body or a correlation."""

from typing import TYPE_CHECKING

from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.result import Result
from depotlab.core.scenarios import HasScenarios, Scenarios
from depotlab.experiment import Data
from depotlab.kinetics.fits import Fits
from depotlab.kinetics.from_tables import read_curves
from depotlab.plasma import Body, Levels, Regimen, plasma_levels

if TYPE_CHECKING:
    from depotlab.correlation import Correlation


def plasma_level(release: HasScenarios | Data, body: "Body | Correlation | PathLike", regimen: Regimen) -> Levels:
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
        curves = (
            release.scenarios() if isinstance(release, HasScenarios) else map(Scenarios.of_curve, read_curves(release))
        )
        return plasma_levels(curves, body, regimen, cautions)
    from depotlab.correlation import load_correlation
    from depotlab.correlation.smoothing import smooth_release

    correlation = load_correlation(body)
    curves = release.scenarios() if isinstance(release, HasScenarios) else map(smooth_release, read_curves(release))
    return correlation.levels(curves, regimen, cautions)
