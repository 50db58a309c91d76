"""The product's own names as people say them."""

import re

from depotlab.core.formulations import label_of

# Longer endings come first.
UNITS = {
    "mm2_per_day": "mm²/day",
    "ug_per_day": "µg/day",
    "pct_per_root_day": "% per root day",
    "pct_per_day": "% per day",
    "pct_at_day_1": "% at day 1",
    "per_day": "per day",
    "mg_per_ml": "mg/mL",
    "ng_per_ml": "ng/mL",
    "l_per_h": "L/h",
    "pct": "%",
    "um": "µm",
    "ml": "mL",
    **{unit: unit for unit in ("days", "h", "mm", "mg")},
}


def words_and_unit(name: str) -> tuple[str, str]:
    """lag_days is "lag" and "days"."""
    ending = next((ending for ending in UNITS if name.endswith(f"_{ending}")), "")
    return name.removesuffix(f"_{ending}").replace("_", " "), UNITS.get(ending, "")


def heading(name: str) -> str:
    """A label for one of the product's names: wall_um is "Wall (µm)". Any other text stays as it is."""
    label = label_of(name)
    if label != name or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return label
    words, unit = words_and_unit(name)
    return words.capitalize() + f" ({unit})" * bool(unit)
