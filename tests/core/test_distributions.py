"""The functions that stand in for SciPy's, beside SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from depotlab.core.distributions import chi_square_quantile, f_quantile, normal_cdf, t_quantile
from depotlab.kinetics.diffusion import _bessel_zeros

FREEDOM = st.floats(0, 5).map(lambda power: 10**power)
LEVEL = st.floats(0.0005, 0.9995)


@given(FREEDOM, FREEDOM, LEVEL)
def test_quantiles(first, second, level):
    assert t_quantile(first, level) == pytest.approx(stats.t.ppf(level, first), rel=1e-7, abs=1e-7)
    assert f_quantile(first, second, level) == pytest.approx(stats.f.ppf(level, first, second), rel=1e-7)
    assert chi_square_quantile(first, level) == pytest.approx(stats.chi2.ppf(level, first), rel=1e-7)


def test_no_degrees_of_freedom_give_no_quantile():
    assert np.isnan([t_quantile(0, 0.95), f_quantile(2, np.nan, 0.9), chi_square_quantile(0, 0.1)]).all()


def test_normal_chances():
    scores = np.linspace(-30, 9, 40).reshape(5, 8)
    np.testing.assert_allclose(normal_cdf(scores), special.ndtr(scores), rtol=1e-12)


def test_bessel_zeros():
    np.testing.assert_allclose(_bessel_zeros(400), special.jn_zeros(0, 400), rtol=1e-10)
