"""A verdict or advice for each of a laboratory's batches."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.result import chance_text
from depotlab.design.programme import Programme
from depotlab.design.running import Advice, advise, is_sampled, missed_goals, verdict
from depotlab.experiment.statuses import Status
from depotlab.experiment.training_set import release_table
from depotlab.similarity import compare_profiles
from depotlab.similarity.rules import MIN_POINTS

ADVICE_HEADERS = {
    "formulation": "Batch",
    "advice": "Advice",
    "margin": "Margin",
    "f2": "f2",
    "pass_probability": "Chance of passing",
    "last_day": "Measured to day",
    "sample_next_on_day": "Sample next on day",
    "weakest_demand": "Weakest demand",
}


def judge_batches(programme: Programme, seed: int) -> pd.DataFrame:
    """formulation and the fields of `Advice`, row for row with the programme's batches.

    A batch of another drug or test is not judged, and nor is the reference.
    """
    target = programme.target
    f2_of = _measured_f2s(programme.reference, list(programme.curves.values()))
    stated = programme.batches.reindex(columns=[goal.column for goal in target.goals]).to_numpy(float, na_value=np.nan)
    statuses = programme.observations.statuses
    rows = []
    for name, difference, outcomes in zip(programme.observations.names, programme.differences, stated, strict=True):
        advice = Advice(difference, np.nan)
        if not difference:
            curve = programme.curves.get(name)
            if curve and is_sampled(target.days, curve).all() and not np.isnan(outcomes).any():
                advice = verdict(target, target.figures(curve.at(target.days), outcomes)[None], curve, f2_of.get(name))
            elif curve is None and statuses.get(name) == Status.MADE and (missed := missed_goals(target, outcomes)):
                advice = missed
            else:
                advice = advise(target, programme.batch_spread(name), curve, f2_of.get(name), seed)
        rows.append({"formulation": name, **asdict(advice)})
    return pd.DataFrame(rows, columns=["formulation", *(field.name for field in fields(Advice))])


def advice_table(batches: pd.DataFrame) -> pd.DataFrame:
    """Rows of `judge_batches` for reading, without the columns that none of them fills."""
    is_open = batches["advice"].isin(["planned", "continue", "stop", "unclear"])
    is_open &= batches["pass_probability"].notna()
    chances = batches["pass_probability"].map(chance_text).where(is_open, None)
    table = batches.assign(pass_probability=chances)[list(ADVICE_HEADERS)].replace("", None)
    return table.dropna(axis=1, how="all").rename(columns=ADVICE_HEADERS)


def _measured_f2s(reference: Curve | None, curves: Sequence[Curve]) -> dict[str, float]:
    """As `compare` gives them: on the days that a batch shares with the reference, where there are enough."""
    others = [curve for curve in curves if reference and curve.name != reference.name]
    if reference is None or not others:
        return {}
    try:
        scores = compare_profiles(release_table([reference, *others]), reference.name).to_frame()
    except InputError:
        # None shares enough days, so all are judged on their curves, read at the reference's days.
        return {}
    scores = scores[scores["points"] >= MIN_POINTS].reindex(columns=["test", "f2"])
    return dict(zip(scores["test"], scores["f2"], strict=True))
