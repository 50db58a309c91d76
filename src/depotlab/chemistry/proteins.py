"""A protein's mass and isoelectric point, from its sequence or its name."""

import re
from functools import lru_cache

from depotlab.core.errors import InputError, require_extra

MAX_RESIDUES = 10_000
# Textbook masses in kDa and isoelectric points, by the patterns of their usual names.
_COMMON_PROTEINS = {
    r"bsa|bovine serum albumin": (66.4, 4.7),
    r"r?hsa|human serum albumin": (66.5, 4.7),
    r"ova|ovalbumin": (42.7, 4.5),
    r"(hen |chicken )?(egg white )?lysozyme": (14.3, 11.35),
    r"(human |bovine |porcine )?insulin": (5.8, 5.3),
    r"r?hgh|somatropin|(recombinant )?human growth hormone": (22.1, 5.0),
    r"((alpha|α) )?chymotrypsin": (25.6, 8.75),
}


def protein_named(name: str) -> tuple[float, float] | None:
    """The mass in kDa and the pI of a protein that is often put into depots; None for any other name."""
    words = " ".join(re.findall(r"\w+", name.casefold()))
    return next((figures for pattern, figures in _COMMON_PROTEINS.items() if re.fullmatch(pattern, words)), None)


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
