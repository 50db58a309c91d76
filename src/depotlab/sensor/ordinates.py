"""What a spectrum's values measure, and conversion between the measures that allow it."""

import re

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError

ABSORBANCE = "absorbance"
"""Also log(1/R), which near-infrared instruments report under that name."""
TRANSMITTANCE = "transmittance"
PERCENT_TRANSMITTANCE = "percent transmittance"
REFLECTANCE = "reflectance"
PERCENT_REFLECTANCE = "percent reflectance"
KUBELKA_MUNK = "Kubelka-Munk units"
INTENSITY = "intensity"
SINGLE_BEAM = "single-beam intensity"
"""The detector's signal, not yet divided by a background's."""

# OPUS writes this absorbance where no light passes, as noise can take a transmittance to zero or below.
MAX_ABSORBANCE = 6.0
# Many instruments write percent under the plain name. Noise takes a fraction above 2 only at a few points.
MAX_FRACTION = 2.0
PERCENT_QUANTILE = 0.9

_IN_PERCENT = {TRANSMITTANCE: PERCENT_TRANSMITTANCE, REFLECTANCE: PERCENT_REFLECTANCE}
_FULL_SCALE = {TRANSMITTANCE: 1, PERCENT_TRANSMITTANCE: 100, REFLECTANCE: 1, PERCENT_REFLECTANCE: 100}
_CONVERTIBLE = ({ABSORBANCE, TRANSMITTANCE, PERCENT_TRANSMITTANCE}, {ABSORBANCE, REFLECTANCE, PERCENT_REFLECTANCE})
_NAMES = {
    ABSORBANCE: r"absorbance|^(a|abs\.?)$|log(10)?\W*1/[rt]",
    TRANSMITTANCE: r"transmi(ttance|ssion)|^(% ?t|t ?\W?%\W?)$",
    REFLECTANCE: r"reflectance|^(% ?r|r ?\W?%\W?)$",
    KUBELKA_MUNK: r"kubelka",
    SINGLE_BEAM: r"single.?(beam|channel)",
    INTENSITY: r"^counts$|raman intensity",
}


def ordinate_named(text: str) -> str | None:
    """The ordinate that a header or a unit names, such as "%T"; None if it names none."""
    name = text.strip().casefold()
    ordinate = next((ordinate for ordinate, pattern in _NAMES.items() if re.search(pattern, name)), None)
    if ordinate in _IN_PERCENT and ("%" in name or "percent" in name):
        return _IN_PERCENT[ordinate]
    return ordinate


def on_its_scale(ordinate: str | None, values: Floats) -> str | None:
    """The stated ordinate, or its percent form where the values cannot be fractions."""
    if ordinate not in _IN_PERCENT:
        return ordinate
    in_percent = np.mean(values > MAX_FRACTION) > 1 - PERCENT_QUANTILE
    return _IN_PERCENT[ordinate] if in_percent else ordinate


def convertible(*ordinates: str) -> bool:
    """Whether each of these different ordinates can be turned into the others."""
    return any(family.issuperset(ordinates) for family in _CONVERTIBLE)


def converted(values: Floats, source: str, target: str) -> Floats:
    """Values of one ordinate as another, by A = −log₁₀ T or A = −log₁₀ R."""
    if not convertible(source, target):
        raise InputError(f"The spectra are in {source}, which cannot be turned into {target}. Export them as {target}.")
    fractions = 10.0 ** -values.clip(-MAX_ABSORBANCE) if source == ABSORBANCE else values / _FULL_SCALE[source]
    if target == ABSORBANCE:
        return np.asarray(-np.log10(np.maximum(fractions, 10.0**-MAX_ABSORBANCE)))
    return np.asarray(fractions * _FULL_SCALE[target])
