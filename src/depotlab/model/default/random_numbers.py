"""The random numbers behind the draws. They depend on nothing but the count, the seed and what they are for."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from depotlab.core.arrays import Floats, Ints, Objects
from depotlab.core.spread import even_scores


@lru_cache(maxsize=256)
def normal_scores(purpose: str, count: int, width: int, seed: int) -> Floats:
    """(draw, width), standard normal. Each column covers the distribution evenly, and draws come in mirrored pairs."""
    rng = np.random.default_rng([seed, zlib.crc32(purpose.encode())])
    pairs = (count + 1) // 2
    # A column's numbers do not depend on how many follow it.
    uniform = rng.random((width, 2, pairs))
    first = _sizes(pairs)[uniform[:, 0].argsort(axis=1)] * np.sign(uniform[:, 1] - 0.5)
    return np.stack([first.T, -first.T], axis=1).reshape(2 * pairs, width)[:count].astype(np.float32)


@lru_cache(maxsize=8)
def _sizes(pairs: int) -> Floats:
    return even_scores(2 * pairs)[pairs:]


@dataclass(frozen=True)
class Draws:
    """Which draws are wanted. `Spread.sample` says what each field means."""

    count: int
    seed: int
    same_scatter: bool
    widening: float = 1
    """As in `Parameters`."""

    def shared(self, purpose: str, width: int) -> Floats:
        """(draw, width), for what the whole laboratory shares."""
        return normal_scores(purpose, self.count, width, self.seed)

    def own(self, purpose: str, names: Objects, width: int = 1) -> Floats:
        """(batch or 1, draw, width). Each batch takes the same numbers in an order that follows from its name."""
        scores = normal_scores(f"own {purpose}", self.count, width, self.seed)
        if self.same_scatter:
            return scores[None]
        return np.asarray(scores[np.array([_order(name, self.count) for name in names])])


@lru_cache(maxsize=1024)
def _order(name: str, count: int) -> Ints:
    return np.random.default_rng(zlib.crc32(name.encode())).permutation(count)


def evenly_picked(weights: Floats, count: int) -> Ints:
    """(..., draw): places on the last axis in rising order, each as often as its weight asks."""
    totals = np.cumsum(weights, axis=-1, dtype=float)
    ends = np.floor(totals * (count / totals[..., -1:]) + 0.5).astype(np.intp)
    places = np.broadcast_to(np.arange(weights.shape[-1]), weights.shape)
    return places.repeat(np.diff(ends, prepend=0).ravel()).reshape(*weights.shape[:-1], count)
