"""The regression for Dk, refitted on a laboratory's own drugs as the paper fitted it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.metrics import pearson_r
from depotlab.core.model_file import hash_tables
from depotlab.core.result import Result, Summary
from depotlab.implant.columns import numeric_columns
from depotlab.implant.knowledge import EQUATION_1, TRANSFORMS, Regression
from depotlab.implant.storage import save_calibration
from depotlab.implant.tube import PAPER_DIAMETER_MM
from depotlab.tables import TableSource, read_table

INPUTS = list(EQUATION_1.terms)
MIN_DRUGS, MIN_ROWS, MAX_ROWS, MAX_FOLDS = 4, 10, 20_000, 12
SIGNIFICANT = 0.05
OURS = "Linear regression"


@dataclass(frozen=True, eq=False, repr=False)
class Refit(Result):
    """The new regression, and its errors beside other models'. `predict` and `design` take `knowledge`, or its file."""

    knowledge: Regression
    terms: pd.DataFrame
    scores: pd.DataFrame
    points: pd.DataFrame
    """drug, log10_dk, and held_out_log10_dk."""

    def to_frame(self) -> pd.DataFrame:
        """term, transform, weight, p_value, kept."""
        return self.terms.copy()

    def facts(self) -> Mapping[str, object]:
        return {"scores": self.scores}

    def save(self, path: PathLike) -> Path:
        """Write a calibration file: JSON, unless its name ends in .zip."""
        return save_calibration(self.knowledge, path, hash_tables(self.points))

    def summary(self) -> Summary:
        lead = (
            f"With whole drugs held out, the squared error in log10 Dk is {self.knowledge.squared_error:.3f}; the "
            f"mean alone gives {self.scores['held_out_mse'].iloc[-1]:.3f}."
        )
        scores = self.scores.set_axis(["Model", "On its own training rows", "Drugs held out"], axis=1)
        caution = "As in the paper, the Wald tests count every row as independent, which one drug's rows are not."
        return Summary("Dk regression, refitted", lead, {"Terms": self.terms, "Squared error": scores}, [caution])


def refit_dk(table: TableSource, seed: int = 0) -> Refit:
    """Fit the regression for Dk again on your own drugs, and score it with whole drugs held out.

    Args:
        table: At least 10 rows of 4 drugs. Each has drug, drug_mw, logp, pka, pbs_solubility_mg_per_ml and
            solubility_mg_per_ml, and then log10_dk, dk_mm2_per_day, or rate_ug_per_day with wall_um and length_mm.
        seed: For the folds and for the random forest that it is compared with.

    Returns:
        The terms and the scores. Its `knowledge`, or the file that its `save` writes, is a `calibration`.

    Example:
        >>> import pandas as pd
        >>> from depotlab.implant import refit_dk
        >>> table = pd.DataFrame({"drug": list("ABCD") * 3, "solubility_mg_per_ml": [1] * 4 + [10] * 4 + [100] * 4})
        >>> table = table.assign(drug_mw=300, logp=2, pka=9, pbs_solubility_mg_per_ml=1)
        >>> table["dk_mm2_per_day"] = 0.01 / table["solubility_mg_per_ml"]
        >>> transform, weight = refit_dk(table).knowledge.terms["solubility_mg_per_ml"]
        >>> transform, round(weight, 2)
        ('log10', -1.0)
    """
    rows = _with_log10_dk(table)
    drugs = rows["drug"].str.casefold()
    if drugs.nunique() < MIN_DRUGS or not MIN_ROWS <= len(rows) <= MAX_ROWS:
        raise InputError(
            f"The table has {len(rows):,} rows of {drugs.nunique()} drugs, expected {MIN_ROWS} to {MAX_ROWS:,} rows "
            f"of at least {MIN_DRUGS} drugs."
        )
    splits = splits_of(group_folds(drugs, MAX_FOLDS, seed))
    held_out = pd.concat(_answers(rows.iloc[kept], rows.iloc[hidden], seed) for kept, hidden in splits).sort_index()
    answers = {"training_mse": _answers(rows, rows, seed), "held_out_mse": held_out}
    scores = pd.DataFrame({name: (found.sub(rows["log10_dk"], axis=0) ** 2).mean() for name, found in answers.items()})
    regression, terms = _regression(rows)
    points = rows[["drug", "log10_dk"]].assign(held_out_log10_dk=held_out[OURS])
    knowledge = replace(regression, squared_error=float(scores["held_out_mse"][OURS]))
    return Refit(knowledge, terms, scores.reset_index(names="model"), points)


