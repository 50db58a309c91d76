"""Inputs that a recipe gives only by way of others: a polymer's name, its viscosity, or the masses weighed in."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.chemistry.grades import figures_in, weight_from_viscosity_kda
from depotlab.core.arrays import Floats
from depotlab.core.formulations import QUANTITIES
from depotlab.core.result import listed
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import Kind
from depotlab.tables.remarks import Remarks

Recipes = dict[str, NDArray[Any]]
"""Each column's values by its name."""


def with_derived(recipes: Recipes, own_headers: Mapping[str, Header], place: str, remarks: Remarks) -> Recipes:
    """Fill gaps only, so that a measured value wins. `own_headers` are those of the laboratory's own columns."""
    numbers = {name: header for name, header in own_headers.items() if recipes[name].dtype.kind == "f"}

    def given(columns: tuple[str, ...], *kinds: Kind | None) -> Floats | None:
        for name, header in numbers.items():
            # A dose is what is given to a vessel or a patient, and not what was weighed in.
            if header.column in columns and header.kind in kinds and header.name.casefold() != "dose":
                return np.asarray(recipes[name] * (header.unit.factor if header.unit else 1))
        return None

    drug_mg = given(("drug", "dose_mg"), Kind.MASS)
    polymer_mg = given(("polymer_mass", "polymer"), Kind.MASS)
    theoretical_loading_pct = given(("theoretical_loading_pct",), None, Kind.SHARE, Kind.MASS_RATIO)
    glycolide_pct = given(("glycolide_pct",), None, Kind.SHARE)
    viscosity_dl_per_g = given(("viscosity",), None, Kind.VISCOSITY)
    with np.errstate(all="ignore"):
        if drug_mg is not None and polymer_mg is not None:
            recipes = _filled(recipes, "drug_polymer_ratio", drug_mg / polymer_mg)
        if theoretical_loading_pct is not None and (theoretical_loading_pct > 1).any():
            recipes = _filled(recipes, "drug_polymer_ratio", theoretical_loading_pct / (100 - theoretical_loading_pct))
        if glycolide_pct is not None and (glycolide_pct > 1).any():
            recipes = _filled(recipes, "lactide_pct", 100 - glycolide_pct)
        recipes = _with_figures_of_polymers(recipes)
        if viscosity_dl_per_g is not None:
            estimated = _filled(recipes, "polymer_mw_kda", weight_from_viscosity_kda(viscosity_dl_per_g))
            if estimated is not recipes:
                remarks.assumptions.append(f"{place}: polymer_mw_kda is estimated from the inherent viscosity.")
            recipes = estimated
    _name_unknown_grades(recipes, place, remarks)
    return recipes


def _polymers(recipes: Recipes) -> list[str]:
    return [text if isinstance(text, str) else "" for text in recipes.get("polymer", [])]


def _with_figures_of_polymers(recipes: Recipes) -> Recipes:
    polymers = _polymers(recipes)
    if not polymers:
        return recipes
    figures = {text: figures_in(text) for text in set(polymers)}
    for name, kind in (("polymer_mw_kda", float), ("lactide_pct", float), ("end_cap", object)):
        recipes = _filled(recipes, name, np.array([figures[text].get(name) for text in polymers], kind))
    return recipes


def _name_unknown_grades(recipes: Recipes, place: str, remarks: Remarks) -> None:
    polymers = _polymers(recipes)
    weights = recipes.get("polymer_mw_kda", np.full(len(polymers), np.nan))
    unweighed = {text for text, weight in zip(polymers, weights, strict=False) if np.isnan(weight)}
    codes = sorted(text for text in unweighed if re.search(r"\d", text))
    if codes:
        remarks.losses.append(f"{place}: no weight is known for the polymer {listed(codes)}. Give it in a column.")


def _filled(recipes: Recipes, name: str, values: NDArray[Any]) -> Recipes:
    """The same object where there was no gap to fill. An impossible value fills none."""
    quantity = QUANTITIES.get(name)
    if quantity:
        values = np.where((values >= quantity.low) & (values <= quantity.high), values, np.nan)
    is_gap = pd.isna(recipes[name]) if name in recipes else np.ones(len(values), bool)
    if not (is_gap & pd.notna(values)).any():
        return recipes
    return {**recipes, name: np.where(is_gap, values, recipes.get(name, values))}
