"""A protein's mass and isoelectric point, from its sequence."""

import re
from functools import lru_cache

from depotlab.core.errors import InputError, require_extra

MAX_RESIDUES = 10_000


def residues_of(sequence: str) -> str:
    """The one-letter codes alone, without a FASTA header, spaces or numbering."""
    return re.sub(r"^>.*|[\s\d*]", "", sequence, flags=re.M).upper()


@lru_cache(maxsize=1024)
def mass_kda_and_pi(sequence: str) -> tuple[float, float]:
    """For one-letter codes in any case, with or without a FASTA header. Modifications are not counted."""
    letters = residues_of(sequence)
    strange = re.search("[^ACDEFGHIKLMNPQRSTVWY]", letters)
    if strange or not 2 <= len(letters) <= MAX_RESIDUES:
        found = f'holds "{strange[0]}"' if strange else f"has {len(letters):,} residues"
        raise InputError(f"sequence {found}, expected 2 to {MAX_RESIDUES:,} one-letter codes of the 20 amino acids.")
    require_extra("Bio", "proteins")
    from Bio.SeqUtils.ProtParam import ProteinAnalysis

    protein = ProteinAnalysis(letters)
    return protein.molecular_weight() / 1000, protein.isoelectric_point()
