"""Whether a measured rate is near enough to the regression to be taken without a question."""

from collections.abc import Sequence

from depotlab.core.errors import InputError
from depotlab.core.result import cell_text
from depotlab.implant.catalogue import Drug
from depotlab.implant.fitting import FittedImplant
from depotlab.implant.knowledge import EQUATION_1

# Chance alone puts one implant in 2,000 this many of the regression's standard deviations off.
SURPRISING_SDS = 3.5
# For a new drug that would be 146-fold, and would let through too many slips of mg for µg.
MAX_FOLD = 100


class SurprisingRateError(InputError):
    """A measured rate is so far from the regression that a slip is likely. `confirmed=True` accepts it."""


def check_rates(drug: Drug, excipient: str, implants: Sequence[FittedImplant], confirmed: bool) -> list[str]:
    """Ask about the rate that is furthest off, if it is too far and not `confirmed`. Gives notes for the result."""
    try:
        estimate = EQUATION_1.estimate(drug, excipient, implants[0].membrane.tube.wall_um)
    except InputError:
        return [f"The rate was not checked against the regression, which needs all five properties of {drug.name}."]
    ratios = {implant: implant.membrane.dk_mm2_per_day / 10**estimate.log10_dk for implant in implants}
    furthest = max(implants, key=lambda implant: _fold(ratios[implant]))
    ratio = ratios[furthest]
    if _fold(ratio) <= min(10 ** (SURPRISING_SDS * estimate.sd), MAX_FOLD):
        return []
    measured = furthest.membrane.steady_ug_per_day
    whose = f'The rate of "{furthest.name}"' if furthest.curve else "The measured rate"
    finding = (
        f"{whose}, {cell_text(measured)} µg a day, is {_fold(ratio):,.0f} times {'higher' if ratio > 1 else 'lower'} "
        f"than the {cell_text(measured / ratio)} µg a day that the regression expects of that tube."
    )
    if confirmed:
        return [f"{finding} You confirmed it."]
    raise SurprisingRateError(f"{finding} {_likely_cause(ratio)} If the rate is right, confirm it (--confirmed).")


def _fold(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def _likely_cause(ratio: float) -> str:
    if _fold(ratio) > MAX_FOLD:
        slip = "Is it in ng, or were mg and µg mixed up?" if ratio > 1 else "Is it in mg, and not in µg?"
        return f"{slip} That is the usual cause."
    if ratio > 1:
        return "Is it a week's or a month's amount, were mg and µg mixed up, or does the tube leak?"
    return "Is it an hour's amount, were mg and µg mixed up, or was the medium saturated?"
