"""Which curves are those of the accelerated test, and which are in real time. One table may hold both."""

from collections.abc import Sequence
from dataclasses import dataclass

from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.formulations import ACCELERATED, ALL_CONDITIONS, TOLERANCES, USUAL_CONDITIONS
from depotlab.core.result import listed
from depotlab.experiment.usual import (
    STORAGE,
    by_batch,
    condition_question,
    described,
    differing,
    under_one_test,
)


@dataclass(frozen=True, eq=False)
class TwoTests:
    """`real_time` has one curve for each batch."""

    accelerated: list[Curve]
    real_time: list[Curve]
    notes: tuple[str, ...]


def two_tests(accelerated: Sequence[Curve], real_time: Sequence[Curve], real_time_c: float) -> TwoTests:
    """From the curves of the two tables that were given."""
    slow = under_one_test(_at_real_time(real_time, real_time_c)).curves
    slow_of = {curve.batch: curve for curve in slow}
    fast = [curve for curve in accelerated if not _is_one_of(curve, slow_of)]
    if len(fast) < len(accelerated):
        fast = [curve for curve in fast if _is_stressed(curve, slow[0])]
    if not fast:
        raise InputError(
            "Every accelerated curve is one of the real-time curves, or is not marked as quicker. If one table holds "
            "both tests, give each row its temperature, or its test type."
        )
    fast = [curve for own in by_batch(fast).values() for curve in _least_stored(own)]
    _check_one_medium(fast)
    used = {curve.name for curve in (*fast, *slow)}
    others = dict.fromkeys(described(curve) for curve in (*accelerated, *real_time) if curve.name not in used)
    return TwoTests(fast, slow, (f"Left out, as under other conditions: {listed(others, 8)}.",) if others else ())


def _at_real_time(curves: Sequence[Curve], real_time_c: float) -> list[Curve]:
    """Those at that temperature or at none that is stated. Failing any, all, of which the usual ones then count."""
    unmarked = [curve for curve in curves if curve.conditions.get("test_type") != ACCELERATED]
    if not unmarked:
        raise InputError("There is no release in real time: every curve is marked as an accelerated test.")
    gaps_c = [abs(curve.conditions.get("temperature_c", real_time_c) - real_time_c) for curve in unmarked]
    fitting = [curve for curve, gap_c in zip(unmarked, gaps_c, strict=True) if gap_c <= TOLERANCES["temperature_c"]]
    return fitting or unmarked


def _is_stressed(curve: Curve, slow: Curve) -> bool:
    """In a table of both tests. Storage is no test, and a medium's name does not say which test is the quick one."""
    keys = differing({**USUAL_CONDITIONS, **curve.conditions}, {**USUAL_CONDITIONS, **slow.conditions})
    return any(key in ALL_CONDITIONS and key not in (*STORAGE, "analyte") for key in keys)


def _is_one_of(curve: Curve, slow_of: dict[str, Curve]) -> bool:
    other = slow_of.get(curve.batch)
    return other is not None and not differing(curve.conditions, other.conditions) and curve.shares_points_with(other)


def _least_stored(curves: list[Curve]) -> list[Curve]:
    months = [curve.conditions.get("storage_months", 0) for curve in curves]
    return [curve for curve, own in zip(curves, months, strict=True) if own == min(months)]


def _check_one_medium(fast: list[Curve]) -> None:
    """One map serves for several temperatures, and not for several media."""
    for curve in fast:
        keys = [
            key for key in differing(curve.conditions, fast[0].conditions) if key not in ("temperature_c", *STORAGE)
        ]
        if keys:
            raise condition_question("The accelerated test", keys[0], [other.conditions.get(keys[0]) for other in fast])
