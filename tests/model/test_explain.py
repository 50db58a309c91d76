import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.model.explain.shapley import shapley_values, typical_recipes

DAYS = [1, 7, 28]


@pytest.mark.parametrize("change", [{}, {"temperature_c": 45}, {"lactide_pct": None, "method": "spray"}])
def test_values_add_up_to_the_prediction(model, recipes, measured, change):
    table = recipes.assign(**change)
    frame = depotlab.explain_prediction(table, DAYS, measured).to_frame()
    assert list(frame) == ["formulation", "time_days", "feature", "shap_pct", "base_pct"]
    sums = frame.groupby(["formulation", "time_days"]).agg({"shap_pct": "sum", "base_pct": "first"}).sum(axis=1)
    np.testing.assert_allclose(sums, model.predict(table, DAYS, measured).to_frame().release_pct, atol=0.01)
    alone = frame.query("feature != 'measurements'").groupby(["formulation", "time_days"]).shap_pct.sum()
    expected = model.predict(table, DAYS).to_frame().release_pct - np.tile(frame.base_pct.unique(), len(table))
    np.testing.assert_allclose(alone, expected, atol=0.01)


def test_a_sum_is_shared_out_exactly():
    table, background = (
        pd.DataFrame({"a": [3.0], "b": [5.0], "c": [1.0]}),
        pd.DataFrame({"a": [1.0], "b": 1.0, "c": 0.0}),
    )
    values, base = shapley_values(lambda rows: (2 * rows.a + rows.a * rows.b).to_numpy()[:, None], table, background)
    assert (values[0, :, 0].tolist(), base.tolist()) == ([10, 8, 0], [3])


def test_values_agree_with_the_shap_package(model, recipes):
    shap = pytest.importorskip("shap")
    background = typical_recipes(model.encoder, 16, 0)
    result = depotlab.explain_prediction(recipes.head(1), [14])
    methods = model.encoder.inputs[model.encoder.names.index("method")].levels

    def coded(table):
        return table.assign(method=table.method.map(methods.index)).to_numpy(float)

    def function(rows):
        table = pd.DataFrame(rows, columns=background.columns)
        return model.recipe_release_pct(
            table.assign(method=[methods[int(at)] for at in table.method]), np.array([14.0])
        )[:, 0]

    peer = shap.ExactExplainer(function, coded(background))(coded(result.inputs), silent=True)
    assert result.base_pct[0] == pytest.approx(peer.base_values[0], abs=0.01)
    np.testing.assert_allclose(result.shap_pct[0, :, 0], peer.values[0], atol=0.1 * np.abs(peer.values).max() + 0.3)


def test_the_nearest_batch_has_the_nearest_recipe(recipes, measured):
    twin = recipes.iloc[[2]].assign(formulation="twin", particle_size_um=71)
    nearest = depotlab.explain_prediction(pd.concat([recipes, twin]), [7], measured, only="twin").nearest
    assert nearest.batch.tolist()[0] == "RIS-03"
    assert nearest.t50_days[0] == pytest.approx(26, abs=1)


@pytest.mark.parametrize(("feature", "values"), [("drug_polymer_ratio", [0.1, 0.5]), ("loading_pct", [5, 30])])
def test_a_what_if_keeps_the_mass_balance(recipes, feature, values):
    changes = depotlab.what_if(recipes, feature, values).changes
    ratio = changes.drug_polymer_ratio
    assert changes[feature].tolist() == values
    np.testing.assert_allclose(changes.loading_pct, changes.encapsulation_pct * ratio / (1 + ratio), rtol=0.01)


def test_a_what_if_names_an_input_that_the_model_lacks(recipes):
    with pytest.raises(InputError, match='Did you mean "polymer_mw_kda"'):
        depotlab.what_if(recipes, "polymer_mw")


@pytest.mark.parametrize("flags", [[], ["--only", "RIS-02"], ["--what-if", "method"]])
def test_reports_say_once_that_these_are_not_causes(cli, examples, tmp_path, flags):
    assert cli("explain", examples / "recipes.csv", *flags, "--out", tmp_path / "r.html").out.count("not causes") == 1
    assert "<img" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("missing", ["drug_polymer_ratio", "loading_pct"])
def test_a_what_if_moves_a_tied_input_that_the_table_lacks(recipes, missing):
    changes = depotlab.what_if(recipes.drop(columns=missing), "drug_polymer_ratio", [0.25, 1]).changes
    assert changes.loading_pct.tolist() == pytest.approx([16, 40])


def test_another_grade_or_drug_brings_its_own_figures(recipes):
    grades = depotlab.what_if(recipes, "polymer", ["RG 502 H", "RG 756 S"], [14])
    assert grades.changes.lactide_pct.tolist() == [50, 75]
    assert np.diff(grades.to_frame().release_pct) < -10
    assert depotlab.what_if(recipes, "drug", ["naltrexone"]).changes.drug_mw[0] == pytest.approx(341.4, abs=0.1)


@pytest.mark.parametrize(
    ("feature", "value", "message"),
    [("polymer_mw_kda", 46000, "from 1 to 500 kDa"), ("lactide_pct", "half", '"half"'), ("loading_pct", 90, "no drug")],
)
def test_an_impossible_what_if_is_refused(recipes, feature, value, message):
    with pytest.raises(InputError, match=message):
        depotlab.what_if(recipes, feature, [value])


def test_no_input_is_credited_where_nothing_moves(recipes):
    assert depotlab.explain_prediction(recipes.head(1), [0, 7]).summary().lead.startswith("Largest effect for day 7")
    assert depotlab.explain_prediction(recipes.head(1), [0]).summary().lead == "No input moves the prediction."
