"""What a prediction's summary reads off the default model's draws."""

import numpy as np
import pytest
from depots import curves, recipes_like

import depotlab
from depotlab.web.headlines import headlines_of


@pytest.mark.parametrize("top_share", [1, 0.85, 0.75])
@pytest.mark.parametrize(("burst_pct", "is_burst_type"), [(3, False), (60, True)])
def test_the_type_of_profile_does_not_depend_on_where_it_levels_off(top_share, burst_pct, is_burst_type):
    table = recipes_like(5, stir_rpm=[600, 700, 800, 900, 750])
    release = curves(table.formulation[:4], burst_pct, [24, 25, 26, 27])
    release["release_pct"] *= top_share
    chances = depotlab.predict(table, measured=release).milestones().burst_type_chance
    np.testing.assert_allclose(chances, is_burst_type, atol=0.2)


def test_key_figures_lie_on_the_band(model, recipes, measured):
    prediction = model.predict(recipes, [1], measured)
    marks = prediction.milestones()
    band = prediction.to_frame()[["lower_pct", "release_pct", "upper_pct"]]
    np.testing.assert_allclose(marks[["burst_lower_pct", "burst_pct", "burst_upper_pct"]], band, atol=0.05)
    np.testing.assert_allclose(np.diag(prediction.spread.band(marks.t50_days)[1]), 50, atol=0.5)


def test_the_chance_that_a_batch_can_be_made_is_shown_in_words_once_one_has_failed():
    table = recipes_like(9, polymer_conc_pct=[29, 5, 8, 11, 14, 24, 26, 28, 30])
    table["status"] = ["planned"] + ["made"] * 4 + ["failed"] * 4
    label = "Chance that it can be made"
    prediction = depotlab.predict(table)
    shown = prediction.summary().tables["Expected of the batch"].set_index("Formulation")[label]
    assert int(shown["B0"].removeprefix("under ").removesuffix("%")) < 40
    assert {line.label: line.value for line in headlines_of(prediction)}[label] == shown["B0"]
    assert label not in [line.label for line in headlines_of(depotlab.predict(table[:5]))]
