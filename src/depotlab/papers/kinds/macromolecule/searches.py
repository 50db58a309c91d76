"""Two ways to find a formula: the paper's genetic programming, and a stepwise search that is not in the paper."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.learner import Settings
from depotlab.core.learning.metrics import rmse
from depotlab.experiment.training_set import TrainingSet
from depotlab.papers.kinds.macromolecule.equation import Equation, raw_inputs
from depotlab.papers.kinds.macromolecule.learners import LEARNERS, SPARSE_TABLE_JITTER
from depotlab.papers.kinds.macromolecule.points import PointRegression, PointTable
from depotlab.papers.kinds.macromolecule.ranking import selected
from depotlab.papers.kinds.targets import filled_inputs, learned_encoder
from depotlab.papers.learners.formula import Formula
from depotlab.papers.learners.stepwise import Points, WeightedTerms, growing_sums, switches_for
from depotlab.papers.learners.symbolic import MAX_SEARCHED_ROWS, candidate_formulas, finite

PROBE_RECIPES = 300
PROBE_TIMES = 25
FALL_PCT = 0.5
# Points of one curve are far from independent: each curve counts as this many.
POINTS_PER_CURVE = 4
# For each measured point, the stepwise search sees this many mixed ones, which together weigh as much as it does.
MIXED_COPIES = 4
MIXED_SHARE = 0.3
BLEND_NETWORKS = 5
SHORTER_TERM_COUNTS = (0, 2, 4, 8, 16)


def genetic_equation(data: TrainingSet, seed: int, settings: Settings) -> Equation:
    """Evolve formulas, and choose by BIC among those that are sound over the data's range, if there are any."""
    chosen, notes = selected(data, settings["selection"], seed)
    encoder = learned_encoder(chosen)
    points = PointTable.of(chosen)
    inputs = raw_inputs(encoder, points.recipes, points.days)
    flat = Formula("constant", value=round(float(points.release_pct.mean()), 3))
    formulas = [flat, *candidate_formulas(inputs, points.release_pct, settings, seed)]
    front = _front(_assessed(formulas, inputs, points.release_pct, seed))
    best = _least_bic(front, POINTS_PER_CURVE * len(data))
    return Equation.from_front(encoder, front.assign(chosen=front.index == best), notes)


def stepwise_equation(data: TrainingSet, seed: int, settings: Settings) -> Equation:
    """Add up to `terms` terms, one at a time. Some of the shorter formulas on the way are kept to be read."""
    chosen, notes = selected(data, settings["selection"], seed)
    encoder = learned_encoder(chosen)
    points = PointTable.of(chosen)
    inputs = raw_inputs(encoder, points.recipes, points.days)
    *shorter, longest = stepwise_sums(chosen, encoder, settings["terms"], seed)
    kept = [shorter[count] for count in SHORTER_TERM_COUNTS if count < len(shorter)]
    formulas = [item.formula(time_column=inputs.shape[1] - 1) for item in [*kept, longest]]
    front = _assessed(formulas, inputs, points.release_pct, seed)
    return Equation.from_front(encoder, front.assign(chosen=front.index == front.index[-1]), notes)


def stepwise_sums(data: TrainingSet, encoder: Encoder, most_terms: int, seed: int) -> list[WeightedTerms]:
    """Each step of the search.

    Few recipes leave a formula free to do anything between them. So it is also fitted to a blend's answers for recipes
    that are mixed from the measured ones.
    """
    rng = np.random.default_rng(seed)
    points = PointTable.of(data)
    measured = rng.permutation(len(points.days))[:MAX_SEARCHED_ROWS]
    copied = np.tile(measured, MIXED_COPIES)
    mixed_recipes = _mixed(points.recipes.iloc[copied], data.recipes[encoder.names], rng)
    settings = {**LEARNERS["blend"].start, "selection": "all", "members": BLEND_NETWORKS, "jitter": SPARSE_TABLE_JITTER}
    blend = PointRegression.fit(LEARNERS["blend"], data, seed, settings)
    mixed_pct = blend.release_at(filled_inputs(blend.encoder, mixed_recipes), points.days[copied]).clip(0, 100)

    measured_inputs = raw_inputs(encoder, points.recipes.iloc[measured], points.days[measured])
    mixed_inputs = raw_inputs(encoder, mixed_recipes, points.days[copied])
    everything = Points(
        inputs=np.vstack([measured_inputs, mixed_inputs]),
        fractions=np.concatenate([points.release_pct[measured], mixed_pct]) / 100,
        importance=np.concatenate([np.ones(len(measured)), np.full(len(copied), 1 / MIXED_COPIES)]),
    )
    recipes = raw_inputs(encoder, data.recipes, np.zeros(len(data)))[:, :-1]
    return list(growing_sums(everything, switches_for(recipes), most_terms))


