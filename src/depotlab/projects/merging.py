"""Joining new rows to the saved ones."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools
from depotlab.core.errors import InputError
from depotlab.core.formulations import DEPENDENTS, TOLERANCES
from depotlab.design.shelf import polymer_key

# A day that was typed, and one worked out from hours, agree to about a minute.
DAY_DECIMALS = 3


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The rows of both. An empty table has no say in the columns' types."""
    return pd.concat([table for table in (first, second) if len(table)] or [first], ignore_index=True)


def recipes_with(saved: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A recipe in both takes the new table's columns, and keeps those of its others that still hold."""
    unmentioned = saved.drop(columns=new.columns.drop("formulation"), errors="ignore")
    merged = new.merge(unmentioned, how="left", on="formulation")
    before = saved.set_index("formulation").reindex(new["formulation"]).reset_index()
    for name in DEPENDENTS.keys() & set(new) & set(before):
        changed = before[name].notna() & ~are_alike(name, before[name], new[name])
        merged.loc[changed, unmentioned.columns.intersection(list(DEPENDENTS[name]))] = None
    order = list(dict.fromkeys([*saved["formulation"], *new["formulation"]]))
    latest = stacked(saved, merged).drop_duplicates("formulation", keep="last").set_index("formulation")
    return latest.loc[order].reset_index().dropna(axis=1, how="all")


def are_alike(column: str, first: pd.Series, second: pd.Series) -> Bools:
    """Row for row. A drug in another letter case is the same drug, and a grade with its brand the same grade."""
    if column in ("drug", "polymer"):
        first, second = first.map(polymer_key), second.map(polymer_key)
    return np.asarray(first.to_numpy(object, na_value=np.nan) == second.to_numpy(object, na_value=np.nan), bool)


def points_with(saved: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """New points replace those that they cover."""
    if "replicate" in new:
        new = new.assign(replicate=new["replicate"].map(str, na_action="ignore"))
    return of_one_test(stacked(saved[~covered(saved, new)], new))


def of_one_test(release: pd.DataFrame) -> pd.DataFrame:
    """An accelerated test of a saved batch is another curve, and must not be mixed into the first."""
    for name in release.columns.intersection([*TOLERANCES]):
        batches = release[name].astype(float).groupby(release["formulation"])
        differs = batches.max() - batches.min() > TOLERANCES[name]
        if differs.any():
            raise InputError(
                f"{differs.idxmax()} has saved points with another {name}. "
                "Add the new ones as an accelerated test, or give them another name."
            )
        release = release.assign(**{name: batches.transform("first")})
    return release


def covered(saved: pd.DataFrame, new: pd.DataFrame, *also: str) -> Bools:
    """Which saved points share a new one's batch, day and replicate. A point with no replicate stands for them all."""
    shared = ["formulation", "time_days", *also]

    def keys(table: pd.DataFrame) -> pd.DataFrame:
        wanted = table.reindex(columns=[*shared, "replicate"]).round(DAY_DECIMALS)
        return wanted.assign(replicate=wanted["replicate"].astype(object).fillna("").astype(str))

    rows = np.arange(len(saved))
    pairs = keys(saved).assign(row=rows).merge(keys(new), on=shared, suffixes=("_saved", "_new"))
    ours = pairs["replicate_saved"]
    theirs = pairs["replicate_new"]
    return np.isin(rows, pairs["row"][(ours == theirs) | (ours == "") | (theirs == "")])


def on_day(points: pd.DataFrame, batch: str, day: float) -> "pd.Series[bool]":
    """Which points are of that batch and day."""
    return (points["formulation"] == batch) & (points["time_days"].round(DAY_DECIMALS) == round(day, DAY_DECIMALS))
