"""Rankings of inputs, and the front of a symbolic search."""

from collections.abc import Iterator

from depotlab.models.macromolecule import Equation, Ranking
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel, first_of
from depotlab.report.marks import Bars, Line, Points, Rule
from depotlab.report.palette import MUTED, ORANGE
from depotlab.report.parts import rows_axis

MAX_INPUTS = 30


@describe.register
def _ranking(result: Ranking) -> Iterator[Figure]:
    names = list(result.importance)[:MAX_INPUTS]
    bars = Bars(range(len(names)), [result.importance[name] for name in names])
    cut_offs = [Rule(count - 0.5, name="Cut-off") for count in result.cut_offs if count <= len(names)]
    panel = Panel(f"Ranked by {result.method}", Axis("Share of importance"), rows_axis(names), [bars, *cut_offs])
    note = first_of(len(names), len(result.importance), "inputs")
    yield Figure([panel], note=note, panel_size_in=(7.5, 1.8 + 0.2 * len(names)))


@describe.register
def _equation(result: Equation) -> Iterator[Figure]:
    front = result.to_frame()
    is_flawed = front["falls"] | front["pole"]
    sound = front[~is_flawed]
    flawed = front[is_flawed]
    chosen = front[front["chosen"]]
    marks = [
        Line(sound["size"], sound["rmse_pct"], symbol="circle", name="Sound"),
        Points(flawed["size"], flawed["rmse_pct"], "cross", 6, name="Falls, or has a pole", colour=MUTED),
        Points(chosen["size"], chosen["rmse_pct"], "star", 15, name="Chosen", colour=ORANGE),
    ]
    x = Axis("Size (operations, inputs and constants)")
    yield Figure([Panel("Formulas: error against size", x, Axis("Training RMSE (points)"), marks)])