def _mixed(recipes: pd.DataFrame, donors: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The recipes, with some of their values taken from donors at random."""
    columns = {}
    for name in donors.columns:
        donated = donors[name].to_numpy()[rng.integers(len(donors), size=len(recipes))]
        is_swapped = rng.random(len(recipes)) < MIXED_SHARE
        columns[name] = np.where(is_swapped, donated, recipes[name].to_numpy())
    return pd.DataFrame(columns)


def _assessed(formulas: Sequence[Formula], inputs: Floats, release_pct: Floats, seed: int) -> pd.DataFrame:
    """A row for each: its text, size and training error, and whether it falls with time or has a pole."""
    probes = _probes(inputs, seed)
    names = [f"X{column + 1}" for column in range(inputs.shape[1])]
    rows = []
    for formula in formulas:
        lines = np.nan_to_num(formula(probes)).clip(0, 100).reshape(-1, PROBE_TIMES)
        largest_fall = (np.maximum.accumulate(lines, axis=1) - lines).max()
        rows.append(
            {
                "formula": formula.text(names),
                "size": len(list(formula.walk())),
                "rmse_pct": rmse(release_pct, finite(formula(inputs))),
                "falls": bool(largest_fall > FALL_PCT),
                "pole": formula.has_pole(probes),
            }
        )
    return pd.DataFrame(rows)


def _probes(inputs: Floats, seed: int) -> Floats:
    """Training recipes, and as many that are shuffled from their values, each at times across the data's range."""
    rng = np.random.default_rng(seed)
    sample = inputs[rng.integers(len(inputs), size=PROBE_RECIPES), :-1]
    recipes = np.vstack([sample, rng.permuted(sample, axis=0)])
    days = np.geomspace(inputs[:, -1].min(), inputs[:, -1].max(), PROBE_TIMES)
    return np.column_stack([recipes.repeat(PROBE_TIMES, axis=0), np.tile(days, len(recipes))])


def _front(assessed: pd.DataFrame) -> pd.DataFrame:
    """Those that nothing smaller beats, and the sound ones that nothing smaller and sound beats."""
    by_size = assessed.sort_values(["size", "rmse_pct"], kind="stable").drop_duplicates("formula")
    sound = by_size[_is_sound(by_size)]
    return by_size[by_size.index.isin([*_improvements(by_size), *_improvements(sound)])]


def _improvements(by_size: pd.DataFrame) -> "pd.Index[int]":
    """The rows whose error is below that of every row before them."""
    best_so_far = by_size["rmse_pct"].cummin().shift(fill_value=np.inf)
    return by_size.index[by_size["rmse_pct"] < best_so_far]


def _is_sound(assessed: pd.DataFrame) -> "pd.Series[bool]":
    return ~assessed["falls"] & ~assessed["pole"]


def _least_bic(front: pd.DataFrame, points: int) -> int:
    """The row to choose. It is sound and more than a constant, if any row is."""
    usable = front[_is_sound(front) & (front["size"] > 1)]
    among = front if usable.empty else usable
    # Half of a formula's nodes are free choices: a constant, an input or an operation that could be another.
    bic = points * np.log(among["rmse_pct"] ** 2 + 1e-6) + among["size"] / 2 * np.log(points)
    return int(bic.idxmin())
