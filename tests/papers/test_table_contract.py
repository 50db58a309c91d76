"""What every model of numbers, a class, or a curve in normalised time promises."""

import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.core.errors import MissingExtraError
from depotlab.experiment.training_set import read_training_set
from depotlab.model.kinds import KINDS, gives_curves
from depotlab.model.protocols import NormalisedCurveModel, TableModel
from depotlab.papers.kinds.targets import PROFILE_TYPE

TABLE_KINDS = [kind for kind in KINDS if not gives_curves(kind)]


@pytest.fixture(scope="module")
def two_families():
    """Small particles burst and large ones lag, so that every target depends on size."""
    rng, days = np.random.default_rng(0), np.array([0.5, 1, 2, 3, 7, 14, 21, 28])
    size = np.where(np.arange(40) % 2, 80, 10) * rng.uniform(0.8, 1.2, 40)
    recipes = pd.DataFrame(
        {"formulation": [f"F{n}" for n in range(40)], "particle_size_um": size, "noise": rng.random(40)}
    )
    lines = 95 * (days / 28) ** (size[:, None] / 40)
    release = {
        "formulation": recipes.formulation.repeat(8),
        "time_days": np.tile(days, 40),
        "release_pct": lines.ravel(),
    }
    return recipes, pd.DataFrame(release)


@pytest.fixture(scope="module", params=TABLE_KINDS)
def trained(request, two_families):
    settings = {"epochs": 150, "learning_rate": 0.005} if request.param.endswith(("lstm", "gru")) else {"trials": 2}
    return depotlab.train(*two_families, kind=request.param, settings=settings)


def test_outputs_are_percentages_in_their_band_and_follow_the_recipe(trained, two_families):
    assert isinstance(trained, TableModel)
    result = trained.predict(two_families[0])
    assert result.values_pct.shape == (40, len(trained.outputs))
    assert (np.diff(result.values_pct, prepend=0, append=100) >= 0).all()
    if result.band_pct is not None:
        assert (np.diff(result.band_pct, axis=1, prepend=0, append=100) >= -1e-9).all()
    gap = (result.values_pct[::2] - result.values_pct[1::2]).mean()
    assert (-gap if trained.kind.startswith("slow") else gap) > 20


def test_it_comes_back_from_its_file_and_is_explained(trained, two_families, tmp_path):
    again, recipes = depotlab.load_model(trained.save(tmp_path / "model.zip")), two_families[0].head(4)
    pd.testing.assert_frame_equal(again.predict(recipes).to_frame(), trained.predict(recipes).to_frame())
    explanation = depotlab.explain_prediction(recipes, model=again)
    np.testing.assert_allclose(
        explanation.shap_pct.sum(axis=1) + explanation.base_pct, again.outputs_pct(recipes), atol=1e-3
    )
    assert explanation.importance().index[0] == "particle_size_um"
    assert depotlab.save(again.predict(recipes), tmp_path / "figure.png").stat().st_size


def test_only_a_shape_takes_a_duration_and_it_needs_one_for_days(trained, two_families):
    recipes = two_families[0].head(2)
    with pytest.raises(InputError, match="not days"):
        depotlab.predict(recipes, [7], model=trained)
    if isinstance(trained, NormalisedCurveModel):
        halfway = depotlab.predict(recipes, [30], model=trained, duration_days=60).to_frame().release_pct
        np.testing.assert_allclose(halfway, trained.outputs_pct(recipes)[:, 5])
    else:
        with pytest.raises(InputError, match="no duration"):
            depotlab.predict(recipes, model=trained, duration_days=60)


@pytest.mark.parametrize(("kind", "measure"), [("profile-logistic", "Accuracy"), ("early-linear", "RMSE, 72 h")])
def test_evaluate_sets_scores_beside_a_baseline(two_families, tmp_path, kind, measure):
    result = depotlab.evaluate(*two_families, kind=kind)
    score = result.to_frame().set_index("measure").loc[measure]
    assert score.model > score.baseline + 0.3 if measure == "Accuracy" else score.model < score.baseline / 2
    assert "<img" in depotlab.save(result, tmp_path / "report.html").read_text("utf-8")


def test_the_published_profile_types_are_the_papers(published):
    assert PROFILE_TYPE.of(read_training_set(*published).curves).sum() == 237


def test_a_missing_extra_says_what_to_install(two_families, monkeypatch):
    monkeypatch.setattr("depotlab.core.errors.find_spec", lambda module: None if module == "xgboost" else module)
    with pytest.raises(MissingExtraError, match=r"\[boosting\]"):
        depotlab.train(*two_families, kind="two-stage-xgboost")


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("early-forest", {"trails": 3}, '"trials"'),
        ("early-forest", {"max_depth": "deep"}, "like 20"),
        ("early-forest", {"max_features": "0.5"}, "sqrt, log2"),
        ("slow-logistic", {"penalty": "l3"}, "l1, l2"),
        ("two-stage-svr", {"C": 0}, "C is 0"),
        ("two-stage-xgboost", {"subsample": 5}, "to 1"),
        ("two-stage-xgboost", {"objective": "rank"}, "reg:absoluteerror"),
        ("two-stage-xgboost", {"max_depth": []}, "like"),
        ("stepwise", {"terms": 500}, "0 to 40"),
        ("mlp", {"decay": 1000}, "0 to 10"),
        ("mlp", {"noise": 5}, "0 to 0.5"),
    ],
)
def test_a_bad_setting_is_named(two_families, kind, settings, message):
    with pytest.raises(InputError, match=message):
        depotlab.train(*two_families, kind=kind, settings=settings)


def test_a_lasso_penalty_drops_an_idle_input(two_families):
    model = depotlab.train(*two_families, kind="slow-logistic", settings={"penalty": "L1"})
    assert depotlab.explain_prediction(two_families[0].head(4), model=model).importance().loc["noise"].max() == 0
