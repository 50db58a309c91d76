import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

from depotlab.model.gaussian_process import MEAN_VARIANCE, GaussianProcess, Hyperprior, Problem


def problem(inputs, response, fixed_inputs=None):
    ones = np.ones(inputs.shape[1])
    fixed_inputs = np.empty((len(inputs), 0)) if fixed_inputs is None else fixed_inputs
    return Problem(inputs, response[None], 1.0, 0 * response[None], ones, ones, np.ones((1, 1)), fixed_inputs)


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_with_fixed_variances_it_is_scikit_learns_process():
    rng = np.random.default_rng(0)
    inputs, asked = standardised(rng.normal(size=(15, 3))), rng.normal(size=(6, 3))
    response = np.sin(inputs).sum(axis=1)
    response = (response - response.mean()) / response.std(ddof=1)
    ours = GaussianProcess(problem(inputs, response), Hyperprior(0.9, 0, 0.7, 0.1, surface_reach=1.2, rounds=0))
    kernel = ConstantKernel(0.3) * DotProduct(0, "fixed") + ConstantKernel(0.7) * Matern(1.2 * 3**0.5, nu=0.5)
    kernel += WhiteKernel(0.1) + ConstantKernel(MEAN_VARIANCE)
    peer = GaussianProcessRegressor(kernel, optimizer=None)
    mean, sd = peer.fit(inputs, response).predict(asked, return_std=True)
    np.testing.assert_allclose(ours.predict(asked).mean[:, 0], mean, atol=1e-6)
    np.testing.assert_allclose(ours.predict(asked).variance[:, 0], sd**2, atol=1e-6)

    left_out = [peer.fit(np.delete(inputs, at, 0), np.delete(response, at)).predict(inputs[[at]]) for at in range(15)]
    assert ours.left_out_variance()[0] == pytest.approx(np.mean((np.ravel(left_out) - response) ** 2), rel=1e-4)


def test_inputs_that_explain_nothing_fade():
    rng = np.random.default_rng(0)
    inputs, asked = standardised(rng.normal(size=(12, 10))), rng.normal(size=(200, 10))
    learned, fixed = (
        GaussianProcess(problem(inputs, 2 * inputs[:, 0] + rng.normal(0, 0.1, 12)), Hyperprior(rounds=rounds))
        for rounds in (4, 0)
    )
    errors = [np.abs(process.predict(asked).mean[:, 0] - 2 * asked[:, 0]).mean() for process in (learned, fixed)]
    assert errors[0] < 0.7 * errors[1]


def test_a_fixed_slope_is_recovered_and_its_doubt_shrinks():
    steps = np.random.default_rng(0).normal(size=(30, 1))
    slopes, covariance = GaussianProcess(
        problem(np.empty((30, 0)), 0.8 * steps[:, 0], steps), Hyperprior()
    ).fixed_slopes()
    assert slopes[0] == pytest.approx(0.8, abs=0.01)
    assert 0 < covariance[0, 0] < 0.01
