"""Release through a tube's wall: steady while solid drug remains, then fading, with a burst or lag if D is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.implant.tube import Tube

# Layers are thinnest at the faces, where the profile is steep at first.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 53))) / 2
_CENTRES = (_EDGES[1:] + _EDGES[:-1]) / 2


@dataclass(frozen=True, eq=False)
class _Decay:
    """A sum of exponentials."""

    amounts: Floats
    lifetimes_days: Floats

    def gone(self, days: Floats) -> Floats:
        return np.asarray(-np.expm1(-days[..., None] / self.lifetimes_days) @ self.amounts)

    def rate(self, days: Floats) -> Floats:
        return np.asarray(np.exp(-days[..., None] / self.lifetimes_days) @ (self.amounts / self.lifetimes_days))


@dataclass(frozen=True, eq=False)
class _SteadyPhase:
    """The time in which solid drug keeps the reservoir saturated."""

    end_days: float
    transient: _Decay
    """What the wall adds to steady release: a burst, or a lag if it is negative."""
    last_fills: Floats
    """Of the reservoir and then each layer, when the solid runs out."""


@dataclass(frozen=True, eq=False)
class Membrane:
    """One implant with known properties. The reservoir is well mixed, and the medium a sink.

    The wall is a chain of thin layers, solved exactly in time by its modes. A layer's fill is its share of saturation.
    """

    tube: Tube
    dk_mm2_per_day: float
    solubility_mg_per_ml: float
    d_mm2_per_day: float | None = None
    stored: bool = True
    """Whether the wall starts saturated, which gives a burst, or empty, which gives a lag."""
    thick_wall: bool = False

    @property
    def steady_ug_per_day(self) -> float:
        """While the reservoir is saturated (Fick's first law). 1 mg/mL is 1 µg/mm³."""
        return self.dk_mm2_per_day * self.solubility_mg_per_ml * self.tube.area_per_wall_mm(self.thick_wall)

    @property
    def steady_days(self) -> float:
        """Until the last solid drug dissolves."""
        return self._saturated.end_days

    def released_ug(self, days: Floats) -> Floats:
        """In all, by each time."""
        end = self.steady_days
        transient = self._saturated.transient
        early = np.minimum(days, end)
        # Most measured curves end before the solid does, and the fading costs as much as all the rest.
        late = self._fading.gone(days - early) if (days > end).any() else 0
        return np.asarray(self.steady_ug_per_day * early + transient.gone(early) + late)

    def rate_ug_per_day(self, days: Floats) -> Floats:
        """At each time."""
        end = self.steady_days
        transient = self._saturated.transient
        steady = self.steady_ug_per_day + transient.rate(days)
        return np.where(days < end, steady, self._fading.rate(np.maximum(days - end, 0))).clip(0)

    @property
    def _dissolved_ug(self) -> float:
        return self.solubility_mg_per_ml * self.tube.volume_mm3

    @cached_property
    def _saturated(self) -> _SteadyPhase:
        rate = self.steady_ug_per_day
        load = 1000 * self.tube.load_mg
        dissolved = self._dissolved_ug
        if self.d_mm2_per_day is None:
            nothing = _Decay(np.empty(0), np.empty(0))
            return _SteadyPhase(max(load - dissolved, 0) / rate, nothing, np.array([min(load / dissolved, 1)]))
        capacity, outward = self._layers(self.d_mm2_per_day)
        saturated = dissolved + self.stored * capacity.sum()
        reservoir = min(load / saturated, 1)
        fill = np.full(len(capacity), reservoir * self.stored)
        # With both faces held, a layer's surplus leaves by each face in proportion to its nearness.
        response = np.minimum.outer(outward, outward) * np.minimum.outer(1 - outward, 1 - outward) / rate
        lifetimes, shapes = _modes(capacity, response, fill - outward)
        out = _Decay((capacity * (1 - outward)) @ shapes, lifetimes)
        back = _Decay((capacity * outward) @ shapes, lifetimes)
        end = _solid_days(load - saturated, rate, back) if load > saturated else 0.0
        return _SteadyPhase(end, out, np.append(reservoir, outward + shapes @ np.exp(-end / lifetimes)))

    @cached_property
    def _fading(self) -> _Decay:
        """What comes out after the solid is gone. The reservoir is then the first layer of the chain."""
        wall = self._layers(self.d_mm2_per_day) if self.d_mm2_per_day else (np.empty(0), np.empty(0))
        capacity = np.append(self._dissolved_ug, wall[0])
        outward = np.append(1, wall[1])
        response = np.minimum.outer(outward, outward) / self.steady_ug_per_day
        lifetimes, shapes = _modes(capacity, response, self._saturated.last_fills)
        return _Decay(capacity @ shapes, lifetimes)

    def _layers(self, d_mm2_per_day: float) -> tuple[Floats, Floats]:
        """What each layer holds at saturation, and the share of the wall's resistance that lies outside it."""
        tube = self.tube
        outer = tube.diameter_mm / 2
        radius = outer - tube.wall_mm * (1 - _CENTRES)
        volume = 2 * np.pi * (radius if self.thick_wall else outer) * tube.length_mm * tube.wall_mm * np.diff(_EDGES)
        outward = np.log(radius / outer) / np.log(1 - tube.wall_mm / outer) if self.thick_wall else 1 - _CENTRES
        return self.dk_mm2_per_day / d_mm2_per_day * self.solubility_mg_per_ml * volume, outward


def _modes(capacity: Floats, response: Floats, fill: Floats) -> tuple[Floats, Floats]:
    """The modes' lifetimes, and their parts (layer, mode) of `fill`.

    They come from the steady response, not its inverse, so that the slow modes, which matter, are exact.
    """
    root = np.sqrt(capacity)
    lifetimes, vectors = np.linalg.eigh(root[:, None] * response * root)
    return np.maximum(lifetimes, 1e-14 * lifetimes[-1]), vectors / root[:, None] * (vectors.T @ (root * fill))


def _solid_days(solid_ug: float, rate: float, returned: _Decay) -> float:
    """When what has gone into the wall equals the solid. A search by narrowing grids, as that only rises."""
    low, high = 0.0, (solid_ug + np.abs(returned.amounts).sum()) / rate
    for _ in range(5):
        days = np.linspace(low, high, 33)
        after = int(np.clip(np.searchsorted(rate * days - returned.gone(days), solid_ug), 1, 32))
        low, high = days[after - 1], days[after]
    return float((low + high) / 2)
