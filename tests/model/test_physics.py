"""Other things equal, more lactide, a heavier polymer, ester ends and a colder test are slower."""

import numpy as np
import pandas as pd
import pytest
from depots import curves, recipes_like
from hypothesis import given
from hypothesis import strategies as st

import depotlab
from depotlab.model.default.grid import LOG_GRID
from depotlab.model.default.physics import EXPECTED_SLOPES, LACTIDE, WEIGHT, fit_series_shares, fit_slopes, unshifted

SUBJECTS = {
    "risperidone": ("default", {"drug": "risperidone"}),
    "dexamethasone": ("default", {"drug": "dexamethasone"}),
    "lidocaine": ("default", {"drug": "lidocaine hydrochloride"}),
    "leuprolide": ("default", {"drug": "leuprolide acetate"}),
    "lysozyme": ("protein", {"drug": None, "protein_kda": 14.3, "protein_pi": 11, "method": "W/O/W"}),
    "albumin": ("protein", {"drug": None, "protein_kda": 66, "protein_pi": 5, "method": "W/O/W"}),
}
SLOWER = {
    "lactide_pct": np.linspace(50, 100, 26),
    "polymer_mw_kda": np.geomspace(5, 250, 41),
    "end_cap": ["acid", "ester"],
    "temperature_c": np.linspace(50, 25, 51),
}
TIMES = np.geomspace(0.1, 1000, 50)


@given(
    subject=st.sampled_from(list(SUBJECTS)),
    factor=st.sampled_from(list(SLOWER)),
    weight_kda=st.floats(8, 120),
    lactide_pct=st.sampled_from([50, 65, 75, 100]),
    size_um=st.floats(2, 200),
    measured_half_days=st.none() | st.floats(2, 90),
)
def test_each_factor_slows_every_curve_smoothly(subject, factor, weight_kda, lactide_pct, size_um, measured_half_days):
    model, drug = SUBJECTS[subject]
    figures = {"polymer": None, "polymer_mw_kda": weight_kda, "lactide_pct": lactide_pct, "end_cap": "acid"}
    table = recipes_like(len(SLOWER[factor]) + 1, **figures | drug, particle_size_um=size_um, temperature_c=37.0)
    table.loc[1:, factor] = SLOWER[factor] if factor != "lactide_pct" else SLOWER[factor].round()
    table.loc[0, "particle_size_um"] = 40
    release = measured_half_days and curves(["B0"], half_days=measured_half_days)
    lines = depotlab.predict(table, TIMES, release, model).spread.band(TIMES)[1][1:]
    steps = np.diff(lines, axis=0)
    # Beside a measured batch, a curve may turn back by a tenth of a point or so.
    assert steps.max() < (0.3 if measured_half_days else 0.05)
    assert (lines[0] - lines[-1]).max() > 1
    assert len(steps) == 1 or steps.min() > -12


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("beside_a_batch", [False, True])
def test_slow_grades_take_as_long_as_a_formulator_expects(subject, beside_a_batch):
    model, drug = SUBJECTS[subject]
    grades = ["RG 503 H", "RG 503", "RG 756 S", "RG 858 S", "R 203 S", "RG 503 H"]
    table = recipes_like(6, **drug, polymer=grades, temperature_c=[37] * 5 + [45], particle_size_um=55)
    release = curves(["B0"]) if beside_a_batch else None
    days = depotlab.predict(table, None, release, model).spread.days_to_reach(60)[:, 1]
    assert (days[1:5] / days[0] >= [1.1, 1.6, 2.2, 2]).all()
    assert days[5] / days[0] <= 0.65


def test_a_running_batch_of_pla_is_given_longer_than_one_of_50_50():
    table = recipes_like(2, polymer=["RG 503 H", "R 203 S"], study=["one", "another"])
    prediction = depotlab.predict(table, None, curves(["B0", "B1"], days=[0.25, 1, 3]))
    fast_days, slow_days = prediction.spread.days_to_reach(60)[:, 1]
    assert slow_days > 1.8 * fast_days


def test_a_laboratorys_batches_can_overrule_the_physics():
    weights = np.array([15, 20, 30, 40, 55, 70, 18, 60])
    table = recipes_like(8, polymer=None, polymer_mw_kda=weights, lactide_pct=50)
    true_days = 17 * (weights / 30) ** -0.4
    prediction = depotlab.predict(table, None, curves(table.formulation[:6], half_days=true_days[:6]))
    np.testing.assert_allclose(prediction.spread.days_to_reach(54.5)[6:, 1], true_days[6:], rtol=0.1)


def test_slopes_come_from_within_series_and_not_from_across_them():
    rng, series = np.random.default_rng(0), np.arange(240) // 4
    steps = np.zeros((240, 5))
    steps[:, WEIGHT] = rng.normal(0, 1, 240) + series % 3
    # Series of heavy polymers hold fast drugs, which hides the slope of 0.45.
    half_days = 15 * np.exp(0.45 * steps[:, WEIGHT] - 0.9 * (series % 3))
    slopes = fit_slopes(steps, np.log(half_days), series)
    assert slopes[WEIGHT] == pytest.approx(0.45, abs=0.04)
    assert slopes[LACTIDE] == EXPECTED_SLOPES[LACTIDE]


def test_a_series_in_which_the_polymer_did_more_or_less_keeps_that_and_never_reverses_it():
    shifts, series = np.tile([-1.0, 0, 1], 3), np.arange(9) // 3
    shares = fit_series_shares(shifts, shifts * np.repeat([2, 1, -1], 3) + series, series)
    np.testing.assert_allclose(shares[::3], [2, 1, 0.7], atol=0.1)


@given(st.floats(-6, 6))
def test_a_shift_never_folds_time_over_and_spares_the_first_hour(shift):
    log_days = unshifted(LOG_GRID, np.array(shift))
    assert (np.diff(log_days) > 0).all()
    assert abs(log_days[0] - LOG_GRID[0]) < 0.2


def test_peptides_are_known_by_name_and_follow_their_polymer(cases):
    by_sequence = pd.read_csv(cases / "peptide_recipes.csv")
    by_name = by_sequence.drop(columns="sequence").assign(drug="Exenatide")
    for table in (by_sequence, by_name):
        for model in (None, "protein"):
            fast, *slow = depotlab.predict(table, model=model).milestones().t50_days
            assert min(slow) > 1.3 * fast


@pytest.mark.parametrize(("kda", "shipped"), [(4.2, "default"), (66, "protein")])
def test_a_drug_goes_to_the_model_that_serves_its_size(kda, shipped):
    table = recipes_like(1, drug=None, protein_kda=kda)
    pd.testing.assert_frame_equal(depotlab.predict(table).to_frame(), depotlab.predict(table, model=shipped).to_frame())
