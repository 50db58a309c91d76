"""Predicted against measured."""

from collections.abc import Iterator

from depotlab.model.evaluation import SPLITS, Evaluation
from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel
from depotlab.report.parts import agreement

MEASURED = Axis("Measured (%)")
PREDICTED = Axis("Predicted (%)")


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
