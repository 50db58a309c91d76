"""Which curve a point belongs to, where a batch is tested in several ways."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools
from depotlab.core.columns import numbers_of
from depotlab.core.conditions import Conditions, condition_keys, curve_numbers
from depotlab.core.curves import Curve
from depotlab.core.formulations import ACCELERATED, TOLERANCES, USUAL_CONDITIONS
from depotlab.experiment.usual import differing

HOT_ABOVE_C = USUAL_CONDITIONS["temperature_c"] + TOLERANCES["temperature_c"]


def are_accelerated(points: pd.DataFrame, recipes: pd.DataFrame) -> Bools:
    """Points that are marked so, and hot ones. Where every test is hot, that is the laboratory's real time."""
    test_types = points["test_type"] if "test_type" in points else pd.Series(np.nan, points.index)
    is_marked: Bools = (test_types == ACCELERATED).to_numpy(bool)
    if "temperature_c" not in points:
        return is_marked
    is_cool = ~is_marked & ~(_or_as_in_recipe(points, recipes, "temperature_c") > HOT_ABOVE_C)
    is_hot = (numbers_of(points, "temperature_c") > HOT_ABOVE_C) & test_types.isna().to_numpy()
    return is_marked | is_hot if is_cool.any() else is_marked


def harmonised(points: pd.DataFrame, recipes: pd.DataFrame) -> pd.DataFrame:
    """The points of one batch in one test all get the same conditions: those that were stated first.

    Figures within `TOLERANCES` are one test. What a point does not state is as its recipe says, or else as usual.
    """
    keys = condition_keys(points)
    if not keys or points.empty:
        return points
    for key in recipes.columns.intersection(keys):
        is_stated_in_batch = points[key].notna().groupby(points["formulation"]).transform("any")
        points = points.assign(**{key: _or_as_in_recipe(points, recipes, key).where(is_stated_in_batch)})

    numbers = curve_numbers(points)
    curves = points[["formulation", *keys]].groupby(numbers).first()
    tests: list[int] = []
    firsts: dict[str, dict[int, Conditions]] = {}
    for row, is_accelerated in zip(curves.to_dict("records"), are_accelerated(curves, recipes), strict=True):
        own = {**USUAL_CONDITIONS, **{key: row[key] for key in keys if not pd.isna(row[key])}}
        own |= {"test_type": ACCELERATED} if is_accelerated else {}
        earlier = firsts.setdefault(row["formulation"], {})
        alike = [test for test, other in earlier.items() if other.keys() == own.keys() and not differing(other, own)]
        tests.append(alike[0] if alike else len(tests))
        earlier.setdefault(tests[-1], own)
    agreed = points[keys].groupby(np.array(tests)[numbers]).transform("first")
    return points.assign(**{key: agreed[key] for key in keys})


def curves_under(conditions: Conditions, curves: Iterable[Curve]) -> list[Curve]:
    """Those that had all of some conditions."""
    tests = {curve: {**USUAL_CONDITIONS, **curve.conditions} for curve in curves}
    return [curve for curve, own in tests.items() if conditions.keys() <= own.keys() and not differing(conditions, own)]


def points_under(conditions: Conditions, points: pd.DataFrame) -> pd.DataFrame:
    """Less the points under other conditions. A table that has no point under some condition is not held to it."""
    for key in points.columns.intersection(list(conditions)):
        wanted = conditions[key]
        if pd.api.types.is_numeric_dtype(points[key]):
            is_wanted = (points[key] - pd.to_numeric(wanted, errors="coerce")).abs() <= TOLERANCES.get(key, 1e-9)
        else:
            is_wanted = points[key] == wanted
        says_nothing = points[key].isna() & ~points["formulation"].isin(points["formulation"][is_wanted])
        points = points[is_wanted | says_nothing] if is_wanted.any() else points
    return points


def _or_as_in_recipe(points: pd.DataFrame, recipes: pd.DataFrame, key: str) -> pd.Series:
    if key not in recipes:
        return points[key]
    return points[key].where(points[key].notna(), points["formulation"].map(recipes.set_index("formulation")[key]))
