"""A value far outside its column is named."""

import numpy as np
import pandas as pd
import pytest
from sheets import text

import depotlab
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import Experiment


def cautions(values):
    return Experiment.of(
        pd.DataFrame({"formulation": [f"B{row}" for row in range(len(values))], "x": values})
    ).cautions()


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([530, 410, 1500, 790_000, 1600], "790,000 for B3"),
        ([530, 410, 1500, 7.9, 1600], "7.9 for B3"),
        ([-21, -25, -2300, -19], "-2,300 for B2"),
        ([1, 1, 0, 1, 100, None], "100 for B4"),
        ([0, 0, 0, 1, 2, 500], "500 for B5"),
        ([5, 6, 7, 5, 6, 7, 6000, 7000], "6,000 for B6, 7,000 for B7"),
    ],
)
def test_a_far_value_is_named(values, named):
    assert named in cautions(values)[0]


@pytest.mark.parametrize(
    "values",
    [[1, 10, 100, 1000], [1, 1, 1, 5], [0, 0, 0, 2.5], [1, 1, 50, 50], [-12, 0.01, 9, 14], [3, 900], [None, None]],
)
def test_a_design_is_not(values):
    assert cautions(np.array(values, float)) == []


def test_wide_honest_columns_are_seldom_named():
    rng = np.random.default_rng(0)
    assert np.mean([bool(cautions(rng.lognormal(0, 0.8, rng.integers(4, 40)))) for _ in range(300)]) < 0.02


def test_every_job_names_it(cases, examples):
    recipes = cases / "meaning" / "wild_setting.csv"
    release = examples / "simulated_round1_release.csv"
    results = [
        depotlab.predict(recipes, [7], release),
        depotlab.effects(recipes, release),
        depotlab.design_batches(examples / "programme.toml", recipes, release),
        depotlab.design_space(examples / "programme.toml", recipes, release, ["stir_rpm", "polymer_conc_pct"]),
        depotlab.experiment.read(recipes),
    ]
    for result in results:
        assert "790,000 for Next-4" in " ".join(result.summary().notes)
    with pytest.warns(ReadingWarning, match="790,000"):
        depotlab.read_formulations(recipes)


def test_a_far_time_or_plasma_level_is_named():
    with pytest.warns(ReadingWarning, match="4,200 days for A"):
        depotlab.fit(text("Day,A (%)|1,5|7,20|14,45|28,80|4200,95"), "weibull")
    levels = text("Batch,Day,Plasma (ng/mL)|A,1,20|A,2,48986|A,4,50|A,7,30|A,14,0.2")
    assert "48,986 ng/mL for A" in " ".join(depotlab.experiment.read(levels).summary().notes)
    assert not depotlab.experiment.read(text("Day,A (%)|0.04,1|0.08,2|0.25,4|7,20")).summary().notes
