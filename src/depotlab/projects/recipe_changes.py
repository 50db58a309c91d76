"""Changing one input of a recipe, and what that does to the columns that depend on it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from depotlab.chemistry.drugs import UnknownRatioError, smiles_of
from depotlab.chemistry.grades import PLGA, polymer_family
from depotlab.core.formulations import DEPENDENTS, POLYMER_FIGURES, label_of
from depotlab.core.mass_balance import LOADING, TIED, moved_together
from depotlab.core.names import plain_spelling
from depotlab.core.result import cell_text
from depotlab.design.shelf import polymer_figures, polymer_key

Recipe = Mapping[str, Any]
"""The values that are stated. A value of None, in a change, takes one away."""

# Lots of one grade differ in weight by less than this factor.
LOT_WEIGHT_FACTOR = 1.5


def corrected(recipe: Recipe, column: str, value: Any, batches: pd.DataFrame) -> dict[str, Any]:
    """A batch that was made, with one value put right. What else was recorded of it stays.

    The exception is another polymer or another known drug, which cannot have the figures of the last.
    """
    changes = {column: value}
    if column == "polymer" and _is_another_polymer(recipe.get(column), value):
        figures = polymer_figures(value, batches)
        if (
            column not in recipe
            and polymer_family(value) == PLGA
            and all(_fits_polymer(name, recipe.get(name), figures) for name in POLYMER_FIGURES)
        ):
            # A first name for a polymer whose figures were given leaves the lot's own.
            changes |= {name: figure for name, figure in figures.items() if name not in recipe}
        elif figures or polymer_family(value) != PLGA:
            changes |= dict.fromkeys(POLYMER_FIGURES) | figures
    if column == "drug" and _is_another_known_drug(recipe.get(column), value):
        changes |= dict.fromkeys(DEPENDENTS[column])
    return _stated({**recipe, **changes})


def varied(recipe: Recipe, column: str, value: Any, batches: pd.DataFrame) -> dict[str, Any]:
    """A recipe yet to be made, which differs from another in one input. Whatever depends on that input follows."""
    changes = {column: value}
    if column == "polymer":
        if _is_another_polymer(recipe.get(column), value):
            changes |= dict.fromkeys(POLYMER_FIGURES) | polymer_figures(value, batches)
    elif column in POLYMER_FIGURES:
        if "polymer" in recipe and not _fits_polymer(column, value, polymer_figures(recipe["polymer"], batches)):
            changes["polymer"] = None
    elif column in TIED:
        changes |= _balanced(recipe, column, value)
    elif plain_spelling(str(recipe.get(column))) != plain_spelling(str(value)) or column == "smiles":
        changes |= dict.fromkeys(DEPENDENTS.get(column, ()))
    return _stated({**recipe, **changes})


def side_effects(before: Recipe, after: Recipe, edited: Mapping[str, Any]) -> list[str]:
    """In sentences, what became of the columns that depend on the `edited` ones."""
    changed = [column for column in edited if before.get(column) != after.get(column)]
    dependents = dict.fromkeys(name for column in changed for name in DEPENDENTS.get(column, ()))
    notes = []
    for name in dependents:
        if name in edited or (name not in before and name not in after):
            continue
        if name not in after:
            notes.append(f"{label_of(name)} no longer holds, and is empty.")
        elif before.get(name) != after[name]:
            notes.append(f"{label_of(name)} is now {cell_text(after[name])}.")
        else:
            notes.append(f"{label_of(name)} stays {cell_text(after[name])}.")
    return notes


def _stated(recipe: Recipe) -> dict[str, Any]:
    return {name: value for name, value in recipe.items() if not pd.isna(value)}


def _is_another_polymer(old: str | None, new: str | None) -> bool:
    return new is not None and (old is None or polymer_key(old) != polymer_key(new))


def _is_another_known_drug(old: str | None, new: str | None) -> bool:
    """A name that is not known may be a code or a slip for the same drug."""
    old_structure = _structure(old)
    new_structure = _structure(new)
    return bool(old_structure and new_structure and old_structure != new_structure)


def _structure(drug: str | None) -> str | None:
    try:
        return smiles_of(drug) if drug else None
    except UnknownRatioError:
        return None


def _fits_polymer(column: str, value: Any, figures: Recipe) -> bool:
    if column not in figures or value is None:
        return True
    if column == "polymer_mw_kda":
        return bool(1 / LOT_WEIGHT_FACTOR <= value / figures[column] <= LOT_WEIGHT_FACTOR)
    return bool(value == figures[column])


def _balanced(recipe: Recipe, column: str, value: Any) -> dict[str, Any]:
    """The other two of ratio, loading and encapsulation, by the mass balance."""
    if value is None or column not in recipe:
        return {} if column == LOADING else {LOADING: None}
    tied = pd.DataFrame([{name: recipe[name] for name in TIED if name in recipe}])
    moved = moved_together(tied, tied.assign(**{column: value}), column).iloc[0]
    return {
        str(name): float(f"{figure:.4g}")
        for name, figure in moved.items()
        if figure != tied[name].iloc[0] and name != column
    }
