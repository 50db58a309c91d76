"""Training the default model, its scores and its files."""

import numpy as np
import pandas as pd
import pytest
from depots import curves, recipes_like

import depotlab
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.experiment.training_set import read_training_set, release_table
from depotlab.model.card import read_card
from depotlab.model.default.model import Model


def beside_measured(model, recipes, release):
    predicted = model.predict(recipes, release.time_days.unique()).to_frame()
    return release.merge(predicted, on=["formulation", "time_days"], suffixes=("", "_predicted"))


@pytest.mark.parametrize("seed", range(3))
def test_a_small_table_is_learned_without_bias(cases, seed):
    recipes, release = (pd.read_csv(cases / f"screening_{name}.csv") for name in ("recipes", "release"))
    points = beside_measured(depotlab.train(recipes, release, seed), recipes, release)
    assert (points.release_pct_predicted - points.release_pct).abs().mean() < 2
    assert points.release_pct.between(points.lower_pct, points.upper_pct).mean() > 0.9


def test_each_mid_sized_published_study_is_learned_without_bias(published):
    recipes, release = published
    studies = [study for _, study in recipes.groupby("study") if len(study) >= 12]
    assert studies
    for study in studies:
        own = release[release.formulation.isin(study.formulation)]
        points = beside_measured(depotlab.train(study, own), study, own)
        assert abs((points.release_pct_predicted - points.release_pct).mean()) < 3.5


def test_train_leads_with_a_verdict(laboratory, tmp_path):
    recipes, release = laboratory
    shuffled = recipes.assign(formulation=np.random.default_rng(0).permutation(recipes.formulation))
    real, control = (
        read_card(depotlab.train(table, release).save(tmp_path / "m.zip")) for table in (recipes, shuffled)
    )
    assert real.summary().lead.startswith("Usable")
    assert control.summary().lead.startswith(("Not usable", "Of little use"))
    assert "as secret" in " ".join(real.summary().notes)


def test_parameters_are_fitted_to_the_training_studies_and_saved(tmp_path):
    def trained(scatter):
        rng = np.random.default_rng(0)
        table = recipes_like(40, study=[f"S{row // 4}" for row in range(40)])
        half_days = np.repeat(rng.uniform(10, 25, 10), 4) * np.exp(scatter * rng.standard_normal(40))
        return depotlab.train(table, curves(table.formulation, half_days=half_days))

    steady, scattered = trained(0.02), trained(0.4)
    assert scattered.library.parameters.scatter_sds[0] > 1.5 * steady.library.parameters.scatter_sds[0]
    assert depotlab.load_model(scattered.save(tmp_path / "m.zip")).library.parameters == scattered.library.parameters


def test_a_training_batch_that_is_given_again_counts_once(laboratory):
    recipes, release = laboratory
    model = Model.fit(read_training_set(recipes, release[release.formulation <= "SIM-12"]), scores=())
    plain, again = (
        model.predict(recipes, [7, 14], points).of(["SIM-20"]).spread.band([7, 14])[1]
        for points in (None, release[release.formulation <= "SIM-06"])
    )
    np.testing.assert_allclose(again, plain, atol=0.01)


@pytest.mark.parametrize(("name", "limit_pct"), [("default", 2.5), ("two-stage-forest", 4.3)])
def test_files_of_version_1_still_give_their_own_batches(simulated, laboratory, tmp_path, name, limit_pct):
    recipes, release = laboratory
    model = depotlab.load_model(simulated / "stored-v1" / f"{name}.zip")
    for opened in (model, depotlab.load_model(model.save(tmp_path / "again.zip"))):
        points = beside_measured(opened, recipes, release[release.time_days.isin([7, 14])])
        assert (points.release_pct_predicted - points.release_pct).abs().mean() < limit_pct


def test_a_file_of_version_1_gives_back_its_recipes_and_keeps_its_error(simulated, laboratory):
    model = depotlab.load_model(simulated / "stored-v1" / "default.zip")
    for column in model.encoder.names:
        original = laboratory[0][column]
        rebuilt = np.sort(model.remembered.recipes[column])
        assert np.abs(rebuilt - np.sort(original)).mean() < 0.1 * original.std()
    assert model.predict(laboratory[0]).evidence[0].held_out_mae_pct == pytest.approx(3.56, abs=0.01)


def test_accuracy_on_held_out_published_studies(published):
    """Guards the model card's figures, on a quicker protocol: five folds, with the bands left aside."""
    data = read_training_set(*published)
    studies, misses = data.groups("study"), {"recipe": [], "day 7": [], "other batches": []}

    def score(kind, prediction, curve, after_days=-1):
        later = curve.time_days > after_days
        predicted = prediction.of([curve.name]).spread.band(curve.time_days)[1][0]
        misses[kind].extend(np.abs(predicted - curve.release_pct)[later])

    for kept, hidden in splits_of(group_folds(studies, 5, seed=3)):
        model, test = Model.fit(data.take(kept), replays=0), data.take(hidden)
        alone = test.recipes.assign(study=test.recipes.formulation)
        early = release_table(filter(None, (curve.until(7.35) for curve in test.curves)))
        from_recipe, from_points = model.predict(alone), model.predict(alone, measured=early)
        for row, curve in enumerate(test.curves):
            score("recipe", from_recipe, curve)
            score("day 7", from_points, curve, 7.35)
            study = test.take(np.flatnonzero(studies[hidden] == studies[hidden[row]]))
            if len(study) >= 4:
                others = release_table(other for other in study.curves if other is not curve)
                score("other batches", model.predict(study.recipes, measured=others), curve)
    errors = {kind: np.mean(values) for kind, values in misses.items()}
    assert errors["recipe"] < 19
    assert errors["day 7"] < 11.7
    assert errors["other batches"] < 8.3


def test_a_model_given_its_own_batches_again_still_quotes_its_error(laboratory):
    recipes, release = laboratory
    model = depotlab.train(recipes, release)
    prediction = model.predict(recipes, [7], release[release.formulation != "SIM-01"])
    assert prediction.evidence[0].kind == "recipe and other batches"
    assert prediction.evidence[0].held_out_mae_pct == model.scores[0].mae_pct
