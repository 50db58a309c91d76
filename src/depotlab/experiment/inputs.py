"""What every release model is given: recipes with descriptors, their curves, and notes on both."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of
from depotlab.chemistry.drugs import UnknownRatioError, smiles_of
from depotlab.chemistry.proteins import mass_kda_and_pi, protein_named
from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import numbers_of, texts_of
from depotlab.core.curves import Curve, curves_of
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import CONDITIONS, DESCRIPTORS, IDENTIFIERS, QUANTITIES, TOLERANCES
from depotlab.core.mass_balance import with_loading
from depotlab.core.model_file import hash_tables
from depotlab.core.result import listed
from depotlab.experiment.drugs import Drugs
from depotlab.tables import TableSource, names_a_record, read_formulations, read_measurements, settled


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Recipes and their curves, row for row."""

    recipes: pd.DataFrame
    curves: tuple[Curve, ...]

    def __len__(self) -> int:
        return len(self.curves)

    @property
    def inputs(self) -> pd.DataFrame:
        """The columns that a model may learn from, in an order that does not depend on the table's."""
        usual = [name for name in QUANTITIES if name in self.recipes]
        return self.recipes[usual + sorted(set(self.recipes.columns) - {*usual, *IDENTIFIERS}, key=str)]

    @property
    def release(self) -> pd.DataFrame:
        """The curves as a release table."""
        return release_table(self.curves)

    def groups(self, split: str) -> Ints:
        """A number for each row's formulation, drug or study. Rows that lack one share a number."""
        if split == "drug":
            return Drugs.of(self.recipes).numbers()
        if split not in self.recipes:
            return np.zeros(len(self), int)
        return pd.factorize(self.recipes[split], use_na_sentinel=False)[0]

    def strictest_split(self, folds: int) -> str:
        """Study, else drug, else formulation: the first that gives each fold a group and always leaves half."""
        for split in ("study", "drug"):
            sizes = np.bincount(self.groups(split))
            if len(sizes) >= folds and sizes.max() <= len(self) / 2:
                return split
        return "formulation"

    def take(self, rows: Ints) -> "TrainingSet":
        """Some of the formulations."""
        return TrainingSet(self.recipes.iloc[rows].reset_index(drop=True), tuple(self.curves[row] for row in rows))

    def followed_by(self, other: "TrainingSet") -> "TrainingSet":
        """The formulations of both."""
        return TrainingSet(pd.concat([self.recipes, other.recipes], ignore_index=True), self.curves + other.curves)

    def fingerprint(self) -> str:
        """The data hash of a model file."""
        return hash_tables(self.recipes, self.release)


def release_table(curves: Iterable[Curve]) -> pd.DataFrame:
    """The reverse of `curves_of`."""
    curves = list(curves)
    table = pd.DataFrame(
        {
            "formulation": [curve.name for curve in curves for _ in curve.time_days],
            "time_days": np.concatenate([[], *(curve.time_days for curve in curves)]),
            "release_pct": np.concatenate([[], *(curve.release_pct for curve in curves)]),
        }
    )
    return settled(table)


def read_training_set(formulations: TableSource, release: TableSource) -> TrainingSet:
    """Pair each curve with its recipe. Recipes that have no measurement after time 0 are left out."""
    recipes = read_recipes(formulations)
    recipes = recipes.drop(columns=[name for name in recipes.columns[1:] if names_a_record(name)])
    curves = curves_of(read_measurements(release))
    names = recipes["formulation"].tolist()
    orphans = sorted(curves.keys() - set(names))
    if orphans:
        close = get_close_matches(orphans[0], names, n=1)
        hint = f' Is "{orphans[0]}" meant to be "{close[0]}"?' if close else ""
        raise InputError(
            f'formulation is "{orphans[0]}" in the release table, expected a name from the formulations table: '
            f"training needs a recipe for every curve, and has none for {listed(orphans)}.{hint}"
        )
    measured = [name in curves and curves[name].time_days[-1] > 0 for name in names]
    recipes = with_conditions(recipes[measured].reset_index(drop=True), curves)
    return TrainingSet(recipes, tuple(curves[name] for name in recipes["formulation"]))


def read_measured(measured: TableSource | None, names: Iterable[str]) -> dict[str, Curve]:
    """The curves given to `predict`. A name that is nearly a recipe's is refused, as it may be either."""
    if measured is None or (isinstance(measured, pd.DataFrame) and measured.empty):
        return {}
    points = read_measurements(measured, are_running=True)
    curves = {name: curve for name, curve in curves_of(points).items() if curve.time_days[-1] > 0}
    recipe_names = set(names)
    without_recipe = sorted(curves.keys() - recipe_names)
    if not without_recipe:
        return curves
    unmeasured = {_letters(name): name for name in recipe_names - curves.keys()}
    for name in without_recipe:
        like_name = unmeasured.get(_letters(name))
        if like_name:
            raise InputError(
                f'formulation is "{name}" in the measured release and "{like_name}" in the formulations table. '
                "Spell them alike if they are one batch, or give the first a row of its own."
            )
    return curves


def _letters(name: str) -> str:
    """Alike for "Lot F-01" and "f1"."""
    return re.sub(r"^(?:lot|batch|formulation|sample)\b|[\W_]|(?<![\d.])0+(?=\d)", "", name.casefold())


