"""What a kinetic law is: a function, its parameters' bounds, and first guesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """A number of a law that is fitted. One with a lower bound above 0 is fitted on a log scale.

    Args:
        name: Its column in the result. End it with its unit, as in half_days.
        low: The lowest value allowed, in that unit.
        high: The highest.
    """

    name: str
    low: float
    high: float

    def __post_init__(self) -> None:
        if not -np.inf < self.low < self.high < np.inf:
            raise InputError(f"{self.name} has bounds {self.low:g} and {self.high:g}, expected finite, rising ones.")


@dataclass(frozen=True, eq=False)
class Hints:
    """What first guesses are made from. Each has one value for each curve."""

    first_days: Floats
    half_days: Floats
    """When the curve reached half of its last value."""
    last_days: Floats
    last_pct: Floats

    @property
    def rate_per_day(self) -> Floats:
        """The first-order rate that passes through the half-way point."""
        return np.asarray(-np.log1p(-self.last_pct / 200) / self.half_days)


@dataclass(frozen=True)
class Law:
    """A kinetic law, built in or your own, for `depotlab.fit`.

    Args:
        name: What the result calls it.
        release_pct: Gives percent released from days and then each parameter, all arrays that broadcast. Its answer
            is cut to 0 to 100%.
        parameters: In the order in which `release_pct` takes them.
        guesses: Gives one or more sets of starting values from the curves' `Hints`.
        up_to_pct: The law holds, and is fitted, only up to this percent released.
        in_order: Puts phases that could swap places in their named order, for values shaped (curve, parameter).

    Example:
        >>> import depotlab
        >>> import pandas as pd
        >>> from depotlab.kinetics import Law, Parameter
        >>> hyperbola = Law(
        ...     "hyperbola",
        ...     lambda days, half_days: 100 * days / (half_days + days),
        ...     [Parameter("half_days", 1e-3, 1e4)],
        ...     lambda hints: [(hints.half_days,)],
        ... )
        >>> release = pd.DataFrame({"formulation": "A", "time_days": [1, 6, 16], "release_pct": [20, 60, 80]})
        >>> round(float(depotlab.fit(release, [hyperbola]).to_frame()["half_days"][0]), 2)
        4.0
    """

    name: str
    release_pct: Callable[..., Any]
    parameters: Sequence[Parameter]
    guesses: Callable[[Hints], Sequence[Sequence[Any]]]
    up_to_pct: float = np.inf
    in_order: Callable[[Floats], Floats] = np.asarray

    def at(self, days: Floats, values: Floats) -> Floats:
        """Release at `days` (..., time) for `values` (..., parameter)."""
        with np.errstate(all="ignore"):
            release = self.release_pct(days, *np.moveaxis(values, -1, 0)[..., None])
        return np.where(days > 0, np.clip(release, 0, 100), 0.0)

    def with_lag(self) -> "Law":
        """The same law after a time in which nothing is released."""
        if "lag_days" in self.names:
            return self

        def release_pct(days: Floats, *values: Floats) -> Floats:
            since = days - values[-1]
            return np.where(since > 0, self.release_pct(np.maximum(since, 1e-12), *values[:-1]), 0)

        def guesses(hints: Hints) -> list[Sequence[Any]]:
            lags = (0.3 * hints.first_days, 0.3 * hints.half_days, 0.7 * hints.half_days)
            return [(*guess, lag) for guess in self.guesses(hints) for lag in lags]

        return self._extended(Parameter("lag_days", 0, 36_500), release_pct, guesses)

    def with_plateau(self) -> "Law":
        """The same law, ending below complete release."""
        if "plateau_pct" in self.names or self.up_to_pct < 100:
            return self

        def release_pct(days: Floats, *values: Floats) -> Floats:
            return np.asarray(np.minimum(self.release_pct(days, *values[:-1]), 100) * values[-1] / 100)

        def guesses(hints: Hints) -> list[Sequence[Any]]:
            whole = replace(hints, last_pct=np.full_like(hints.last_pct, 98))
            stalled = [(*guess, hints.last_pct) for guess in self.guesses(whole)]
            return [*stalled, *((*guess, 100) for guess in self.guesses(hints))]

        return self._extended(PLATEAU, release_pct, guesses)

    @property
    def names(self) -> list[str]:
        """The parameters' names."""
        return [parameter.name for parameter in self.parameters]

    def _extended(self, parameter: Parameter, release_pct: Any, guesses: Any) -> "Law":
        return replace(self, release_pct=release_pct, parameters=[*self.parameters, parameter], guesses=guesses)


PLATEAU = Parameter("plateau_pct", 0, 100)
