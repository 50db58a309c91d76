"""Means of the training curves for a ladder of polymers, from the fastest to the slowest.

Curves of like polymers count for more in a recipe's mean. Working that out rung by rung, and not for the recipe's own
polymer, lets it be kept from ever making a slower polymer faster.
"""

from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.spread import stop_falling
from depotlab.model.default.constants import Constants
from depotlab.model.default.physics import Stretch

RUNG_LOG_TIME = 0.3


@dataclass(frozen=True, eq=False)
class Ladder:
    """The training curves as they would run with each rung's polymer."""

    log_times: Floats
    """The polymer's stretch on each rung."""
    likeness: Floats
    """(curve, rung): of the curve's own polymer to the rung's."""
    weighted_lines_pct: Floats
    """(rung, curve, grid), times their likeness."""
    applied_share: float
    """Of a rung's stretch, how much its lines have. The rest is guaranteed, and is applied to their mean."""

    @classmethod
    def of(cls, lines_pct: Floats, own: Stretch, constants: Constants) -> "Ladder":
        """For training curves (curve, grid) and their `own` stretch."""
        fastest = own.polymer.min()
        slowest = max(own.polymer.max(), fastest + 0.01)
        log_times = np.linspace(fastest, slowest, 2 + int((slowest - fastest) / RUNG_LOG_TIME))
        likeness = np.exp(-np.abs(own.polymer[:, None] - log_times) / constants.like_polymer_reach)
        likeness = (likeness + constants.unlike_polymer_weight).astype(np.float32)
        applied_share = 1 - constants.guaranteed_physics_share
        on_rungs_pct = [Stretch(own.polymer - applied_share * rung, own.whole).removed(lines_pct) for rung in log_times]
        return cls(log_times, likeness, likeness.T[..., None] * np.array(on_rungs_pct), applied_share)

    def cut_to(self, grid_columns: slice) -> "Ladder":
        """With only some of the grid's times."""
        return replace(self, weighted_lines_pct=np.ascontiguousarray(self.weighted_lines_pct[..., grid_columns]))

    def means_pct(self, curve_weights: Floats) -> Floats:
        """(rung, recipe, grid), never rising from one rung to the next."""
        means_pct = curve_weights @ self.weighted_lines_pct
        means_pct *= (1 / (curve_weights @ self.likeness)).T[..., None]
        stop_falling(means_pct[::-1])
        return np.asarray(means_pct)

    def place_of(self, stretch: Stretch) -> tuple[Ints, Floats]:
        """The rung below each recipe's polymer, and its share of the way to the next, (recipe, 1)."""
        position = np.interp(stretch.polymer, self.log_times, np.arange(len(self.log_times)))
        lower_rung = np.minimum(position.astype(int), len(self.log_times) - 2)
        return lower_rung, (position - lower_rung).astype(np.float32)[:, None]

    def stretch_left(self, stretch: Stretch) -> Stretch:
        """What is still to be applied to each recipe's mean."""
        on_the_ladder = stretch.polymer.clip(self.log_times[0], self.log_times[-1])
        return Stretch(stretch.polymer - self.applied_share * on_the_ladder, stretch.whole)
