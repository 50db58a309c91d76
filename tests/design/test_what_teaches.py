"""What a design learns from, and what it must not."""

import numpy as np
import pandas as pd
import pytest
from depots import DAYS, curve, curves, recipes_like, release_pct

import depotlab
from depotlab.projects import rounds
from depotlab.projects.predicting import Question
from depotlab.projects.project import Basis, Project

BRIEF = {
    "drug": "risperidone",
    "window": [{"day": 7, "max_pct": 30}, {"day": 21, "min_pct": 45, "max_pct": 75}],
    "vary": {"stir_rpm": {"min": 400, "max": 2000}, "polymer": "RG 503 H"},
}


@pytest.fixture(scope="module")
def folder(cases):
    return cases / "model"


def test_the_best_batch_of_a_lagging_round_is_not_stopped(folder):
    design = depotlab.design_batches(
        *(folder / "lag" / name for name in ("brief.toml", "round1.csv", "round1_day14.csv"))
    )
    best = design.batches.set_index("formulation").loc["R1-2"]
    assert best.advice == "continue"
    assert 14 < best.sample_next_on_day <= 38


@pytest.mark.parametrize("has_curves", [True, False])
def test_batches_with_no_curve_teach_the_goals(folder, has_curves):
    brief, recipes, release = (folder / "no_release" / name for name in ("brief.toml", "recipes.csv", "release.csv"))
    design = depotlab.design_batches(brief, recipes, release if has_curves else None)
    assert not design.is_screening
    # Above 20% polymer, encapsulation was 19 to 31%.
    assert design.recipes.polymer_conc_pct.between(8, 19).all()
    last = design.batches.iloc[-1]
    assert (last.advice, last.margin) == ("failed", "missed Encapsulation (%) by 59.0")


def test_a_proposed_loading_keeps_the_mass_balance(folder):
    design = depotlab.design_batches(*(folder / "loading" / name for name in ("brief.toml", "rec1.csv", "rel1.csv")))
    expected = design.prediction.outcomes.pivot(index="formulation", columns="outcome", values="value")
    ratio = design.recipes.set_index("formulation").drug_polymer_ratio
    np.testing.assert_allclose(expected.loading_pct, expected.encapsulation_pct * ratio / (1 + ratio), atol=0.1)


def test_a_random_column_changes_the_chances_little(folder, examples):
    recipes = pd.read_csv(folder / "humidity" / "recipes.csv")
    with_it, without = (
        depotlab.design_batches(examples / "programme.toml", table, folder / "humidity" / "release.csv").batches
        for table in (recipes, recipes.drop(columns="humidity"))
    )
    assert (without.advice == "planned").sum() == 6
    moves = (with_it.pass_probability - without.pass_probability).abs()[without.advice == "planned"]
    # One planned batch has a humidity beyond all twelve measured ones, which cannot rule out that it matters.
    assert moves.median() < 0.07
    assert moves.max() < 0.25


@pytest.mark.parametrize("is_first_round", [True, False])
def test_kelvin_and_celsius_give_the_same_round(folder, examples, is_first_round):
    def round_in(unit):
        batches = folder / "kelvin" / f"bath_{unit}.csv", examples / "simulated_round2_release.csv"
        return depotlab.design_batches(folder / "kelvin" / f"bath_{unit}.toml", *batches[: 2 * (not is_first_round)])

    celsius, kelvin = round_in("c"), round_in("k")
    np.testing.assert_allclose(celsius.recipes.pass_probability, kelvin.recipes.pass_probability, atol=0.04)
    np.testing.assert_equal(celsius.batches.advice.tolist(), kelvin.batches.advice.tolist())
    if is_first_round:
        np.testing.assert_allclose(celsius.recipes.bath_c, kelvin.recipes.bath_k - 273.15, atol=0.11)


def test_a_round_keeps_away_from_recipes_that_could_not_be_made():
    stir_rpm = np.array([400, 550, 700, 850, 1000, 1500, 1650, 1800, 2000])
    table = recipes_like(9, stir_rpm=stir_rpm, status=np.where(stir_rpm > 1200, "failed", "made"))
    design = depotlab.design_batches(BRIEF, table, curves(table.formulation[:5], half_days=np.full(5, 19)))
    made = design.prediction.outcomes.query("outcome == 'made'").set_index("formulation").value
    assert design.recipes.stir_rpm.max() < 1200
    assert (design.recipes.set_index("formulation").pass_probability <= made + 0.02).all()
    assert design.recipes.pass_probability[0] > 0.6


