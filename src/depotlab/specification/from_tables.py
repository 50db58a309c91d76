"""From a table of lots to a specification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from depotlab.core.curves import Curve
from depotlab.core.errors import unknown_choice
from depotlab.core.files import PathLike
from depotlab.experiment import Data, Experiment, experiment_of
from depotlab.experiment.usual import by_batch, under_one_test
from depotlab.similarity.choosing import curves_named
from depotlab.similarity.lots import as_names
from depotlab.specification import Specification, propose

if TYPE_CHECKING:
    from depotlab.correlation import Correlation


def spec(
    release: Data,
    lots: str | Sequence[str] | None = None,
    *,
    times_days: ArrayLike | None = None,
    within_pct: float = 10.0,
    correlation: "Correlation | PathLike | None" = None,
    seed: int = 0,
) -> Specification:
    """Propose sampling times and limits for a product's release test.

    Args:
        release: Measured release of its lots, best by vessel.
        lots: Those to set the limits from; if not given, all.
        times_days: Days of your own choice, among those that were sampled.
        within_pct: How many points of release the limits may lie from the lots' mean.
        correlation: One that `ivivc` gave or saved, to predict how lots at the two limits differ in the body.
        seed: Fixes the simulated future lots.

    Returns:
        The limits in percent released, and the chance that a future lot passes each stage of USP <711>.

    Example:
        >>> import depotlab
        >>> depotlab.spec("examples/simulated_lots.csv").to_frame()["time_days"].tolist()
        [14.0, 21.0, 42.0]
    """
    loaded = None
    if correlation is not None:
        from depotlab.correlation import load_correlation

        loaded = load_correlation(correlation)
    experiment = experiment_of(release=release)
    chosen = under_one_test(experiment.curves.values() if lots is None else _curves_of(as_names(lots), experiment))
    names = [curve.name for curve in chosen.curves]
    proposed = propose(experiment.named_release, names, times_days, within_pct, loaded, seed)
    return replace(proposed, notes=(*chosen.notes, *proposed.notes))


def _curves_of(lots: Sequence[str], experiment: Experiment) -> list[Curve]:
    batches = by_batch(experiment.curves.values())
    curves = []
    for name in lots:
        own = curves_named(name, experiment.curves, batches)
        if not own:
            raise unknown_choice("The lot", name, experiment.curves)
        curves += own
    return list(dict.fromkeys(curves))
