"""The posterior for a table of recipes, each of which belongs to one laboratory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints, in_chunks
from depotlab.core.curves import checked_times
from depotlab.core.prediction import MADE
from depotlab.core.spread import BAND, DRAWS, LEVELS, NORMAL_SCORES, UPPER, Rows, Spread, quantiles_of
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.laboratory import NEW, Laboratory
from depotlab.model.default.library import Library
from depotlab.model.default.points import Points
from depotlab.model.default.random_numbers import Draws
from depotlab.model.default.recipes import Recipes

MAX_CURVES_AT_ONCE = 16_000
MAX_OUTCOMES_AT_ONCE = 160_000


@dataclass(frozen=True, eq=False)
class Posterior(Spread):
    """Curves and outcomes are drawn when they are read."""

    recipes: Recipes
    laboratories: Sequence[Laboratory]
    laboratory_of_row: Ints
    places: Ints
    """Each row's place among its laboratory's curves, or `NEW`."""
    widening: float

    grid_days = np.append(0.0, GRID_DAYS)

    @classmethod
    def of(
        cls, library: Library, recipes: Recipes, points: Mapping[int, Points], asked: int, remembered: int = 0
    ) -> "Posterior":
        """For the first `asked` rows, given the `points` of any. The last `remembered` rows teach every laboratory."""
        has_points = np.zeros(len(recipes), bool)
        has_points[list(points)] = True
        teaches = has_points | recipes.is_made | recipes.is_failed
        is_remembered = np.arange(len(recipes)) >= len(recipes) - remembered
        families = np.unique(recipes.polymer_families, return_inverse=True)[1]
        groups = recipes.studies * (families.max() + 1) + families
        # Laboratories that have measured nothing have the same posterior.
        is_taught = np.isin(groups, groups[teaches & ~is_remembered])
        groups = np.where(is_taught, groups, groups.max() + 1 + recipes.is_known_polymer)
        _, first_rows, laboratory_of_row = np.unique(groups[:asked], return_index=True, return_inverse=True)

        laboratories = []
        places = np.full(len(recipes), NEW)
        for first in first_rows:
            is_member = np.where(is_remembered, recipes.is_known_polymer[first], groups == groups[first])
            rows = np.flatnonzero(teaches & is_member)
            rows = rows[np.argsort(recipes.names[rows], kind="stable")]
            places[rows[has_points[rows]]] = np.arange(np.count_nonzero(has_points[rows]))
            own_points = {at: points[row] for at, row in enumerate(rows.tolist()) if row in points}
            laboratories.append(Laboratory(library, recipes.take(rows), own_points))
        return cls(
            recipes.take(np.arange(asked)), laboratories, laboratory_of_row, places[:asked], library.parameters.widening
        )

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Rows) -> "Posterior":
        taken = np.arange(len(self))[rows]
        return replace(
            self,
            recipes=self.recipes.take(taken),
            laboratory_of_row=self.laboratory_of_row[taken],
            places=self.places[taken],
        )

    def quantiles_at(self, times_days: ArrayLike) -> Floats:
        days = checked_times(times_days)
        quantiles_pct = np.empty((len(self), len(LEVELS), len(days)), np.float32)
        for rows, curves_pct in self._measurements(days, Draws(DRAWS, 0, same_scatter=True, widening=self.widening)):
            quantiles_pct[rows] = quantiles_of(np.ascontiguousarray(curves_pct.swapaxes(1, 2))).swapaxes(1, 2)
        return quantiles_pct.clip(0, 100)

    def sample(
        self, count: int = DRAWS, times_days: ArrayLike | None = None, seed: int = 0, *, same_scatter: bool = False
    ) -> Floats:
        days = self.grid_days if times_days is None else checked_times(times_days)
        samples_pct = np.empty((len(self), count, len(days)), np.float32)
        for rows, curves_pct in self._measurements(days, Draws(count, seed, same_scatter, self.widening)):
            samples_pct[rows] = curves_pct.clip(0, 100)
        return samples_pct

    def sample_outcomes(self, count: int = DRAWS, seed: int = 0, *, same_scatter: bool = False) -> dict[str, Floats]:
        outcomes: dict[str, Floats] = defaultdict(lambda: np.full((len(self), count), np.nan))
        for rows, name, values in self._outcomes(Draws(count, seed, same_scatter)):
            outcomes[name][rows] = values
        return dict(outcomes)

    def outcome_bands(self) -> dict[str, Floats]:
        """By outcome, (row, lower or middle or upper). NaN where it is given, or cannot be predicted."""
        bands: dict[str, Floats] = defaultdict(lambda: np.full((len(self), 3), np.nan))
        for rows, name, values in self._outcomes(Draws(DRAWS, 0, same_scatter=True)):
            band = quantiles_of(values)[:, BAND]
            if name == MADE:
                band[:, 1] = values.mean(axis=1)
            bands[name][rows] = np.where(np.ptp(values, axis=1, keepdims=True) > 0, band, np.nan)
        return dict(bands)

    @cached_property
    def quantiles_pct(self) -> Floats:
        """(curve, LEVELS, grid)"""
        return self.quantiles_at(self.grid_days)

    def _parts(self, size: int) -> Iterator[tuple[Laboratory, Ints]]:
        for number in np.unique(self.laboratory_of_row):
            for rows in in_chunks(np.flatnonzero(self.laboratory_of_row == number), size):
                yield self.laboratories[number], rows

    def _outcomes(self, draws: Draws) -> Iterator[tuple[Ints, str, Floats]]:
        """Some rows, an outcome's name, and its draws (row, draw)."""
        for laboratory, rows in self._parts(MAX_OUTCOMES_AT_ONCE // draws.count):
            for name, values in laboratory.outcomes.draws(self.recipes.take(rows), draws).items():
                yield rows, name, values

    def _measurements(self, days: Floats, draws: Draws) -> Iterator[tuple[Ints, Floats]]:
        """Some rows, and draws (row, draw, day) of what an assay would find, which may lie outside 0 to 100%."""
        for laboratory, rows in self._parts(MAX_CURVES_AT_ONCE // draws.count):
            recipes = self.recipes.take(rows)
            places = self.places[rows]
            points = laboratory.curves
            own_days = np.unique(np.concatenate([[], *(points[place].time_days for place in places[places != NEW])]))
            lines_pct = laboratory.release_pct(recipes, places, np.r_[days, own_days], draws)
            curves_pct = lines_pct[..., : len(days)]
            sd_pct, sd_share = laboratory.assay_sds
            sds_pct = np.full((len(rows), 1, 1), sd_pct, np.float32)
            for at in np.flatnonzero(places != NEW):
                own = points[places[at]]
                at_points_pct = lines_pct[at][:, len(days) + np.searchsorted(own_days, own.time_days)]
                curves_pct[at] = _through_points(curves_pct[at], at_points_pct, days, own)
                # Where the points fall, the band takes in both the high and the low ones.
                sds_pct[at] = max(sd_pct, 1.05 * own.dip_pct / NORMAL_SCORES[UPPER])
            noise_sds = np.sqrt(sds_pct**2 + (sd_share * curves_pct) ** 2) * (days > 0)
            yield rows, curves_pct + draws.own("assay", recipes.names) * noise_sds


def _through_points(curves_pct: Floats, at_points_pct: Floats, days: Floats, points: Points) -> Floats:
    """Draws (draw, day) that pass through a batch's measurements, and keep their own shape between and after them."""
    before = np.searchsorted(points.time_days, days, side="right") - 1
    is_later = before == len(points.time_days) - 1
    after = np.where(is_later, before, before + 1)
    rises_pct = curves_pct - at_points_pct[:, before]
    # Where a draw is flat and the batch is not, release is taken as steady.
    steady = (days - points.time_days[before]) / np.where(
        is_later, 1, points.time_days[after] - points.time_days[before]
    )
    shares = (rises_pct + steady) / (at_points_pct[:, after] - at_points_pct[:, before] + 1)
    between_pct = shares * (points.rising_pct[after] - points.rising_pct[before])
    return np.asarray(points.rising_pct[before] + np.where(is_later, rises_pct, between_pct))
