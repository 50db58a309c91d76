"""Joining new rows to the saved ones."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools
from depotlab.core.conditions import condition_keys, curve_numbers
from depotlab.core.formulations import DEPENDENTS
from depotlab.design.shelf import polymer_key
from depotlab.projects.conditions import harmonised

# A day that was typed, and one worked out from hours, agree to about a minute.
DAY_DECIMALS = 3


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The rows of both. An empty table has no say in the columns' types."""
    return pd.concat([table for table in (first, second) if len(table)] or [first], ignore_index=True)


def recipes_with(saved: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A recipe in both takes the new table's columns, and keeps those of its others that still hold."""
    unmentioned = saved.drop(columns=new.columns.drop("formulation"), errors="ignore")
    merged = new.merge(unmentioned, how="left", on="formulation")
    before = saved.set_index("formulation").reindex(new["formulation"])
    for name in DEPENDENTS.keys() & set(new) & set(before):
        # A drug in another letter case is the same drug, and a grade with its brand the same grade.
        key = polymer_key if name in ("drug", "polymer") else lambda value: value
        changed = [not pd.isna(old) and key(old) != key(now) for old, now in zip(before[name], new[name], strict=True)]
        merged.loc[changed, unmentioned.columns.intersection(list(DEPENDENTS[name]))] = None
    order = list(dict.fromkeys([*saved["formulation"], *new["formulation"]]))
    latest = stacked(saved, merged).drop_duplicates("formulation", keep="last").set_index("formulation")
    return latest.loc[order].reset_index()


def covered(saved: pd.DataFrame, new: pd.DataFrame, recipes: pd.DataFrame, *also: str) -> Bools:
    """Which saved points share a new one's curve, day and replicate. A point with no replicate stands for them all."""
    both = harmonised(stacked(saved, new), recipes)
    keys = both.reindex(columns=["time_days", *also, "replicate"]).round(DAY_DECIMALS)
    keys = keys.assign(curve=curve_numbers(both), replicate=keys["replicate"].astype(object).fillna("").astype(str))
    rows = np.arange(len(saved))
    pairs = keys.iloc[rows].assign(row=rows).merge(keys.iloc[len(saved) :], on=["curve", "time_days", *also])
    ours = pairs["replicate_x"]
    theirs = pairs["replicate_y"]
    return np.isin(rows, pairs["row"][(ours == theirs) | (ours == "") | (theirs == "")])


def replaced_levels(saved: pd.DataFrame, new: pd.DataFrame) -> Bools:
    """Which saved plasma levels are of a new one's formulation, and not of another analyte or the like."""
    keys = [key for key in condition_keys(new) if key in saved]
    rows = np.arange(len(saved))
    arms = new[["formulation", *keys]].drop_duplicates()
    pairs = saved[["formulation", *keys]].assign(row=rows).merge(arms, on="formulation", suffixes=("", " new"))
    for key in keys:
        pairs = pairs[(pairs[key] == pairs[f"{key} new"]) | pairs[key].isna() | pairs[f"{key} new"].isna()]
    return np.isin(rows, pairs["row"])


def on_day(points: pd.DataFrame, day: float) -> "pd.Series[bool]":
    """Which points are of that day."""
    return points["time_days"].round(DAY_DECIMALS) == round(day, DAY_DECIMALS)
