"""Molecular descriptors from SMILES, computed as the published training data's were."""

from functools import lru_cache
from typing import Any, NamedTuple

from depotlab.core.errors import InputError

MAX_SMILES_LENGTH = 5_000
# As SMARTS: an aliphatic amine, an amidine or a guanidine; then also an aniline, an imine or a ring such as pyridine.
_STRONG_BASE = "[$([NX3;+0;!$(N~[!$([CX4])])]),$([NX2;!$(N[!#6]);!$(NC=O)]=C[NX3])]"
_WEAK_BASE = "[$([NX3;+0;!$(N~[!c;!$([CX4])]);!$(N(c)c)]),$([NX2]=C),nX2]"


class Descriptors(NamedTuple):
    """RDKit's MolWt, TPSA and MolLogP of one molecule of drug with its share of counter-ions and water."""

    drug_mw: float
    drug_tpsa: float
    drug_logp: float


@lru_cache(maxsize=4096)
def descriptors_of(smiles: str) -> Descriptors:
    """Raises `InputError` for text that is not a SMILES."""
    from rdkit.Chem import rdMolDescriptors

    molecule = _parse(smiles)
    # The sum that RDKit's MolWt takes; its Descriptors module is slow to import.
    hydrogen = _parse("[H]").GetAtomWithIdx(0).GetMass()
    weight = sum(atom.GetMass() + hydrogen * atom.GetTotalNumHs() for atom in molecule.GetAtoms())
    parts = smiles.split(".")
    # A metal that is written uncharged has taken the place of a hydrogen that the acid still shows.
    weight -= hydrogen * sum(part in ("[Na]", "[K]") for part in parts)
    molecules = parts.count(parent_of(smiles))
    return Descriptors(
        drug_mw=weight / molecules,
        drug_tpsa=rdMolDescriptors.CalcTPSA(molecule) / molecules,
        drug_logp=rdMolDescriptors.CalcCrippenDescriptors(molecule)[0] / molecules,
    )


def parent_of(smiles: str) -> str:
    """The heaviest part of a salt or hydrate. Pamoate outweighs many drugs, so a part with nitrogen comes first."""
    return max(smiles.split("."), key=lambda part: ("n" in part.replace("Na", "").lower(), len(part)))


def is_base(smiles: str, counting_weak: bool) -> bool:
    """Whether a molecule has a nitrogen that takes a proton. That of an amide does not."""
    from rdkit import Chem

    return bool(_parse(smiles).HasSubstructMatch(Chem.MolFromSmarts(_WEAK_BASE if counting_weak else _STRONG_BASE)))


def _parse(smiles: str) -> Any:
    from rdkit import Chem, rdBase

    # RDKit reads what follows a space as the molecule's name, which would drop half of a broken line in silence.
    readable = len(smiles) <= MAX_SMILES_LENGTH and len(smiles.split()) == 1 and smiles.isascii()
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles) if readable else None
    if molecule is None:
        shown = smiles if len(smiles) < 200 else f"{smiles[:200]}..."
        raise InputError(f'smiles is "{shown}", expected a valid SMILES such as CC(=O)Oc1ccccc1C(=O)O.')
    return molecule
