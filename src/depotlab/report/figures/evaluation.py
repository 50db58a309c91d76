"""Predicted against measured."""

from collections.abc import Iterator

import numpy as np

from depotlab.evaluation import SPLITS, Evaluation, ValueEvaluation
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel
from depotlab.report.marks import Bars
from depotlab.report.palette import colour
from depotlab.report.parts import agreement

MEASURED = Axis("Measured (%)")
PREDICTED = Axis("Predicted (%)")
CHANCE_BINS = 10


@describe.register
def _evaluation(result: Evaluation) -> Iterator[Figure]:
    panels = []
    notes = []
    for score in result.to_frame().itertuples():
        points = result.points[result.points["evidence"] == score.evidence]
        marks, note = agreement(points["measured_pct"], points["release_pct"])
        title = str(score.evidence).capitalize()
        errors = f"error {score.mae_pct:.1f} points, baseline {score.baseline_mae_pct:.1f}"
        panels.append(Panel(title, MEASURED, PREDICTED, marks, errors))
        if note:
            notes.append(f"{title}: {note.lower()}")
    yield Figure(panels, f"Whole {SPLITS[result.split]} held out", " ".join(notes), panel_size_in=(4.6, 4.6))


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
