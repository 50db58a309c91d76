"""One posterior: its algebra, its joint draws, and what every batch teaches it."""

import numpy as np
import pandas as pd
import pytest
from depots import DAYS, curve, curves, middle, recipes_like, width
from scipy.stats import multivariate_normal

import depotlab
from depotlab.core.errors import ReadingWarning
from depotlab.model.default import priors
from depotlab.model.default.curve_fit import CurveFit
from depotlab.model.default.kernels import deviation_basis
from depotlab.model.default.library import Candidates
from depotlab.model.default.typical import Typical
from depotlab.model.default.variances import Variances


def test_the_mixture_agrees_with_the_normal_density_written_out():
    rng = np.random.default_rng(0)
    basis = deviation_basis()
    candidates = Candidates(rng.normal(0, 0.3, (4, len(basis))), np.array([0.1, 0.2, 0.3, 0.4]))
    readings = np.eye(len(basis))[[30, 45, 60, 70]]
    points, noise = rng.normal(0, 1, 4), 0.04 * np.eye(4)
    weighted = readings.T @ np.linalg.inv(noise)
    mixture = Typical.given(candidates, weighted @ readings, weighted @ points)

    cross = priors.DEVIATION_SD**2 * basis @ basis.T @ readings.T
    covariance = readings @ cross + noise
    chances, means = [], []
    for line, chance in zip(candidates.logits, candidates.chances, strict=True):
        chances.append(chance * multivariate_normal(readings @ line, covariance).pdf(points))
        means.append(line + cross @ np.linalg.solve(covariance, points - readings @ line))
    chances = np.array(chances) / sum(chances)
    np.testing.assert_allclose(mixture.chances.ravel(), chances, atol=1e-9)
    np.testing.assert_allclose(mixture.moments()[0], chances @ means, atol=1e-3)


def test_a_variance_settles_on_its_maximum_likelihood_under_a_flat_prior():
    values = np.random.default_rng(0).normal(0, 3, 50)
    variances = Variances.before_data(np.ones(1), np.array([[1e6]]))
    for _ in range(8):
        variances = variances.improved((values**2).sum() / variances.values, np.array([50]))
    assert variances.values[0] == pytest.approx(np.mean(values**2), rel=1e-4)
    assert variances.covariance[0, 0] == pytest.approx(2 / 50, rel=1e-3)


@pytest.fixture(scope="module")
def stirred():
    table = recipes_like(8, stir_rpm=[500, 700, 900, 1100, 1800, 1800, 450, 800])
    return table, curves(table.formulation[:4], [6, 11, 12, 17], [19, 17, 18, 15])


def test_the_band_is_that_of_the_draws(stirred):
    prediction = depotlab.predict(stirred[0], DAYS, stirred[1])
    lower, _, upper = prediction.spread.band(DAYS)
    drawn = prediction.sample(2000, seed=3)
    assert (np.diff(drawn) >= -1e-4).all()
    assert 0.87 < ((lower[:, None] <= drawn) & (drawn <= upper[:, None])).mean() < 0.94


def test_like_recipes_err_together_and_each_batch_also_on_its_own(stirred):
    burst_pct = depotlab.predict(stirred[0], [1], stirred[1]).sample(1000)[..., 0]
    correlations = np.corrcoef(burst_pct[4:7])
    assert 0.3 < correlations[0, 1] < 0.98
    assert correlations[0, 2] < 0.1


def test_a_second_question_fits_nothing(stirred, monkeypatch):
    table, release = stirred
    first = depotlab.predict(table, [1], release)
    monkeypatch.setattr(CurveFit, "of", None)
    moved = depotlab.predict(table.assign(stir_rpm=[*table.stir_rpm[:7], 1000]), [1], release)
    assert middle(moved, "B7", [1]) > middle(first, "B7", [1]) + 1


def test_outcomes_are_learned_with_no_release_table():
    conc_pct = np.array([5, 8, 11, 14, 17, 20, 9.5, 18.5])
    truth = 100 / (1 + (9 / conc_pct) ** 2)
    table = recipes_like(8, conc_pct=conc_pct, encapsulation_pct=[*truth[:6], None, None])
    found = depotlab.predict(table).outcomes.query("outcome == 'encapsulation_pct'")
    np.testing.assert_allclose(found.value, truth[6:], atol=3)


def test_a_planned_batchs_aim_teaches_nothing():
    table = recipes_like(4, encapsulation_pct=[30, 32, 95, None], status=["made", "made", "planned", "planned"])
    assert depotlab.predict(table).outcomes.query("outcome == 'encapsulation_pct'").value.item() < 36


