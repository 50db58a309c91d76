"""Values that lie far outside their column, as a slip of the finger or another unit leaves them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats
from depotlab.core.columns import numbers_of
from depotlab.core.formulations import label_of
from depotlab.core.result import listed

FAR_RATIOS = (8.0, 30.0)
"""A value is far out if the step to it is as wide as all the others' span, held within these ratios."""
MIN_OTHERS = 3
MAX_ODD_SHARE = 0.25


def outlier_notes(batches: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """A sentence for each of those columns that has any. The values are used as they are."""
    notes = []
    for key in keys if len(batches) > MIN_OTHERS else ():
        values = numbers_of(batches, key)
        is_odd = _is_far_out(values)
        if is_odd.any():
            others = values[~is_odd]
            odd = [
                f"{value:,.10g} for {name}"
                for name, value in zip(batches["formulation"][is_odd], values[is_odd], strict=True)
            ]
            span = f"{np.nanmin(others):,.10g} to {np.nanmax(others):,.10g}"
            notes.append(f"{label_of(key)} is {listed(odd)}, far outside the other batches' {span}. Check for a typo.")
    return notes


def far_sample_notes(points: pd.DataFrame | None) -> list[str]:
    """Times and levels span decades, so only the highest is doubted, and only after a very wide step."""
    notes = []
    for key, what in (("time_days", "A time of {:,.6g} days"), ("plasma_ng_per_ml", "A level of {:,.6g} ng/mL")):
        if points is None or key not in points or len(points) <= MIN_OTHERS:
            continue
        values = numbers_of(points, key)
        row = int(np.argmax(np.nan_to_num(values)))
        others = values[(values > 0) & (values < values[row])]
        if len(others) >= MIN_OTHERS and values[row] >= FAR_RATIOS[1] * others.max():
            sample = f"{what.format(values[row])} for {points['formulation'].iloc[row]}"
            notes.append(f"{sample} is far above all others, which reach {others.max():,.6g}. Check for a typo.")
    return notes


def _is_far_out(values: Floats) -> Bools:
    """By size, whatever the sign. A zero stands for none, and is never odd."""
    with np.errstate(divide="ignore"):
        logs = np.log(np.abs(values))
    logs[np.isinf(logs)] = np.nan
    # The zeros stand for the lowest level that there is, so that a column with few other values has enough.
    lowest = np.nanmin(logs, initial=np.inf)
    is_odd = _is_far_above(np.where(values == 0, lowest, logs)) if np.isfinite(lowest) else np.zeros(len(logs), bool)
    # A column with both signs passes through zero.
    if not ((values < 0).any() and (values > 0).any()):
        is_odd |= _is_far_above(np.where(is_odd, np.nan, -logs))
    return is_odd


def _is_far_above(logs: Floats) -> Bools:
    rising = np.sort(logs[~np.isnan(logs)])
    least_others = max(MIN_OTHERS, int(np.ceil((1 - MAX_ODD_SHARE) * len(rising))))
    # Each of these may be the highest of the ordinary values.
    tops = rising[least_others - 1 :]
    steps_needed = np.clip(tops[:-1] - rising[:1], *np.log(FAR_RATIOS)) if len(tops) else tops
    is_before_gap = np.diff(tops) >= steps_needed
    return np.asarray(logs > tops[:-1][is_before_gap].min(initial=np.inf))
