"""What a reader must know of the inputs that a model was given."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd

from depotlab.chemistry.drugs import known_drugs
from depotlab.core.formulations import IDENTIFIERS
from depotlab.core.learning.encoding import Encoder, Input, NumberInput
from depotlab.core.result import listed
from depotlab.experiment.forms import DosageForm, main_form

# A value that is the training extreme, rounded, is not outside the range.
ROUNDING = 1e-4


def input_notes(recipes: pd.DataFrame, encoder: Encoder, also_used: Iterable[str] = ()) -> list[str]:
    """Name the inputs that are outside the training range, missing or ignored, and drugs that are not known."""
    notes = []
    for item in encoder.inputs:
        notes += _unseen_notes(recipes, item)
    notes += _missing_notes(recipes, encoder)
    notes += _ignored_notes(recipes, {*encoder.names, *IDENTIFIERS, "polymer", "dosage_form", "status", *also_used})
    if "drug_mw" in encoder.names:
        notes += _unknown_drug_notes(recipes)
    return notes


def _unseen_notes(recipes: pd.DataFrame, item: Input) -> list[str]:
    if item.name not in recipes or recipes[item.name].isna().all():
        return []
    column = recipes[item.name]
    if isinstance(item, NumberInput):
        values = item.numbers(column)
        is_unseen = (values < item.low - ROUNDING * abs(item.low)) | (values > item.high + ROUNDING * abs(item.high))
        problem = f"is outside the training range ({item.low:.4g} to {item.high:.4g})"
    else:
        values = column.to_numpy()
        is_unseen = np.isnan(item.encode(column)[:, 0]) & column.notna().to_numpy()
        problem = f"was not seen in training ({listed(item.levels)}), and counts as missing,"
    names = recipes["formulation"].to_numpy(object)[is_unseen]
    found = [f"{name} ({_short(value)})" for name, value in zip(names, values[is_unseen], strict=True)]
    is_diameter = item.name == "particle_size_um" and main_form(recipes["dosage_form"]) == DosageForm.ROD
    return [f"{'The diameter' if is_diameter else item.name} {problem} for {listed(found)}."] if found else []


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _missing_notes(recipes: pd.DataFrame, encoder: Encoder) -> list[str]:
    """One note for each set of formulations that lack the same inputs."""
    names = recipes["formulation"].to_numpy(object)
    stated = recipes["dosage_form"].to_numpy(object)
    forms = {form: stated == form for form in DosageForm if form.lacks}
    missing_from: dict[str, list[str]] = {}
    for column in encoder.names:
        is_missing = recipes[column].isna().to_numpy() if column in recipes else np.ones(len(names), bool)
        for form, is_of_form in forms.items():
            if column in form.lacks:
                is_missing = is_missing & ~is_of_form
        lacking = names[is_missing]
        if len(lacking):
            missing_from.setdefault(listed(lacking), []).append(column)
    return [f"Not given for {who}: {listed(columns, 12)}." for who, columns in missing_from.items()]


def _ignored_notes(recipes: pd.DataFrame, used: set[str]) -> list[str]:
    ignored = [str(name) for name in recipes if name not in used and recipes[name].notna().any()]
    if not ignored:
        return []
    return [f"The model ignores {listed(ignored, 12)}: none of the curves that it learned from differ there."]


def _unknown_drug_notes(recipes: pd.DataFrame) -> list[str]:
    if "drug" not in recipes or not recipes["drug_mw"].hasnans:
        return []
    unknown = list(recipes["drug"][recipes["drug_mw"].isna()].dropna().unique())
    if not unknown:
        return []
    close = get_close_matches(str(unknown[0]).casefold(), known_drugs(), n=1, cutoff=0.8)
    hint = f' Did you mean "{close[0]}"?' if close else " For a protein, give protein_kda."
    return [f"No structure is known for {listed(unknown)}: give it in a smiles column.{hint}"]
