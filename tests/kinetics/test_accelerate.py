import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import InputError, Source
from depotlab.tables import workbook_bytes

REAL_DAYS = np.linspace(2, 90, 45)


def curve(name, days, real_days, scale_days=35, shape=2):
    release = 100 - 100 * np.exp(-((real_days / scale_days) ** shape))
    return pd.DataFrame({"formulation": name, "time_days": days, "release_pct": release})


def real(name="A", scale_days=35):
    return curve(name, REAL_DAYS, REAL_DAYS, scale_days)


def test_one_factor_is_found_and_converts_a_new_batch():
    fast = pd.concat([curve("A", REAL_DAYS / 12, REAL_DAYS), curve("new", REAL_DAYS / 12, REAL_DAYS, 50)])
    result = depotlab.accelerate(fast, real())
    assert result.facts().items() >= {"map": "factor", "shapes_agree": True}.items()
    assert result.facts()["factor"] == pytest.approx(12)
    new = result.to_frame().query("formulation == 'new'")
    np.testing.assert_allclose(new[["time_days", "release_pct"]], real("new", 50).iloc[:, 1:], atol=1e-6)


def test_a_power_law_is_chosen_where_a_factor_fails():
    fast = curve("A", (REAL_DAYS / 5) ** (1 / 1.8), REAL_DAYS)
    found = depotlab.accelerate(fast, real()).facts()
    assert (found["exponent"], found["real_days_at_day_1"]) == pytest.approx((1.8, 5), rel=0.01)
    assert not depotlab.accelerate(fast, real(), "factor").shapes_agree


def test_temperatures_give_the_activation_energy():
    rows = [
        curve("A", REAL_DAYS / np.exp(110e3 / 8.314462 * (1 / 310.15 - 1 / (273.15 + c))), REAL_DAYS).assign(
            temperature_c=c
        )
        for c in (45, 50, 55)
    ]
    assert depotlab.accelerate(pd.concat(rows), real()).time_map.activation_kj_per_mol == pytest.approx(110, rel=1e-3)


def test_the_band_covers_new_batches():
    rng, inside = np.random.default_rng(0), []
    for _ in range(40):
        fast = [curve(name, REAL_DAYS / rng.lognormal(2, 0.2), REAL_DAYS) for name in "ABCDN"]
        new = depotlab.accelerate(pd.concat(fast), pd.concat(map(real, "ABCD"))).to_frame().tail(45).iloc[15]
        inside.append(new.lower_pct <= 100 - 100 * np.exp(-((new.time_days / 35) ** 2)) <= new.upper_pct)
    assert 0.8 <= np.mean(inside) < 1


def test_curves_that_cannot_be_paired_are_refused():
    with pytest.raises(InputError, match="one name"):
        depotlab.accelerate(pd.concat([real("X"), real("Y")]), real("A"))
    with pytest.raises(InputError, match="Sample the accelerated test earlier"):
        depotlab.accelerate(real().tail(3).assign(time_days=[1, 2, 3]), real())
    with pytest.raises(InputError, match="Every accelerated curve is one of the real-time curves"):
        depotlab.accelerate(real(), real())


def test_the_etonogestrel_implant(public_data):
    folder = public_data / "etonogestrel_implant"
    result = depotlab.accelerate(*(Source(folder / f"{name}.csv", dose_mg=68) for name in ("accelerated", "real_time")))
    # The review says that 6 days stand for a year, a factor of 61.
    assert 55 < result.facts()["factor"] < 80
    assert result.shapes_agree


def test_a_temperature_column_counts_when_each_batch_has_one_temperature():
    def heated(name, factor, temperature_c):
        return curve(name, REAL_DAYS / factor, REAL_DAYS).assign(temperature_c=temperature_c)

    found = depotlab.accelerate(pd.concat([heated("A", 4, 45), heated("B", 9, 50)]), pd.concat(map(real, "AB")))
    assert found.time_map.activation_kj_per_mol == pytest.approx(
        np.log(9 / 4) * 8.314462e-3 / (1 / 318.15 - 1 / 323.15)
    )
    with pytest.raises(InputError, match="does not share the temperature"):
        depotlab.accelerate(pd.concat([heated("A", 4, 45), heated("new", 9, 50)]), real())


