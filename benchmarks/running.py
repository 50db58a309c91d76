"""Score forecasts of RUNNING batches, in SIMULATED laboratories whose depots lag before they erode.

Six batches were started together, beside none, two or six that have finished. Every row is scored on their points
after day 28: mean absolute error in points of release, and the share inside the 90% band. "day 0" has their recipes
alone.
More days of data should not make a forecast worse.
"""

from typing import ClassVar

import numpy as np
import pandas as pd
import virtual_lab

DAYS = np.array([1, 3, 7, 10, 14, 17, 21, 25, 28, 32, 35, 42, 49, 56, 70, 84.0])
RUNNING = 6
ROWS = [(0, 0), (0, 7), (0, 14), (0, 21), (0, 28), (2, 14), (6, 14)]
COMMON = {"drug": "risperidone", "drug_mw": 410.5, "drug_tpsa": 64.2, "drug_logp": 3.59, "method": "O/W"}


class LagLab(virtual_lab.Lab):
    vary: ClassVar = {
        "polymer_mw_kda": {"min": 40, "max": 140},
        "lactide_pct": [65, 75, 85],
        "drug_polymer_ratio": {"min": 0.3, "max": 0.8},
        "polymer_conc_pct": {"min": 10, "max": 25},
        "stir_rpm": {"min": 500, "max": 1400},
    }

    def truth(self, recipes, noise):
        g, c = self.gain, self.level
        weight, lactide, ratio, conc, stir = (2 * self.encoded(recipes) - 1).T
        size = 0.2 * c[0] - 0.4 * g[0] * stir + 0.25 * g[1] * conc + 0.05 * noise[0]
        kept = 2 + 0.3 * c[1] + 0.3 * g[2] * conc - 0.3 * g[3] * ratio + 0.1 * noise[1]
        burst = 0.03 * np.exp(0.5 * c[2] + 0.4 * g[4] * ratio - 0.5 * g[5] * size + 0.15 * noise[2])
        middle = 30 * np.exp(
            0.25 * c[3] + 0.15 * g[6] * weight + 0.22 * g[7] * lactide - 0.1 * g[8] * ratio + 0.05 * noise[3]
        )
        seeping = 0.07 * np.exp(0.6 * c[4]) * np.sqrt(np.minimum(DAYS / middle[:, None], 1))
        eroded = np.exp(-0.69 * np.exp((middle[:, None] - DAYS) / (0.14 * np.exp(0.25 * c[5]) * middle[:, None])))
        early = burst[:, None] * -np.expm1(-DAYS / 0.4) + seeping
        return 80 * np.exp(size), 100 / (1 + np.exp(-kept)), (96 + 2 * np.tanh(c[7])) * (early + (1 - early) * eroded)


def score(product, lab, finished, day):
    made, release = lab.make(lab.recipes(finished + RUNNING))
    names = [f"B{row + 1}" for row in range(len(made))]
    points = pd.DataFrame(
        {
            "formulation": np.repeat(names, len(DAYS)),
            "time_days": np.tile(DAYS, len(made)),
            "release_pct": release.ravel(),
        }
    )
    is_seen = points.formulation.isin(names[:finished]) | (points.time_days <= day)
    measured = points[is_seen] if is_seen.any() else None
    frame = product.predict(made.assign(formulation=names, **COMMON), DAYS, measured).to_frame()
    later = (
        points[~is_seen & (points.time_days > 28)]
        .rename(columns={"release_pct": "truth"})
        .merge(frame, on=["formulation", "time_days"])
    )
    truth = later.truth.clip(0, 100)
    return {
        "mae": (later.release_pct - truth).abs().mean(),
        "coverage_90": truth.between(later.lower_pct, later.upper_pct).mean(),
        "band_width": (later.upper_pct - later.lower_pct).mean(),
    }


def run(product, seed):
    """A row of scores for each number of finished batches and day."""
    rows = {}
    for finished, day in ROWS:
        labs = [score(product, LagLab([seed, number]), finished, day) for number in range(virtual_lab.LABS)]
        rows[f"{finished} finished, day {day}"] = pd.DataFrame(labs).mean()
    return pd.DataFrame(rows).T
