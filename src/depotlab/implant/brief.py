"""What an implant must do, and the limits on its tube."""

from dataclasses import dataclass
from math import inf, sqrt

from depotlab.core.checks import check_range
from depotlab.core.errors import InputError
from depotlab.implant.tube import PAPER_DIAMETER_MM, THICKEST_WALL_UM_PER_MM

WINDOW_FACTOR = 1.25
HOURS_PER_DAY = 24
# A level that is given as the window's own end must not be refused for the last digit of a product.
SLACK = 1 + 1e-9


@dataclass(frozen=True)
class ImplantBrief:
    """What an implant must do: give a rate, a steady plasma level, or a window of either, for a time.

    Args:
        duration_days: How long the rate must hold.
        rate_ug_per_day: The wanted rate.
        min_rate_ug_per_day: The lowest rate that will do; 0.8 times the wanted one if not given.
        max_rate_ug_per_day: The highest; 1.25 times the wanted one if not given.
        plasma_ng_per_ml: A wanted steady plasma level, instead of a rate.
        clearance_l_per_h: The body's clearance. Every plasma level here needs it.
        min_wall_um: The thinnest wall that you can make.
        max_wall_um: The thickest.
        min_length_mm: The shortest reservoir. For a fixed length, give it as both limits.
        max_length_mm: The longest.
        diameter_mm: The tube's outer diameter.
        thick_wall: Whether to take the exact cylinder, as in `predict_implant`.
        min_ng_per_ml: The therapeutic window's lower end. The window narrows the rates that will do, and is the
            target itself where there is no other.
        max_ng_per_ml: Its upper end.

    Returns:
        A brief for `design_implant`.

    Example:
        >>> from depotlab.implant import ImplantBrief
        >>> brief = ImplantBrief(365, plasma_ng_per_ml=0.25, clearance_l_per_h=10, max_ng_per_ml=0.3)
        >>> [round(rate) for rate in brief.rates_ug_per_day]
        [48, 60, 72]
    """

    duration_days: float
    rate_ug_per_day: float | None = None
    min_rate_ug_per_day: float | None = None
    max_rate_ug_per_day: float | None = None
    plasma_ng_per_ml: float | None = None
    clearance_l_per_h: float | None = None
    min_wall_um: float = 70
    max_wall_um: float = 300
    min_length_mm: float = 5
    max_length_mm: float = 40
    diameter_mm: float = PAPER_DIAMETER_MM
    thick_wall: bool = False
    min_ng_per_ml: float | None = None
    max_ng_per_ml: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "thick_wall":
                check_range(name, value, 0 if name == "min_ng_per_ml" else 1e-6, 1e7)
        check_range("max_wall_um", self.max_wall_um, self.min_wall_um, THICKEST_WALL_UM_PER_MM * self.diameter_mm)
        check_range("max_length_mm", self.max_length_mm, self.min_length_mm, 1_000)
        if self.plasma_ng_per_ml and self.rate_ug_per_day:
            raise InputError("Give plasma_ng_per_ml or rate_ug_per_day, not both.")
        for name in ("plasma_ng_per_ml", "min_ng_per_ml", "max_ng_per_ml"):
            if getattr(self, name) and not self.clearance_l_per_h:
                raise InputError(f"{name} needs clearance_l_per_h, which turns a plasma level into a rate.")
        self._check_therapeutic_window()
        low, aim, high = self.rates_ug_per_day
        if not low / SLACK <= aim <= high * SLACK or low >= high:
            raise InputError(f"The window of rates is {low:g} to {high:g} µg/day, expected one around {aim:g}.")

    @property
    def rates_ug_per_day(self) -> tuple[float, float, float]:
        """The lowest rate that will do, the aim, and the highest."""
        floor, ceiling = self._therapeutic_rates
        wanted = self._wanted_rate
        if wanted:
            low = self.min_rate_ug_per_day or wanted / WINDOW_FACTOR
            high = self.max_rate_ug_per_day or wanted * WINDOW_FACTOR
            return max(low, floor), wanted, min(high, ceiling)
        if not self.has_therapeutic_window and not (self.min_rate_ug_per_day and self.max_rate_ug_per_day):
            raise InputError(
                "Give rate_ug_per_day, both ends of a window of rates, plasma_ng_per_ml, or a therapeutic window."
            )
        low = max(self.min_rate_ug_per_day or 0, floor)
        high = min(self.max_rate_ug_per_day or inf, ceiling)
        # With one end open, the window is as wide as the usual one.
        if high == inf:
            high = low * WINDOW_FACTOR**2
        if low == 0:
            low = high / WINDOW_FACTOR**2
        return low, sqrt(low * high), high

    @property
    def has_therapeutic_window(self) -> bool:
        """Whether either end is given."""
        return bool(self.min_ng_per_ml or self.max_ng_per_ml)

    @property
    def cleared_l_per_day(self) -> float:
        """A steady level in ng/mL, which is µg/L, times this is the rate in µg/day. 0 without a clearance."""
        return HOURS_PER_DAY * (self.clearance_l_per_h or 0)

    @property
    def _wanted_rate(self) -> float:
        return self.rate_ug_per_day or (self.plasma_ng_per_ml or 0) * self.cleared_l_per_day

    @property
    def _therapeutic_rates(self) -> tuple[float, float]:
        floor = (self.min_ng_per_ml or 0) * self.cleared_l_per_day
        ceiling = self.max_ng_per_ml * self.cleared_l_per_day if self.max_ng_per_ml else inf
        return floor, ceiling

    def _check_therapeutic_window(self) -> None:
        floor, ceiling = self._therapeutic_rates
        if floor >= ceiling:
            raise InputError(
                f"The therapeutic window is empty: {self.min_ng_per_ml:g} is not below {self.max_ng_per_ml:g} ng/mL."
            )
        highest = self._wanted_rate or self.max_rate_ug_per_day or inf
        if highest * SLACK < floor:
            raise self._outside(highest, f"below the therapeutic window, which starts at {self.min_ng_per_ml:g}")
        lowest = self._wanted_rate or self.min_rate_ug_per_day or 0
        if lowest / SLACK > ceiling:
            raise self._outside(lowest, f"above the therapeutic window, which ends at {self.max_ng_per_ml:g}")

    def _outside(self, rate_ug_per_day: float, where: str) -> InputError:
        level_ng_per_ml = rate_ug_per_day / self.cleared_l_per_day
        return InputError(
            f"A steady level of {level_ng_per_ml:.3g} ng/mL, which is {rate_ug_per_day:.4g} µg a day, is {where} "
            "ng/mL. Change what is wanted, or the window."
        )
