"""From tables of release and plasma levels to a correlation."""

import os
from collections.abc import Sequence

from depotlab.core.curves import curves_of
from depotlab.core.errors import InputError
from depotlab.correlation import LevelA, correlate
from depotlab.plasma import Body
from depotlab.similarity.lots import as_names
from depotlab.tables import (
    AmbiguityError,
    Source,
    TableSource,
    as_source,
    read_formulations,
    read_measurements,
    read_plasma,
)
from depotlab.tables.plasma import likely_release_sheets


def ivivc(
    release: TableSource,
    plasma: TableSource,
    body: Body | None = None,
    *,
    reference: str | Sequence[str] | None = None,
    depot_mg: float | None = None,
    formulations: TableSource | None = None,
    time_map: str = "auto",
) -> LevelA:
    """Fit and validate a level A correlation between release in vitro and absorption in the body.

    Args:
        release: Measured release. Formulations pair with those of `plasma` by name.
        plasma: Plasma levels after a single dose, as means or by subject.
        body: The body's response, unless there is a `reference`.
        reference: The intravenous or immediate-release formulations in `plasma` to fit that response to.
        depot_mg: The dose in mg, wherever neither `plasma` nor `formulations` states one.
        formulations: A table with each formulation's dose_mg.
        time_map: scale, shift, power, or auto to choose.

    Returns:
        The errors in predicted Cmax and AUC in percent, `valid`, and the `correlation`, which `save` writes.

    Example:
        >>> import depotlab
        >>> release = "examples/simulated_ivivc_release.csv"
        >>> depotlab.ivivc(release, "examples/simulated_ivivc_plasma.csv", reference="IV").valid
        True
    """
    _check_sheet_is_named(as_source(release), as_source(plasma))
    curves = list(curves_of(read_measurements(release)).values())
    references = [] if reference is None else as_names(reference)
    doses_mg = {} if formulations is None else _doses_mg(formulations)
    return correlate(curves, read_plasma(plasma), body, references, depot_mg, doses_mg, time_map)


def _check_sheet_is_named(release: Source, plasma: Source) -> None:
    """In one workbook, plasma levels that are not headed so could be taken for concentrations in a release medium."""
    is_one_file = isinstance(release.data, str | os.PathLike) and str(release.data) == str(plasma.data)
    if not is_one_file or release.sheet is not None:
        return
    others = likely_release_sheets(plasma)
    if others:
        question = f"{release.label} is given for both tables. Which sheet holds the release?"
        raise AmbiguityError(question, "sheet", tuple(others))


def _doses_mg(formulations: TableSource) -> dict[str, float]:
    recipes = read_formulations(formulations)
    if "dose_mg" not in recipes or recipes["dose_mg"].dtype.kind not in "fi" or (recipes["dose_mg"] <= 0).any():
        raise InputError(f"{as_source(formulations).label} needs a dose_mg column of numbers above 0.")
    stated = recipes.dropna(subset="dose_mg")
    return dict(zip(stated["formulation"], stated["dose_mg"], strict=True))
