import numpy as np
import pandas as pd
import pytest
from scipy import stats

import depotlab
from depotlab.kinetics.laws import mechanism

DAYS = np.array([0.25, 1, 3, 7, 10, 14, 21, 28, 35])


def curves(lines_pct):
    tables = [
        pd.DataFrame({"formulation": f"F{number}", "time_days": DAYS, "release_pct": line})
        for number, line in enumerate(lines_pct)
    ]
    return pd.concat(tables)


def test_a_burst_and_a_lag_are_not_called_zero_order():
    fits = depotlab.fit(curves([[6.5, 11.6, 16.4, 30.5, 49.1, 72.4, 96.2, 96.5, 97]]))
    table = fits.to_frame().set_index("law")
    assert table[table.points == len(DAYS)].aicc.idxmin() == "zero-order"
    assert fits.best == {"F0": "burst-weibull"} == {"F0": table.index[0]}
    assert table.delta_aicc["burst-weibull"] == 0
    assert "passed over" in table.note["zero-order"]
    assert next(iter(fits.scenarios())).name == "F0"


def test_the_larger_law_wins_by_aicc_or_by_scipys_f_test():
    rng = np.random.default_rng(5)
    bursts = rng.uniform(0, 15, (200, 1))
    lines = bursts + (97 - bursts) * -np.expm1(-((DAYS / 13) ** 1.8)) + rng.normal(0, 1.5, (200, len(DAYS)))
    table = depotlab.fit(curves(lines.clip(0.1)), ["zero-order", "burst-weibull"]).to_frame()
    small, large = (table[table.law == law].set_index("formulation") for law in ("zero-order", "burst-weibull"))
    ratio = ((small.rmse_pct**2 - large.rmse_pct**2) / 3) / (large.rmse_pct**2 / 5)
    by_f_test = (small.rmse_pct > 2.5) & (stats.f.sf(ratio, 3, 5) < 0.05)
    by_aicc = large.aicc < small.aicc
    assert (by_f_test & ~by_aicc).any()
    assert not large.best.all()
    assert large.best.tolist() == (by_aicc | by_f_test).tolist()


def test_a_noisy_straight_line_is_seldom_passed_over():
    lines = 2.5 * DAYS + np.random.default_rng(6).normal(0, 2, (200, len(DAYS)))
    table = depotlab.fit(curves(lines.clip(0.1))).to_frame()
    assert table.note.str.contains("passed over").sum() <= 6


@pytest.mark.parametrize(
    ("exponent", "lower", "upper", "reading"),
    [
        (0.75, 0.46, 1.2, "anomalous transport from a sphere, though case II is not ruled out"),
        (0.5, 0.41, 0.6, "anomalous transport from a sphere, though Fickian diffusion is not ruled out"),
        (0.44, 0.3, 0.6, "Fickian diffusion from a sphere"),
        (1.1, 1.0, 1.2, "super case II transport from a sphere"),
    ],
)
def test_a_mechanism_goes_by_ritger_and_peppas_table(exponent, lower, upper, reading):
    assert mechanism(exponent, lower, upper, "sphere") == reading


def test_a_time_far_past_the_last_point_is_not_shown(measured):
    fits = depotlab.fit(measured)
    shown = fits.summary().tables["Best law of each curve"].set_index("Formulation")
    assert shown["t80 (days)"].isna().tolist() == [False, False, False, True]
    assert fits.to_frame().query("best").t80_days.notna().all()
