"""The polymers that a design may choose from."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from depotlab.chemistry.grades import PLGA, Grade, figures_in, grade_named, grades, polymer_family
from depotlab.core.columns import texts_of
from depotlab.core.errors import InputError
from depotlab.core.formulations import POLYMER_FIGURES
from depotlab.core.learning.encoding import Encoder, TextInput
from depotlab.design.brief import Choices, allows


def polymer_shelf(vary: Mapping[str, Choices], encoder: Encoder, batches: pd.DataFrame) -> pd.DataFrame:
    """`polymer` and its figures; empty where the brief gives figures of its own, or the model has no polymer."""
    trained = trained_polymers(encoder)
    names = vary.get("polymer")
    if not isinstance(names, list):
        has_own_figures = isinstance(vary.get("polymer_mw_kda"), list) or {"polymer_mw_kda", "lactide_pct"} <= {*vary}
        knows_polymers = bool(trained) or "polymer_mw_kda" in encoder.names
        if has_own_figures or not knows_polymers:
            return pd.DataFrame()
        names = trained or _other_polymers(batches) or [grade.name for grade in grades()]
    used = batches.reindex(columns=["polymer", *POLYMER_FIGURES]).dropna(subset="polymer")
    shelf = pd.DataFrame([_polymer(name, trained, used) for name in names])
    for figure in (name for name in POLYMER_FIGURES if name in vary):
        if figure in shelf:
            shelf = shelf[allows(vary[figure], shelf[figure])]
        if figure not in shelf or shelf.empty:
            raise InputError(f"No polymer grade has the {figure} that vary.{figure} asks for.")
    # From fast to slow, roughly, so that neighbours are alike.
    order = [name for name in ("lactide_pct", "polymer_mw_kda", "end_cap") if name in shelf]
    return shelf.drop_duplicates().sort_values(order, ignore_index=True)


def trained_polymers(encoder: Encoder) -> list[str]:
    """The names, where a model knows polymers by name."""
    for item in encoder.inputs:
        if isinstance(item, TextInput) and item.name == "polymer":
            return list(item.levels)
    return []


def _other_polymers(batches: pd.DataFrame) -> list[str]:
    """A laboratory that has used no PLGA is offered its own polymers, and no grades."""
    names = list(dict.fromkeys(filter(None, texts_of(batches, "polymer"))))
    return [] if PLGA in map(polymer_family, names) else names


def _polymer(name: str, trained: Sequence[str], used: pd.DataFrame) -> dict[str, Any]:
    grade = grade_named(name)
    key = polymer_key(name)
    spellings = [level for level in trained if polymer_key(level) == key]
    if not (grade or spellings or key in map(polymer_key, used["polymer"].unique())):
        raise InputError(
            f'vary.polymer holds "{name}", expected a known grade such as "RG 503 H", or a polymer of your own '
            "batches. For another, list polymer_mw_kda and lactide_pct instead."
        )
    return {"polymer": spellings[0] if spellings else grade.name if grade else name, **polymer_figures(name, used)}


def polymer_figures(name: str, batches: pd.DataFrame) -> dict[str, Any]:
    """Lots differ from the maker's figures, so those of the laboratory's latest batch of a polymer come first."""
    used = batches.reindex(columns=["polymer", *POLYMER_FIGURES]).dropna(subset="polymer")
    spellings = [other for other in used["polymer"].unique() if polymer_key(other) == polymer_key(name)]
    own = used[used["polymer"].isin(spellings)]
    figures: dict[str, Any] = figures_in(name)
    for figure in POLYMER_FIGURES:
        if own[figure].count():
            figures[figure] = own[figure].dropna().iloc[-1]
    return {figure: figures[figure] for figure in POLYMER_FIGURES if figure in figures}


def polymer_key(name: object) -> Grade | str:
    """The same for every spelling of one polymer."""
    return grade_named(str(name)) or str(name).strip().casefold()
