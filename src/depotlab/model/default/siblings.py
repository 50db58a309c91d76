"""Which of a laboratory's measured batches each recipe learns from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depotlab.core.arrays import Bools, Ints, in_chunks
from depotlab.core.formulations import TOLERANCES
from depotlab.model.default.grid import values_at
from depotlab.model.default.laboratory import Batches
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Identities, Recipes

MAX_SIBLINGS = 300
# A sibling that has not been followed for this much longer than a batch would only lend it false confidence.
AHEAD = 1.2
MAX_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that learn from the same batches, lack the same columns, and have been followed equally long."""

    rows: Ints
    siblings: Ints
    """Rows of the same table."""
    last_days: float


class _Situation(NamedTuple):
    """What the rows of a group share. The arrays are held as bytes, so that this can be a key."""

    siblings: bytes
    is_own_drug: bytes
    gaps: bytes
    last_days: float
    last_days_at_37: float


def groups_of(
    rows: Ints, recipes: Recipes, batches: Batches, batch_rows: Ints, remembered: int, prior: Prior
) -> Iterator[Group]:
    """Sort `rows` into groups that need one regression each. A row with no batch to learn from is in none.

    Each row is compared with the measured batches alone, so no unmeasured row can change another's answer.
    """
    last_days = np.zeros(len(recipes))
    last_days[batch_rows] = batches.last_days
    last_days_at_37 = last_days * np.exp(-prior.heat_log_times(recipes.steps))
    gaps = np.isnan(np.hstack([recipes.columns.values, recipes.steps]))
    is_remembered = batch_rows >= len(recipes) - remembered

    members: dict[_Situation, list[int]] = {}
    for some in in_chunks(rows, MAX_PAIRS_AT_ONCE // len(batches)):
        targets = recipes.identities.take(some)
        is_sibling = _are_comparable(targets, batches.recipes.identities) & ~is_remembered
        is_sibling |= is_remembered & recipes.is_known_polymer[some, None]
        is_sibling &= last_days_at_37[batch_rows] > AHEAD * last_days_at_37[some, None]
        is_own_drug = targets.drugs.same_as(batches.recipes.identities.drugs) | is_remembered
        for at in np.flatnonzero(is_sibling.any(axis=1)):
            row = some[at]
            found = _within_limit(np.flatnonzero(is_sibling[at]), is_own_drug[at])
            situation = _Situation(
                siblings=found.tobytes(),
                is_own_drug=is_own_drug[at, found].tobytes(),
                gaps=gaps[row].tobytes(),
                last_days=last_days[row],
                last_days_at_37=last_days_at_37[row],
            )
            members.setdefault(situation, []).append(row)

    for situation, alike in members.items():
        found = np.frombuffer(situation.siblings, np.intp)
        kept = _without_unlike_drugs(batches.take(found), np.frombuffer(situation.is_own_drug, bool), prior)
        yield Group(np.array(alike), batch_rows[found[kept]], situation.last_days)


def _within_limit(siblings: Ints, is_own_drug: Bools) -> Ints:
    """Of too many, those of the recipe's own drug are kept first, and then the last in the table, as the newest."""
    if len(siblings) <= MAX_SIBLINGS:
        return siblings
    return np.sort(siblings[np.argsort(is_own_drug[siblings], kind="stable")[-MAX_SIBLINGS:]])


def _are_comparable(targets: Identities, batches: Identities) -> Bools:
    """(target, batch): of one study and family of polymers, and tested at a like pH. Heat is left to the physics."""
    same_study = targets.study[:, None] == batches.study
    same_family = targets.polymer_family[:, None] == batches.polymer_family
    like_ph = np.abs(targets.medium_ph[:, None] - batches.medium_ph) <= TOLERANCES["medium_ph"] + 1e-9
    return np.asarray(same_study & same_family & like_ph)


def _without_unlike_drugs(batches: Batches, is_own_drug: Bools, prior: Prior) -> Bools:
    """Another drug's batch counts if it released like one of this drug's, or if this drug has none."""
    if is_own_drug.all() or not is_own_drug.any():
        return np.ones(len(batches), bool)
    lines_pct = values_at(batches.curves.middle_pct, prior.stretch_of(batches.recipes).stretched_log_days())
    widest_gaps_pct = np.abs(lines_pct[:, None] - lines_pct[is_own_drug]).max(axis=2)
    return np.asarray(is_own_drug | (widest_gaps_pct.min(axis=1) < prior.constants.like_drug_pct))
