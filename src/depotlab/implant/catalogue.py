"""The drugs and solubilities of Li et al. 2022 (doi:10.3390/ph15101226), Tables 1 to 3."""

import re
from dataclasses import dataclass, replace

from depotlab.core.checks import check_range
from depotlab.core.errors import InputError, unknown_choice

PROPERTIES = {"drug_mw": (10, 1e5), "logp": (-15, 15), "pbs_solubility_mg_per_ml": (0, 2_000), "pka": (-10, 30)}


@dataclass(frozen=True)
class Drug:
    """A drug, with what the regression for Dk needs. For one of the paper's, a property left out is the paper's.

    Args:
        name: One of the paper's drugs, such as "ENG" or "etonogestrel", or any other name.
        drug_mw: Its molecular weight, in g/mol.
        logp: The log10 of its partition coefficient between octanol and water.
        pbs_solubility_mg_per_ml: Its solubility in phosphate-buffered saline.
        pka: Its pKa.
        solubility_mg_per_ml: Its solubility in the excipient, at 37 °C.

    Returns:
        A drug for `predict_implant`, `design_implant` or a calibration.

    Example:
        >>> from depotlab.implant import Drug, Tube, predict_implant
        >>> drug = Drug("Mine", drug_mw=324.6, logp=3.3, pbs_solubility_mg_per_ml=0.01, pka=10.4,
        ...             solubility_mg_per_ml=5.6)
        >>> round(predict_implant(drug, "my oil", Tube(70, 10, 7.9)).rate_ug_per_day)
        70
    """

    name: str
    drug_mw: float | None = None
    logp: float | None = None
    pbs_solubility_mg_per_ml: float | None = None
    pka: float | None = None
    solubility_mg_per_ml: float | None = None

    def __post_init__(self) -> None:
        for name, limits in {**PROPERTIES, "solubility_mg_per_ml": (1e-6, 1_300)}.items():
            check_range(name, getattr(self, name), *limits)


_FITTED = [
    Drug("BIC", 449.4, 1.71, 0.17, 9.81),
    Drug("EFdA", 293.2, -1.19, 1.05, 13.32),
    Drug("EFdA (Pharmaron)", 293.2, -1.19, 1.05, 13.32),
    Drug("ENG", 324.6, 3.3, 0.0093, 10.4),
    Drug("FTC", 247.2, -0.43, 165.6, 2.65),
    Drug("LNG", 312.5, 3.8, 0.0071, 17.9),
    Drug("TAF base", 476.5, 1.8, 4.98, 3.96),
    Drug("TAF salt", 534.5, 1.49, 11.59, 11.36),
]
_TESTED = [
    Drug("3TC", 229.3, -1.4, 78.1, 14.29),
    Drug("ABC", 286.3, 1.335, 2.55, 4.8),
    Drug("DTG salt", 441.4, 2.2, 0.08, 8.2),
    Drug("RAL salt", 482.5, 1.59, 64.99, 7.02),
]
DRUGS = {drug.name: drug for drug in _FITTED + _TESTED}
FITTED_DRUGS = {drug.name: drug for drug in _FITTED}
"""Those that Equation 1 was fitted to. Plain EFdA is Wuxi's."""
_ROWS = {
    "castor oil": (4.35, 1.81, 2.50, 16.20, 0.906, 1.24, 16.75, 12.4),
    "cottonseed oil": (2.19, 0.04, 0.057, 3.98, 0.011, 0.51, 0.19, 0.168),
    "ethyl oleate": (0.62, 0.04, 0.05, 5.60, 0.015, 0.59, 0.21, 0.11),
    "glycerol": (3.81, 21.9, 11.5, 2.02, 36.9, 0.55, 29.19, 41.8),
    "oleic acid": (15.9, 0.71, 0.054, 4.73, 0.5, 0.50, 52.96, 59.9),
    "PEG 300": (24.8, 69.89, 11.4, 32.95, 37.0, 3.68, 66.93, 65.2),
    "PEG 400": (24.8, 68.37, 14.2, 32.82, 37.2, 3.83, 67.05, 39.9),
    "PEG 600": (25.4, 62.87, 14.2, 31.10, 39.0, 3.81, 59.60, 57.6),
    "PEG 40 castor oil": (22.1, 37.54, 22.2, 28.02, 21.2, 4.13, 18.37, 28.4),
    "polysorbate 80": (24.1, 35.02, 16.9, 25.44, 14.8, 3.49, 19.06, 28.5),
    "propylene glycol": (24.2, 41.45, 16.9, 18.66, 38.6, 3.49, 63.59, 75.8),
    "sesame oil": (1.75, 0.03, 0.22, 3.74, 0.020, 0.54, 0.06, 0.34),
}
EXCIPIENTS = {excipient: dict(zip(FITTED_DRUGS, row, strict=True)) for excipient, row in _ROWS.items()}
"""Each one's solubility of each fitted drug, in mg/mL."""
_OTHER_NAMES = {
    "BIC": ["bictegravir"],
    "EFdA": ["islatravir", "EFdA Wuxi", "Wuxi EFdA"],
    "EFdA (Pharmaron)": ["EFdA Pharm", "Pharm EFdA"],
    "ENG": ["etonogestrel"],
    "FTC": ["emtricitabine"],
    "LNG": ["levonorgestrel"],
    "TAF base": ["tenofovir alafenamide"],
    "TAF salt": ["tenofovir alafenamide hemifumarate", "tenofovir alafenamide fumarate"],
    "3TC": ["lamivudine"],
    "ABC": ["abacavir"],
    "DTG salt": ["dolutegravir sodium"],
    "RAL salt": ["raltegravir potassium"],
    "polysorbate 80": ["Tween 80"],
    "glycerol": ["glycerin"],
}


def key_of(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


_NAMES = {key_of(other): name for name in (*DRUGS, *EXCIPIENTS) for other in (name, *_OTHER_NAMES.get(name, []))}


def usual_name(name: str) -> str:
    """A drug or an excipient as the catalogue spells it; any other name as it is."""
    return _NAMES.get(key_of(name), name.strip())


def in_excipient(drug: Drug | str, excipient: str) -> Drug:
    """The drug with the paper's figures filled in, and its solubility in that excipient, which is never invented."""
    given = Drug(drug) if isinstance(drug, str) else drug
    name, excipient = usual_name(given.name), usual_name(excipient)
    own = {key: value for key, value in vars(given).items() if value is not None}
    whole = replace(DRUGS.get(name, given), **{**own, "name": name})
    if whole.solubility_mg_per_ml is not None:
        return whole
    if name in FITTED_DRUGS and excipient in EXCIPIENTS:
        return replace(whole, solubility_mg_per_ml=EXCIPIENTS[excipient][name])
    unknown = "" if name in DRUGS else f"{unknown_choice('drug', name, DRUGS)} "
    unknown = f"{unknown_choice('excipient', excipient, EXCIPIENTS)} " if name in FITTED_DRUGS else unknown
    raise InputError(
        f"{unknown}The solubility of {name} in {excipient} is not known: measure it, and give solubility_mg_per_ml "
        "(--solubility-mg-per-ml)."
    )
