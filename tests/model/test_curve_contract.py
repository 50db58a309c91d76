"""What every model of curves in days promises."""

import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab.model.kinds import KINDS, gives_curves
from depotlab.model.protocols import CurveModel

QUICK = {"symbolic": {"restarts": 2, "population": 200, "generations": 20}, "stepwise": {"terms": 12}}
# These cannot follow a burst and then a lag, and lose to the median curve here, as docs/models.md says.
STIFF = ("two-stage-linear", "two-stage-svr", "symbolic")
TIMES = np.r_[0, np.geomspace(0.01, 500, 40)]


@pytest.fixture(scope="module", params=[kind for kind in KINDS if gives_curves(kind)])
def trained(request, laboratory):
    recipes, release = laboratory
    return depotlab.train(
        recipes.head(24),
        release[release.formulation <= "SIM-24"],
        kind=request.param,
        settings=QUICK.get(request.param),
    )


def test_curves_start_at_zero_never_fall_and_sit_in_their_band(trained, laboratory):
    assert isinstance(trained, CurveModel)
    frame = trained.predict(laboratory[0], TIMES).to_frame()
    assert list(frame) == ["formulation", "time_days", "release_pct", "lower_pct", "upper_pct"]
    lines = frame[["lower_pct", "release_pct", "upper_pct"]].to_numpy().T.reshape(3, -1, len(TIMES))
    assert (lines[..., 0] == 0).all()
    assert (np.diff(lines) >= -1e-4).all()
    assert (np.diff(lines, axis=0, prepend=0, append=100) >= -1e-4).all()


def test_an_answer_depends_on_neither_the_times_nor_the_other_rows(trained, laboratory):
    recipes = laboratory[0]
    together = trained.predict(recipes, [30, 7, 1]).to_frame().query("time_days == 7").tail(1)
    alone = trained.predict(recipes.tail(1), [7]).to_frame()
    np.testing.assert_allclose(together.iloc[:, 2:], alone.iloc[:, 2:], atol=1e-3)
    np.testing.assert_allclose(
        trained.recipe_release_pct(recipes.tail(1), np.array([7.0])), alone[["release_pct"]], 1e-5
    )


def test_it_beats_the_median_curve_on_new_recipes_or_if_stiff_one_flat_level(trained, laboratory):
    recipes, release = laboratory
    new = release[release.formulation > "SIM-24"]
    known = release.drop(new.index)
    if trained.kind in STIFF:
        rival = known.release_pct.median()
    else:
        rival = new.time_days.map(known.groupby("time_days").release_pct.median())
    predicted = trained.predict(recipes.tail(6), new.time_days.unique()).to_frame().release_pct.to_numpy()
    assert np.abs(predicted - new.release_pct).mean() < (rival - new.release_pct).abs().mean()


def test_it_comes_back_from_its_file(trained, laboratory, tmp_path):
    again = depotlab.load_model(trained.save(tmp_path / "model.zip"))
    gapped = laboratory[0].drop(columns="lactide_pct")
    pd.testing.assert_frame_equal(again.predict(gapped, TIMES).to_frame(), trained.predict(gapped, TIMES).to_frame())
