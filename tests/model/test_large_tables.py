"""The short cuts for many recipes give the answers that a few get."""

import numpy as np
import pandas as pd
import pytest
from depots import curves

import depotlab
from depotlab.core import milestones
from depotlab.experiment import experiment_of
from depotlab.model.default import posterior


@pytest.fixture
def many(recipes):
    """With repeats, recipes that differ only in their polymer, and gaps."""
    table = pd.concat([recipes] * 5, ignore_index=True)
    table.loc[6:, "formulation"] = [f"N{row}" for row in range(6, len(table))]
    table.loc[12:17, "lactide_pct"] = 85
    table.loc[18:23, "particle_size_um"] = np.nan
    return table


def test_the_answer_does_not_depend_on_how_many_curves_are_drawn_at_once(model, many, measured, monkeypatch):
    prediction = model.predict(many[::-1], None, measured)
    table, marks, draws = prediction.to_frame(), prediction.milestones(), prediction.sample(10)
    monkeypatch.setattr(posterior, "MAX_CURVES_AT_ONCE", 600)
    monkeypatch.setattr(milestones, "CURVES_AT_ONCE", 4)
    pd.testing.assert_frame_equal(prediction.to_frame(), table, atol=0.01)
    pd.testing.assert_frame_equal(prediction.milestones(), marks, atol=0.01)
    np.testing.assert_allclose(prediction.of(prediction.names[::-2]).sample(10), draws[::-2], atol=0.01)


@pytest.mark.parametrize("days", [[14], [0, 0.001, 0.3, 90, 7, 5000]])
def test_the_middle_curve_alone_is_that_of_a_prediction(model, many, days):
    quick_pct = model.recipe_release_pct(experiment_of(many).recipes, np.array(days, float))
    np.testing.assert_allclose(quick_pct.ravel(), model.predict(many, days).to_frame().release_pct, atol=1e-3)


def test_many_forecasts_are_those_of_each_alone_and_report_their_progress():
    release = curves(range(51), np.arange(51) / 2, days=[1, 3, 7])
    steps = []
    many = depotlab.forecast(release, [7, 14], progress=lambda _, *counts: steps.append(counts))
    assert steps == [(0, 51), (20, 51), (40, 51)]
    alone = depotlab.forecast(release[release.formulation == "45"], [7, 14])
    pd.testing.assert_frame_equal(many.of(["45"]).to_frame(), alone.to_frame(), atol=0.01)


def test_forecasts_state_their_limit():
    with pytest.raises(depotlab.InputError, match="5,001 curves to forecast, and the limit is 5,000"):
        depotlab.forecast(
            pd.DataFrame({"formulation": [f"B{n}" for n in range(5001)], "time_days": 7, "release_pct": 20})
        )
