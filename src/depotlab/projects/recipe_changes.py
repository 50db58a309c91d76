"""Changing one input of a recipe. Figures that are worked out follow by themselves; given ones may no longer hold."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from depotlab.chemistry import grades
from depotlab.chemistry.drugs import UnknownRatioError, smiles_of
from depotlab.core.formulations import DEPENDENTS, POLYMER_FIGURES, label_of
from depotlab.core.mass_balance import LOADING, RATIO, TIED, moved_together
from depotlab.core.names import plain_spelling
from depotlab.core.result import cell_text
from depotlab.design.shelf import polymer_figures, polymer_key
from depotlab.experiment import Experiment
from depotlab.experiment.derived import own_sources
from depotlab.projects.project import figures_in, stated

Recipe = Mapping[str, Any]
"""The values that are given. A value of None, in a change, takes one away."""

# Lots of one grade differ in weight by less than this factor.
LOT_WEIGHT_FACTOR = 1.5


def corrected(recipe: Recipe, column: str, value: Any, batches: pd.DataFrame) -> dict[str, Any]:
    """A batch that was made, with one value put right. What else was recorded of it stays.

    The exception is another polymer or another known drug, which cannot have the figures of the last.
    """
    changes = {column: value}
    if column == "polymer" and _is_another_polymer(recipe.get(column), value):
        figures = polymer_figures(value, batches)
        fits = grades.polymer_family(value) == grades.PLGA and _fits_polymer(recipe, figures)
        # A first name for the lot, or a code that says nothing, leaves the lot's own figures.
        if not fits or (figures and column in recipe):
            changes |= _lots_figures(value, batches)
    if column == "drug" and _is_another_known_drug(recipe.get(column), value):
        changes |= dict.fromkeys(DEPENDENTS[column])
    return stated({**recipe, **changes})


def varied(recipe: Recipe, column: str, value: Any, batches: pd.DataFrame) -> dict[str, Any]:
    """A recipe yet to be made, which differs from another in one input. Whatever contradicts that input gives way."""
    sources = own_sources(pd.DataFrame([recipe]))
    followers = [figure for figure in sources if column in sources[figure]]
    changes = dict.fromkeys([*followers, *sources.get(column, ())])
    if column == "polymer" and _is_another_polymer(recipe.get(column), value):
        changes |= {source: None for figure in POLYMER_FIGURES for source in sources.get(figure, ())}
        changes |= _lots_figures(value, batches)
    if column in ("drug", "smiles") and plain_spelling(str(recipe.get(column))) != plain_spelling(str(value)):
        changes |= dict.fromkeys(DEPENDENTS[column])
    changed = stated({**recipe, **changes, column: value})

    moved = [column, *followers]
    if "polymer" in changed and set(moved) & set(POLYMER_FIGURES):
        unnamed = with_figures({name: given for name, given in changed.items() if name != "polymer"})
        if not _fits_polymer({name: unnamed.get(name) for name in moved}, polymer_figures(changed["polymer"], batches)):
            # The name goes, and the figures that it gave stay.
            kept = {name: figure for name, figure in with_figures(recipe).items() if name in POLYMER_FIGURES}
            changed = stated({**kept, **changed, **dict.fromkeys(followers), "polymer": None})
    return _balanced(recipe, changed, column) if set(moved) & set(TIED) else changed


def with_figures(recipe: Recipe) -> dict[str, Any]:
    """With those that are worked out."""
    return stated(figures_in(Experiment.of(pd.DataFrame([{"formulation": "", **recipe}]))).to_dict("records")[0])


def side_effects(before: Recipe, after: Recipe, edited: Collection[str]) -> list[str]:
    """In sentences, what became of the figures that follow from the `edited` columns."""
    changed = [column for column in edited if before.get(column) != after.get(column)]
    dependents = [name for column in changed for name in DEPENDENTS.get(column, ())]
    dependents += [name for name, sources in own_sources(pd.DataFrame([after])).items() if set(sources) & set(changed)]
    was = with_figures(before)
    now = with_figures(after)
    notes = []
    for name in dict.fromkeys([*dependents, *was, *now]):
        if name in edited and (name in after or name not in now):
            continue
        if name in was and name not in now:
            notes.append(f"{label_of(name)} no longer holds, and is empty.")
        elif was.get(name) != now.get(name):
            notes.append(f"{label_of(name)} is now {cell_text(now[name])}.")
        elif name in dependents and name in after:
            notes.append(f"{label_of(name)} stays {cell_text(now[name])}, as it was given.")
    return notes


def _lots_figures(polymer: str, batches: pd.DataFrame) -> dict[str, Any]:
    """Those of the laboratory's latest batch of it, where its name does not give them anyway."""
    named = grades.figures_in(polymer)
    figures = polymer_figures(polymer, batches)
    return {name: None if figures.get(name) == named.get(name) else figures[name] for name in POLYMER_FIGURES}


def _is_another_polymer(old: str | None, new: str | None) -> bool:
    return new is not None and (old is None or polymer_key(old) != polymer_key(new))


def _is_another_known_drug(old: str | None, new: str | None) -> bool:
    """A name that is not known may be a code or a slip for the same drug."""
    try:
        structures = {smiles_of(drug or "") for drug in (old, new)}
    except UnknownRatioError:
        return False
    return len(structures) == 2 and all(structures)


def _fits_polymer(recipe: Recipe, figures: Recipe) -> bool:
    shared = figures.keys() & stated(recipe).keys()
    factor = recipe["polymer_mw_kda"] / figures["polymer_mw_kda"] if "polymer_mw_kda" in shared else 1
    are_others_alike = all(recipe[name] == figures[name] for name in shared - {"polymer_mw_kda"})
    return are_others_alike and 1 / LOT_WEIGHT_FACTOR <= factor <= LOT_WEIGHT_FACTOR


def _balanced(recipe: Recipe, changed: dict[str, Any], column: str) -> dict[str, Any]:
    """A given loading moves with the ratio and the encapsulation, and a given ratio with the loading."""
    follower = RATIO if column == LOADING else LOADING
    if follower not in changed:
        return changed
    was, now = (pd.DataFrame([with_figures(each)]).reindex(columns=TIED) for each in (recipe, changed))
    if was.equals(now):
        return changed
    if not was.isna().equals(now.isna()):
        return changed if column == LOADING else stated({**changed, LOADING: None})
    figure = moved_together(was, now, LOADING if column == LOADING else RATIO)[follower].iloc[0]
    return stated({**changed, follower: float(f"{figure:.4g}")})
