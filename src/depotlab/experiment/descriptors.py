"""A drug's descriptors, from its name, its structure or its sequence."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of
from depotlab.chemistry.drugs import UnknownRatioError, smiles_of
from depotlab.chemistry.proteins import mass_kda_and_pi, protein_named
from depotlab.core.arrays import Floats
from depotlab.core.columns import numbers_of, texts_of
from depotlab.core.errors import InputError
from depotlab.core.formulations import DESCRIPTORS


def with_descriptors(recipes: pd.DataFrame) -> pd.DataFrame:
    """Fill gaps only: a given descriptor wins over the SMILES, and a given SMILES over the drug's name.

    A sequence gives a protein's mass and pI, and so does the name of a common protein."""
    if "sequence" in recipes:
        recipes = _with_protein_figures(recipes)
    if "drug" in recipes:
        recipes = _with_named_proteins(recipes)
    if "smiles" not in recipes and "drug" not in recipes:
        return recipes
    pairs = list(zip(texts_of(recipes, "smiles"), texts_of(recipes, "drug"), strict=True))
    has_weight = np.isfinite(numbers_of(recipes, "drug_mw"))
    structure_of: dict[tuple[str, str], str | None] = {}
    descriptors: dict[str | None, tuple[float, ...]] = {None: (np.nan,) * len(DESCRIPTORS)}
    for row, pair in enumerate(pairs):
        if pair not in structure_of:
            try:
                smiles = structure_of[pair] = pair[0] or _structure_named(pair[1], has_weight[row])
                descriptors[smiles] = descriptors_of(smiles) if smiles else descriptors[None]
            except InputError as error:
                raise InputError(f"{_place(recipes, row)}: {error}") from None
    structures = [structure_of[pair] for pair in pairs]
    computed = np.array([descriptors[smiles] for smiles in structures]).reshape(-1, len(DESCRIPTORS))
    return _gaps_filled(recipes.assign(smiles=np.array(structures, object)), DESCRIPTORS, computed)


def _structure_named(drug: str, has_weight: bool) -> str | None:
    """A salt of unknown ratio needs no structure where the table gives its figures."""
    try:
        return smiles_of(drug)
    except UnknownRatioError:
        if has_weight:
            return None
        raise


def _with_protein_figures(recipes: pd.DataFrame) -> pd.DataFrame:
    computed = np.full((len(recipes), 2), np.nan)
    for row, sequence in enumerate(texts_of(recipes, "sequence")):
        try:
            computed[row] = mass_kda_and_pi(sequence) if sequence else np.nan
        except InputError as error:
            raise InputError(f"{_place(recipes, row)}: {error}") from None
    return _gaps_filled(recipes, ("protein_kda", "protein_pi"), computed)


def _with_named_proteins(recipes: pd.DataFrame) -> pd.DataFrame:
    figures_of = {name: protein_named(str(name)) for name in recipes["drug"].dropna().unique()}
    if not any(figures_of.values()):
        return recipes
    is_described = np.isfinite(numbers_of(recipes, "drug_mw")) | np.array(texts_of(recipes, "smiles"), bool)
    figures = np.array([figures_of.get(name) or (np.nan, np.nan) for name in recipes["drug"]])
    figures[is_described] = np.nan
    return recipes if np.isnan(figures).all() else _gaps_filled(recipes, ("protein_kda", "protein_pi"), figures)


def _gaps_filled(recipes: pd.DataFrame, names: Iterable[str], computed: Floats) -> pd.DataFrame:
    filled = {}
    for name, values in zip(names, computed.T, strict=True):
        given = recipes[name].to_numpy(float, na_value=np.nan) if name in recipes else values
        filled[name] = np.where(np.isnan(given), values, given)
    return recipes.assign(**filled)


def _place(recipes: pd.DataFrame, row: int) -> str:
    name = f' (formulation "{recipes["formulation"].iloc[row]}")' if "formulation" in recipes else ""
    return f"Formulations table, row {row + 1}{name}"
