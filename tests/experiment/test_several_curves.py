"""No job pools a batch's curves: each gets its own result, or the usual one is taken and the others are named."""

import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import Source
from depotlab.tables import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")

OTHER_TESTS = [
    ("Temperature (°C)", 37, 50, "50 °C"),
    ("Storage (months)", 0, 6, "6 months"),
    ("Storage time", "T0", "T6", "T6"),
    ("pH", 7.4, 4.0, "pH 4"),
    ("Test type", "real time", "accelerated", "accelerated"),
]
other_tests = pytest.mark.parametrize(("header", "usual", "other", "name"), OTHER_TESTS)


def with_faster_curves(release, header, usual, other):
    """The faster curves come first, so that no job is right by taking the first."""
    faster = release.assign(release_pct=(100 * (release.release_pct.clip(0) / 100) ** 0.4).round(1))
    return pd.concat([faster.assign(**{header: other}), release.assign(**{header: usual})], ignore_index=True)


@pytest.fixture(scope="module")
def round_1(examples):
    return [pd.read_csv(examples / f"simulated_round1_{table}.csv") for table in ("recipes", "release")]


def test_each_stability_pull_gets_its_own_verdict(cli, cases):
    shown = cli("compare", cases / "meaning" / "storage_pulls.csv", "--reference", "Ref").out
    assert "Similar: Lot1 / 0 months, Lot1 / 3 months. Not similar: Lot1 / 6 months." in shown


@pytest.mark.parametrize("file", ["two_temperatures.csv", "two_temperatures.xlsx"])
def test_one_table_holds_both_the_accelerated_and_the_real_time_test(cases, file):
    table = cases / "meaning" / file
    factor = depotlab.accelerate(table, table).summary().tables["Pairs"]["Its own factor"]
    assert factor.between(6.5, 7.5).all()
    assert len(factor) == 3


def test_a_drug_is_not_averaged_with_its_metabolite(cases):
    release, plasma = (cases / "meaning" / "two_analytes" / f"{table}.csv" for table in ("release", "plasma"))
    with pytest.raises(AmbiguityError) as asked:
        depotlab.ivivc(release, plasma, reference="IV")
    assert asked.value.choices == ("analyte=parent", "analyte=metabolite")
    parent = depotlab.ivivc(release, Source(plasma, conditions={"analyte": "parent"}), reference="IV")
    errors = next(iter(parent.summary().tables.values())).set_index("Formulation")
    assert errors.loc["Q", "Cmax (ng/mL)"] == pytest.approx(51.6, abs=0.1)


@other_tests
def test_limits_are_set_from_the_usual_test_alone(lots, header, usual, other, name):
    limits = depotlab.spec(with_faster_curves(lots, header, usual, other))
    pd.testing.assert_frame_equal(limits.to_frame(), depotlab.spec(lots).to_frame())
    assert any(f"Lot 1 / {name}" in note for note in limits.summary().notes)


@other_tests
def test_effects_count_each_batch_once(round_1, header, usual, other, name):
    recipes, release = round_1
    found = depotlab.effects(recipes, with_faster_curves(release, header, usual, other))
    pd.testing.assert_frame_equal(found.to_frame(), depotlab.effects(recipes, release).to_frame())
    assert any(name in note for note in found.summary().notes)


@other_tests
def test_each_curve_has_its_own_fit_and_forecast(round_1, header, usual, other, name):
    release = round_1[1]
    batch = release.formulation[0]
    one = release[release.formulation == batch]
    both = with_faster_curves(one, header, usual, other)
    for job in (lambda table: depotlab.fit(table, "weibull"), lambda table: depotlab.forecast(table, [1])):
        rows = job(both).to_frame()
        assert rows.formulation.nunique() == 2
        is_other = rows.formulation == f"{batch} / {name}"
        assert is_other.any()
    day_1 = depotlab.forecast(both, [1]).to_frame().release_pct
    assert day_1[0] > day_1[1] + 5


@other_tests
def test_a_measured_batch_is_predicted_for_its_usual_test(round_1, header, usual, other, name):
    recipes, release = round_1
    days = np.sort(release.time_days.unique())[1:4]
    alone = depotlab.predict(recipes, days, release).to_frame()
    beside = depotlab.predict(recipes, days, with_faster_curves(release, header, usual, other)).to_frame()
    assert beside.formulation.tolist() == alone.formulation.tolist()
    np.testing.assert_allclose(beside.release_pct, alone.release_pct, atol=2.5)


@pytest.fixture(scope="module")
def lots(examples):
    return pd.read_csv(examples / "simulated_lots.csv")


def test_the_body_ph_is_usual_though_more_lots_had_another(lots):
    quick = lots.assign(time_days=lots.time_days / 2.5, pH=5.0)
    table = pd.concat([quick, lots[lots.formulation != "Lot 1"].assign(pH=7.4)])
    factors = depotlab.accelerate(table, table).summary().tables["Pairs"]["Its own factor"]
    assert factors.tolist() == pytest.approx([2.5] * (lots.formulation.nunique() - 1), abs=0.05)


def test_a_mediums_name_does_not_say_which_test_is_accelerated(lots):
    quick = lots.assign(time_days=lots.time_days / 2.5, Medium="SDS")
    table = pd.concat([quick, lots[lots.formulation != "Lot 1"].assign(Medium="PBS")])
    with pytest.raises(depotlab.InputError, match="its test type"):
        depotlab.accelerate(table, table)


def test_a_lot_that_was_tested_only_after_storage_is_not_pooled_with_fresh_ones(lots):
    table = lots.assign(storage_months=np.where(lots.formulation == "Lot 1", 6, 0))
    limits = depotlab.spec(table)
    pd.testing.assert_frame_equal(limits.to_frame(), depotlab.spec(lots[lots.formulation != "Lot 1"]).to_frame())
    assert "Lot 1 (6 months)" in " ".join(limits.summary().notes)
    assert "stored sample" in " ".join(depotlab.compare(table, "Lot 1", "Lot 2").summary().notes)
