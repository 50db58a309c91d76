"""The measured batches whose recipes are nearest."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from depotlab.core.curves import Curve, days_to_reach
from depotlab.core.learning.encoding import Encoder

COUNT = 3
COLUMNS = ["formulation", "batch", "study", "distance", "day1_pct", "t50_days"]


def nearest_batches(
    encoder: Encoder, recipes: pd.DataFrame, batches: pd.DataFrame, curves: Mapping[str, Curve]
) -> pd.DataFrame:
    """For each recipe, the nearest `batches` that have a curve. Distance is RMS, in training standard deviations."""
    batches = batches[batches["formulation"].isin(list(curves))]
    known = np.nan_to_num(encoder.encode(batches))
    names = batches["formulation"].tolist()
    studies = batches.reindex(columns=["study"])["study"].tolist()
    rows = []
    for name, own in zip(recipes["formulation"], np.nan_to_num(encoder.encode(recipes)), strict=True):
        distances = np.sqrt(((known - own) ** 2).sum(axis=1) / max(len(encoder.inputs), 1))
        nearest = [at for at in np.argsort(distances, kind="stable")[: COUNT + 1] if names[at] != name]
        for at in nearest[:COUNT]:
            curve = curves[names[at]]
            rows.append((name, names[at], studies[at], distances[at], curve.at(1).item(), _t50_days(curve)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _t50_days(curve: Curve) -> float | None:
    days = float(days_to_reach(50, np.append(0, curve.time_days), np.append(0, curve.release_pct)))
    return days if np.isfinite(days) else None
