"""The few figures that a page shows large, above a result's chart."""

from collections.abc import Iterator
from functools import singledispatch
from math import isinf

from pydantic import BaseModel

from depotlab.core.prediction import MADE, Prediction
from depotlab.core.result import Result, cell_text, chance_text
from depotlab.implant import ImplantPrediction
from depotlab.projects.progress import Outturn


class Headline(BaseModel):
    """A figure as text, with its unit and a line of small print."""

    label: str
    value: str
    unit: str
    detail: str


@singledispatch
def headlines_of(result: Result) -> Iterator[Headline]:
    """None, for most results."""
    yield from ()


def _ranged(label: str, unit: str, lower: float, middle: float, upper: float) -> Headline:
    low, value, high = (
        "never" if isinf(number) else f"{number:.0f}" if number >= 10 else f"{number:.2g}"
        for number in (lower, middle, upper)
    )
    return Headline(label=label, value=value, unit=unit * (not isinf(middle)), detail=f"({low} to {high})")


@headlines_of.register
def _prediction(result: Prediction) -> Iterator[Headline]:
    first = result.milestones(slice(1)).iloc[0]
    yield _ranged("Day-1 burst", "%", *first[["burst_lower_pct", "burst_pct", "burst_upper_pct"]])
    for label, name in (("Half released", "t50"), ("80% released", "t80")):
        yield _ranged(label, "days", *first[[f"{name}_lower_days", f"{name}_days", f"{name}_upper_days"]])
    outcomes = result.outcomes
    for chance in outcomes["value"][(outcomes["outcome"] == MADE) & (outcomes["formulation"] == first["formulation"])]:
        yield Headline(
            label="Chance that it can be made", value=chance_text(chance), unit="", detail="from your failed batches"
        )
    error = cell_text(round(first["held_out_mae_pct"], 0))
    unit = "points" * bool(error)
    yield Headline(label="Usual error", value=error or "untested", unit=unit, detail=first["evidence"])


@headlines_of.register
def _outturn(result: Outturn) -> Iterator[Headline]:
    """No one batch of a round stands for the others."""
    yield from ()


@headlines_of.register
def _implant(result: ImplantPrediction) -> Iterator[Headline]:
    facts = result.facts()
    yield _ranged("Steady rate", "µg/day", *(facts[f"rate{end}_ug_per_day"] for end in ("_lower", "", "_upper")))
    yield _ranged("Steady for", "days", *(facts[f"lifetime{end}_days"] for end in ("_lower", "", "_upper")))
