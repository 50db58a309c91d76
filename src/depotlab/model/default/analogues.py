"""The training curves that began most like a running batch, and what they released afterwards."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.model.default.constants import Constants
from depotlab.model.default.grid import LOG_GRID, values_at
from depotlab.model.default.physics import LACTIDE, WEIGHT
from depotlab.model.default.points import RECENT_SHARES
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Recipes

# Assays overshoot, so a curve at 100% still has a little room.
FULL_PCT = 105
MAX_ROOM_RATIO = 1.5
# What a match compares, as weights on the release at each of `RECENT_SHARES`: the level, then four rises.
MATCHED = np.array(
    [
        [1, 0, 0, 0, 0],
        [1, -1, 0, 0, 0],
        [0.5, 0, -0.5, 0, 0],
        [0, 0, 0.7, -0.7, 0],
        [0, 0, 0, 0.5, -0.5],
    ],
    np.float32,
)
MATCH_FREEDOM = 4
BAND_DRAWS = 40
INCOMPLETE_SHARES = (0.6, 0.3)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Curves at 37 °C that some batches may go on like."""

    lines_pct: Floats
    """(candidate, grid)"""
    weights: Floats
    """(batch, candidate): how likely each is before the batch's points are seen."""


@dataclass(frozen=True, eq=False)
class Rise:
    """Release still to come, (batch, grid): the mean, and the edges of a 90% band."""

    lower_pct: Floats
    mean_pct: Floats
    upper_pct: Floats


def like_the_recipe(prior: Prior, recipes: Recipes, curve_weights: Floats) -> Candidates:
    """Early points cannot show when the polymer will erode, so curves of like polymers count most."""
    constants = prior.constants
    gaps = np.abs(np.nan_to_num(prior.within_usual_steps(recipes)[:, None] - prior.steps))
    polymer_gaps = gaps[..., WEIGHT] / constants.analogue_weight_reach
    polymer_gaps += gaps[..., LACTIDE] / constants.analogue_lactide_reach
    like_polymer = np.exp(-polymer_gaps) + constants.analogue_unlike_weight
    votes = curve_weights * len(prior.curves)
    like_recipe = (votes + constants.analogue_least_votes) ** constants.recipe_weight_power
    return Candidates(prior.analogues_pct, (like_polymer * like_recipe)[:, prior.curves.is_analogue])


def of_any_system(prior: Prior, last_days: Floats) -> Candidates:
    """Published curves are of one kind of depot, and are those that finished. So they also run faster and slower,
    and a burst may be nearly all that a depot gives. `last_days` is (batch, 1)."""
    constants = prior.constants
    lines_pct = prior.analogues_pct
    shifts = constants.analogue_log_stretch * np.array([-1, 0, 1])
    complete_pct = np.vstack([values_at(lines_pct, LOG_GRID + shift) for shift in shifts])
    incomplete_pct = np.vstack([share * lines_pct for share in INCOMPLETE_SHARES])

    share_done = values_at(incomplete_pct, np.log(last_days[:, 0])).T / (incomplete_pct[:, -1] + 1)
    # Later on, a batch's own pace shows whether it has stopped.
    earliness = 1 / (1 + (last_days / constants.incomplete_days) ** 2)
    incomplete_weights = constants.incomplete_weight * earliness * share_done**2
    weights = np.hstack([np.ones((len(last_days), len(complete_pct))), incomplete_weights])
    return Candidates(np.vstack([complete_pct, incomplete_pct]), weights)


def rise_after(candidates: Candidates, last_days: Floats, recent_pct: Floats, constants: Constants) -> Rise:
    """What the candidates released after each batch's last day, weighted by how well they matched it until then."""
    recent_log_days = np.log(last_days * RECENT_SHARES).ravel()
    theirs_pct = values_at(candidates.lines_pct, recent_log_days).T.reshape(*recent_pct.shape, -1)
    weights = candidates.weights * _match_likelihoods(theirs_pct, recent_pct, constants)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    # The batch releases the same share of what it has left as its analogue did.
    starts_pct = theirs_pct[:, 0]
    room_ratios = np.minimum((FULL_PCT - recent_pct[:, :1]) / (FULL_PCT - starts_pct), MAX_ROOM_RATIO)
    scaled_weights = weights * room_ratios
    mean_pct = scaled_weights @ candidates.lines_pct - (scaled_weights * starts_pct).sum(axis=1, keepdims=True)

    levels = (np.arange(BAND_DRAWS) + 0.5) / BAND_DRAWS
    drawn = np.array([np.searchsorted(row, levels) for row in weights.cumsum(axis=1)])
    drawn_pct = candidates.lines_pct[drawn] - np.take_along_axis(starts_pct, drawn, axis=1)[..., None]
    drawn_pct *= np.take_along_axis(room_ratios, drawn, axis=1)[..., None]
    drawn_pct.sort(axis=1)
    # The 5% level lies between the second and the third of 40 draws.
    lower_pct = drawn_pct[:, 1:3].mean(axis=1)
    upper_pct = drawn_pct[:, -3:-1].mean(axis=1)
    return Rise(np.maximum(lower_pct, 0), np.maximum(mean_pct, 0), np.maximum(upper_pct, 0))


def _match_likelihoods(theirs_pct: Floats, recent_pct: Floats, constants: Constants) -> Floats:
    """(batch, candidate), by Student's t. `theirs_pct` is (batch, recent share, candidate)."""
    # In roots, as a point of release matters more at 4% than at 60%.
    gaps = np.sqrt(theirs_pct + 1) - np.sqrt(recent_pct + 1)[..., None]
    squares = ((MATCHED @ gaps) ** 2).sum(axis=1, dtype=float) / constants.match_sd**2
    return np.asarray((1 + squares / MATCH_FREEDOM) ** (-MATCH_FREEDOM / 2 - 2))
