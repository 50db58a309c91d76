"""Figures follow their sources, and are not stored."""

import pandas as pd
import pytest
from sheets import text

import depotlab
from depotlab.experiment import read

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
WINDOWS = [{"day": 28, "min_pct": 60}]


@pytest.mark.parametrize(
    ("source", "before", "after", "figure", "expected"),
    [
        ("IV (dL/g)", 0.16, 0.61, "polymer_mw_kda", 54),
        ("Drug (mg)", 100, 250, "drug_polymer_ratio", 0.5),
        ("Glycolide (%)", 50, 25, "lactide_pct", 75),
        ("Theoretical loading (%)", 10, 20, "drug_polymer_ratio", 0.25),
        ("polymer", "RG 502 H", "RG 504 H", "polymer_mw_kda", 46),
        ("drug_polymer_ratio", 0.25, 1, "loading_pct", 40),
    ],
)
def test_a_figure_follows_its_source_unless_it_is_given(source, before, after, figure, expected):
    table = pd.DataFrame({"Batch": ["A", "B"], source: before, "Polymer (g)": 0.5, "EE (%)": 80, figure: [None, 3.0]})
    experiment = depotlab.read_experiment(table)
    assert experiment.batches[figure].isna().tolist() == [True, False]
    corrected = experiment.revised(batches=experiment.batches.assign(**{source: after}))
    assert corrected.recipes[figure].tolist() == [expected, 3]


def test_a_source_under_an_explained_header_is_still_one_when_written(tmp_path):
    found = read(text("Batch,Polymer,Visk|A,PLGA,0.61", columns={"Visk": "viscosity"}))
    again = depotlab.read_experiment(depotlab.save(found, tmp_path / "again.csv"))
    assert "polymer_mw_kda" not in again.batches
    assert again.recipes.polymer_mw_kda.tolist() == [54]


def test_a_stored_figure_that_equals_its_sources_is_taken_as_derived():
    rows = "Batch,Polymer,Mw (kDa),Lactide (%),End cap|A,RG 503 H,31,50,acid|B,RG 503 H,34,50,acid"
    batches = depotlab.read_experiment(text(rows)).without_derived_figures().batches
    assert batches.fillna(0).to_dict("list") == {
        "formulation": ["A", "B"],
        "polymer": ["RG 503 H"] * 2,
        "polymer_mw_kda": [0, 34],
    }


@pytest.fixture(scope="module")
def weighed(examples):
    recipes = pd.read_csv(examples / "simulated_round2_recipes.csv")
    masses = {"Drug (mg)": 500 * recipes.pop("drug_polymer_ratio"), "Polymer (mg)": 500}
    return recipes.assign(**masses), examples / "simulated_round2_release.csv"


def test_a_proposal_has_the_ratio_of_its_masses(weighed):
    vary = {"polymer": "RG 504 H", "Drug (mg)": {"min": 100, "max": 300}}
    proposed = depotlab.design_batches({"drug": "risperidone", "window": WINDOWS, "vary": vary}, *weighed).to_frame()
    assert proposed.drug_polymer_ratio.tolist() == pytest.approx((proposed["Drug (mg)"] / 500).tolist())
    assert proposed.drug_polymer_ratio.nunique() > 1


def test_a_proposal_that_varies_the_ratio_holds_no_masses_against_it(weighed):
    vary = {"polymer": "RG 504 H", "drug_polymer_ratio": {"min": 0.2, "max": 0.6}}
    proposed = depotlab.design_batches({"drug": "risperidone", "window": WINDOWS, "vary": vary}, *weighed).to_frame()
    assert "Drug (mg)" not in proposed


def test_a_what_if_moves_what_follows(weighed):
    changes = depotlab.what_if(weighed[0], "Drug (mg)", [100, 300], [7]).changes
    assert changes.drug_polymer_ratio.tolist() == [0.2, 0.6]


def test_effects_are_of_what_was_set_and_not_of_its_restatement(weighed):
    result = depotlab.effects(*weighed)
    assert "Drug (mg)" in set(result.table.factor)
    assert "drug_polymer_ratio" not in set(result.table.factor)
