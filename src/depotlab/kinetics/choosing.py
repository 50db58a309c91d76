"""Which of the fitted laws is each curve's best."""

import numpy as np
import pandas as pd

# Assays scatter by a point or two, so a law that misses by less is never passed over.
ASSAY_SCATTER_PCT = 2.5
F_TEST_LEVEL = 0.95
PASSED_OVER = "passed over, as a larger law fits significantly closer"


def best_first(fits: pd.DataFrame) -> pd.DataFrame:
    """Fits in order for each `curve`, with `best` and `delta_aicc`.

    AICc compares only fits to the same points, so the best law is one of those fitted to the most.
    """
    fits = _by_aicc(fits)
    is_overruling = _overrules_aicc(fits)
    was_first = ~fits["curve"].duplicated()
    is_passed_over = was_first & fits["curve"].isin(fits["curve"][is_overruling])
    is_best = is_overruling | (was_first & ~is_passed_over & fits["rmse_pct"].notna())

    same_points = [fits["curve"], fits["points"]]
    best_aicc = fits["aicc"].where(is_best).groupby(same_points).transform("min")
    lowest_aicc = fits["aicc"].groupby(same_points).transform("min")
    fits.insert(4, "best", is_best)
    fits.insert(5, "delta_aicc", fits["aicc"] - best_aicc.fillna(lowest_aicc))
    fits.loc[is_passed_over, "note"] = [f"{PASSED_OVER}; {note}".strip("; ") for note in fits["note"][is_passed_over]]
    return fits.iloc[np.lexsort([~is_best, fits["curve"]])].reset_index(drop=True)


def _by_aicc(fits: pd.DataFrame) -> pd.DataFrame:
    """Where points are too few for AICc, smaller laws come first."""
    keys = fits.assign(
        unfitted=fits["rmse_pct"].isna(),
        size=fits["parameters"].where(fits["aicc"].isna(), 0),
        fewer=-fits["points"],
    )
    order = keys.sort_values(["curve", "unfitted", "fewer", "size", "aicc", "rmse_pct"], kind="stable").index
    return fits.loc[order].reset_index(drop=True)


def _overrules_aicc(fits: pd.DataFrame) -> "pd.Series[bool]":
    """For each curve, mark the first larger law that fits significantly closer than AICc's choice, if there is one.

    On few points, AICc keeps a small law that plainly misses. The test is the extra-sum-of-squares F test.
    """
    from scipy.special import fdtri

    first = fits.groupby("curve")[["points", "parameters", "rmse_pct"]].transform("first")
    is_rival = (fits["points"] == first["points"]) & (fits["parameters"] > first["parameters"]) & fits["aicc"].notna()
    rivals = fits[is_rival & (first["rmse_pct"] > ASSAY_SCATTER_PCT)]
    first = first.loc[rivals.index]

    added_parameters = rivals["parameters"] - first["parameters"]
    freedom = rivals["points"] - rivals["parameters"]
    gain_per_parameter = (first["rmse_pct"] ** 2 - rivals["rmse_pct"] ** 2) / added_parameters
    scatter = rivals["rmse_pct"] ** 2 / freedom
    critical = fdtri(added_parameters, freedom, F_TEST_LEVEL)
    closer = rivals[gain_per_parameter > scatter * critical]
    return pd.Series(fits.index.isin(closer.drop_duplicates("curve").index), fits.index)