def test_failed_batches_alone_steer_a_round_whose_goal_is_not_yet_measured():
    brief = BRIEF | {"batches": 1, "goal": [{"column": "yield_pct", "min": 60}]}
    table = recipes_like(4, stir_rpm=[500, 700, 1700, 1900], status=["made", "made", "failed", "failed"])
    design = depotlab.design_batches(brief, table)
    assert design.recipes.stir_rpm[0] < 1200
    assert "Nothing is known yet of yield_pct" in " ".join(design.notes)


def own_batches():
    table = recipes_like(3, stir_rpm=[500, 1000, 1800])
    return table, curves(table.formulation, half_days=[22, 19, 15])


def marketed(name):
    return curve(DAYS, release_pct(DAYS, half_days=4), name)


@pytest.mark.parametrize("has_row", [False, True])
def test_a_reference_teaches_nothing_in_predict_design_or_effects(has_row):
    table, release = own_batches()
    with_it = pd.concat([release, marketed("RLD lot 1")])
    row = pd.DataFrame({"formulation": ["RLD lot 1"], "drug": "risperidone"})
    recipes = pd.concat([table, row]) if has_row else table
    design = depotlab.design_batches(BRIEF, recipes, with_it)
    proposed = design.recipes.drop(columns="pass_probability")
    predicted = depotlab.predict(pd.concat([proposed, recipes]), [7, 21], with_it)
    without = depotlab.predict(pd.concat([proposed, table]), [7, 21], release)
    for prediction in (predicted, without):
        pd.testing.assert_frame_equal(
            prediction.of(proposed.formulation).to_frame(), design.prediction.to_frame(), atol=0.3
        )
    for result in (design, predicted):
        assert any("someone else's product" in note and "RLD lot 1" in note for note in result.notes)

    more = recipes_like(6, stir_rpm=np.arange(6) * 250 + 500)
    own = curves(more.formulation, half_days=[24, 22, 19, 18, 15, 14])
    effects = depotlab.effects(pd.concat([more, row]) if has_row else more, pd.concat([own, marketed("RLD lot 1")]))
    pd.testing.assert_frame_equal(effects.to_frame(), depotlab.effects(more, own).to_frame())


def test_a_reference_that_is_asked_for_is_forecast_on_its_own():
    table, release = own_batches()
    row = pd.DataFrame({"formulation": ["Reference"], "drug": "risperidone"})
    early = marketed("Reference").query("time_days <= 3")
    beside = depotlab.predict(pd.concat([table, row]), [3, 14], pd.concat([release, early])).of(["Reference"])
    pd.testing.assert_frame_equal(beside.to_frame(), depotlab.predict(row, [3, 14], early).to_frame(), atol=1)


def test_a_batch_with_a_recipe_is_the_laboratorys_own_whatever_its_name():
    table, release = (part.replace({"B0": "Reference batch"}) for part in own_batches())
    assert "Reference batch" in depotlab.design_batches(BRIEF, table, release).batches.formulation.tolist()


def test_the_workbench_shows_a_briefs_reference_and_does_not_learn_from_it(model):
    table, release = own_batches()
    brief = {"drug": "risperidone", "reference": {"formulation": "Consta"}, "vary": BRIEF["vary"]}
    experiment = depotlab.read_experiment(table, pd.concat([release, marketed("Consta")]))
    project = Project(1, "Lab", experiment=experiment).with_brief("Generic", brief)
    design = rounds.propose(project, "Generic", brief, Basis(), model, "default").design
    recipe = design.recipes.drop(columns="pass_probability").iloc[0].to_dict()
    days = design.prediction.times_days.tolist()
    answer = Question.of(project, [recipe], project.measured_batches).answer(model, days, None)
    pd.testing.assert_frame_equal(answer.to_frame(), design.prediction.of(["Next-1"]).to_frame(), atol=0.3)
    assert "Consta" in answer.measured
    assert any("someone else's product" in note for note in answer.notes)


def test_a_proposal_is_outdated_once_a_batch_fails(model):
    table, release = own_batches()
    table = pd.concat([table, recipes_like(4, stir_rpm=1400).tail(1)]).assign(status="planned")
    project = Project(1, "Lab", experiment=depotlab.read_experiment(table, release))
    proposal = rounds.propose(project, "Brief", BRIEF, Basis(), model, "default")
    failed = project.revised(batches=project.experiment.batches.assign(status=["made"] * 3 + ["failed"]))
    assert [rounds.is_outdated(now, Basis(), proposal) for now in (project, failed)] == [False, True]
