"""What `predict` learns from a laboratory's own batches, with no training."""

import numpy as np
import pandas as pd
import pytest
from depots import DAYS, curve, curves, middle, recipes_like, release_pct, width

import depotlab
from depotlab import InputError


@pytest.mark.parametrize(
    "values",
    [
        [400, 600, 800, 1100, 1500, 2000, 500, 1700],
        [140, 144, 148, 152, 156, 160, 142, 157],
        [-1, -0.6, -0.2, 0.2, 0.6, 1, -0.8, 0.72],
    ],
    ids=["stirring", "a narrow range", "coded"],
)
@pytest.mark.parametrize("polymer", ["RG 503 H", "PCL"])
def test_six_batches_teach_a_setting_of_any_name_scale_or_polymer(values, polymer):
    table = recipes_like(8, polymer=polymer, knob=values)
    rank = np.interp(values, values[:6], range(6))
    burst_pct, half_days = 6 + 5 * rank, 26 * np.exp(-0.15 * rank)
    prediction = depotlab.predict(table, DAYS, curves(table.formulation[:6], burst_pct[:6], half_days[:6]))
    for row in (6, 7):
        truth = release_pct(DAYS, burst_pct[row], half_days[row])
        assert np.abs(middle(prediction, f"B{row}", DAYS) - truth).mean() < 2
    assert "differ in: knob" in " ".join(prediction.notes)


def test_a_category_and_a_number_combine(cases):
    prediction = depotlab.predict(cases / "gel_recipes.csv", [1], cases / "gel_release.csv")
    assert middle(prediction, "NMP-55", [1]) == pytest.approx(9, abs=3.5)
    assert middle(prediction, "DMSO-25", [1]) == pytest.approx(26, abs=3.5)


def test_neither_a_columns_name_nor_its_place_nor_its_unit_changes_the_answer(laboratory):
    recipes, release = laboratory
    measured = release[release.formulation <= "SIM-12"]
    other = recipes.assign(aaa=recipes.stirring_rpm / 60).drop(columns="stirring_rpm").iloc[:, ::-1]
    first, second = (depotlab.predict(table, DAYS, measured).to_frame() for table in (recipes, other))
    # A column's name decides which random numbers it draws, which moves the band's edges a little.
    np.testing.assert_allclose(first.release_pct, second.release_pct, atol=0.5)
    pd.testing.assert_frame_equal(first, second, atol=2.5)


@pytest.mark.parametrize(
    "record",
    [
        {"Operator": ["Ann", "Bo"] * 3},
        {"made by": ["Ann", "Bo"] * 3},
        {"run_order": [1, 4, 2, 5, 3, 6]},
        {"started": ["2026-01-05", "2026-06-01", "2026-01-06", "2026-06-02", "2026-01-07", "2026-06-03"]},
    ],
)
def test_records_are_inputs_only_when_asked_for(record):
    table, release = recipes_like(6, **record), curves(["B0", "B1", "B2", "B3"], [8, 30, 9, 31])
    unasked, asked = (depotlab.predict(table, [1], release, use=use) for use in ((), list(record)))
    assert middle(unasked, "B4", [1]) == pytest.approx(middle(unasked, "B5", [1]))
    assert f"unless you ask to use them: {next(iter(record))}" in " ".join(unasked.notes)
    assert middle(asked, "B5", [1]) > middle(asked, "B4", [1]) + 12
    with pytest.raises(InputError, match="column to use"):
        depotlab.predict(table, [1], release, use=["opperator"])


@pytest.fixture(scope="module")
def with_outcomes():
    rng = np.random.default_rng(1)
    stir_rpm, conc_pct = rng.uniform(400, 2000, 120), rng.uniform(5, 25, 120)
    size_um = 55 * (stir_rpm / 900) ** -0.8 * rng.lognormal(0, 0.2, 120)
    outcomes = {
        "particle_size_um": size_um,
        "encapsulation_pct": 100 / (1 + (6 / conc_pct) ** 1.5 * rng.lognormal(0, 0.15, 120)),
        "zeta_mv": -30 + conc_pct + rng.normal(0, 1, 120),
    }
    table = recipes_like(120, stir_rpm=stir_rpm, conc_pct=conc_pct, **outcomes)
    return table, curves(table.formulation[:20], (600 / size_um[:20]).clip(0, 40)), list(outcomes)


