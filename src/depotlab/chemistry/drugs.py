"""Drug names to structures, offline."""

import re
import tomllib
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import Any

from depotlab.chemistry.descriptors import is_base
from depotlab.core.errors import InputError
from depotlab.core.names import plain_spelling

_NOT_ACIDS = {"ethanol", "potassium", "sodium", "tromethamine", "water"}


class UnknownRatioError(InputError):
    """A salt's name does not say how many counter-ions go with each molecule of drug."""


@cache
def _lists() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("drugs.toml").read_text(encoding="utf-8"))


def known_drugs() -> list[str]:
    """The names that resolve. Each may be followed by a salt and a hydrate, such as "hydrochloride monohydrate"."""
    return sorted([*_lists()["structures"], *_lists()["synonyms"]])


def smiles_of(name: str) -> str | None:
    """The SMILES of a drug, or of its salt or hydrate, whatever the letter case.

    Returns:
        None for a name that is not known. Where two molecules of drug share a counter-ion, both are written.

    Raises:
        UnknownRatioError: For a known drug's salt that may have more than one ratio.

    >>> smiles_of("Caffeine hemihydrate")
    'Cn1cnc2c1c(=O)n(C)c(=O)n2C.Cn1cnc2c1c(=O)n(C)c(=O)n2C.O'
    """
    words = _words(name)
    for length in range(len(words), 0, -1):
        drug = " ".join(words[:length])
        drug = _lists()["synonyms"].get(drug, drug)
        if drug in _lists()["structures"]:
            return _with_partners(drug, words[length:])
    return None


def drug_key(name: str) -> str:
    """What stays of a drug's name, known or not, whatever its spelling, synonym, salt or hydrate.

    >>> drug_key("ABC-123 HCl.") == drug_key("abc 123")
    True
    """
    words = _words(name)
    # An acetate may be an ester, which is another molecule.
    while len(words) > 1 and words[-1] in _lists()["endings"] and not words[-1].endswith("acetate"):
        words.pop()
    drug = " ".join(words)
    drug = _lists()["synonyms"].get(drug, drug)
    # Between digits, as in "compound 1-2", a separator does tell names apart.
    return re.sub(r"(?<=[^\W\d])[ _-]+(?=\w)|(?<=\d)[ _-]+(?=[^\W\d])", "", drug)


def _words(name: str) -> list[str]:
    words = [_lists()["other_spellings"].get(word, word) for word in plain_spelling(name.strip()).split()]
    return words[:-2] if words[-2:] == ["free", "base"] else words


def _with_partners(drug: str, endings: list[str]) -> str | None:
    structure: str = _lists()["structures"][drug]
    if not all(ending in _lists()["endings"] or ending in _lists()["partners"] for ending in endings):
        return None
    acids = {partner for ending in endings for partner in _lists()["endings"].get(ending, [ending])} - _NOT_ACIDS
    # Acetic acid is too weak for a weak base. Such an "acetate" is an ester, which is another molecule.
    if acids and not is_base(structure, counting_weak="acetate" not in acids):
        return None
    per_molecule: Counter[str] = Counter()
    for ending in endings:
        per_molecule.update(_partners_in(drug, ending))
    molecules = 2 if any(count % 1 for count in per_molecule.values()) else 1
    parts = [structure] * molecules
    for partner, count in per_molecule.items():
        parts += [_lists()["partners"][partner]] * round(count * molecules)
    return ".".join(parts)


def _partners_in(drug: str, ending: str) -> dict[str, Any]:
    salt = f"{drug} {ending}"
    if salt in _lists()["ratios"]:
        return {ending: _lists()["ratios"][salt]}
    if ending in _lists()["endings"]:
        return dict(_lists()["endings"][ending])
    raise UnknownRatioError(
        f'"{salt}" does not say how much {ending} goes with each molecule. Give its SMILES in a smiles column, or name '
        f'the drug alone, as "{drug}".'
    )
