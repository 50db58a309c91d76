"""A formulations table as the arrays that the model works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.chemistry.grades import PLGA, polymer_family
from depotlab.core.arrays import Bools, Floats, Ints, Objects, Texts
from depotlab.core.columns import Role, numbers_of, texts_of
from depotlab.core.formulations import CONDITIONS, USUAL_CONDITIONS
from depotlab.core.learning.encoding import Encoder
from depotlab.experiment.drugs import Drugs
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.statuses import Status
from depotlab.model.default.features import Columns
from depotlab.model.default.physics import LACTIDE, POLYMER_FACTORS, WEIGHT, factor_steps


@dataclass(frozen=True)
class ConditionRange:
    """One condition of the training curves' tests. A table that does not state it was tested as usual."""

    lowest: float
    typical: float
    highest: float

    @classmethod
    def of(cls, table: pd.DataFrame, condition: str) -> "ConditionRange":
        """From a training table."""
        values = numbers_of(table, condition, USUAL_CONDITIONS[condition])
        return cls(float(values.min()), float(np.median(values)), float(values.max()))

    def distances(self, values: Floats) -> Floats:
        """How far each value lies outside."""
        return np.asarray(np.abs(values - values.clip(self.lowest, self.highest)))


@dataclass(frozen=True)
class Scope:
    """What a model's training table covered."""

    tree_encoder: Encoder
    """The inputs that are left to the trees, as the physics does not speak for them."""
    polymer_families: Sequence[str]
    temperature_c: ConditionRange
    medium_ph: ConditionRange

    @classmethod
    def of(cls, inputs: pd.DataFrame) -> "Scope":
        """From a training table's inputs."""
        families = _polymer_families(inputs, PLGA)
        physical = ["temperature_c", *(POLYMER_FACTORS if PLGA in families else ())]
        for_trees = _with_plga_unnamed(inputs, families).drop(columns=physical, errors="ignore")
        return cls(
            tree_encoder=Encoder.fit(for_trees),
            polymer_families=sorted(set(families.tolist())),
            temperature_c=ConditionRange.of(inputs, "temperature_c"),
            medium_ph=ConditionRange.of(inputs, "medium_ph"),
        )

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Scope":
        """The reverse of `to_settings`."""
        return cls(
            tree_encoder=Encoder.from_settings(settings["tree_encoder"]),
            polymer_families=settings["polymer_families"],
            temperature_c=ConditionRange(**settings["temperature_c"]),
            medium_ph=ConditionRange(**settings["medium_ph"]),
        )

    def to_settings(self) -> dict[str, Any]:
        """For a model file's manifest."""
        return {
            "tree_encoder": self.tree_encoder.to_settings(),
            "polymer_families": self.polymer_families,
            "temperature_c": vars(self.temperature_c),
            "medium_ph": vars(self.medium_ph),
        }


@dataclass(frozen=True, eq=False)
class Recipes:
    """One row for each batch, made or not."""

    names: Objects
    studies: Ints
    """Rows that name none share one."""
    drugs: Ints
    polymer_families: Texts
    tree_inputs: Floats
    """(row, input), NaN where missing. All are missing for a polymer that the model does not know."""
    steps: Floats
    """(row, factor) of the physics, NaN where missing."""
    is_known_polymer: Bools
    is_described: Bools
    """Enough of the recipe is given to say what kind of depot it is."""
    has_particles: Bools
    degrees_outside: Floats
    """How far the test lies outside those of the training curves."""
    ph_outside: Floats
    is_made: Bools
    is_failed: Bools
    columns: Columns

    @classmethod
    def of(
        cls, table: pd.DataFrame, scope: Scope, roles: Mapping[str, Role], statuses: Sequence[Status] | Status
    ) -> "Recipes":
        """`roles` are of the columns on which batches are compared. `statuses` has one for each row, or one for all."""
        families = _polymer_families(table, PLGA if PLGA in scope.polymer_families else scope.polymer_families[0])
        is_known_polymer = np.isin(families, scope.polymer_families)
        table = _with_plga_unnamed(table, families)
        tree_inputs = scope.tree_encoder.encode(table)
        tree_inputs[~is_known_polymer] = np.nan

        temperatures_c = numbers_of(table, "temperature_c", scope.temperature_c.typical)
        acidities = numbers_of(table, "medium_ph", scope.medium_ph.typical)
        steps = factor_steps(table, families == PLGA, temperatures_c)
        drugs = Drugs.of(table)
        drug_names = drugs.numbers().astype(object)
        drug_names[~drugs.is_given] = None
        always = {"temperature_c": temperatures_c, "medium_ph": acidities, "drug": drug_names}
        columns = {name: table[name] for name in roles if name not in always} | always

        first_columns = np.unique(scope.tree_encoder.input_of_column, return_index=True)[1].astype(int)
        inputs_given = (~np.isnan(tree_inputs[:, first_columns])).sum(axis=1)
        has_most_inputs = 2 * inputs_given >= max(len(first_columns), 1)
        has_polymer_figures = ~np.isnan(steps[:, [WEIGHT, LACTIDE]]).all(axis=1)
        names = np.array(texts_of(table, "formulation"), object)
        status = np.broadcast_to(np.array(statuses, str), len(table))
        return cls(
            names=names,
            studies=pd.factorize(table["study"])[0] if "study" in table else np.full(len(table), -1),
            drugs=drugs.numbers(),
            polymer_families=families,
            tree_inputs=tree_inputs,
            steps=steps,
            is_known_polymer=is_known_polymer,
            is_described=is_known_polymer & (has_polymer_figures | has_most_inputs),
            has_particles=np.isin(texts_of(table, "dosage_form"), ["", DosageForm.MICROSPHERES]),
            degrees_outside=scope.temperature_c.distances(temperatures_c),
            ph_outside=scope.medium_ph.distances(acidities),
            is_made=status == Status.MADE,
            is_failed=status == Status.FAILED,
            columns=Columns.of(columns, {**roles, **dict.fromkeys(CONDITIONS, Role.CONDITION)}, len(table)),
        )

    def take(self, rows: Ints) -> "Recipes":
        """Some of the rows."""
        arrays = {name: values[rows] for name, values in vars(self).items() if name != "columns"}
        return Recipes(**arrays, columns=self.columns.take(rows))

    def __len__(self) -> int:
        return len(self.steps)


def _polymer_families(table: pd.DataFrame, unnamed: str) -> Texts:
    if "polymer" not in table:
        return np.full(len(table), unnamed)
    codes, names = pd.factorize(table["polymer"])
    # A missing name has the code -1, which is the last.
    return np.array([*(polymer_family(str(name)) for name in names), unnamed])[codes]


def _with_plga_unnamed(table: pd.DataFrame, families: Texts) -> pd.DataFrame:
    """A PLGA grade speaks through its figures. Any other polymer has only its name."""
    if "polymer" not in table:
        return table
    has_figures = ~np.isnan(numbers_of(table, "polymer_mw_kda")) | ~np.isnan(numbers_of(table, "lactide_pct"))
    return table.assign(polymer=np.where((families == PLGA) & has_figures, PLGA, table["polymer"].to_numpy(object)))
