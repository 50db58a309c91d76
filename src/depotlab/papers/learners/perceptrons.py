"""Ensembles of multilayer perceptrons, trained side by side, and optionally monotone in their last input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import unknown_choice
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays
from depotlab.papers.learners.adam import Adam

ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats | float]]] = {
    "lin": (lambda x: x, lambda _: 1.0),
    "sigma": (lambda x: 0.5 + 0.5 * np.tanh(0.5 * x), lambda y: y * (1 - y)),
    "tanh": (np.tanh, lambda y: 1 - y * y),
    "fsr": (lambda x: np.copysign(np.log1p(np.abs(x)), x), lambda y: np.exp(-np.abs(y))),
}
"""Each function, and its slope in terms of its own value."""
BATCH_ROWS, ROWS_AT_ONCE = 128, 4_000
RATE = 0.02


@dataclass(frozen=True, eq=False)
class Perceptrons:
    """Weights (member, in, out) and biases in turn. The output is linear, then moved and scaled by `output`."""

    layers: Sequence[Floats]
    activation: str
    output: Floats

    def activities(self, inputs: Floats) -> list[Floats]:
        """Each layer's values (member, row, unit), from the inputs to the unscaled output."""
        values: list[Floats] = [inputs.astype(np.float32, copy=False)]
        for at in range(0, len(self.layers), 2):
            total = values[-1] @ self.layers[at] + self.layers[at + 1]
            values.append(ACTIVATIONS[self.activation][0](total) if at < len(self.layers) - 2 else total)
        return values

    def backward(self, values: list[Floats], slope: Floats) -> list[Floats]:
        """From the slope of anything by the output: its slopes by the inputs, then by each layer's total."""
        slopes = [slope]
        for at in range(len(values) - 2, -1, -1):
            slope = slope @ self.layers[2 * at].transpose(0, 2, 1)
            slope = slope * ACTIVATIONS[self.activation][1](values[at]) if at else slope
            slopes.insert(0, slope)
        return slopes

    def gradients(self, values: list[Floats], slope: Floats) -> list[Floats]:
        """From the slope of a loss by the output: its slopes by each of `layers`."""
        gradients: list[Floats] = []
        for layer_inputs, layer_slope in zip(values, self.backward(values, slope)[1:], strict=False):
            gradients.append(layer_inputs.transpose(0, 2, 1) @ layer_slope)
            gradients.append(layer_slope.sum(axis=1, keepdims=True))
        return gradients

    def members(self, inputs: Floats) -> Floats:
        """(member, row, output)."""
        return np.asarray(self.output[0] + self.output[1] * self.activities(inputs)[-1])

    def predict(self, inputs: Floats) -> Floats:
        """(row, output): the members' mean."""
        parts = np.array_split(inputs, 1 + len(inputs) // ROWS_AT_ONCE)
        return np.concatenate([self.members(rows).mean(axis=0) for rows in parts])

    def to_arrays(self) -> Arrays:
        """For a model file."""
        layers = {f"layer{at:02}": layer for at, layer in enumerate(self.layers)}
        return {**layers, "activation": np.array(self.activation), "output": self.output}


class Perceptron(Learner):
    """Settings: hidden (sizes), activation, members, bagged, monotone, scale_output, jitter, decay and steps.

    At every step, `jitter` moves each input but the last by normal noise of that standard deviation, so that a
    network cannot learn a few recipes by heart.
    """

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Perceptrons:
        rng = np.random.default_rng(seed)
        network = _untrained(inputs.shape[1], target, settings, rng)
        offset, scale = network.output
        wanted = ((target - offset) / scale).astype(np.float32)
        inputs = inputs.astype(np.float32)

        # Every path from the last input has positive weights only, and every activation rises.
        rising = [network.layers[0][:, -1], *network.layers[2::2]] if settings["monotone"] else []
        for weights in rising:
            np.abs(weights, out=weights)

        count = len(inputs)
        if settings["bagged"]:
            members_rows = rng.integers(count, size=(settings["members"], count))
        else:
            members_rows = np.tile(np.arange(count), (settings["members"], 1))
        # Weights decay, and biases do not.
        decays = [settings["decay"], 0] * (len(network.layers) // 2)
        adam = Adam(network.layers, RATE, settings["steps"], decays)
        for _ in range(settings["steps"]):
            rows = members_rows if count <= BATCH_ROWS else members_rows[:, rng.integers(count, size=BATCH_ROWS)]
            batch = inputs[rows]
            if settings["jitter"]:
                batch[..., :-1] += settings["jitter"] * rng.standard_normal(batch[0, :, :-1].shape, np.float32)
            values = network.activities(batch)
            adam.step(network.gradients(values, (values[-1] - wanted[rows]) / rows.shape[1]))
            for weights in rising:
                np.maximum(weights, 0, out=weights)
        return network

    def load(self, arrays: Arrays) -> Perceptrons:
        layers = [arrays[name] for name in sorted(arrays) if name.startswith("layer")]
        return Perceptrons(layers, str(arrays["activation"]), arrays["output"])


def _untrained(input_count: int, target: Floats, settings: Settings, rng: np.random.Generator) -> Perceptrons:
    """Random weights. With `scale_output`, the target's range becomes the paper's: 0.2 to 0.8, or -0.8 to 0.8."""
    activation = settings["activation"]
    if activation not in ACTIVATIONS:
        raise unknown_choice("activation", activation, ACTIVATIONS)
    output = np.array([0.0, 1.0])
    if settings["scale_output"]:
        low, high = (0.2, 0.8) if activation == "sigma" else (-0.8, 0.8)
        scale = (np.ptp(target) or 1) / (high - low)
        output = np.array([target.min() - low * scale, scale])
    members = settings["members"]
    layers = []
    for fan_in, fan_out in pairwise([input_count, *settings["hidden"], target.shape[1]]):
        layers.append(0.7 * rng.standard_normal((members, fan_in, fan_out), np.float32) / fan_in**0.5)
        layers.append(np.zeros((members, 1, fan_out), np.float32))
    return Perceptrons(layers, activation, output)
