"""Scores on real series of batches: does a prediction move as the recipe does?

own-columns       bannigan2023's series of five batches or more, for a model trained on bao2025 alone.
                  Each batch is predicted from its recipe and the series' other batches. Baseline: their mean.
slow              bannigan2023's curves of 60 days or more, continued from day 21 with no recipe, by the same
                  model. Baseline: the nearest training curves.
polymer-changed   Pairs from one bao2025 study and drug that differ in lactide content or polymer weight,
                  with the study held out. One is measured and the other predicted. Baseline: the measured curve.

The columns are the referee's. right_way is the share of pairs in which the prediction is on the correct side
of the measured batch, among those whose times to 50% differ by a quarter or more, averaged by study.
"""

from itertools import permutations

import numpy as np
import pandas as pd
import referee

MIN_SERIES = 5


def score_series(scores, task, model, recipes, release):
    curves = dict(list(release.sort_values("time_days").groupby("formulation")))
    for _, series in recipes.groupby("study"):
        for name in series.formulation if len(series) >= MIN_SERIES else []:
            others = [curves[other] for other in series.formulation if other != name]
            answer = referee.ask(model, series, pd.concat(others))[name]
            scores.add(task, curves[name], answer, np.mean([referee.on_grid(curve) for curve in others], axis=0))


def other_laboratories(product):
    """(a model of bao2025, and the recipes and release of bannigan2023 that it has not seen)"""
    folder = referee.DATA.parent / "bannigan2023"
    recipes = pd.read_csv(folder / "formulations.csv").query("~also_in_bao").drop(columns="also_in_bao")
    release = pd.read_csv(folder / "release.csv")
    model = product.train(referee.DATA / "formulations.csv", referee.DATA / "release.csv")
    return model, recipes, release[release.formulation.isin(recipes.formulation)]


def own_columns(model, recipes, release):
    scores = referee.Scores(recipes.set_index("formulation").study.get)
    score_series(scores, "own-columns", model, recipes, release)
    return scores.table()


def slow(model, recipes, release):
    scores = referee.Scores(recipes.set_index("formulation").study.get)
    library = np.array(
        [referee.on_grid(curve) for _, curve in referee.load(np.random.default_rng(0))[1].groupby("formulation")]
    )
    for name, curve in release.sort_values("time_days").groupby("formulation"):
        if curve.time_days.max() >= 60 and (parts := referee.cut(curve, 21)):
            answer = referee.ask(model, pd.DataFrame({"formulation": [name]}), parts[0])[name]
            scores.add("slow", curve, answer, referee.nearest_curves(parts[0], library), 21)
    return scores.table()


def polymer_changed(product, seed):
    recipes, release = referee.load(np.random.default_rng(seed))
    curves = dict(list(release.groupby("formulation")))
    scores, sides = referee.Scores(recipes.set_index("formulation").study.get), []
    for train, test in referee.folds(recipes, "study", seed):
        model = product.train(train, release[release.formulation.isin(train.formulation)])
        for (study, _), series in test.groupby(["study", "smiles"]):
            for made, asked in permutations(series.itertuples(), 2):
                if (
                    abs(made.lactide_pct - asked.lactide_pct) > 7
                    or abs(np.log2(made.polymer_mw_kda / asked.polymer_mw_kda)) > 0.5
                ):
                    answer = referee.ask(model, series.loc[[made.Index, asked.Index]], curves[made.formulation])[
                        asked.formulation
                    ]
                    known, truth = referee.on_grid(curves[made.formulation]), referee.on_grid(curves[asked.formulation])
                    scores.add("polymer-changed", curves[asked.formulation], answer, known)
                    moved, predicted = (referee.log_t50(line) - referee.log_t50(known) for line in (truth, answer[0]))
                    if abs(moved) >= np.log(1.25):
                        sides.append((study, moved * predicted > 0))
    return scores.table().assign(right_way=pd.DataFrame(sides).groupby(0)[1].mean().mean())


def run(product, seed):
    """A row of scores for each task."""
    unseen = other_laboratories(product)
    return pd.concat([own_columns(*unseen), slow(*unseen), polymer_changed(product, seed)])
