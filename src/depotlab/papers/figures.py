"""Rankings of inputs, the front of a symbolic search, and the held-out scores of fixed outputs."""

from collections.abc import Iterator

import numpy as np

from depotlab.model.evaluation import SPLITS
from depotlab.papers.kinds.evaluation import ValueEvaluation
from depotlab.papers.kinds.macromolecule import Equation, Ranking
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel, first_of
from depotlab.report.figures.evaluation import MEASURED, PREDICTED
from depotlab.report.marks import Bars, Line, Points, Rule
from depotlab.report.palette import MUTED, ORANGE, colour
from depotlab.report.parts import agreement, rows_axis

MAX_INPUTS = 30
CHANCE_BINS = 10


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


@describe.register
def _value_evaluation(result: ValueEvaluation) -> Iterator[Figure]:
    title = result.target.title
    caption = f"whole {SPLITS[result.split]} held out"
    classes = result.target.classes
    if classes:
        bars = [_histogram(result, code, name) for code, name in enumerate(classes)]
        panel = Panel(title, Axis(f"Predicted chance of {classes[1]}", 0, 1), Axis("Formulations"), bars, caption)
        note = ""
    else:
        marks, note = agreement(100 * result.measured, 100 * result.predicted)
        panel = Panel(title, MEASURED, PREDICTED, marks, caption)
    yield Figure([panel], note=note, panel_size_in=(5.4, 5))


def _histogram(result: ValueEvaluation, code: int, name: str) -> Bars:
    """One class's bars, which stand beside the other's in each bin."""
    counts, edges = np.histogram(result.predicted[result.measured == code], CHANCE_BINS, range=(0, 1))
    thickness = 0.4 / CHANCE_BINS
    places = (edges[:-1] + edges[1:]) / 2 + (code - 0.5) * thickness
    return Bars(places, counts, thickness=thickness, is_upright=True, name=f"Measured {name}", colour=colour(code))