def _with_log10_dk(source: TableSource) -> pd.DataFrame:
    ways = ["log10_dk", "dk_mm2_per_day", "rate_ug_per_day", "wall_um", "length_mm", "diameter_mm"]
    rows = numeric_columns(read_table(source), "drug", INPUTS, ways).reindex(columns=["drug", *INPUTS, *ways])
    area = np.pi * rows["diameter_mm"].fillna(PAPER_DIAMETER_MM) * rows["length_mm"]
    dk = rows["dk_mm2_per_day"].fillna(
        rows["rate_ug_per_day"] * rows["wall_um"] / 1000 / area / rows["solubility_mg_per_ml"]
    )
    logs = rows["log10_dk"].fillna(np.log10(dk.where(dk > 0))).where(rows["solubility_mg_per_ml"] > 0)
    bad = np.flatnonzero(~np.isfinite(logs))
    if len(bad):
        raise InputError(
            f"Row {bad[0] + 1} under the header gives no Dk. Expected a solubility above 0, and log10_dk, "
            "dk_mm2_per_day, or rate_ug_per_day with wall_um and length_mm."
        )
    return rows.assign(log10_dk=logs)


def _transformed(rows: pd.DataFrame, name: str, form: str) -> Floats:
    with np.errstate(all="ignore"):
        return TRANSFORMS[form](rows[name].to_numpy(float))


def _best_transform(rows: pd.DataFrame, name: str) -> str:
    """The one that is most correlated with log10 Dk; of equals, the first."""

    def strength(form: str) -> float:
        values = _transformed(rows, name, form)
        # The reciprocal of a property that changes sign has a pole among the data.
        is_usable = (np.abs(values) < 1e100).all() and (form != "reciprocal" or (values > 0).all())
        return float(np.nan_to_num(abs(pearson_r(values, rows["log10_dk"].to_numpy())))) if is_usable else -1

    return max(TRANSFORMS, key=strength)


def _wald_tests(columns: list[Floats], target: Floats) -> tuple[Floats, Floats]:
    """The least-squares weights of an intercept and the columns, and their p-values."""
    from scipy.special import stdtr

    unscaled = np.column_stack([np.ones(len(target)), *columns])
    scales = np.abs(unscaled).max(axis=0)
    design = unscaled / scales
    freedom = max(len(target) - len(scales), 1)
    inverse = np.linalg.inv(design.T @ design + 1e-12 * np.eye(len(scales)))
    weights = inverse @ design.T @ target
    variance = max(np.sum((design @ weights - target) ** 2) / freedom, 1e-20)
    standard_errors = np.sqrt(np.abs(np.diag(inverse)) * variance)
    return weights / scales, 2 * stdtr(freedom, -np.abs(weights) / standard_errors)


def _regression(rows: pd.DataFrame) -> tuple[Regression, pd.DataFrame]:
    """Each property takes its most correlated transform. Then the weakest goes, until all are significant."""
    forms = {name: _best_transform(rows, name) for name in INPUTS}
    kept = [name for name in INPUTS if rows[name].nunique() > 1]
    p_value_of: dict[str, float] = {}
    while True:
        columns = [_transformed(rows, name, forms[name]) for name in kept]
        weights, p_values = _wald_tests(columns, rows["log10_dk"].to_numpy())
        p_value_of |= dict(zip(["intercept", *kept], p_values, strict=True))
        if not kept or p_values[1:].max() < SIGNIFICANT:
            break
        kept.pop(int(p_values[1:].argmax()))
    weight_of = dict(zip(["intercept", *kept], weights.tolist(), strict=True))
    regression = Regression(
        intercept=weight_of["intercept"],
        terms={name: (forms[name], weight_of[name]) for name in kept},
        ranges={name: (float(rows[name].min()), float(rows[name].max())) for name in kept},
        squared_error=0,
        source="your regression",
    )
    terms = pd.DataFrame({"transform": forms, "weight": weight_of, "p_value": p_value_of}, ["intercept", *INPUTS])
    return regression, terms.assign(kept=terms["weight"].notna()).reset_index(names="term")


def _answers(training: pd.DataFrame, asked: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each model's log10 Dk for the rows `asked`, with every choice made on `training`."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    def logged(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[INPUTS].assign(**{name: np.log10(rows[name].clip(1e-6)) for name in INPUTS if "solubility" in name})

    target = training["log10_dk"]
    columns = {name: asked[name].to_numpy(float) for name in INPUTS}
    others = {
        "Support vectors": make_pipeline(StandardScaler(), SVR()),
        "Random forest": RandomForestRegressor(random_state=seed),
    }
    answers = {
        OURS: np.nan_to_num(_regression(training)[0].log10_dk(columns), nan=target.mean()).clip(-12, 6)
        + np.zeros(len(asked))
    }
    answers |= {name: model.fit(logged(training), target).predict(logged(asked)) for name, model in others.items()}
    return pd.DataFrame(
        {**answers, "The paper's equation": EQUATION_1.log10_dk(columns), "The mean": target.mean()}, asked.index
    )
