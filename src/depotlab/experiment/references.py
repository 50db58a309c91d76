"""Curves of someone else's product, such as the marketed one. They say nothing about how this laboratory behaves."""

import re
from collections.abc import Collection

from depotlab.core.columns import Role
from depotlab.core.formulations import DESCRIPTORS, IDENTIFIERS, OUTCOMES
from depotlab.core.result import listed
from depotlab.experiment.experiment import Experiment

_REFERENCE_WORDS = re.compile(
    r"(?<![a-z])(rld|ref|reference|innovator|originator|comparator|marketed|brand)(?![a-z])", re.IGNORECASE
)


def reference_lots(experiment: Experiment, named: Collection[str] = ()) -> list[str]:
    """The batches with a curve and no recipe that are called a reference, or are named like one of the `named`.

    A `named` one that has a recipe is someone else's too, if no other batch is of its study.
    """
    sampled = experiment.release["formulation"].unique().tolist()
    if not named and not any(map(_REFERENCE_WORDS.search, sampled)):
        return []
    batches = experiment.batches
    about_the_drug = [*IDENTIFIERS, *DESCRIPTORS, *OUTCOMES, "dosage_form"]
    settings = [key for key in experiment.keys(Role.SETTING) if key not in about_the_drug]
    own = set(batches["formulation"][batches[settings].notna().any(axis=1)])
    references = {experiment.curves[name].batch if name in experiment.curves else name for name in named}
    if "study" in batches and batches["study"].nunique() > 1:
        is_alone = batches["study"].notna() & ~batches["study"].duplicated(keep=False)
        own -= references & set(batches["formulation"][is_alone])

    stems = set(map(_stem, references)) - set(map(_stem, own)) - {""}
    return [
        name
        for name in sampled
        if name not in own and (name in references or _stem(name) in stems or _REFERENCE_WORDS.search(name))
    ]


def reference_note(lots: Collection[str]) -> str:
    """For any result that leaves them out."""
    return (
        f"Taken as someone else's product, which says nothing about your batches: {listed(lots)}. "
        "If it is your own, enter its recipe."
    )


def _stem(name: str) -> str:
    """Alike for "Consta lot A" and "Consta 2"."""
    return re.split(r"\d|\blot\b", name.casefold())[0].strip(" -_")