def with_conditions(recipes: pd.DataFrame, curves: Mapping[str, Curve]) -> pd.DataFrame:
    """Take in the test conditions that only the release table states."""
    for column in CONDITIONS:
        known = {name: curve.conditions[column] for name, curve in curves.items() if column in curve.conditions}
        if not known:
            continue
        stated = recipes["formulation"].map(known).to_numpy(float)
        recipes = _gaps_filled(recipes, [column], stated[:, None])
        disagreeing = np.flatnonzero(np.abs(recipes[column].to_numpy() - stated) > TOLERANCES[column])
        if len(disagreeing):
            row = disagreeing[0]
            raise InputError(
                f"{_place(recipes, row)}: {column} is {recipes[column].iloc[row]:g}, and {stated[row]:g} in the "
                "release table. Give each test condition a row and a name of its own."
            )
    return recipes


def read_recipes(formulations: TableSource) -> pd.DataFrame:
    """A formulations table in which `smiles`, the descriptors and loading are filled in wherever they can be."""
    return with_descriptors(with_loading(read_formulations(formulations)))


def agreed_values(recipes: pd.DataFrame, columns: Iterable[str]) -> dict[str, Any]:
    """Each column's value, where all the rows that state one state the same."""
    return {
        name: recipes[name].dropna().iloc[0] for name in columns if name in recipes and recipes[name].nunique() == 1
    }


def row_named(recipes: pd.DataFrame, formulation: str) -> int:
    """Where a formulation is in its table."""
    names = recipes["formulation"].tolist()
    if formulation not in names:
        raise unknown_choice("The formulation", formulation, names)
    return int(names.index(formulation))


def with_descriptors(recipes: pd.DataFrame) -> pd.DataFrame:
    """Fill gaps only: a given descriptor wins over the SMILES, and a given SMILES over the drug's name.

    A sequence gives a protein's mass and pI, and so does the name of a common protein."""
    if "sequence" in recipes:
        recipes = _with_protein_figures(recipes)
    if "drug" in recipes:
        recipes = _with_named_proteins(recipes)
    if "smiles" not in recipes and "drug" not in recipes:
        return recipes
    pairs = list(zip(texts_of(recipes, "smiles"), texts_of(recipes, "drug"), strict=True))
    has_weight = np.isfinite(numbers_of(recipes, "drug_mw"))
    structure_of: dict[tuple[str, str], str | None] = {}
    descriptors: dict[str | None, tuple[float, ...]] = {None: (np.nan,) * len(DESCRIPTORS)}
    for row, pair in enumerate(pairs):
        if pair not in structure_of:
            try:
                smiles = structure_of[pair] = pair[0] or _structure_named(pair[1], has_weight[row])
                descriptors[smiles] = descriptors_of(smiles) if smiles else descriptors[None]
            except InputError as error:
                raise InputError(f"{_place(recipes, row)}: {error}") from None
    structures = [structure_of[pair] for pair in pairs]
    computed = np.array([descriptors[smiles] for smiles in structures]).reshape(-1, len(DESCRIPTORS))
    return _gaps_filled(recipes.assign(smiles=np.array(structures, object)), DESCRIPTORS, computed)


def _structure_named(drug: str, has_weight: bool) -> str | None:
    """A salt of unknown ratio needs no structure where the table gives its figures."""
    try:
        return smiles_of(drug)
    except UnknownRatioError:
        if has_weight:
            return None
        raise


def _with_protein_figures(recipes: pd.DataFrame) -> pd.DataFrame:
    computed = np.full((len(recipes), 2), np.nan)
    for row, sequence in enumerate(texts_of(recipes, "sequence")):
        try:
            computed[row] = mass_kda_and_pi(sequence) if sequence else np.nan
        except InputError as error:
            raise InputError(f"{_place(recipes, row)}: {error}") from None
    return _gaps_filled(recipes, ("protein_kda", "protein_pi"), computed)


def _with_named_proteins(recipes: pd.DataFrame) -> pd.DataFrame:
    figures_of = {name: protein_named(str(name)) for name in recipes["drug"].dropna().unique()}
    if not any(figures_of.values()):
        return recipes
    is_described = np.isfinite(numbers_of(recipes, "drug_mw")) | np.array(texts_of(recipes, "smiles"), bool)
    figures = np.array([figures_of.get(name) or (np.nan, np.nan) for name in recipes["drug"]])
    figures[is_described] = np.nan
    return recipes if np.isnan(figures).all() else _gaps_filled(recipes, ("protein_kda", "protein_pi"), figures)


def _gaps_filled(recipes: pd.DataFrame, names: Iterable[str], computed: Floats) -> pd.DataFrame:
    filled = {}
    for name, values in zip(names, computed.T, strict=True):
        given = recipes[name].to_numpy(float, na_value=np.nan) if name in recipes else values
        filled[name] = np.where(np.isnan(given), values, given)
    return recipes.assign(**filled)


def _place(recipes: pd.DataFrame, row: int) -> str:
    name = f' (formulation "{recipes["formulation"].iloc[row]}")' if "formulation" in recipes else ""
    return f"Formulations table, row {row + 1}{name}"
