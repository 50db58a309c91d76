"""Dosage forms: which one a batch is, and which columns each has."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from enum import StrEnum

import numpy as np
import pandas as pd

from depotlab.core.arrays import Objects
from depotlab.core.formulations import label_of
from depotlab.tables.headers.units import words_of


class DosageForm(StrEnum):
    """The kind of depot."""

    MICROSPHERES = "microspheres"
    ROD = "rod"
    GEL = "gel"
    OTHER = "other"

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The known columns that can only be measured on it. A rod's die sets its diameter, and no drug is lost."""
        return ("particle_size_um", "encapsulation_pct", "loading_pct") if self == DosageForm.MICROSPHERES else ()

    @property
    def lacks(self) -> tuple[str, ...]:
        """The known columns that are never predicted, assumed or asked for. Where a table gives one, it is kept."""
        return () if self == DosageForm.MICROSPHERES else ("particle_size_um", "encapsulation_pct", "method")

    def label(self, key: str) -> str:
        """A column's name for people. A rod has one size, which is its diameter."""
        return "Diameter (µm)" if (self, key) == (DosageForm.ROD, "particle_size_um") else label_of(key)


# The first that is found counts, so that an "in situ forming implant" is a gel.
_NAMES = {
    DosageForm.GEL: re.compile(r"\b(hydro)?gels?\b|\bin ?situ\b|\bisf[di]\b|atrigel"),
    DosageForm.MICROSPHERES: re.compile(
        r"spher|particle|capsule|bead|emuls|solvent (evap|extrac)|spray|\b[sw] o w\b|\bo w\b|^m[ps]s?$"
    ),
    DosageForm.ROD: re.compile(r"\b(rods?|implants?|extrudates?|filaments?|hme)\b|(melt|screw|ram) extru|^extru\w+$"),
}
_SETTINGS = {
    DosageForm.MICROSPHERES: re.compile(r"\b(emuls|homogeni[sz]|membrane|aqueous)|^pva pct$|^encapsulation pct$"),
    DosageForm.ROD: re.compile(r"\b(barrel|screw|extru\w+|rod|implant)\b|^length( [cm]m)?$"),
    DosageForm.GEL: re.compile(r"\bnmp\b|pyrrolidone"),
}
_TYPE_HEADERS = ("type", "form", "formulation type", "depot type", "product type", "system")


def forms_of(batches: pd.DataFrame) -> Objects:
    """Each batch's form: as stated, or as its type or method shows, or else as the other batches or the columns do."""
    forms = _named_in(batches, "dosage_form", DosageForm.OTHER)
    types = [key for key in map(str, batches) if words_of(key) in _TYPE_HEADERS]
    for key in (*types, "method"):
        forms = np.where(pd.isna(forms), _named_in(batches, key, None), forms)
    is_open = pd.isna(forms)
    if is_open.any():
        known = set(forms[~is_open].tolist())
        if "encapsulation_pct" in batches and batches["encapsulation_pct"][is_open].count():
            # Only particles have that, so these batches cannot be taken for rods or gels like the others.
            known &= {DosageForm.MICROSPHERES}
        forms[is_open] = known.pop() if len(known) == 1 else form_suggested_by(batches.columns)
    return forms


def form_suggested_by(keys: Collection[str]) -> DosageForm:
    """The first form to which one of the columns belongs, or else microspheres."""
    words = [words_of(key) for key in keys]
    for form, settings in _SETTINGS.items():
        if any(map(settings.search, words)) and not ("particle_size_um" in keys and form == DosageForm.GEL):
            return form
    return DosageForm.MICROSPHERES


def main_form(forms: Iterable[DosageForm]) -> DosageForm:
    """The commonest."""
    counts = Counter(forms)
    return max(DosageForm, key=counts.__getitem__)


def _named_in(batches: pd.DataFrame, key: str, unknown: DosageForm | None) -> Objects:
    if key not in batches:
        return np.full(len(batches), None)
    codes, texts = pd.factorize(batches[key])
    named = [
        next((form for form, name in _NAMES.items() if name.search(words_of(str(text)))), unknown) for text in texts
    ]
    # A gap has the code -1, which is the last.
    return np.array([*named, None], object)[codes]
