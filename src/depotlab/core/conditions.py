"""The conditions of a test, by which one batch may have several curves, and the names of those curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Ints, Objects
from depotlab.core.formulations import USUAL_CONDITIONS

Conditions = Mapping[str, Any]
"""Numbers or text, by their columns' keys. A condition that is not stated is absent."""

SAMPLE_COLUMNS = (
    "formulation",
    "time_days",
    "release_pct",
    "replicate",
    "sd_pct",
    "plasma_ng_per_ml",
    "below_loq",
    "subject",
    "dose_mg",
)
"""Every other column of a tidy table of release or plasma levels is a condition."""
SEPARATOR = " / "

_WORDINGS = {
    "temperature_c": "{} °C",
    "medium_ph": "pH {}",
    "enhancer_pct": "{}% surfactant",
    "storage_months": "{} months",
}


def condition_keys(points: pd.DataFrame) -> list[str]:
    """The columns of a tidy table that hold conditions."""
    return [str(key) for key in points if key not in SAMPLE_COLUMNS]


def condition_text(key: str, value: Any) -> str:
    """A condition as it stands in a curve's name: 45 °C, pH 5.5, PBS, or "Shaking (rpm) 50"."""
    if isinstance(value, str):
        return value
    if key == "storage_months" and value == 1:
        return "1 month"
    number = f"{value:.12g}"
    return _WORDINGS[key].format(number) if key in _WORDINGS else f"{key} {number}"


def curve_numbers(points: pd.DataFrame) -> Ints:
    """For each point, its curve, from 0 in order of appearance. A condition that is not stated is the usual one."""
    numbers = pd.factorize(points["formulation"])[0]
    for key in condition_keys(points):
        stated = points[key]
        if key in USUAL_CONDITIONS:
            stated = stated.mask(stated == USUAL_CONDITIONS[key])
        codes, values = pd.factorize(stated)
        numbers = pd.factorize(numbers * (len(values) + 1) + codes + 1)[0]
    return numbers


def curve_table(points: pd.DataFrame, numbers: Ints) -> pd.DataFrame:
    """For each of the `curve_numbers`, its batch under `formulation`, and its conditions. The index is its name.

    A batch's only curve has the batch's name. Several are named for what differs, as in "F1 / 45 °C".
    """
    keys = condition_keys(points)
    if not keys:
        batches = pd.Index(points["formulation"].unique())
        return pd.DataFrame({"formulation": batches}, batches)
    curves = points[["formulation", *keys]].groupby(numbers).first()
    names: Objects = curves["formulation"].to_numpy(object, copy=True)
    rows = np.flatnonzero(curves["formulation"].duplicated(keep=False))
    if len(rows):
        several = curves.iloc[rows]
        differs = several.groupby("formulation")[keys].transform("nunique", dropna=False) > 1
        for row, values, tells in zip(rows, several[keys].to_numpy(object), differs.to_numpy(), strict=True):
            telling = [(key, value) for key, value, flag in zip(keys, values, tells, strict=True) if flag]
            words = ", ".join(condition_text(key, value) for key, value in telling if not pd.isna(value))
            names[row] += f"{SEPARATOR}{words}" if words else ""
    return curves.set_axis(pd.Index(names))


def with_curve_names(points: pd.DataFrame) -> pd.DataFrame:
    """A tidy table in which `formulation` names the curve, so that nothing that groups by it pools two."""
    if not condition_keys(points):
        return points
    numbers = curve_numbers(points)
    return points.assign(formulation=curve_table(points, numbers).index[numbers])
