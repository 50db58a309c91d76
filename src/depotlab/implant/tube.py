"""An implant's geometry and load."""

from dataclasses import dataclass
from math import expm1, pi

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.checks import check_range
from depotlab.core.errors import InputError

# A tube cannot hold more than if it were one crystal of a typical drug.
SOLID_MG_PER_MM3 = 1.3
# For each mm of diameter. At 500 there would be no reservoir.
THICKEST_WALL_UM_PER_MM = 490
PAPER_DIAMETER_MM = 2.5
PAPER_RANGES = {"wall_um": (70, 200), "length_mm": (10, 40), "diameter_mm": (PAPER_DIAMETER_MM, PAPER_DIAMETER_MM)}
"""Of the implants in the paper's Figure 3."""


@dataclass(frozen=True)
class Tube:
    """A reservoir implant's size, and the drug in it. A load that could not fit is refused.

    Args:
        wall_um: The wall's thickness.
        length_mm: The reservoir's length, without the sealed ends.
        load_mg: The drug in it, without the excipient.
        diameter_mm: The outer diameter.

    Returns:
        A tube for `predict_implant` or a calibration.

    Example:
        >>> from depotlab.implant import Tube
        >>> round(Tube(wall_um=250, length_mm=10, load_mg=20).volume_mm3, 1)
        31.4
    """

    wall_um: float
    length_mm: float
    load_mg: float
    diameter_mm: float = PAPER_DIAMETER_MM

    def __post_init__(self) -> None:
        check_range("diameter_mm", self.diameter_mm, 0.1, 50)
        check_range("wall_um", self.wall_um, 5, THICKEST_WALL_UM_PER_MM * self.diameter_mm)
        check_range("length_mm", self.length_mm, 0.1, 1_000)
        check_range("load_mg", self.load_mg, 1e-6, 1e7)
        most_mg = SOLID_MG_PER_MM3 * self.volume_mm3
        if self.load_mg > most_mg:
            raise InputError(
                f"load_mg is {self.load_mg:g}, which does not fit: the tube's {self.volume_mm3:.3g} mm³ hold at most "
                f"{most_mg:.3g} mg of solid drug."
            )

    @property
    def wall_mm(self) -> float:
        """The wall's thickness."""
        return self.wall_um / 1000

    @property
    def volume_mm3(self) -> float:
        """Of the reservoir."""
        return pi * (self.diameter_mm / 2 - self.wall_mm) ** 2 * self.length_mm

    def area_per_wall_mm(self, thick_wall: bool = False) -> float:
        """What the steady rate is in proportion to."""
        return float(area_per_wall_mm(self.wall_um, self.length_mm, self.diameter_mm, thick_wall))


def area_per_wall_mm(wall_um: ArrayLike, length_mm: ArrayLike, diameter_mm: float, thick_wall: bool) -> Floats:
    """The paper's outer area over the wall, or its exact equal for a hollow cylinder."""
    share_of_radius = np.asarray(wall_um) / 1000 / (diameter_mm / 2)
    resistance = -np.log1p(-share_of_radius) if thick_wall else share_of_radius
    return np.asarray(2 * pi * np.asarray(length_mm) / resistance)


def wall_um_for(shape_mm: float, length_mm: float, diameter_mm: float, thick_wall: bool) -> float:
    """The wall at which `area_per_wall_mm` is `shape_mm`."""
    resistance = 2 * pi * length_mm / shape_mm
    share_of_radius = -expm1(-resistance) if thick_wall else resistance
    return 1000 * share_of_radius * diameter_mm / 2
