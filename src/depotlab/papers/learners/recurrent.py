"""A static network that feeds an LSTM or a GRU, which unrolls a curve. It trains in JAX and predicts in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import require_extra
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays

STATIC_SIZES, HEAD_SIZE = (32, 64), 32
GATES = {"lstm": 4, "gru": 3}
# Tables are padded to a multiple of this, so that folds of about the same size share one compilation.
PADDED_ROWS = 512
# The search trains for half as long as the final fit, as in the paper.
TRIAL_EPOCH_SHARE = 0.5


class _Plan(NamedTuple):
    """The numbers of one epoch, which can change without a new compilation."""

    batch_count: Any
    rate: Any
    dropout: Any
    salt: Any


def _forward(xp: Any, scan: Any, weights: Mapping[str, Any], inputs: Any, steps: int, drop: Any) -> Any:
    """(row, step), with `xp` and `scan` from NumPy or JAX. `drop(values, place)` applies dropout."""

    def dense(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    def sigmoid(values: Any) -> Any:
        return 0.5 + 0.5 * xp.tanh(0.5 * values)

    def advance(name: str, state: tuple[Any, Any], drive: Any) -> tuple[tuple[Any, Any], Any]:
        hidden, memory = state
        echo = dense(name, hidden)
        size = hidden.shape[1]
        if echo.shape[1] == GATES["lstm"] * size:
            write, keep, new, show = xp.split(drive + echo, 4, axis=1)
            memory = sigmoid(keep) * memory + sigmoid(write) * xp.tanh(new)
            hidden = sigmoid(show) * xp.tanh(memory)
        else:
            reset, keep = xp.split(sigmoid(drive[:, : 2 * size] + echo[:, : 2 * size]), 2, axis=1)
            hidden = keep * hidden + (1 - keep) * xp.tanh(drive[:, 2 * size :] + reset * echo[:, 2 * size :])
        return (hidden, memory), hidden

    values = inputs
    for place in range(len(STATIC_SIZES)):
        values = drop(xp.maximum(dense(f"static{place}", values), 0), place)
    for layer in range(sum(name.startswith("echo") for name in weights) // 2):
        # The first layer's input is the same at every step, so it is projected once.
        drives = dense(f"drive{layer}", drop(values, 2 + layer) if layer else values)
        start = xp.zeros((len(inputs), len(weights[f"echo{layer}"])), drives.dtype)
        drives = xp.broadcast_to(drives, (steps, *drives.shape[-2:]))
        values = scan(lambda state, drive, name=f"echo{layer}": advance(name, state, drive), (start, start), drives)[1]
    return dense("output", xp.maximum(dense("head", values), 0))[..., 0].T


def _numpy_scan(step: Any, state: Any, drives: Floats) -> tuple[Any, Floats]:
    outputs = []
    for drive in drives:
        state, output = step(state, drive)
        outputs.append(output)
    return state, np.array(outputs)


@dataclass(frozen=True, eq=False)
class RecurrentNetwork:
    """Its weights, and under "steps" the length of its curve."""

    weights: Arrays

    def predict(self, inputs: Floats) -> Floats:
        """(row, step)."""
        steps = int(self.weights["steps"])
        single = inputs.astype(np.float32)
        return np.asarray(_forward(np, _numpy_scan, self.weights, single, steps, lambda values, _: values), float)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return self.weights


@dataclass(frozen=True)
class Recurrent(Learner):
    """Settings: hidden_size, layers, dropout, learning_rate, batch_size and epochs."""

    cell: str = "lstm"

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> RecurrentNetwork:
        require_extra("jax", "networks")
        rng = np.random.default_rng(seed)
        start, epoch = _trainer()
        weights = self._first_weights(inputs.shape[1], settings, rng)
        state = start(weights)

        rows = len(inputs)
        size = settings["batch_size"]
        padding = [(0, -rows % PADDED_ROWS), (0, 0)]
        padded_inputs = np.pad(inputs, padding).astype(np.float32)
        padded_target = np.pad(target, padding).astype(np.float32)
        # Row -1 fills the batches past the last real row, and counts for nothing.
        order = np.full(ceil(len(padded_inputs) / size) * size, -1, np.int32)
        for _ in range(settings["epochs"]):
            order[:rows] = rng.permutation(rows)
            batches = order.reshape(-1, size).copy()
            plan = _Plan(ceil(rows / size), settings["learning_rate"], settings["dropout"], rng.integers(2**31))
            weights, state = epoch(weights, state, padded_inputs, padded_target, batches, plan)
        return RecurrentNetwork(
            {name: np.asarray(item) for name, item in {**weights, "steps": target.shape[1]}.items()}
        )

    def fit_trials(self, inputs: Floats, target: Floats, trials: Any, seed: int) -> list[Any]:
        shorter = {**trials[0], "epochs": max(1, int(TRIAL_EPOCH_SHARE * trials[0]["epochs"]))}
        return [self.fit(inputs, target, shorter, seed)] * len(trials)

    def load(self, arrays: Arrays) -> RecurrentNetwork:
        return RecurrentNetwork(arrays)

    def _first_weights(self, inputs: int, settings: Settings, rng: np.random.Generator) -> dict[str, Any]:
        """Uniform within one over the root of the fan-in, as PyTorch starts them."""
        hidden = settings["hidden_size"]
        weights = {}
        shapes = {"static0": (inputs, STATIC_SIZES[0]), "static1": STATIC_SIZES}
        for layer in range(settings["layers"]):
            shapes[f"drive{layer}"] = hidden if layer else STATIC_SIZES[1], GATES[self.cell] * hidden
            shapes[f"echo{layer}"] = hidden, GATES[self.cell] * hidden
        for name, shape in (shapes | {"head": (hidden, HEAD_SIZE), "output": (HEAD_SIZE, 1)}).items():
            reach = (hidden if name.startswith("drive") else shape[0]) ** -0.5
            weights[name] = rng.uniform(-reach, reach, shape).astype(np.float32)
            weights[f"{name}_bias"] = rng.uniform(-reach, reach, shape[1]).astype(np.float32)
        return weights


@cache
def _trainer() -> tuple[Any, Any]:
    """Adam's first state, and one compiled epoch. Rates are arguments, so only sizes cause a new compilation."""
    import jax
    import jax.numpy as jnp
    import optax

    adam = optax.scale_by_adam()

    def loss(weights: Any, inputs: Any, target: Any, real: Any, dropout: Any, salt: Any) -> Any:
        def drop(values: Any, place: int) -> Any:
            # A multiplicative hash is random enough for dropout, and far cheaper than JAX's generator.
            bits = (jnp.arange(values.size, dtype=jnp.uint32) + salt + np.uint32(place << 24)) * np.uint32(0x9E3779B1)
            bits = (bits ^ (bits >> 15)) * np.uint32(0x85EBCA6B)
            kept = ((bits ^ (bits >> 13)) >> 8).reshape(values.shape) >= dropout * 2**24
            return values * kept / (1 - dropout)

        misses = _forward(jnp, jax.lax.scan, weights, inputs, target.shape[1], drop) - target
        return ((misses**2).mean(axis=1) * real).sum() / real.sum()

    def epoch(weights: Any, state: Any, inputs: Any, target: Any, batches: Any, plan: _Plan) -> Any:
        def step(index: Any, carried: Any) -> Any:
            weights, state = carried
            rows = batches[index]
            salt = (plan.salt + index * 1_000_003).astype(jnp.uint32)
            slopes = jax.grad(loss)(weights, inputs[rows], target[rows], rows >= 0, plan.dropout, salt)
            moves, state = adam.update(slopes, state)
            return jax.tree.map(lambda weight, move: weight - plan.rate * move, weights, moves), state

        return jax.lax.fori_loop(0, plan.batch_count, step, (weights, state))

    return adam.init, jax.jit(epoch)
