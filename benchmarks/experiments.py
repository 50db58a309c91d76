"""Score what is learned from REAL designed experiments, most of which have no release curve at all.

outcomes   Six published designs. From 8 runs, or from nine tenths of them, predict what was measured on the others:
           size, encapsulation and so on, and the burst as a release point on day 1. An error is given as a share of
           the error of the known runs' mean, averaged over outcomes and then over designs, so 1 is no use at all.
failures   315 liposome runs, of which 23 formed nothing. From 80, give the others' chance of being made.
           The Brier score, as a share of the base rate's.

The peers are a Gaussian process, as in Bayesian optimisation, and the quadratic that JMP or Design-Expert would fit.
"""

import numpy as np
import pandas as pd
import timing
from sklearn.ensemble import RandomForestClassifier
from virtual_lab import gaussian_process

DATA = timing.DATA / "designed_experiments"
DESIGNS = ["exenatide", "triptolide", "galantamine", "fucoxanthin", "aspirin", "mixtures"]
OUTCOMES = [
    "particle_size_um",
    "encapsulation_pct",
    "loading_pct",
    "span",
    "residual_solvent_ppm",
    "pdi",
    "uptake",
    "burst_pct",
]


def unit_cube(settings):
    numbers = pd.get_dummies(settings).astype(float)
    numbers = numbers.loc[:, numbers.nunique() > 1]
    return ((numbers - numbers.min()) / (numbers.max() - numbers.min())).to_numpy()


def quadratic(inputs, values, asked):
    def terms(x):
        line = np.c_[np.ones(len(x)), 2 * x - 1]
        return np.array([line[:, a] * line[:, b] for a in range(line.shape[1]) for b in range(a, line.shape[1])]).T

    return terms(asked) @ np.linalg.lstsq(terms(inputs), values - values.mean(), rcond=None)[0] + values.mean()


def ask(product, runs, known, outcomes):
    """A table of value, lower and upper, by outcome and formulation, for the runs that are not known."""
    recipes, measured = runs.copy(), None
    recipes.loc[~known, outcomes] = np.nan
    if "burst_pct" in outcomes:
        measured = pd.DataFrame(
            {"formulation": runs.formulation, "time_days": 1.0, "release_pct": recipes.pop("burst_pct")}
        )[known]
    prediction = product.predict(recipes, [1.0], measured)
    answers = [prediction.outcomes]
    if measured is not None:
        names = {"release_pct": "value", "lower_pct": "lower", "upper_pct": "upper"}
        answers.append(prediction.to_frame().rename(columns=names).assign(outcome="burst_pct"))
    return pd.concat(answers).set_index(["outcome", "formulation"]).sort_index()


def score_design(product, runs, outcomes, rng):
    inputs, rows = unit_cube(runs.drop(columns=["formulation", *outcomes])), []
    splits = [
        ("from nine tenths", ~np.isin(np.arange(len(runs)), part))
        for part in np.array_split(rng.permutation(len(runs)), 10)
    ]
    splits += [("from 8", rng.permutation(len(runs)) < 8) for _ in range(10)]
    for task, known in splits:
        answers = ask(product, runs, known, outcomes)
        for outcome in outcomes:
            values = runs[outcome].to_numpy(float)
            ours, truth = answers.loc[outcome].loc[runs.formulation[~known]], values[~known]
            mean, sd = gaussian_process(inputs[known], values[known], inputs[~known])
            guesses = {
                "product": ours.value.to_numpy(float),
                "gaussian process": mean,
                "quadratic": quadratic(inputs[known], values[known], inputs[~known]),
                "mean": values[known].mean(),
            }
            rows.append(
                pd.DataFrame(
                    {
                        "task": task,
                        "outcome": outcome,
                        **{name: np.abs(guess - truth) for name, guess in guesses.items()},
                        "coverage_90": (ours.lower.to_numpy() <= truth) & (truth <= ours.upper.to_numpy()),
                        "its coverage": np.abs(mean - truth) <= 1.645 * sd,
                    }
                )
            )
    means = pd.concat(rows).groupby(["task", "outcome"]).mean()
    shares = means[["product", "gaussian process", "quadratic"]].div(means["mean"], axis=0)
    return shares.join(means[["coverage_90", "its coverage"]]).groupby("task").mean()


def score_outcomes(product, designs, seed):
    rng = np.random.default_rng(seed)
    return (
        pd.concat(score_design(product, runs, [name for name in OUTCOMES if name in runs], rng) for runs in designs)
        .groupby("task")
        .mean()
    )


def score_failures(product, seed):
    runs, rng, rows = pd.read_csv(DATA / "liposomes.csv"), np.random.default_rng(seed), []
    inputs, made = unit_cube(runs.drop(columns=["formulation", "status"])), (runs.status == "made").to_numpy()
    for _ in range(10):
        known = rng.permutation(len(runs)) < 80
        outcomes = product.predict(runs.assign(status=runs.status.where(known, "planned")), [1.0]).outcomes
        ours = (
            outcomes[outcomes.outcome == "made"]
            .set_index("formulation")
            .value[runs.formulation[~known]]
            .to_numpy(float)
        )
        forest = RandomForestClassifier(300, min_samples_leaf=2, random_state=0).fit(inputs[known], made[known])
        guesses = {
            "product": ours,
            "random forest": forest.predict_proba(inputs[~known])[:, -1],
            "base": made[known].mean(),
        }
        rows.append({name: np.mean((guess - made[~known]) ** 2) for name, guess in guesses.items()})
    means = pd.DataFrame(rows).mean()
    return (means.drop("base") / means["base"]).to_frame("failures").T


def run(product, seed):
    """A row for each share of known runs, and one for the failures."""
    designs = [pd.read_csv(DATA / f"{name}.csv").dropna() for name in DESIGNS]
    return pd.concat([score_outcomes(product, designs, seed), score_failures(product, seed)])
