"""How loading, the drug-to-polymer ratio and encapsulation are tied together."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats

RATIO, LOADING, ENCAPSULATION = TIED = ("drug_polymer_ratio", "loading_pct", "encapsulation_pct")


def loading_pct(ratio: Floats, encapsulation_pct: Floats) -> Floats:
    """The encapsulated share of the drug that was weighed in, as a percentage of the particles."""
    return encapsulation_pct * ratio / (1 + ratio)


def drug_polymer_ratio(loading: Floats, encapsulation_pct: Floats) -> Floats:
    """The ratio to weigh in for a loading; NaN where none can give it."""
    return loading / np.where(encapsulation_pct > loading, encapsulation_pct - loading, np.nan)


def moved_together(recipe: pd.DataFrame, changed: pd.DataFrame, name: str) -> pd.DataFrame:
    """`changed` is one `recipe` with other values of `name`. A new loading moves the ratio; the others move loading."""
    if name not in TIED or not {RATIO, LOADING} <= set(recipe):
        return changed

    def tied(table: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        ratio, loading, encapsulation = table.reindex(columns=TIED).to_numpy(float, na_value=np.nan).T
        return ratio, loading, np.nan_to_num(encapsulation, nan=100)

    (old_ratio, old_loading, old_encapsulation), (ratio, loading, encapsulation) = tied(recipe), tied(changed)
    # Reported figures seldom balance exactly, and the recipe's own discrepancy is kept.
    with np.errstate(all="ignore"):
        discrepancy = np.nan_to_num(old_loading / loading_pct(old_ratio, old_encapsulation), nan=1, posinf=1)
    if name == LOADING:
        return changed.assign(drug_polymer_ratio=drug_polymer_ratio(loading, discrepancy * encapsulation))
    return changed.assign(loading_pct=np.minimum(discrepancy * loading_pct(ratio, encapsulation), 100))
