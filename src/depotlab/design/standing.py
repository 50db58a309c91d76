"""Where each of a laboratory's batches stands against the target."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import reduce

import numpy as np
import pandas as pd

from depotlab.core.arrays import Ints
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.result import chance_text
from depotlab.design.draws import Outlook
from depotlab.design.programme import Programme
from depotlab.design.running import Advice, advise
from depotlab.experiment.training_set import release_table
from depotlab.model.forecast import forecast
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


@dataclass(frozen=True, eq=False)
class Standing:
    """Row for row with the programme's batches."""

    table: pd.DataFrame
    """formulation, and the fields of `Advice`."""
    outlooks: Sequence[Outlook | None]
    """None for a batch that is not judged."""

    @classmethod
    def of(cls, programme: Programme, seed: int) -> "Standing":
        """A batch of another drug or test is not judged, and nor is the reference."""
        names = programme.batches["formulation"].tolist()
        outlook_of = _outlooks(programme)
        f2_of = _measured_f2s(programme.reference, list(programme.curves.values()))
        rows = []
        for name, difference in zip(names, programme.differences, strict=True):
            advice = Advice(difference, np.nan)
            if not difference:
                advice = advise(outlook_of[name], programme.curves.get(name), f2_of.get(name), seed)
            rows.append({"formulation": name, **asdict(advice)})
        table = pd.DataFrame(rows, columns=["formulation", *(field.name for field in fields(Advice))])
        return cls(table, [outlook_of.get(name) for name in names])

    def outlook_of(self, rows: Ints) -> Outlook:
        """Of some judged batches."""
        outlooks: list[Outlook | None] = [self.outlooks[row] for row in rows.tolist()]
        return reduce(Outlook.followed_by, [outlook for outlook in outlooks if outlook is not None])


def advice_table(batches: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Standing.table` for reading, without the columns that none of them fills."""
    is_open = batches["advice"].isin(["planned", "continue", "stop", "unclear"])
    is_open &= batches["pass_probability"].notna()
    chances = batches["pass_probability"].map(chance_text).where(is_open, None)
    table = batches.assign(pass_probability=chances)[list(ADVICE_HEADERS)].replace("", None)
    return table.dropna(axis=1, how="all").rename(columns=ADVICE_HEADERS)


def _outlooks(programme: Programme) -> dict[str, Outlook]:
    judged = programme.batches[np.array(programme.differences, object) == ""]
    if not len(judged):
        return {}
    together = Outlook.of(programme.target, judged, programme.predict(judged.iloc[:0]))
    outlooks = {name: together.take(np.array([row])) for row, name in enumerate(judged["formulation"])}
    curves = [programme.curves[name] for name in outlooks if name in programme.curves]
    if curves and programme.model.kind != "default":
        # The other kinds never look at a batch's own points.
        continued = forecast(release_table(curves), programme.target.days)
        for name in continued.names:
            outlooks[name] = replace(outlooks[name], spread=continued.of([name]).spread)
    return outlooks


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
