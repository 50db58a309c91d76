"""Tables of implants, under their usual headers."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.implant.catalogue import key_of

_OTHER_HEADERS = {
    "formulation": ["implant", "batch", "name"],
    "drug": ["API"],
    "wall_um": ["wall thickness (µm)"],
    "diameter_mm": ["outer diameter (mm)", "OD (mm)"],
    "load_mg": ["drug load (mg)", "loading (mg)"],
    "drug_mw": ["MW", "MW (Da)", "MW (g/mol)", "molecular weight"],
    "logp": ["drug_logp"],
    "solubility_mg_per_ml": ["solubility (mg/mL)", "CsE", "CsE (mg/mL)"],
    "pbs_solubility_mg_per_ml": ["PBS solubility (mg/mL)", "CsP", "CsP (mg/mL)"],
    "rate_ug_per_day": ["rate (µg/day)", "release rate (µg/day)"],
    "dk_mm2_per_day": ["Dk (mm2/day)", "Dk (mm²/day)"],
}


def numeric_columns(table: pd.DataFrame, label: str, needed: Sequence[str], optional: Sequence[str]) -> pd.DataFrame:
    """A text column and some numeric ones, under the product's names. The needed ones may have no gaps."""
    name_of = {}
    for name in (label, *needed, *optional):
        for header in (name, *_OTHER_HEADERS.get(name, [])):
            name_of[_key(header)] = name
    found = pd.DataFrame({name_of[_key(header)]: table[header] for header in table.columns if _key(header) in name_of})
    for name in (label, *needed):
        if name not in found:
            raise InputError(f"The table has no column {name}. Its columns are: {', '.join(table.columns[:30])}.")

    _refuse_any(found[label], found[label].isna(), "name")
    found[label] = found[label].map(lambda item: f"{item:g}" if isinstance(item, float) else str(item))
    for name in (*needed, *optional):
        if name in found:
            numbers = pd.to_numeric(found[name], errors="coerce")
            is_allowed_gap = found[name].isna() & (name in optional)
            _refuse_any(found[name], numbers.isna() & ~is_allowed_gap, "number")
            found[name] = numbers
    return found


def _key(header: str) -> str:
    return key_of(header.replace("µ", "u").replace("μ", "u"))


def _refuse_any(column: "pd.Series[Any]", is_bad: "pd.Series[bool]", expected: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        cell = column.iloc[row]
        shown = "empty" if pd.isna(cell) else f'"{cell}"'
        raise InputError(f"{column.name} is {shown} in row {row + 1} under the header, expected a {expected}.")