def test_outcomes_are_predicted_with_bands_that_hold(with_outcomes):
    table, release, names = with_outcomes
    unmade = table.copy()
    unmade.loc[20:, names] = np.nan
    predicted = depotlab.predict(unmade, [1], release).outcomes
    assert set(predicted.formulation) == set(table.formulation[20:])
    for name in names:
        band, truth = predicted[predicted.outcome == name].reset_index(), table[name][20:].reset_index(drop=True)
        assert (band.value - truth).abs().mean() < 0.45 * (truth - truth.mean()).abs().mean()
        assert 0.8 <= truth.between(band.lower, band.upper).mean() <= 0.99


def test_an_outcomes_doubt_passes_into_the_curve(with_outcomes):
    table, release, names = with_outcomes
    unmade = table.copy()
    unmade.loc[20:, names] = np.nan
    known, unknown = (width(depotlab.predict(rows, [1], release), "B50", [1]) for rows in (table, unmade))
    assert unknown > 1.3 * known


def test_from_a_recipe_alone_loading_follows_the_ratio():
    outcomes = depotlab.predict(recipes_like(1, drug_polymer_ratio=0.25)).outcomes.set_index("outcome")
    figures = ["lower", "value", "upper"]
    expected = 0.2 * outcomes.loc["encapsulation_pct", figures].to_numpy(float)
    np.testing.assert_allclose(outcomes.loc["loading_pct", figures].to_numpy(float), expected)


def accelerated_study(speed_up, burst_too):
    """Five recipes at 45 °C, of which the last has no test at 37. Its column does not foretell its curve."""
    burst_pct, half_days = np.array([8, 20, 12, 15, 25]), np.array([14, 30, 20, 38, 24])
    hot_days = DAYS / speed_up
    hot = []
    for row in range(5):
        pct = release_pct(DAYS, burst_pct[row], half_days[row])
        if not burst_too:
            pct = release_pct(hot_days, burst_pct[row], half_days[row] / speed_up)
        hot.append(curve(hot_days, pct, f"B{row}").assign(temperature_c=45))
    real = curves(["B0", "B1", "B2", "B3"], burst_pct[:4], half_days[:4]).assign(temperature_c=37)
    truth = release_pct(DAYS, burst_pct[4], half_days[4])
    return recipes_like(5, stir_rpm=[500, 700, 900, 1200, 1600]), real, pd.concat(hot), truth


@pytest.mark.parametrize(("speed_up", "burst_too"), [(2, True), (4, True), (7, True), (3, False), (6, False)])
def test_an_accelerated_test_gives_the_real_time_curve(speed_up, burst_too):
    table, real, hot, truth = accelerated_study(speed_up, burst_too)
    in_one_table = depotlab.predict(table, DAYS, depotlab.read_release(depotlab.Source(pd.concat([real, hot]))))
    assert np.abs(middle(in_one_table, "B4", DAYS) - truth).max() < 5

    hot_rows = table.assign(formulation=table.formulation + " hot", temperature_c=45)
    release = pd.concat([real, hot.assign(formulation=hot.formulation + " hot")])
    in_own_rows = depotlab.predict(pd.concat([table.assign(temperature_c=37), hot_rows]), DAYS, release)
    np.testing.assert_allclose(middle(in_own_rows, "B4", DAYS), middle(in_one_table, "B4", DAYS), atol=0.1)
    assert "count for each other" in " ".join(in_own_rows.notes)


def test_without_pairs_the_usual_effect_of_heat_is_named_and_widens_the_band():
    table = recipes_like(3, temperature_c=[45, 45, 37])
    prediction = depotlab.predict(table, DAYS, curves(["B0"], half_days=6))
    assert width(prediction, "B2", [14]) > width(prediction, "B1", [14 / 2.6]) + 10
    assert "For B2, the effect of the test's temperature is the usual one" in " ".join(prediction.notes)


def test_a_what_if_can_turn_a_laboratorys_own_setting():
    table = recipes_like(5, stir_rpm=[400, 700, 1000, 1500, 2000])
    release = curves(table.formulation, [6, 11, 15, 22, 28])
    burst_pct = depotlab.what_if(table, "stir_rpm", [500, 1800], [1], release).to_frame().release_pct
    np.testing.assert_allclose(burst_pct, [7.5, 25], atol=2.5)
