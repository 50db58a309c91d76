"""Choosing a round by one principle: the chance that at least one of its batches passes.

That chance is taken over joint draws of how the laboratory behaves. Recipes that would fail for the same reason add
little to each other, so a round spreads out by itself, as far as the uncertainty warrants.
"""

from collections.abc import Sequence

import numpy as np

from depotlab.core.arrays import Bools, Floats
from depotlab.design.draws import TargetDraws

# Both only steady the count of passing draws. The first blurs a limit by this share of a standard deviation.
BLUR_SD = 0.1
# The second widens all limits alike, where need be, until the best recipe passes this often.
LEAST_CHANCE = 0.05
RANKING_BLUR_SD = 0.2


def promise(draws: TargetDraws) -> Floats:
    """For ranking many recipes on few draws: the log chance of passing, were the demands independent.

    Few draws may meet all the demands at once, but each demand's own chance is steady.
    """
    scaled = _scaled_misses(draws) / RANKING_BLUR_SD
    least = np.maximum(scaled.min(axis=1), 0)
    # In this form, a remote chance does not round to 0.
    chances = (1 / (np.exp(-least[:, None]) + np.exp(np.minimum(scaled - least[:, None], 80)))).mean(axis=1)
    return np.asarray((np.log(chances) - least).sum(axis=1) + np.log(draws.made.mean(axis=1) + 1e-9))


def soft_passes(draws: TargetDraws) -> Floats:
    """(recipe, draw): near 1 for a pass, and near 0 for a failure."""
    worst = _scaled_misses(draws).max(axis=2)
    slack = max(np.quantile(worst, LEAST_CHANCE, axis=1).min(), 0)
    return np.asarray(draws.made / (1 + np.exp(np.minimum((worst - slack) / BLUR_SD, 80))))


def _scaled_misses(draws: TargetDraws) -> Floats:
    """Demands have different units, so each is measured in its own usual standard deviation."""
    misses = np.nan_to_num(draws.misses, nan=-1e9)
    return np.asarray(misses / np.maximum(np.median(misses.std(axis=1), axis=0), 1e-3))


def choose_round(passes: Floats, count: int, taken: Sequence[int] = (), are_alike: Bools | None = None) -> list[int]:
    """Pick rows of `passes` (recipe, draw) one at a time, each for the most draws that no earlier one passes.

    The rows `taken` count already, such as batches that are running, and are not returned. `are_alike` marks
    the pairs of rows that are nearly one recipe. The second of a pair is picked only when no other row is left.
    """
    chosen = list(taken)
    still_open = np.prod(1 - passes[chosen], axis=0)
    for _ in range(min(count, len(passes) - len(taken))):
        # Where every draw is passed already, the likelier recipe wins.
        gains = passes @ (still_open + 1e-6)
        if are_alike is not None:
            gains[are_alike[chosen].any(axis=0)] -= passes.shape[1] + 1
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        still_open = still_open * (1 - passes[chosen[-1]])
    return chosen[len(taken) :]
