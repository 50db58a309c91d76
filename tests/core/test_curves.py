from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from depotlab import InputError
from depotlab.core.arrays import interpolate_last_axis, never_falling
from depotlab.core.curves import checked_times, curves_of, days_to_reach
from depotlab.core.files import check_output, write_atomically
from depotlab.core.milestones import milestones, normalised_auc
from depotlab.core.spread import NORMAL_SCORES, Quantiles

GRID = np.geomspace(0.01, 400, 200)


def first_order(log_sd=0.4, half_life_days=10):
    """First-order release whose rate is log-normal, for which every quantile is known."""
    rates = np.log(2) / half_life_days * np.exp(log_sd * NORMAL_SCORES)
    return Quantiles.from_rough(GRID, -100 * np.expm1(-rates[:, None] * GRID)[None])


@given(arrays(float, st.integers(2, 30), elements=st.floats(-50, 150)))
def test_never_falling_rises_and_leaves_rising_lines_alone(values):
    assert (np.diff(never_falling(values)) >= 0).all()
    np.testing.assert_array_equal(never_falling(np.sort(values)), np.sort(values))


@given(arrays(float, 9, elements=st.floats(-1, 500)))
def test_interpolation_agrees_with_numpy(times):
    np.testing.assert_allclose(interpolate_last_axis(times, GRID, np.sqrt(GRID)), np.interp(times, GRID, np.sqrt(GRID)))


def test_repeated_and_unordered_times_are_averaged_and_sorted():
    table = pd.DataFrame({"formulation": "A", "time_days": [7, 1, 7, 3], "release_pct": [30, 5, 40, 104]})
    curve = curves_of(table)["A"]
    assert (curve.time_days.tolist(), curve.release_pct.tolist()) == ([1, 3, 7], [5, 104, 35])


@pytest.mark.parametrize("times", [[-1], [np.nan], [], ["soon"], [1e9]])
def test_impossible_times_are_refused(times):
    with pytest.raises(InputError, match="times_days"):
        checked_times(times)


def test_a_level_that_is_never_reached_takes_for_ever():
    assert days_to_reach(50, np.array([0, 10, 20.0]), np.array([[0, 40, 60.0], [0, 20, 30]])).tolist() == [15, np.inf]


def test_milestones_agree_with_the_closed_form():
    marks = milestones(first_order()).iloc[0]
    edge = np.exp(0.4 * NormalDist().inv_cdf(0.95))
    np.testing.assert_allclose(
        marks[["t50_lower_days", "t50_days", "t50_upper_days"]], [10 / edge, 10, 10 * edge], 0.01
    )
    assert marks.t80_days == pytest.approx(10 * np.log2(5), rel=0.01)
    slow_rate = np.log(-np.log(0.8) / 3 / (np.log(2) / 10))
    assert marks.slow_chance == pytest.approx(NormalDist(0, 0.4).cdf(slow_rate), abs=0.02)


def test_steady_release_has_half_the_area():
    assert normalised_auc(GRID, GRID.clip(max=100)) == pytest.approx(0.5, abs=0.01)


def test_samples_rise_hang_together_and_fill_the_band():
    spread = first_order()
    samples = spread.sample(2000, [3, 5, 20])[0]
    lower, _, upper = (line[0] for line in spread.band([3, 5, 20]))
    assert (np.diff(samples) >= 0).all()
    np.testing.assert_allclose(((samples >= lower) & (samples <= upper)).mean(axis=0), 0.9, atol=0.025)
    assert np.corrcoef(samples.T)[0, 1] > 0.8
    np.testing.assert_array_equal(samples[:, 1], spread.sample(2000, [5])[0, :, 0])


def test_an_input_is_never_an_output(tmp_path):
    source = write_atomically(tmp_path / "data.csv", b"kept")
    with pytest.raises(InputError, match="one of the inputs"):
        check_output(tmp_path / "." / "data.csv", [source])
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_the_smooth_line_is_scipys_pchip_between_the_inner_points():
    from scipy.interpolate import PchipInterpolator

    from depotlab.core.arrays import monotone_cubic

    days, pct, asked = (
        np.array([0, 1, 3, 7, 8, 20, 30.0]),
        np.array([0, 9, 9, 14, 50, 90, 95.0]),
        np.linspace(1, 20, 50),
    )
    np.testing.assert_allclose(monotone_cubic(asked, days, pct), PchipInterpolator(days, pct)(asked))
