"""What every release model is given: recipes with descriptors, their curves, and notes on both."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of
from depotlab.chemistry.drugs import UnknownRatioError, known_drugs, smiles_of
from depotlab.chemistry.proteins import mass_kda_and_pi
from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import numbers_of, texts_of
from depotlab.core.curves import Curve, curves_of
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import CONDITIONS, DESCRIPTORS, IDENTIFIERS, QUANTITIES, TOLERANCES
from depotlab.core.mass_balance import with_loading
from depotlab.core.result import listed
from depotlab.learning.encoding import Encoder, NumberInput
from depotlab.learning.model_file import hash_tables
from depotlab.models.drugs import Drugs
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
            if len(sizes := np.bincount(self.groups(split))) >= folds and sizes.max() <= len(self) / 2:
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
    if orphans := sorted(curves.keys() - set(names)):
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
    if strangers := curves.keys() - (known := set(names)):
        spelling_of = {_letters(name): name for name in known - curves.keys()}
        for name in sorted(strangers):
            if twin := spelling_of.get(_letters(name)):
                raise InputError(
                    f'formulation is "{name}" in the measured release and "{twin}" in the formulations table. '
                    "Spell them alike if they are one batch, or give the first a row of its own."
                )
    return curves


def _letters(name: str) -> str:
    """Alike for "Lot F-01" and "f1"."""
    return re.sub(r"^(?:lot|batch|formulation|sample)\b|[\W_]|(?<![\d.])0+(?=\d)", "", name.casefold())


def with_conditions(recipes: pd.DataFrame, curves: Mapping[str, Curve]) -> pd.DataFrame:
    """Take in the test conditions that only the release table states."""
    for column in CONDITIONS:
        if known := {name: curve.conditions[column] for name, curve in curves.items() if column in curve.conditions}:
            stated = recipes["formulation"].map(known).to_numpy(float)
            recipes = _gaps_filled(recipes, [column], stated[:, None])
            if len(rows := np.flatnonzero(np.abs(recipes[column].to_numpy() - stated) > TOLERANCES[column])):
                raise InputError(
                    f"{_place(recipes, rows[0])}: {column} is {recipes[column].iloc[rows[0]]:g}, and "
                    f"{stated[rows[0]]:g} in the release table. Give each test condition a row and a name of its own."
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
    if formulation not in (names := recipes["formulation"].tolist()):
        raise unknown_choice("The formulation", formulation, names)
    return int(names.index(formulation))


def with_descriptors(recipes: pd.DataFrame) -> pd.DataFrame:
    """Fill gaps only: a given descriptor wins over the SMILES, and a given SMILES over the drug's name.

    A sequence gives a protein's mass and pI."""
    if "sequence" in recipes:
        recipes = _with_protein_figures(recipes)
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


def _gaps_filled(recipes: pd.DataFrame, names: Iterable[str], computed: Floats) -> pd.DataFrame:
    filled = {}
    for name, values in zip(names, computed.T, strict=True):
        given = recipes[name].to_numpy(float, na_value=np.nan) if name in recipes else values
        filled[name] = np.where(np.isnan(given), values, given)
    return recipes.assign(**filled)


def _place(recipes: pd.DataFrame, row: int) -> str:
    name = f' (formulation "{recipes["formulation"].iloc[row]}")' if "formulation" in recipes else ""
    return f"Formulations table, row {row + 1}{name}"


def input_notes(recipes: pd.DataFrame, encoder: Encoder, also_used: Iterable[str] = ()) -> list[str]:
    """Name the inputs that are outside the training range, missing or ignored, and drugs that are not known."""
    names, notes = recipes["formulation"].to_numpy(object), []
    missing: dict[str, list[str]] = {}
    for item in encoder.inputs:
        column = recipes.get(item.name)
        values = np.full(len(recipes), None) if column is None else column.to_numpy()
        absent = pd.isna(values)
        if absent.any():
            missing.setdefault(listed(names[absent]), []).append(item.name)
        if column is None or absent.all():
            continue
        if isinstance(item, NumberInput):
            values = item.numbers(column)
            # A value that is the training extreme, rounded, is not outside the range.
            strange = (values < item.low - 1e-4 * abs(item.low)) | (values > item.high + 1e-4 * abs(item.high))
            problem = f"is outside the training range ({item.low:.4g} to {item.high:.4g})"
        else:
            strange = np.isnan(item.encode(column)[:, 0]) & ~absent
            problem = f"was not seen in training ({listed(item.levels)}), and counts as missing,"
        if strange.any():
            found = zip(names[strange], values[strange], strict=True)
            notes.append(f"{item.name} {problem} for {listed([f'{name} ({_short(value)})' for name, value in found])}.")
    notes += [f"Not given for {who}: {listed(columns, 12)}." for who, columns in missing.items()]
    used = {*encoder.names, *IDENTIFIERS, "polymer", *also_used}
    if ignored := [str(name) for name in recipes if name not in used and recipes[name].notna().any()]:
        notes.append(f"The model ignores {listed(ignored, 12)}: none of the curves that it learned from differ there.")
    return notes + (_unknown_drug_notes(recipes) if "drug_mw" in encoder.names else [])


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _unknown_drug_notes(recipes: pd.DataFrame) -> list[str]:
    if "drug" not in recipes or not recipes["drug_mw"].hasnans:
        return []
    unknown = list(recipes["drug"][recipes["drug_mw"].isna()].dropna().unique())
    if not unknown:
        return []
    close = get_close_matches(str(unknown[0]).casefold(), known_drugs(), n=1, cutoff=0.8)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    return [f"No structure is known for {listed(unknown)}: give it in a smiles column.{hint}"]