def test_a_curve_may_be_one_point():
    stir_rpm = np.array([400, 700, 1000, 1300, 1600, 1900, 850, 1750])
    burst_pct = 3 + stir_rpm / 100
    table = recipes_like(8, stir_rpm=stir_rpm)
    found = depotlab.predict(table, [1], curve(1.0, burst_pct[:6], table.formulation[:6])).to_frame()
    np.testing.assert_allclose(found.release_pct[6:], burst_pct[6:], atol=1.2)


def test_failed_batches_give_the_chance_that_a_recipe_can_be_made():
    conc_pct = [5, 7, 9, 11, 13, 15, 20, 22, 24, 26, 8, 25]
    table = recipes_like(12, conc_pct=conc_pct, status=["made"] * 6 + ["failed"] * 4 + ["planned"] * 2)
    chances = depotlab.predict(table).outcomes.query("outcome == 'made'").set_index("formulation").value
    assert list(chances.index) == ["B10", "B11"]
    assert chances["B10"] > 0.75 > 0.3 > chances["B11"]
    assert "made" not in set(depotlab.predict(table.assign(status="made")).outcomes.outcome)


@pytest.mark.parametrize("measured", ["encapsulation_pct", "loading_pct"])
def test_loading_obeys_the_mass_balance_in_every_draw(measured):
    ratios = np.array([0.2, 0.4, 0.6, 0.3, 0.82])
    encapsulation_pct = np.array([95, 92, 88, 97, np.nan])
    values = {"encapsulation_pct": encapsulation_pct, "loading_pct": encapsulation_pct * ratios / (1 + ratios)}
    table = recipes_like(5, drug_polymer_ratio=ratios, **{measured: values[measured]})
    drawn = depotlab.predict(table).spread.sample_outcomes(500)
    assert drawn["loading_pct"][4].std() > 0.3
    np.testing.assert_allclose(drawn["loading_pct"][4], drawn["encapsulation_pct"][4].clip(0, 100) * 0.82 / 1.82)


def test_an_untried_scale_is_named_and_its_loading_is_possible(cases):
    folder = cases / "model" / "scale_up"
    prediction = depotlab.predict(folder / "scale.csv", measured=folder / "rel3.csv")
    assert prediction.outcomes.query("outcome == 'loading_pct' and formulation == 'Pilot'").upper.item() <= 40.12
    notes = " ".join(prediction.notes)
    assert "batch_size_g is untried for Pilot" in notes
    assert "ignores" not in notes


def test_an_unstated_end_cap_is_one_unknown_that_the_batches_share():
    table = recipes_like(6, polymer=None, polymer_mw_kda=30, lactide_pct=50, end_cap=[None] * 4 + ["acid", "ester"])
    prediction = depotlab.predict(table, DAYS, curves(["B0", "B1", "B2"]))
    repeat, acid, ester = (width(prediction, name, [14, 18]) for name in ("B3", "B4", "B5"))
    assert min(acid, ester) > 2 * repeat
    assert "may be acid or ester" in " ".join(prediction.notes)


def test_a_batch_counts_for_less_the_further_its_ph_is():
    acidities = [7.4, *np.linspace(7.4, 4.4, 16)]
    table = recipes_like(17, medium_ph=acidities)
    release = curves(["B0"], 45, 6)
    beside, alone = (depotlab.predict(table, [1], known).to_frame().release_pct[1:] for known in (release, None))
    assert beside.iloc[0] > alone.iloc[0] + 20
    assert beside.iloc[-1] == pytest.approx(alone.iloc[-1], abs=1)
    assert np.abs(np.diff(beside)).max() < 8


def test_the_order_of_the_batches_changes_nothing(stirred):
    table, release = stirred
    first, second = (depotlab.predict(rows, DAYS, release).of(["B7"]).to_frame() for rows in (table, table[::-1]))
    pd.testing.assert_frame_equal(first, second, atol=0.01)


@pytest.mark.parametrize(
    ("days", "seen_pct", "day", "true_pct"),
    [
        ([0.25, 1, 3, 7, 10, 14, 21], [6.1, 8.2, 9.8, 10.1, 10.2, 10.4, 12.5], 42, 82),
        ([0.25, 1, 3, 7], [16.7, 30.6, 46.9, 61.9], 21, 81),
    ],
    ids=["lagging", "diffusing"],
)
def test_a_batch_unlike_all_the_others_is_not_held_to_their_curve(laboratory, days, seen_pct, day, true_pct):
    recipes, release = laboratory
    new = {"formulation": "N", "polymer_mw_kda": 31, "lactide_pct": 50, "drug_polymer_ratio": 0.3, "stirring_rpm": 900}
    table = pd.concat([recipes, pd.DataFrame([new])])
    prediction = depotlab.predict(table, [day], pd.concat([release, curve(days, seen_pct, "N")]))
    found = prediction.of(["N"]).to_frame().iloc[0]
    assert found.lower_pct < true_pct < found.upper_pct


