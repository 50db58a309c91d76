"""Which curves to compare, where a batch has several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depotlab.core.curves import Curve
from depotlab.core.result import listed
from depotlab.experiment.usual import UsualConditions, by_batch, described, is_same_test


@dataclass(frozen=True)
class Sides:
    """The names of the curves on each side. A name that no curve has is passed on, to be refused later."""

    reference: list[str]
    tests: list[str]
    notes: tuple[str, ...]


def sides_of(curves: Mapping[str, Curve], reference: Sequence[str], tests: Sequence[str] | None) -> Sides:
    """A reference batch stands for its usual curve, and a test batch for each of its curves in the reference's test.

    So every pull of a stability study gets a verdict, and no hot test is held against one in real time.
    """
    batches = by_batch(curves.values())
    usual = UsualConditions.among(curves.values())
    notes = []
    lots = []
    for name in reference:
        own = curves_named(name, curves, batches)
        lots.append(usual.one_of(own).name if own else name)
        if len(own) > 1:
            notes.append(f"{name} has {len(own)} curves, and the reference is the usual one: {lots[-1]}.")
    if not lots or lots[0] not in curves:
        return Sides(lots, list(tests or ()), ())

    test = curves[lots[0]].conditions
    if test.get("storage_months"):
        notes.append(f"The reference is a stored sample: {described(curves[lots[0]])}.")
    offered = list(batches.values()) if tests is None else [curves_named(name, curves, batches) for name in tests]
    kept = [name for name, own in zip(tests or (), offered, strict=False) if not own]
    left_out = []
    for own in offered:
        # A batch that never had the reference's test is compared as it is, as when media are compared.
        alike = [curve for curve in own if is_same_test(curve.conditions, test)] or own
        kept += [curve.name for curve in alike if tests is not None or curve.name not in lots]
        left_out += [curve for curve in own if curve not in alike]
    if not kept:
        kept = [curve.name for curve in left_out]
    elif left_out:
        names = listed([curve.name for curve in left_out], 8)
        notes.append(f"Left out, as tested otherwise than the reference: {names}. Name a curve to compare it.")
    unlike = [curves[name] for name in kept if name in curves and not is_same_test(curves[name].conditions, test)]
    if unlike:
        notes.append(f"Tested otherwise than the reference: {listed([described(curve) for curve in unlike], 8)}.")
    return Sides(lots, kept, tuple(notes))


def curves_named(name: str, curves: Mapping[str, Curve], batches: Mapping[str, list[Curve]]) -> list[Curve]:
    """All of a batch's curves, or the one curve of that name. Letter case counts only where it tells names apart."""
    if name in batches or name in curves:
        return batches[name] if name in batches else [curves[name]]
    spelling = name.strip().casefold()
    spelt = [known for known in {*batches, *curves} if known.casefold() == spelling]
    return curves_named(spelt[0], curves, batches) if len(spelt) == 1 else []
