"""Slips, strangers and odd curves do not spoil a prediction."""

import numpy as np
import pandas as pd
import pytest
from depots import DAYS, curve, curves, middle, recipes_like, release_pct
from hypothesis import given
from hypothesis import strategies as st

import depotlab
from depotlab import InputError


def test_a_mistyped_point_is_named_and_the_others_hold(cases):
    points = pd.read_csv(cases / "typo.csv")
    prediction = depotlab.forecast(points, points.time_days)
    assert "RIS-02 on day 7 (72%)" in prediction.notes[0]
    found = prediction.to_frame().release_pct
    np.testing.assert_allclose(found.drop(2), points.release_pct.drop(2), atol=0.1)
    assert 15 < found[2] < 28


@given(st.integers(1, len(DAYS) - 1), st.sampled_from([0.1, 10]))
def test_a_slipped_decimal_point_does_not_reach_another_recipe(position, factor):
    table, clean = recipes_like(2), curves(["B0"], burst_pct=20)
    slipped = clean.copy()
    slipped.iloc[position, 2] = min(factor * clean.release_pct.iloc[position], 120)
    expected, found = (middle(depotlab.predict(table, DAYS, points), "B1", DAYS) for points in (clean, slipped))
    np.testing.assert_allclose(found, expected, atol=6)


@given(st.lists(st.floats(0, 40), min_size=2, max_size=10))
def test_a_rising_curve_keeps_every_point(rises):
    pct = np.cumsum(rises).clip(0, 100)
    days = 20 + np.arange(len(pct))
    prediction = depotlab.forecast(depotlab.Source(curve(days, pct), release_unit="percent"), days)
    np.testing.assert_allclose(prediction.to_frame().release_pct, pct, atol=1e-3)
    assert "Set aside" not in " ".join(prediction.notes)
    assert ("erodes" in " ".join(prediction.notes)) == (pct[-1] < 50)


def test_a_step_is_followed_to_the_day(cases):
    prediction = depotlab.forecast(cases / "step.csv", [20, 21])
    np.testing.assert_allclose(prediction.to_frame().release_pct, [5, 50], atol=1e-3)
    assert prediction.milestones().t50_days[0] == pytest.approx(21)


def test_a_falling_curve_is_named_and_inside_its_band(cases):
    points = pd.read_csv(cases / "falling.csv")
    prediction = depotlab.forecast(points, points.time_days)
    band = prediction.to_frame()
    assert "falls from its peak" in prediction.notes[0]
    assert points.release_pct.between(band.lower_pct, band.upper_pct).all()


def test_an_unlike_drug_does_not_disturb(cases):
    table, release = cases / "other_drug_recipes.csv", pd.read_csv(cases / "other_drug_release.csv")
    first, second = (
        depotlab.predict(table, DAYS, points).of(["RIS-06"]).to_frame()
        for points in (release, release[release.formulation != "DEX"])
    )
    np.testing.assert_allclose(first.release_pct, second.release_pct, atol=2)


@pytest.mark.parametrize(
    "stranger", [{"medium_ph": 7.2}, {"study": "theirs"}, {"drug": "paclitaxel"}, {"stir_rpm": 9e4}, {"polymer": "PCL"}]
)
def test_an_unmeasured_row_changes_no_other_answer(stranger):
    table = recipes_like(4, medium_ph=[7.4, 7.5, 7.4, 7.5], stir_rpm=[500, 900, 1400, 700], study="ours")
    release = curves(["B0", "B1", "B2"], [8, 14, 22])
    with_stranger = pd.concat([table.head(1).assign(formulation="X", **stranger), table])
    first, second = (depotlab.predict(rows, DAYS, release).of(["B3"]).to_frame() for rows in (table, with_stranger))
    pd.testing.assert_frame_equal(first, second, atol=0.01)


@pytest.mark.parametrize("polymer", ["RG 503 H", "RG 753 S", None])
def test_a_curve_that_has_levelled_off_for_weeks_is_continued(polymer):
    table = recipes_like(1, polymer=polymer) if polymer else pd.DataFrame({"formulation": ["B0"]})
    points = curve([1, 3, 7, 14, 21, 28, 35, 42], [15, 25, 34, 40, 42, 43, 43.5, 44], "B0")
    assert 44 < middle(depotlab.predict(table, [84], points), "B0", [84]) < 58


def test_an_unknown_system_gets_no_curve_until_something_is_measured():
    table = recipes_like(3, polymer=["PCL", "PCL", "RG 503 H"])
    with pytest.raises(InputError, match=r"no curve for B0, B1.*PCL.*Measure one on days"):
        depotlab.predict(table.head(2))
    beside_plga = depotlab.predict(table, DAYS, curves(["B2"]))
    assert beside_plga.names == ("B2",)
    assert "no curve for B0, B1" in beside_plga.notes[0]
    beside_pcl = depotlab.predict(table, DAYS, curves(["B0"], 3, 40))
    assert np.abs(middle(beside_pcl, "B1", DAYS) - release_pct(DAYS, 3, 40)).mean() < 2.5
    assert beside_pcl.evidence[2].kind == "recipe alone"


def test_every_time_that_was_asked_for_is_printed(cli, examples):
    times = [0.5, 1, 2, 3, 5, 7, 10, 14, 21, 28, 35, 42, 100.5, 100.7]
    printed = cli("predict", examples / "recipes.csv", "--times", ",".join(map(str, times))).out
    assert [time for time in times if f"Day {time} " not in printed] == []
