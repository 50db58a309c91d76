"""The first round, when nothing is known about the laboratory: a Latin hypercube over the settings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, squared_distances
from depotlab.core.formulations import POLYMER_FIGURES
from depotlab.design.programme import Programme
from depotlab.design.search import Found

# A polymer is within reach if its middle curve misses the target by no more than this beyond the best one's.
WITHIN_REACH_PCT = 15
MIN_POLYMERS = 3
HYPERCUBES_TRIED = 40
MIN_BATCHES_FOR_CENTRE = 6
SCREENING = "Screening: spreads the settings"
CENTRE = "Centre point, made twice to show the scatter between batches"


@dataclass(frozen=True, eq=False)
class Screen:
    """In a random run order."""

    recipes: pd.DataFrame
    reasons: tuple[str, ...]


def screening_round(programme: Programme, sample: Found, seed: int) -> Screen:
    """Of several hypercubes, the one whose recipes lie furthest from each other and from any that are planned."""
    candidates = programme.candidates
    rng = np.random.default_rng(seed)
    is_polymer = np.array([setting.name in ("polymer", *POLYMER_FIGURES) for setting in candidates.settings], bool)
    polymers = _polymers_within_reach(programme, sample.positions[:, is_polymer], is_polymer)

    def positions_at(cube: Floats) -> Floats:
        """The cube's first column runs through the polymers, from fast to slow."""
        positions = np.empty((len(cube), len(is_polymer)))
        positions[:, is_polymer] = polymers[(cube[:, 0] * len(polymers)).astype(int)]
        positions[:, ~is_polymer] = cube[:, 1:]
        return positions

    width = 1 + np.count_nonzero(~is_polymer)
    # The scatter is worth two batches once the others can show each setting's trend.
    has_centre = programme.brief.batches >= max(MIN_BATCHES_FOR_CENTRE, len(is_polymer) + 3)
    centre = _allowed(positions_at(np.full((int(has_centre), width), 0.5)), sample, programme)
    taken = np.vstack([centre, candidates.filled_positions_of(programme.batches)])
    cube_rng = rng.spawn(1)[0]
    count = programme.brief.batches - 2 * has_centre
    # Each column has one point in each of `count` equal steps. Importing scipy.stats.qmc takes longer than the round.
    step_ends = np.indices((count, int(width)))[0] + 1
    designs = []
    for _ in range(HYPERCUBES_TRIED):
        offsets = cube_rng.uniform(size=step_ends.shape)
        designs.append(positions_at((cube_rng.permuted(step_ends, axis=0) - offsets) / count))
    best = max(designs, key=lambda positions: _spacing(positions, taken))

    centre_recipes = candidates.recipes_at(centre)
    spread_out = candidates.recipes_at(_allowed(best, sample, programme))
    # A brief with few options repeats itself, and then any other recipe takes the place of a repeat.
    offered = pd.concat([centre_recipes, spread_out, sample.best(count + 1).recipes]).drop_duplicates()
    recipes = pd.concat([centre_recipes, offered.iloc[: count + has_centre]], ignore_index=True)
    reasons = np.where(recipes.index < 2 * has_centre, CENTRE, SCREENING)
    run_order = rng.permutation(len(recipes))
    return Screen(recipes.iloc[run_order].reset_index(drop=True), tuple(reasons[run_order].tolist()))


def _polymers_within_reach(programme: Programme, polymers: Floats, is_polymer: Bools) -> Floats:
    """Positions (polymer, polymer setting), from fast to slow. Each is judged with the other settings central."""
    positions = np.full((len(polymers), len(is_polymer)), 0.5)
    positions[:, is_polymer] = polymers
    recipes = programme.candidates.recipes_at(positions)
    distinct = np.flatnonzero(~recipes.duplicated())
    target = replace(programme.target, goals=())
    middle_pct = programme.spread_of(recipes.iloc[distinct]).band(target.days)[1]
    worst_misses = target.misses(target.figures(middle_pct)).max(axis=1)
    # A recipe alone is too unsure a guide to settle on one polymer.
    least_count = min(-(-programme.brief.batches // 2), MIN_POLYMERS, len(distinct))
    limit = max(worst_misses.min() + WITHIN_REACH_PCT, np.sort(worst_misses)[least_count - 1], 0)
    within = np.flatnonzero(worst_misses <= limit)
    fast_to_slow = within[np.argsort(-middle_pct[within].mean(axis=1), kind="stable")]
    return np.asarray(polymers[distinct[fast_to_slow]])


def _spacing(positions: Floats, taken: Floats) -> float:
    """Morris and Mitchell's criterion: the closest pairs count most."""
    squares = squared_distances(positions, np.vstack([positions, taken]))
    squares[np.diag_indices(len(positions))] = np.inf
    return float(-np.sum((squares + 1e-6) ** -2))


def _allowed(positions: Floats, sample: Found, programme: Programme) -> Floats:
    """A position that the data or the mass balance rules out moves to the nearest that is allowed."""
    is_allowed = programme.candidates.is_allowed(programme.candidates.recipes_at(positions))
    nearest = sample.positions[squared_distances(positions, sample.positions).argmin(axis=1)]
    return np.where(is_allowed[:, None], positions, nearest)
