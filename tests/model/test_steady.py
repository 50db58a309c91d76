"""What should not matter does not, and a small change makes a small difference."""

import numpy as np
import pandas as pd
import pytest
from depots import DAYS, curve, curves, middle, recipes_like, release_pct
from hypothesis import given, settings
from hypothesis import strategies as st

import depotlab

LAG_DAYS = np.array([1, 3, 7, 10, 14, 17, 21, 25, 28, 35, 42, 56, 70.0])


def simulated_laboratory(seed, measured=10, asked=10):
    """The recipes, the first ones' noisy release, and the others' as (recipe, day)."""
    rng = np.random.default_rng(seed)
    count = measured + asked
    bath_c, stir_rpm = rng.uniform(4, 30, count), rng.uniform(400, 2000, count)
    table = recipes_like(count, bath_c=bath_c, stir_rpm=stir_rpm)
    half_days = 20 * np.exp(-0.015 * bath_c + 0.05 * rng.standard_normal(count))
    release = curves(table.formulation, 4 + stir_rpm / 100, half_days)
    release["release_pct"] += rng.normal(0, 1, len(release))
    is_seen = release.formulation.isin(table.formulation[:measured])
    return table, release[is_seen], release.release_pct[~is_seen].to_numpy().reshape(asked, -1)


def band(table, release, rows=slice(None), days=DAYS):
    return np.array(depotlab.predict(table, days, release).spread.band(days))[:, rows]


@settings(max_examples=6)
@given(st.integers(0, 1000), st.integers(2, 12), st.booleans())
def test_a_setting_in_kelvin_or_celsius_gives_the_same_answer(seed, measured, is_varied):
    table, release, _ = simulated_laboratory(seed, measured, 3)
    if not is_varied:
        table.loc[: measured - 1, "bath_c"] = 15.0
    in_kelvin = table.assign(bath_k=table.bath_c + 273.15).drop(columns="bath_c")
    np.testing.assert_allclose(band(in_kelvin, release), band(table, release), atol=0.05)


def test_a_random_column_moves_little_and_costs_no_coverage():
    moves, inside = [], []
    for seed in range(8):
        table, release, truth = simulated_laboratory(seed)
        humid = table.assign(humidity=np.random.default_rng([1, seed]).uniform(30, 60, len(table)))
        plain, with_it = (band(recipes, release, slice(10, None)) for recipes in (table, humid))
        moves.append(np.abs(with_it[1] - plain[1]).mean())
        inside.append([((lower <= truth) & (truth <= upper)).mean() for lower, _, upper in (plain, with_it)])
    plain_coverage, coverage = np.mean(inside, axis=0)
    assert np.mean(moves) < 1
    assert coverage > max(plain_coverage - 0.02, 0.86)


def test_a_last_sample_that_moves_by_half_a_day_moves_the_band_little():
    table = recipes_like(6, stir_rpm=[500, 700, 900, 1200, 1500, 1000])
    finished = curves(table.formulation[:5], [6, 8, 10, 13, 16], [24, 22, 21, 20, 19], DAYS[DAYS <= 28])
    bands = []
    for last_day in np.arange(21.5, 28, 0.5):
        days = np.append(DAYS[DAYS < 21], last_day)
        release = pd.concat([finished, curve(days, release_pct(days, 11, 21), "B5")])
        bands.append(band(table, release, 5, [28, 42]))
    assert np.abs(np.diff(bands, axis=0)).max() < 3


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([1, 3, 8]), st.sampled_from(["time_days", "release_pct", "stir_rpm"]))
def test_no_small_change_makes_a_jump(seed, measured, column):
    table, release, _ = simulated_laboratory(seed, measured, 2)
    changed = [table.copy(), release.reset_index(drop=True)]
    values = changed[column != "stir_rpm"]
    values.loc[seed % len(values), column] *= 1.002
    moves = np.abs(band(*changed) - band(table, release))
    assert moves[1].max() < 1
    # An edge of the band rests on ten of 200 draws.
    assert moves.max() < 5


def lag_pct(middle_days):
    return 3 + 4 * np.sqrt(np.minimum(LAG_DAYS / middle_days, 1)) + 89 / (1 + (middle_days / LAG_DAYS) ** 8)


def test_early_points_from_a_lag_do_not_make_a_forecast_worse():
    table = recipes_like(1, polymer=None, polymer_mw_kda=90, lactide_pct=75, particle_size_um=80)
    is_late = LAG_DAYS > 28
    errors = {}
    for seen_days in (0, 7, 14, 21):
        misses = []
        for middle_days in (24, 28, 32, 36, 42):
            truth = lag_pct(middle_days)
            seen = curve(LAG_DAYS[seen_days >= LAG_DAYS], truth[seen_days >= LAG_DAYS], "B0") if seen_days else None
            misses.append(middle(depotlab.predict(table, LAG_DAYS, seen), "B0", LAG_DAYS[is_late]) - truth[is_late])
        errors[seen_days] = np.abs(misses).mean()
    assert max(errors[7], errors[14], errors[21]) < errors[0] + 2


@pytest.fixture
def lag(cases):
    return cases / "model" / "lag"


def test_a_depot_that_has_lagged_for_two_weeks_is_expected_to_erode(lag):
    truth = pd.read_csv(lag / "one_full.csv").query("time_days > 14")
    found = depotlab.predict(lag / "one_recipe.csv", truth.time_days, lag / "one_day14.csv").to_frame()
    assert np.interp(42, found.time_days, found.release_pct) > 55
    inside = truth.release_pct.clip(0, 100).between(found.lower_pct.to_numpy(), found.upper_pct.to_numpy())
    assert inside.mean() >= 0.8
