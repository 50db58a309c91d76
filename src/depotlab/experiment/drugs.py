"""Whether rows of formulations tables hold the same drug."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of, parent_of
from depotlab.chemistry.drugs import drug_key
from depotlab.chemistry.proteins import residues_of
from depotlab.core.arrays import Bools, Floats, Ints, Objects
from depotlab.core.columns import numbers_of

NOT_GIVEN = -1
# Held out, peptides up to the size of insulin are served better by the small molecules' model: see the model card.
PROTEIN_MW = 10_000


@dataclass(frozen=True, eq=False)
class Drugs:
    """A number for each row's drug, by its name and by its structure. Only rows of one table can be compared."""

    name: Ints
    structure: Ints

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Drugs":
        """Letter case, punctuation, a synonym, a salt and the way that a SMILES is written make no difference."""
        molecules = _keys(table, "smiles", _molecule)
        structures = np.where(pd.isna(molecules), _keys(table, "sequence", residues_of), molecules)
        return cls(pd.factorize(_keys(table, "drug", drug_key))[0], pd.factorize(structures)[0])

    def take(self, rows: Ints) -> "Drugs":
        """Some of the rows."""
        return Drugs(self.name[rows], self.structure[rows])

    @property
    def is_given(self) -> Bools:
        """By its name or its structure."""
        return np.asarray((self.name != NOT_GIVEN) | (self.structure != NOT_GIVEN))

    def numbers(self) -> Ints:
        """One for each drug, from 0. A drug can go by several names, so its structure comes first."""
        by_name = NOT_GIVEN - 1 - self.name
        return pd.factorize(np.where(self.structure == NOT_GIVEN, by_name, self.structure))[0]

    def same_as(self, others: "Drugs") -> Bools:
        """(row, other row): the name or the structure agrees, or there is nothing to compare."""
        both_named = (self.name[:, None] != NOT_GIVEN) & (others.name != NOT_GIVEN)
        both_drawn = (self.structure[:, None] != NOT_GIVEN) & (others.structure != NOT_GIVEN)
        same_name = both_named & (self.name[:, None] == others.name)
        same_structure = both_drawn & (self.structure[:, None] == others.structure)
        return np.asarray(same_name | same_structure | ~(both_named | both_drawn))


def _keys(table: pd.DataFrame, column: str, key_of: Callable[[str], str]) -> Objects:
    """For each row, the key of its text, or None for a gap."""
    if column not in table:
        return np.full(len(table), None)
    codes, texts = pd.factorize(table[column])
    keys = [key_of(str(text).strip()) if str(text).strip() else None for text in texts]
    # A gap has the code -1, which is the last.
    return np.array([*keys, None], object)[codes]


def _molecule(smiles: str) -> str:
    return " ".join(f"{value:.2f}" for value in descriptors_of(parent_of(smiles)))


def masses_g_per_mol(recipes: pd.DataFrame) -> Floats:
    """Of each row's drug, from whichever column gives it."""
    protein_kda = numbers_of(recipes, "protein_kda")
    return np.where(np.isnan(protein_kda), numbers_of(recipes, "drug_mw"), 1000 * protein_kda)


def with_mass_for(recipes: pd.DataFrame, inputs: Collection[str]) -> pd.DataFrame:
    """A peptide's mass may be given either way. Fill the gaps in the column that is among a model's `inputs`."""
    for column, other, g_per_mol in (("drug_mw", "protein_kda", 1), ("protein_kda", "drug_mw", 1000)):
        if column in inputs and other in recipes and other not in inputs:
            masses = pd.Series(masses_g_per_mol(recipes) / g_per_mol, recipes.index)
            filled = recipes[column].fillna(masses) if column in recipes else masses
            recipes = recipes.assign(**{column: filled}).drop(columns=other)
    return recipes
