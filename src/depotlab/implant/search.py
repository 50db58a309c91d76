"""The tubes that give a rate with one filling."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log10
from statistics import NormalDist
from typing import Any

import numpy as np

from depotlab.implant.brief import ImplantBrief
from depotlab.implant.catalogue import Drug
from depotlab.implant.knowledge import Estimate, Knowledge
from depotlab.implant.prediction import BAND_SCORE
from depotlab.implant.tube import PAPER_RANGES, Tube, area_per_wall_mm, wall_um_for

# The fullest implant in the paper's Figure 3 holds 0.84 mg in each mm³.
PASTE_MG_PER_MM3 = 0.8
WALLS = 24
# The most that rounding to three digits changes a number.
ROUNDING = 0.005


@dataclass(frozen=True)
class Filling:
    """A drug in an excipient, in the tubes that a brief allows."""

    drug: Drug
    excipient: str
    knowledge: Knowledge
    brief: ImplantBrief

    def estimate(self, wall_um: float) -> Estimate:
        """Dk is the same at any wall, but is less sure far from a measured one."""
        return self.knowledge.estimate(self.drug, self.excipient, wall_um)

    @property
    def flux_ug_per_mm_day(self) -> float:
        """Dk times solubility: times area over wall, it is the rate."""
        log10_dk = self.estimate(self.brief.min_wall_um).log10_dk_for(self.brief.thick_wall)
        return 10**log10_dk * (self.drug.solubility_mg_per_ml or 0)

    def rate_ug_per_day(self, wall_um: float, length_mm: float) -> float:
        """The steady rate of one tube."""
        shape_mm = area_per_wall_mm(wall_um, length_mm, self.brief.diameter_mm, self.brief.thick_wall)
        return self.flux_ug_per_mm_day * float(shape_mm)

    def tubes_for(self, rate_ug_per_day: float) -> Iterator[dict[str, Any]]:
        """A row for each wall that has a length that gives the rate, and room for a load that lasts."""
        for wall_um in self._walls_um(rate_ug_per_day):
            length_mm = self._length_mm(rate_ug_per_day, wall_um)
            if length_mm is None:
                continue
            row = self._row(wall_um, length_mm)
            if row["lifetime_days"] >= self.brief.duration_days:
                yield row

    def _walls_um(self, rate_ug_per_day: float) -> list[float]:
        """An even series, and the walls that go with the shortest and the longest tube, as the length may be fixed."""
        brief = self.brief
        even = np.linspace(brief.min_wall_um, brief.max_wall_um, WALLS).round()
        walls_um = set(even.clip(brief.min_wall_um, brief.max_wall_um).tolist())
        shape_mm = rate_ug_per_day / self.flux_ug_per_mm_day
        for length_mm in (brief.min_length_mm, brief.max_length_mm):
            wall_um = round(wall_um_for(shape_mm, length_mm, brief.diameter_mm, brief.thick_wall), 1)
            if brief.min_wall_um <= wall_um <= brief.max_wall_um:
                walls_um.add(wall_um)
        return sorted(walls_um)

    def _length_mm(self, rate_ug_per_day: float, wall_um: float) -> float | None:
        """A round length that gives the rate, and does not leave the window."""
        brief = self.brief
        low, _, high = brief.rates_ug_per_day
        rate_per_mm = self.rate_ug_per_day(wall_um, 1)
        exact_mm = rate_ug_per_day / rate_per_mm
        # At the very end of a window, only a length that is rounded inwards will do.
        for rounded_mm in (_rounded(exact_mm, 3), _rounded(1.001 * exact_mm, 4), _rounded(0.999 * exact_mm, 4)):
            length_mm = min(max(rounded_mm, brief.min_length_mm), brief.max_length_mm)
            if abs(length_mm / exact_mm - 1) <= ROUNDING and low <= rate_per_mm * length_mm <= high:
                return length_mm
        return None

    def _row(self, wall_um: float, length_mm: float) -> dict[str, Any]:
        brief = self.brief
        low, _, high = brief.rates_ug_per_day
        empty = Tube(wall_um, length_mm, 1e-6, brief.diameter_mm)
        rate = self.rate_ug_per_day(wall_um, length_mm)
        dissolved_ug = (self.drug.solubility_mg_per_ml or 0) * empty.volume_mm3
        # Enough solid for the top of the window if there is room, and never too little once it is rounded.
        for_top_ug = high * brief.duration_days + dissolved_ug
        least_ug = (1 + 2 * ROUNDING) * (rate * brief.duration_days + dissolved_ug)
        load_mg = _rounded(min(max(for_top_ug, least_ug) / 1000, PASTE_MG_PER_MM3 * empty.volume_mm3), 3)
        tube = replace(empty, load_mg=max(load_mg, empty.load_mg))
        solid_ug = 1000 * tube.load_mg - dissolved_ug

        estimate = self.estimate(wall_um)
        belief = NormalDist(log10(rate), estimate.sd)
        fold = 10 ** (BAND_SCORE * estimate.sd)
        highest_lasting = float(np.clip(solid_ug / brief.duration_days, low, high))
        return {
            "excipient": self.excipient,
            **vars(tube),
            "rate_ug_per_day": rate,
            "rate_lower_ug_per_day": rate / fold,
            "rate_upper_ug_per_day": rate * fold,
            "lifetime_days": solid_ug / rate,
            "pass_probability": belief.cdf(log10(highest_lasting)) - belief.cdf(log10(low)),
            "within_paper_range": all(a <= getattr(tube, name) <= b for name, (a, b) in PAPER_RANGES.items()),
            "log10_dk": estimate.log10_dk_for(brief.thick_wall),
        }


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
