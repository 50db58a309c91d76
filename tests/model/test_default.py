"""What the shipped model does with each kind of evidence."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from depots import curve
from hypothesis import given
from hypothesis import strategies as st

import depotlab
from depotlab import InputError
from depotlab.core.errors import ModelFileError
from depotlab.model.kinds import SHIPPED_FOLDER
from depotlab.tables import settled

DAYS = [1, 3, 7, 14, 28, 56]


def width(prediction, row=0):
    lower, _, upper = prediction.spread.band(DAYS)
    return (upper - lower)[row].mean()


@given(st.lists(st.tuples(st.floats(0.001, 900), st.floats(-5, 130)), min_size=1, max_size=12), st.booleans())
def test_any_measurements_give_a_lawful_curve(model, recipes, points, with_recipe):
    table = recipes.head(2) if with_recipe else recipes.head(2)[["formulation"]]
    times = np.r_[0, np.geomspace(0.001, 3000, 60)]
    measured = settled(curve(*zip(*points, strict=True), "RIS-01"))
    lines = np.array(model.predict(table, times, measured).spread.band(times))
    assert (lines[..., 0] == 0).all()
    assert (np.diff(lines) >= -1e-4).all()
    assert (np.diff(lines, axis=0, prepend=0, append=100) >= -1e-4).all()


def test_each_kind_of_evidence_is_named_and_narrows_the_band(model, recipes, measured):
    own = measured[measured.formulation == "RIS-04"]
    cases = [model.predict(recipes, DAYS, known) for known in (None, measured.drop(own.index), measured)]
    assert [case.evidence[3].kind for case in cases] == [
        "recipe alone",
        "recipe and other batches",
        "recipe, other batches and own points",
    ]
    assert width(cases[0], 3) > width(cases[1], 3) > width(cases[2], 3)
    assert cases[0].evidence[3].held_out_mae_pct > cases[2].evidence[3].held_out_mae_pct


def test_a_curve_passes_through_its_own_points(model, recipes, measured):
    own = measured[measured.formulation == "RIS-04"]
    np.testing.assert_allclose(depotlab.forecast(own, own.time_days).to_frame().release_pct, own.release_pct, atol=0.5)


@pytest.mark.parametrize("apart", [{"study": ["ours", "theirs"]}, {"medium_ph": [5, 7.4]}])
def test_other_studies_and_media_are_not_pooled(model, recipes, measured, apart):
    table, first = recipes.head(2).assign(**apart), measured[measured.formulation == "RIS-01"]
    beside, alone = (np.array(model.predict(table, DAYS, known).spread.band(DAYS))[:, 1] for known in (first, None))
    np.testing.assert_allclose(beside, alone, atol=1)


def test_conditions_count_from_either_table(model, recipes, measured):
    first, table = measured[measured.formulation == "RIS-01"], recipes.head(2)
    in_recipes = model.predict(table.assign(temperature_c=[45, None]), DAYS, first)
    in_release = model.predict(table, DAYS, first.assign(temperature_c=45))
    pd.testing.assert_frame_equal(in_release.to_frame(), in_recipes.to_frame())
    assert depotlab.forecast(first.assign(temperature_c=45)).evidence[0].held_out_mae_pct is None
    as_another_test = model.predict(table.assign(temperature_c=37), DAYS, first.assign(temperature_c=45))
    assert not as_another_test.measured
    assert "learned from too: RIS-01 / 45 °C." in " ".join(as_another_test.notes)


@pytest.mark.parametrize("name", ["Lot RIS-01", "ris 1"])
def test_a_name_that_is_nearly_a_recipes_is_refused(model, recipes, name):
    with pytest.raises(InputError, match="Spell them alike"):
        model.predict(recipes, DAYS, curve([1, 3], [5, 9], name))


def test_a_model_knows_the_polymer_that_it_was_trained_on(laboratory):
    own = laboratory[0].assign(polymer="PCL")
    assert depotlab.train(own, laboratory[1]).predict(own.head(1)).evidence[0].kind == "recipe alone"


def test_a_laboratorys_own_model_has_a_band_that_holds_and_still_tells(laboratory):
    recipes, release = laboratory
    taught = release.formulation.isin(recipes.formulation[:22])
    unseen = release[~taught & (release.time_days > 0)]
    band = depotlab.train(recipes, release[taught]).predict(recipes, unseen.time_days.unique()).to_frame()
    scored = unseen.merge(band.drop(columns="release_pct"))
    assert scored.release_pct.clip(0, 100).between(scored.lower_pct, scored.upper_pct).mean() >= 0.85
    assert (scored.upper_pct - scored.lower_pct).mean() < 40


def test_batches_that_predict_each_other_narrow_the_band(model, laboratory):
    recipes, release = laboratory
    others = release[release.formulation != "SIM-01"]
    names = others.formulation.unique()
    mislabelled = others.assign(formulation=others.formulation.map(dict(zip(names, np.roll(names, 1), strict=True))))
    assert width(model.predict(recipes, DAYS, others)) < 0.7 * width(model.predict(recipes, DAYS, mislabelled))


def test_a_missing_loading_follows_from_mass_balance(model, recipes):
    table = recipes.head(1).assign(drug_polymer_ratio=0.25, encapsulation_pct=80)
    given, derived = (model.predict(table.assign(loading_pct=loading)).to_frame() for loading in (16, None))
    pd.testing.assert_frame_equal(derived, given)


def test_the_order_of_columns_does_not_change_a_model(laboratory):
    recipes, release = laboratory
    first, second = (depotlab.train(table, release).predict(recipes) for table in (recipes, recipes.iloc[:, ::-1]))
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


def test_other_conditions_claim_no_accuracy(model, recipes):
    usual, hot = (model.predict(recipes.tail(1).assign(temperature_c=degrees)) for degrees in (37, 50))
    assert hot.evidence[0].held_out_mae_pct is None
    at_half = [case.spread.band(case.milestones().t50_days) for case in (usual, hot)]
    assert at_half[1][2] - at_half[1][0] > at_half[0][2] - at_half[0][0]
    assert "temperature is the usual one" in " ".join(hot.notes)


def test_missing_strange_and_ignored_inputs_are_named(model, recipes):
    whole = recipes.head(1)
    gapped = model.predict(whole.assign(polymer_mw_kda=None, lactide_pct=None, particle_size_um=3000, stir_rpm=5))
    notes = " ".join(gapped.notes)
    assert all(text in notes for text in ["particle_size_um is outside", "polymer_mw_kda", "ignores stir_rpm"])
    assert width(model.predict(whole.drop(columns=["polymer_mw_kda", "lactide_pct"]))) > width(model.predict(whole))


def test_a_salt_is_set_beside_its_free_base(model, recipes):
    salt = recipes.head(1).assign(drug=None, smiles="CN(C)C(=N)N=C(N)N.Cl")
    assert "free form" in " ".join(model.predict(salt).notes)


def test_a_stalled_batch_stays_low_and_may_rise_late():
    days = [1, 3, 7, 14, 21, 28, 42, 56]
    late = depotlab.forecast(curve(days, [12, 17, 20, 20, 20, 20, 20, 20]), [84, 180]).to_frame()
    assert late.release_pct.max() < 40
    assert late.upper_pct.iloc[-1] > 50


def test_a_slow_implant_does_not_finish_like_a_microsphere():
    days = np.array([1, 3, 7, 14, 21, 28])
    assert depotlab.forecast(curve(days, days / 2.8), [56]).to_frame().release_pct[0] < 40


def test_protein_curves_are_forecast_from_day_3(public_data):
    points = pd.read_csv(public_data / "szlek2013" / "release_300in.csv")
    points = curve(points.Time_Days, points.Q_perc, points.Formulation_no.astype(str))
    early = points.time_days <= 3.15
    seen = points[early & (points.time_days > 0)]
    later = points[~early & points.formulation.isin(seen.formulation)]
    scored = later.merge(depotlab.forecast(seen, later.time_days.unique()).to_frame(), on=["formulation", "time_days"])
    assert (scored.release_pct_x - scored.release_pct_y).abs().mean() <= 19.5
    assert scored.release_pct_x.clip(0, 100).between(scored.lower_pct - 1e-6, scored.upper_pct + 1e-6).mean() >= 0.85


def test_training_uses_a_laboratorys_own_columns(laboratory):
    recipes, release = laboratory
    dried = np.arange(len(recipes)) % 2 == 0
    table = pd.DataFrame({"formulation": recipes.formulation, "drying": np.where(dried, "spray", "freeze")})
    faster = release.formulation.isin(table.formulation[dried])
    trained = depotlab.train(table, release.assign(time_days=release.time_days / np.where(faster, 8, 1)))
    spray, freeze = trained.predict(table.head(2), [5]).to_frame().release_pct
    assert spray > freeze + 30


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f, r: (f.head(9), r[r.formulation < "SIM-10"]), "9 formulations"),
        (lambda f, r: (f.tail(29), r), 'formulation is "SIM-01"'),
        (lambda f, r: (pd.concat([f, f.head(1)]), r), "duplicate"),
        (lambda f, r: (f.assign(polymer_mw_kda=46_000), r), r"row 2.*polymer_mw_kda is 46000, expected 1 to 500.*Da"),
        (lambda f, r: (f.assign(smiles="C1CC"), r), r"row 1.*C1CC"),
        (lambda f, r: (f, r.assign(time_days=r.time_days - 1)), r"row 2.*time_days is -0.75"),
    ],
)
def test_bad_training_tables_are_named(laboratory, change, message):
    with pytest.raises(InputError, match=message):
        depotlab.train(*change(*laboratory))


def test_damaged_and_newer_model_files_are_refused(tmp_path):
    shipped = SHIPPED_FOLDER / "default.zip"
    (cut := tmp_path / "cut.zip").write_bytes(shipped.read_bytes()[:9000])
    with pytest.raises(ModelFileError, match="damaged"):
        depotlab.load_model(cut)
    with zipfile.ZipFile(newer := tmp_path / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 99}))
    with pytest.raises(ModelFileError, match="newer depotlab"):
        depotlab.load_model(newer)