def test_a_study_that_has_just_begun_is_converted_and_the_reach_of_the_pairs_is_told():
    fast = pd.concat(curve(name, REAL_DAYS / 12, REAL_DAYS) for name in ("A", "B", "Lot 2C"))
    result = depotlab.accelerate(fast, pd.concat([real().head(10), real("B").head(2)]))
    assert result.pairs.formulation.tolist() == ["A"]
    assert "agree up to 28%" in result.summary().lead
    assert "untested" in " ".join(result.summary().notes)


def test_a_stall_in_real_time_and_unequal_factors_are_each_named():
    stalled = real().assign(release_pct=real().release_pct.clip(upper=60))
    assert not depotlab.accelerate(curve("A", REAL_DAYS / 12, REAL_DAYS).head(20), stalled, "factor").shapes_agree
    fast = pd.concat([curve("A", REAL_DAYS / 4, REAL_DAYS), curve("B", REAL_DAYS / 12, REAL_DAYS)])
    assert "different factors" in depotlab.accelerate(fast, pd.concat(map(real, "AB"))).summary().lead


def test_a_burst_before_the_first_accelerated_sample_is_no_disagreement():
    both = real().assign(release_pct=25 + 0.75 * real().release_pct)
    assert depotlab.accelerate(both.iloc[4::3].assign(time_days=lambda rows: rows.time_days / 12), both).shapes_agree


def test_a_workbook_may_give_the_temperatures_with_its_recipes():
    release = pd.concat([curve("A", REAL_DAYS / 4, REAL_DAYS), curve("B", REAL_DAYS / 9, REAL_DAYS)])
    recipes = pd.DataFrame({"formulation": ["A", "B"], "temperature_c": [45, 50]})
    workbook = depotlab.Source(workbook_bytes({"Recipes": recipes, "Release": release}), "lab.xlsx")
    assert depotlab.accelerate(workbook, pd.concat(map(real, "AB"))).pairs.temperature_c.tolist() == [45, 50]


def test_lots_in_reverse_order_are_no_agreement(cases):
    result = depotlab.accelerate(*(cases / "similarity" / f"reversed_{c}C.csv" for c in (45, 37)))
    assert (result.facts()["ranks_lots"], result.shapes_agree) == (False, False)
    assert result.summary().lead.startswith('The test does not rank the lots as real time does: "fast"')


@pytest.mark.parametrize(
    ("fast_days", "real_days", "ranks"), [(42, 42, True), (35, 42, False), (30, 42, False), (34.8, 35.2, None)]
)
def test_a_test_that_is_blind_to_a_difference_does_not_rank_and_like_lots_have_no_order(fast_days, real_days, ranks):
    fast = pd.concat([curve("A", REAL_DAYS / 12, REAL_DAYS), curve("B", REAL_DAYS / 12, REAL_DAYS, fast_days)])
    assert depotlab.accelerate(fast, pd.concat([real("A"), real("B", real_days)])).ranks_lots is ranks


def test_the_band_narrows_when_the_pairs_agree(cases):
    fast, slow = (pd.read_csv(cases / "similarity" / f"lots_{c}C.csv") for c in (45, 37))

    def width_on_day_30(real_time):
        row = depotlab.accelerate(fast, real_time).to_frame().query("formulation == 'GEN-1' and accelerated_days == 5")
        return (row.upper_pct - row.lower_pct).item()

    assert width_on_day_30(slow) < 20
    assert width_on_day_30(slow[slow.formulation == "RLD-A"]) > 60
    assert depotlab.accelerate(fast, slow).ranks_lots
