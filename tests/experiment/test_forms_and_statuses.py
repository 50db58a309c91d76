"""A dosage form has its own columns, and a batch is planned, made or failed."""

import pandas as pd
import pytest
from sheets import text

import depotlab

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
OF_MICROSPHERES = {"encapsulation_pct", "method", "particle_size_um"}
BRIEF = {"drug": "risperidone", "window": [{"day": 28, "min_pct": 60}]}


@pytest.fixture(scope="module")
def rods(cases):
    return [cases / "meaning" / "rod" / name for name in ("rod.toml", "rodrec.csv", "rodrel.csv")]


@pytest.mark.parametrize(
    ("header", "value", "form"),
    [
        ("Dosage form", "Rod", "rod"),
        ("dosage_form", "In situ forming implant", "gel"),
        ("Dosage form", "Microparticles", "microspheres"),
        ("Dosage form", "wafer", "other"),
        ("Method", "hot-melt extrusion", "rod"),
        ("Method", "membrane extrusion emulsification", "microspheres"),
        ("Method", "spray drying", "microspheres"),
        ("Screw speed (rpm)", 50, "rod"),
        ("Length (mm)", 10, "rod"),
        ("Length of mixing (min)", 5, "microspheres"),
        ("Extrusion pressure (kPa),PVA (%)", "50,1", "microspheres"),
        ("Formulation type", "in situ gel", "gel"),
        ("Type", "test", "microspheres"),
        ("NMP (%)", 55, "gel"),
        ("Stirring (rpm)", 900, "microspheres"),
    ],
)
def test_the_form_is_as_stated_or_as_the_columns_show(header, value, form):
    assert depotlab.read_experiment(text(f"Batch,Polymer,{header}|A,RG 503,{value}")).form == form


def test_a_rods_load_and_diameter_are_settings(rods):
    effects = depotlab.effects(*rods[1:]).to_frame().set_index(["response", "factor"]).effect
    assert set(effects.index.get_level_values("response")) == {"burst_pct", "t50_days", "t80_days"}
    assert effects["burst_pct", "loading_pct"] == pytest.approx(3.5, abs=0.5)
    assert ("burst_pct", "particle_size_um") in effects


@pytest.mark.parametrize("with_batches", [True, False])
def test_a_rod_keeps_all_its_drug(rods, with_batches):
    design = depotlab.design_batches(*rods[: 3 if with_batches else 1])
    proposed = design.to_frame()
    loading = proposed.loading_pct
    assert proposed.drug_polymer_ratio.tolist() == pytest.approx((loading / (100 - loading)).tolist(), abs=1e-4)
    assert not {"encapsulation_pct", "method"} & set(proposed)
    assert design.prediction.outcomes.empty
    assert "Particle size" not in repr(design)


@pytest.mark.parametrize("form", ["rod", "gel", "other"])
def test_only_microspheres_are_given_a_size_an_encapsulation_or_a_method(form):
    vary = {"polymer": ["RG 502 H", "RG 503 H"], "additive_pct": {"min": 1, "max": 5}}
    design = depotlab.design_batches({**BRIEF, "dosage_form": form, "vary": vary})
    proposed = design.to_frame()
    assert not OF_MICROSPHERES & set(proposed)
    prediction = depotlab.predict(proposed)
    assert prediction.outcomes.empty
    assert not any(name in " ".join(prediction.notes) for name in OF_MICROSPHERES)
    assert not depotlab.predict(proposed.drop(columns="dosage_form")).outcomes.empty


def test_statuses_in_the_usual_spellings():
    stated = ["Done", "failed: gelled", "Not made yet", "PLANNED", "planned", "", "", "", "approved"]
    sizes = [None, None, None, 40, None, 40, None, None, None]
    recipes = pd.DataFrame({"Batch": list("ABCDEFGHI"), "Stir": 900, "Size (µm)": sizes, "Status": stated})
    experiment = depotlab.read_experiment(recipes, text("Day,E,G|1,5,6|7,20,30"))
    assert " ".join(experiment.statuses) == "made failed planned planned made made made planned planned"
    assert '"approved"' in experiment.cautions()[0]


def test_a_batch_that_failed_is_not_planned(examples):
    recipes = pd.read_csv(examples / "simulated_round2_recipes.csv")
    recipes["status"] = recipes.formulation.map({"Next-7": "failed"})
    design = depotlab.design_batches(examples / "programme.toml", recipes, examples / "simulated_round1_release.csv")
    advice = design.batches.set_index("formulation").advice
    assert (advice["Next-7"], advice["Next-8"]) == ("not made", "planned")


def test_a_proposals_aims_do_not_read_back_as_measurements(examples, tmp_path):
    path = depotlab.save(depotlab.design_batches(examples / "brief.toml"), tmp_path / "next.xlsx")
    experiment = depotlab.read_experiment(path)
    assert experiment.batches.particle_size_um.notna().all()
    assert set(experiment.statuses) == {"planned"}


@pytest.mark.parametrize(
    ("header", "cells", "statuses"),
    [
        ("Status", ["not successful", "not done", "did not fail"], "failed planned planned"),
        ("Status", ["failed: did not form", "made, not tested", "not OK"], "failed made failed"),
        ("Result", ["ok", "failed", ""], "made failed planned"),
        ("Failed?", ["no", "Yes", ""], "planned failed planned"),
        ("Success", [True, False, None], "made failed planned"),
    ],
)
def test_a_failure_is_known_however_it_is_recorded(header, cells, statuses):
    experiment = depotlab.read_experiment(pd.DataFrame({"Batch": list("ABC"), "Polymer": "RG 503", header: cells}))
    assert " ".join(experiment.statuses) == statuses
    assert len(experiment.keys("record")) == 1


def test_masses_that_make_up_one_total_have_the_effect_of_their_ratio(rods):
    recipes = depotlab.read_experiment(rods[1]).batches
    weighed = recipes.assign(**{"Drug (mg)": recipes.loading_pct, "Polymer (mg)": 100 - recipes.loading_pct})
    effects = depotlab.effects(weighed.drop(columns="loading_pct"), rods[2]).to_frame()
    on_burst = effects.query("response == 'burst_pct'").set_index("factor")
    assert 0 < on_burst.lower["drug_polymer_ratio"] < 3.5 < on_burst.upper["drug_polymer_ratio"]
    assert "Drug (mg)" not in on_burst.index
