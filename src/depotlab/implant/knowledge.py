"""What is known about Dk: the paper's regression, a laboratory's own, or measured implants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import hypot, log2
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.checks import check_range
from depotlab.core.errors import InputError, unknown_choice
from depotlab.implant.catalogue import EXCIPIENTS, FITTED_DRUGS, PROPERTIES, Drug, key_of, usual_name

TRANSFORMS: dict[str, Callable[[Any], Floats]] = {
    "raw": np.asarray,
    "reciprocal": lambda values: 1 / np.asarray(values, float),
    "exponential": np.exp,
    "log10": np.log10,
}
INPUTS = (*PROPERTIES, "solubility_mg_per_ml")
# The paper's own errors in log10 Dk.
FITTED_SQUARED_ERROR = 0.094
NEW_SQUARED_ERROR = 0.382
# An assumption: each doubling of the wall from the one measured adds this much doubt to log10 Dk.
WALL_DOUBT = 0.05


@dataclass(frozen=True)
class Estimate:
    """A normal belief about log10 Dk, in mm²/day, for the paper's thin-wall form."""

    log10_dk: float
    sd: float
    source: str
    notes: Sequence[str] = ()
    log10_thick_wall_gain: float | None = None
    """What to add for the exact cylinder, where a measured implant settles it."""
    d_mm2_per_day: float | None = None
    stored: bool = True

    @property
    def is_measured(self) -> bool:
        """Whether it rests on implants of this drug and excipient, and not on a regression."""
        return self.log10_thick_wall_gain is not None

    def log10_dk_for(self, thick_wall: bool) -> float:
        """For the exact cylinder or for the thin-wall form. Both give a measured implant its measured rate."""
        return self.log10_dk + (self.log10_thick_wall_gain or 0) if thick_wall else self.log10_dk


@dataclass(frozen=True)
class Regression:
    """log10 Dk = intercept + the sum of weight × transform(property)."""

    intercept: float
    terms: Mapping[str, tuple[str, float]]
    ranges: Mapping[str, tuple[float, float]]
    squared_error: float
    source: str

    def __post_init__(self) -> None:
        check_range("squared_error", self.squared_error, 0, 1e3)
        for name, (form, _) in self.terms.items():
            if name not in INPUTS:
                raise unknown_choice("A term", name, INPUTS)
            if form not in TRANSFORMS:
                raise unknown_choice("A transform", form, TRANSFORMS)

    def log10_dk(self, properties: Mapping[str, Any]) -> Floats:
        """For one drug's properties, or columns of them."""
        with np.errstate(all="ignore"):
            terms = [weight * TRANSFORMS[form](properties[name]) for name, (form, weight) in self.terms.items()]
        return np.asarray(self.intercept + sum(terms))

    def estimate(self, drug: Drug, excipient: str, wall_um: float) -> Estimate:
        """With the error that it made on drugs like this one."""
        given = vars(drug)
        missing = [name for name in self.terms if given[name] is None]
        if missing:
            flags = ", ".join("--" + name.replace("_", "-") for name in missing)
            raise InputError(
                f"{drug.name} is not one of the paper's drugs, so its {', '.join(missing)} must be given ({flags})."
            )
        value = float(self.log10_dk(given))
        if not -12 < value < 6:
            raise InputError(f"The regression gives log10 Dk = {value:.3g} for {drug.name}, which is not possible.")
        notes = [
            f"{name} is {given[name]:g}, outside the range of {self.source} ({low:g} to {high:g})."
            for name, (low, high) in self.ranges.items()
            if name in self.terms and not low <= given[name] <= high
        ]
        known = FITTED_DRUGS.get(drug.name)
        fitted = self == EQUATION_1 and known and all(given[name] == getattr(known, name) for name in PROPERTIES)
        if fitted and usual_name(excipient) in EXCIPIENTS:
            return Estimate(value, FITTED_SQUARED_ERROR**0.5, f"{self.source}, which was fitted to this drug", notes)
        return Estimate(value, self.squared_error**0.5, f"{self.source}, with its error on new drugs", notes)


@dataclass(frozen=True)
class Measurement:
    """Dk of one drug in one excipient, from measured implants. `sd` is for the next implant."""

    drug: str
    excipient: str
    solubility_mg_per_ml: float
    implants: int
    wall_um: float
    log10_dk: float
    sd: float
    log10_thick_wall_gain: float
    d_mm2_per_day: float | None
    stored: bool

    def __post_init__(self) -> None:
        for name in ("solubility_mg_per_ml", "wall_um", "sd", "d_mm2_per_day"):
            check_range(name, getattr(self, name), 1e-30, 1e9)
        check_range("log10_dk", self.log10_dk, -30, 30)
        check_range("log10_thick_wall_gain", self.log10_thick_wall_gain, 0, 1)

    def estimate(self, drug: Drug, excipient: str, wall_um: float) -> Estimate:
        """The rate was measured, so another figure for the solubility changes Dk and not the rate."""
        if key_of(drug.name) != key_of(self.drug):
            raise InputError(f'The calibration is for "{self.drug}", and the drug is "{drug.name}".')
        if key_of(usual_name(excipient)) != key_of(self.excipient):
            return EQUATION_1.estimate(drug, excipient, wall_um)
        value = self.log10_dk + float(np.log10(self.solubility_mg_per_ml / (drug.solubility_mg_per_ml or 1)))
        return Estimate(
            log10_dk=value,
            sd=hypot(self.sd, WALL_DOUBT * log2(wall_um / self.wall_um)),
            source="1 measured implant" if self.implants == 1 else f"{self.implants} measured implants",
            log10_thick_wall_gain=self.log10_thick_wall_gain,
            d_mm2_per_day=self.d_mm2_per_day,
            stored=self.stored,
        )


def _span(values: Sequence[Any]) -> tuple[float, float]:
    return min(values), max(values)


EQUATION_1 = Regression(
    -2.052,
    {
        "drug_mw": ("raw", 2.923e-3),
        "solubility_mg_per_ml": ("log10", -0.9067),
        "pbs_solubility_mg_per_ml": ("raw", 2.788e-3),
        "pka": ("raw", -3.196e-2),
        "logp": ("raw", 4.872e-2),
    },
    {name: _span([getattr(drug, name) for drug in FITTED_DRUGS.values()]) for name in PROPERTIES}
    | {"solubility_mg_per_ml": _span([value for row in EXCIPIENTS.values() for value in row.values()])},
    NEW_SQUARED_ERROR,
    "the paper's regression",
)
Knowledge = Regression | Measurement
