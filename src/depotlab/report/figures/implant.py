"""An implant's curve and rate, a map of rate over wall and length, and calibrations."""

from collections.abc import Iterator

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.implant import Calibration, ImplantDesign, ImplantPrediction, Refit
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel, first_of, sentences
from depotlab.report.marks import Band, Labels, Line, Mark, Points
from depotlab.report.palette import COLOURS, GREEN, MUTED, ORANGE
from depotlab.report.parts import agreement, days_axis, predicted_band, release_axis, smooth_days


@describe.register
def _prediction(result: ImplantPrediction) -> Iterator[Figure]:
    days = np.linspace(0, result.times_days.max() or 1, 300)
    x = days_axis(days[-1])
    band = predicted_band(days, result.band_pct(days), result.name)
    # A burst starts infinitely fast.
    later = days[1:]
    slow, middle, fast = (membrane.rate_ug_per_day(later) for membrane in result.membranes)
    rates = [
        Line(later, slow, 1.2, "dotted", name="Slow edge"),
        Line(later, middle, 2.2, name="Predicted"),
        Line(later, fast, 1.2, "dashed", name="Fast edge"),
    ]
    panels = [
        Panel("Release, with its 90% band", x, release_axis(), [band], has_own_legend=True),
        Panel("Daily rate", x, Axis("Rate (µg/day)", 0), rates, has_own_legend=True),
    ]
    yield Figure(panels, panel_size_in=(5.4, 3.8))


@describe.register
def _design(result: ImplantDesign) -> Iterator[Figure]:
    brief = result.brief
    walls_um = np.linspace(0.9 * brief.min_wall_um, min(1.05 * brief.max_wall_um, 495 * brief.diameter_mm), 80)
    shortest_mm = 0.8 * brief.min_length_mm
    longest_mm = 1.05 * brief.max_length_mm
    # The rate is in proportion to the length, so each rate is a line of lengths over walls.
    rate_per_mm = result.rate_map_ug_per_day(walls_um, np.ones(1))[0]
    lower, aim, upper = (rate / rate_per_mm for rate in brief.rates_ug_per_day)
    tubes = result.tubes[result.tubes["excipient"] == result.mapped_excipient]
    marks = [
        *_rate_lines(walls_um, rate_per_mm, shortest_mm, longest_mm),
        Band(walls_um, lower, aim, upper, "The window", 0.2, name="The wanted rate", colour=GREEN),
        Points(tubes["wall_um"], tubes["length_mm"], name="Feasible"),
        Points(tubes["wall_um"][:1], tubes["length_mm"][:1], "star", 14, name="Best", colour=ORANGE),
    ]
    x = Axis("Wall (µm)", walls_um[0], walls_um[-1])
    y = Axis("Length (mm)", shortest_mm, longest_mm)
    yield Figure([Panel(f"{result.drug} in {result.mapped_excipient}", x, y, marks, "grey lines are rates in µg/day")])


def _rate_lines(walls_um: Floats, rate_per_mm: Floats, shortest_mm: float, longest_mm: float) -> Iterator[Mark]:
    """Lines of round rates, each labelled halfway along what can be seen of it."""
    rates = np.geomspace(shortest_mm * rate_per_mm.min(), longest_mm * rate_per_mm.max(), 9)
    for rate in sorted({float(f"{rate:.1g}") for rate in rates}):
        lengths_mm = rate / rate_per_mm
        seen = np.flatnonzero((lengths_mm > shortest_mm) & (lengths_mm < longest_mm))
        if len(seen) > 2:
            halfway = [seen[len(seen) // 2]]
            yield Line(walls_um, lengths_mm, 0.8, name=f"{rate:g} µg/day", colour=MUTED, in_legend=False)
            yield Labels(walls_um[halfway], lengths_mm[halfway], [f"{rate:g}"], "below", colour=MUTED)


@describe.register
def _calibration(result: Calibration) -> Iterator[Figure]:
    marks: list[Mark] = []
    for implant, colour in zip(result.implants, COLOURS, strict=False):
        name = implant.name
        membrane = implant.membrane
        curve = implant.curve
        days = smooth_days(curve.time_days[-1] if curve else membrane.steady_days or 1)
        marks.append(Line(days, membrane.released_ug(days) / 1000, name=name, colour=colour, group=name))
        if curve:
            released_mg = curve.release_pct * membrane.tube.load_mg / 100
            marks.append(
                Points(
                    curve.time_days, released_mg, name=f"{name}, measured", colour=colour, in_legend=False, group=name
                )
            )
    title = "Measured (points) and fitted (lines)" if result.implants[0].curve else "Release at the measured rate"
    note = first_of(len(COLOURS), len(result.implants), "implants")
    yield Figure([Panel(title, days_axis(), Axis("Released (mg)", 0), marks)], note=note)


@describe.register
def _refit(result: Refit) -> Iterator[Figure]:
    measured = result.points["log10_dk"]
    marks, note = agreement(measured, result.points["held_out_log10_dk"])
    ends = np.array([measured.min(), measured.max()])
    marks += [Line(ends, ends + np.log10(factor), 0.8, "dashed", colour=MUTED) for factor in (1 / 3, 3)]
    panel = Panel(
        "Dk regression, refitted", Axis("Measured log10 Dk"), Axis("Predicted, with its drug held out"), marks
    )
    yield Figure([panel], note=sentences(note, "Dashed lines are threefold errors."), panel_size_in=(5.4, 5))
