"""PLS's cross-validation, and the choice of intervals."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.sensor import load_sensor, search, train_sensor
from depotlab.sensor.pls import COMPONENTS, FOLDS, backward_intervals, pls_misses, pls_weights
from depotlab.sensor.preprocessing import Recipe, Samples
from depotlab.sensor.search import Search

RNG = np.random.default_rng(0)
SPECTRA = 5 + RNG.standard_normal((40, 120)).cumsum(axis=1) / 10
TARGETS = np.c_[SPECTRA[:, 30] - SPECTRA[:, 36], 1e3 * SPECTRA[:, 90]] + RNG.normal(0, 0.05, (40, 2))
GROUPS = np.arange(40) // 2
FOLD_OF = group_folds(GROUPS, FOLDS, 0)
ROWS = np.arange(40)


def peer_misses(inputs, target, components):
    return (
        cross_val_predict(PLSRegression(components, scale=False), inputs, target, cv=PredefinedSplit(FOLD_OF)) - target
    )


def searching(steps, spectra=SPECTRA, targets=TARGETS):
    return Search(Samples(spectra, np.cos(ROWS)[:, None]), targets, GROUPS, ["pls"], steps, None, True, 0)


@pytest.mark.parametrize("components", [1, 4, 15])
def test_cross_validation_agrees_with_scikit_learn(components):
    misses = pls_misses(SPECTRA, TARGETS, FOLD_OF, 15)
    for at, target in enumerate(TARGETS.T):
        expected = peer_misses(SPECTRA, target, components)
        np.testing.assert_allclose(misses[:, components - 1, at], expected, atol=1e-8 * target.std())


@pytest.mark.parametrize("size", [1e-20, 1, 1e12])
def test_components_that_the_spectra_do_not_have_change_nothing(size):
    inputs = SPECTRA[:, [10, 30, 36]] @ SPECTRA[:3]
    targets = size * TARGETS[:, :1]
    misses = pls_misses(inputs, targets, FOLD_OF, 15)
    np.testing.assert_allclose(misses[:, 14], misses[:, 2], atol=1e-6 * size)
    weights = pls_weights(inputs - inputs.mean(axis=0), (targets - targets.mean()).T, 15)
    assert weights[2].any()
    np.testing.assert_allclose(weights[14], weights[2], atol=1e-6 * size)


def test_the_search_agrees_with_a_plain_loop():
    interval_of = np.arange(120) // 24

    def error(kept):
        inputs = SPECTRA[:, np.isin(interval_of, kept)]
        return min((peer_misses(inputs, TARGETS[:, 0], count + 1) ** 2).sum() for count in range(COMPONENTS))

    path = [list(range(5))]
    while len(path[-1]) > 1:
        path.append(min(([at for at in path[-1] if at != gone] for gone in path[-1]), key=error))
    kept = backward_intervals(SPECTRA, TARGETS[:, :1], GROUPS, 0, intervals=5)
    assert kept.tolist() == np.isin(interval_of, min(path, key=error)).tolist()


def test_interval_pls_keeps_the_band_that_matters():
    noise = np.random.default_rng(1).standard_normal((80, 200))
    kept = backward_intervals(noise, noise[:, 42:48].sum(axis=1, keepdims=True), np.arange(80) // 2, 0)
    assert kept[40:50].all()
    assert kept.sum() <= 30


@pytest.mark.parametrize("steps", [None, ("snv",), ("baseline", "msc", "d1"), ("d2",)])
def test_the_model_sees_the_very_values_on_which_its_intervals_were_scored(steps, monkeypatch):
    scored = []

    def recording(spectra, *arguments):
        kept = backward_intervals(spectra, *arguments)
        scored.append(spectra[:, kept] - spectra[:, kept].mean(axis=0))
        return kept

    monkeypatch.setattr(search, "backward_intervals", recording)
    trial, rows = searching(steps), ROWS[:30]
    for recipe, expected in zip(trial.recipes(rows, ablation=False), scored, strict=True):
        (member,) = trial.fit({search.Choice(recipe, "pls", 3): np.ones(2)}, rows).members
        seen = member.scaling.apply(trial.samples, rows)[:, :-1]
        assert seen.shape[1] < 120
        np.testing.assert_allclose(seen / np.linalg.norm(seen), expected / np.linalg.norm(expected), atol=1e-10)


@pytest.mark.parametrize("steps", [("d1", "snv"), ("msc",)])
def test_each_score_is_that_of_the_model_that_would_be_fitted(steps):
    trial = searching(steps)
    for (recipe, family), misses in trial.misses(ROWS, trial.recipes(ROWS)).items():
        for kept, hidden in splits_of(FOLD_OF):
            model = trial.fit({search.Choice(recipe, family, 6): np.ones(2)}, kept)
            expected = model.predict(trial.samples, hidden) - TARGETS[hidden]
            np.testing.assert_allclose(misses[hidden, 5], expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("steps", [None, ("msc",)])
def test_held_out_rows_have_no_say_in_the_choice(steps):
    def choice(trial):
        return trial.chosen(trial.misses(ROWS[:30], trial.recipes(ROWS[:30])))

    hidden = ROWS[:, None] >= 30
    changed = searching(steps, np.where(hidden, SPECTRA[:, ::-1] ** 2, SPECTRA), np.where(hidden, -TARGETS, TARGETS))
    assert list(choice(changed)) == list(choice(searching(steps)))
    assert changed.recipes(ROWS) != searching(steps).recipes(ROWS)


def test_intervals_keep_a_sensor_of_one_band_whole_and_come_back_from_its_file(cases, tmp_path):
    table = cases / "spectra" / "one_band.csv"
    report = train_sensor(table, "conc", regions="intervals", learner="pls", splits=0)
    assert report.to_frame()["rmse"][0] < 0.1
    stored = load_sensor(report.save(tmp_path / "sensor.zip"))
    assert stored.predict(table).to_frame().equals(report.sensor.predict(table).to_frame())


def test_a_named_region_is_cut_before_its_preprocessing():
    recipe = Recipe("spectra", ("snv",), ((10, 60),))
    saturated = np.where(np.arange(120) > 100, 99, SPECTRA)
    np.testing.assert_array_equal(recipe.row_by_row(saturated), recipe.row_by_row(SPECTRA))


def test_a_sensor_of_format_1_with_regions_predicts_as_it_did(simulated, examples):
    sensor = load_sensor(simulated / "stored-v1" / "sensor-regions.zip")
    readings = sensor.predict(examples / "simulated_extrusion.csv").to_frame()
    assert readings["tensile_strength_mpa"][0] == pytest.approx(39.00633987744812)
