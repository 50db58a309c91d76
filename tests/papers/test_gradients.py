"""The one back-propagation and the one Adam in NumPy."""

import numpy as np
import pytest

from depotlab.papers.learners.adam import Adam
from depotlab.papers.learners.perceptrons import ACTIVATIONS, Perceptrons


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_back_propagation_agrees_with_finite_differences(activation):
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(2, 3, 4), (2, 1, 4), (2, 4, 5), (2, 1, 5), (2, 5, 1), (2, 1, 1)]]
    network, inputs, wanted = Perceptrons(layers, activation, np.arange(2.0)), rng.normal(size=(2, 6, 3)), 0.3

    def loss():
        return 0.5 * ((network.activities(inputs)[-1] - wanted) ** 2).sum()

    values = network.activities(inputs)
    for layer, gradient in zip(layers, network.gradients(values, values[-1] - wanted), strict=True):
        direction = 1e-6 * rng.normal(size=layer.shape)
        layer += direction
        above = loss()
        layer -= 2 * direction
        below = loss()
        layer += direction
        assert (gradient * direction).sum() == pytest.approx((above - below) / 2, rel=1e-5)


def test_adam_finds_the_bottom_of_a_badly_scaled_bowl():
    weights, steepness, bottom = np.zeros(3), np.array([0.01, 1, 100]), np.array([1, -2, 0.5])
    adam = Adam([weights], 0.05, 600, [0])
    for _ in range(600):
        adam.step([steepness * (weights - bottom)])
    np.testing.assert_allclose(weights, bottom, atol=0.01)