def expected(table, outcome):
    return depotlab.predict(table).outcomes.set_index("outcome").loc[outcome]


def test_repeats_of_one_recipe_say_nothing_of_an_untried_setting():
    table = recipes_like(6, stir_rpm=[900] * 5 + [3000], particle_size_um=[50, 52, 49, 51, None, None])
    repeat, untried = (row for _, row in expected(table, "particle_size_um").iterrows())
    assert 42 < repeat.lower < repeat.upper < 60
    assert untried.lower < 30 < 85 < untried.upper


@pytest.mark.parametrize(("tried", "asked"), [([1, 1, 1, 1.001], 500), ([0, 0, 0, 0], 0.1), ([0, 0, 0, 0], 100)])
def test_a_value_far_from_those_tried_is_as_unknown_as_an_untried_one(tried, asked):
    def band_width(values):
        return width(depotlab.predict(recipes_like(5, amount=values), DAYS, curves(["B0", "B1", "B2", "B3"])), "B4")

    assert band_width([*tried, asked]) == pytest.approx(band_width([1, 1, 1, 1, 500]), rel=0.25)


@pytest.mark.parametrize("values", [[86, 77, 0, 87], [0, 0, 4, 0], [104, 105, 106, 105]])
def test_a_percentage_stays_possible(values):
    found = expected(recipes_like(5, encapsulation_pct=[*values, None]), "encapsulation_pct")
    assert 0 <= found.lower <= found.value <= found.upper <= max(*values, 100)


def test_a_planned_rod_changes_nothing_about_microspheres():
    table = recipes_like(
        5, method=None, encapsulation_pct=[80, 82, 78, None, None], particle_size_um=[50, 55, 45, None, None]
    )
    outcomes = depotlab.predict(table.assign(dosage_form=[None] * 4 + ["rod"])).outcomes
    assert outcomes.query("outcome == 'particle_size_um'").formulation.tolist() == ["B3"]


def test_a_trained_model_keeps_the_recipes_of_curves_that_are_given_again(laboratory):
    recipes, release = laboratory
    model = depotlab.train(recipes, release)
    new = recipes.head(1).assign(formulation="N", stirring_rpm=900)
    plain, again = (model.predict(new, [14], measured) for measured in (None, release))
    pd.testing.assert_frame_equal(again.to_frame(), plain.to_frame(), atol=1)
    assert "no recipe" not in " ".join(again.notes)


def test_a_saved_model_keeps_what_batches_without_a_curve_taught(laboratory, tmp_path):
    recipes, release = laboratory
    failed = recipes.head(3).assign(formulation=["G1", "G2", "G3"], status="failed", stirring_rpm=[3000, 3200, 3400])
    sized = recipes.head(2).assign(formulation=["S1", "S2"], stirring_rpm=[100, 120], particle_size_um=[300, 280])
    table = pd.concat([recipes, failed.drop(columns="particle_size_um"), sized], ignore_index=True)
    new = recipes.head(2).assign(formulation=["Slow", "Fast"], stirring_rpm=[110, 3100], status="planned")
    new = new.drop(columns="particle_size_um")
    model = depotlab.load_model(depotlab.train(table, release).save(tmp_path / "lab.zip"))

    def expected(prediction):
        return prediction.outcomes.set_index(["formulation", "outcome"]).value

    from_the_file = expected(model.predict(new))
    assert from_the_file["Slow", "made"] > 0.8 > 0.4 > from_the_file["Fast", "made"]
    assert from_the_file["Slow", "particle_size_um"] == pytest.approx(290, rel=0.25)
    given_again = expected(model.predict(pd.concat([new, table]), measured=release))
    np.testing.assert_allclose(given_again[from_the_file.index], from_the_file, rtol=0.02)


def test_a_kind_that_leaves_failed_batches_out_says_so(laboratory):
    recipes, release = laboratory
    failed = recipes.head(1).assign(formulation="Gelled", status="failed", particle_size_um=None)
    with pytest.warns(ReadingWarning, match="no failed batches: Gelled"):
        depotlab.train(pd.concat([recipes, failed]), release, kind="two-stage-linear")
