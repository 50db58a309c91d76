"""Choosing among a batch's curves, for a job that needs one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from depotlab.core.conditions import Conditions, condition_text
from depotlab.core.curves import Curve
from depotlab.core.formulations import ALL_CONDITIONS, TOLERANCES, USUAL_CONDITIONS, label_of
from depotlab.core.result import listed
from depotlab.tables import AmbiguityError

STORAGE = ("storage_months", "storage_condition")
"""These say what a sample went through before its test, and leave the test itself the same."""

# However many batches were tested hot or after storage, real time and fresh samples are the usual.
_NEAREST_IS_USUAL = ("test_type", "storage_months", "temperature_c")


@dataclass(frozen=True, eq=False)
class UsualConditions:
    """What is usual among some curves: real time, fresh, the nearest to 37 °C, pH 7.4, and otherwise the commonest."""

    counts: Counter[tuple[str, Any]]
    """How many curves state each value of each condition."""

    @classmethod
    def among(cls, curves: Iterable[Curve]) -> "UsualConditions":
        """Of a whole experiment, so that every batch is chosen alike."""
        return cls(Counter(item for curve in curves for item in curve.conditions.items()))

    def likeliest(self, curves: Sequence[Curve]) -> list[Curve]:
        """The one that is most usual, or all that are equally so."""
        stated = dict.fromkeys(key for curve in curves for key in curve.conditions)
        for key in dict.fromkeys(key for key in (*_NEAREST_IS_USUAL, *ALL_CONDITIONS, *stated) if key in stated):
            oddities = [self._oddity(key, curve.conditions.get(key)) for curve in curves]
            curves = [curve for curve, oddity in zip(curves, oddities, strict=True) if oddity == min(oddities)]
        return list(curves)

    def one_of(self, curves: Sequence[Curve]) -> Curve:
        """The most usual of one batch's curves. Where none is, the user is asked."""
        first, *others = self.likeliest(curves)
        # Samples that were not stored yet are alike, whatever storage they were meant for.
        keys = [key for other in others for key in differing(first.conditions, other.conditions) if key not in STORAGE]
        if keys:
            raise condition_question(f'"{first.batch}"', keys[0], [curve.conditions.get(keys[0]) for curve in curves])
        return first

    def _oddity(self, key: str, value: Any) -> tuple[float, float]:
        usual = USUAL_CONDITIONS.get(key)
        value = usual if value is None else value
        if value is None or usual is None:
            return (-float("inf") if value is None else -self.counts[key, value], 0)
        distance = float(value != usual) if isinstance(usual, str) else abs(value - usual)
        if key in _NEAREST_IS_USUAL:
            return (distance, 0)
        return (-float("inf") if _are_alike(key, value, usual) else -self.counts[key, value], distance)


@dataclass(frozen=True, eq=False)
class Chosen:
    """The curves that a job takes, and what it has to say of the others."""

    curves: list[Curve]
    notes: tuple[str, ...]


def by_batch(curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    """Each batch's curves."""
    grouped = defaultdict(list)
    for curve in curves:
        grouped[curve.batch].append(curve)
    return dict(grouped)


def with_batch_names(curves: Mapping[str, Curve]) -> dict[str, Curve]:
    """The curves by their names, and each batch's usual one by the batch's name too."""
    usual = UsualConditions.among(curves.values())
    return {**curves, **{batch: usual.likeliest(own)[0] for batch, own in by_batch(curves.values()).items()}}


def under_one_test(curves: Iterable[Curve]) -> Chosen:
    """A curve for each batch that had the usual test at the usual age, for a job that pools batches or relates them."""
    everything = list(curves)
    usual = UsualConditions.among(everything)
    each = [usual.one_of(own) for own in by_batch(everything).values()]
    test = usual.likeliest(each)[0].conditions if each else {}
    months = test.get("storage_months", 0)
    of_that_age = [curve for curve in each if curve.conditions.get("storage_months", 0) == months]
    kept = [curve for curve in of_that_age if is_same_test(curve.conditions, test)]
    return Chosen(kept, left_out_notes(kept, everything))


def left_out_notes(kept: Sequence[Curve], everything: Iterable[Curve]) -> tuple[str, ...]:
    """One sentence, if any curve was not kept."""
    names = {curve.name for curve in kept}
    others = [described(curve) for curve in everything if curve.name not in names]
    return (f"Only the curves under the usual conditions are used. Left out: {listed(others, 8)}.",) if others else ()


def described(curve: Curve) -> str:
    """Its name, with any conditions that a batch's only curve states."""
    if curve.name != curve.batch or not curve.conditions:
        return curve.name
    return f"{curve.name} ({', '.join(condition_text(*item) for item in curve.conditions.items())})"


def is_same_test(first: Conditions, second: Conditions) -> bool:
    """Whether two curves were measured alike, however their samples were stored."""
    return all(key in STORAGE for key in differing({**USUAL_CONDITIONS, **first}, {**USUAL_CONDITIONS, **second}))


def differing(first: Conditions, second: Conditions) -> list[str]:
    """The conditions that both state, and that are not alike."""
    return [key for key in first if key in second and not _are_alike(key, first[key], second[key])]


def _are_alike(key: str, first: Any, second: Any) -> bool:
    return bool(abs(first - second) <= TOLERANCES[key]) if key in TOLERANCES else bool(first == second)


def condition_question(subject: str, key: str, values: Iterable[Any]) -> AmbiguityError:
    """For a job that needs one of a batch's curves, where none is the usual one."""
    texts = [
        value if isinstance(value, str) else f"{value:.12g}" for value in dict.fromkeys(values) if value is not None
    ]
    question = f'{subject} has curves that differ in "{label_of(key)}": {listed(texts, 8)}. Which is to be used?'
    return AmbiguityError(question, "conditions", tuple(f"{key}={text}" for text in texts))
