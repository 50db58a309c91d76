"""What each step hands to the next: a middle curve, and the doubt on either side of it."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.spread import NORMAL_SCORES, UPPER, Rows
from depotlab.model.default.grid import GRID_DAYS, LOG_GRID, from_logit, to_logit, values_at

BAND_SCORE = float(NORMAL_SCORES[UPPER])
"""Standard deviations from the middle to the edge of a 90% band."""


@dataclass(frozen=True, eq=False)
class Belief:
    """Each field is (row, grid). The doubts are standard deviations on the logit scale."""

    middle_pct: Floats
    sd_below: Floats
    sd_above: Floats

    @classmethod
    def blank(cls, count: int) -> "Belief":
        """To be filled by `put`."""
        shape = (count, len(GRID_DAYS))
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    @classmethod
    def of_band(cls, lower_pct: Floats, middle_pct: Floats, upper_pct: Floats) -> "Belief":
        """From the edges of a 90% band."""
        middle = to_logit(middle_pct)
        below = np.maximum(middle - to_logit(lower_pct), 0) / BAND_SCORE
        above = np.maximum(to_logit(upper_pct) - middle, 0) / BAND_SCORE
        return cls(middle_pct, below, above)

    def take(self, rows: Rows) -> "Belief":
        """Some of the rows."""
        return Belief(self.middle_pct[rows], self.sd_below[rows], self.sd_above[rows])

    def put(self, rows: Ints, other: "Belief") -> None:
        """Replace some of the rows."""
        self.middle_pct[rows] = other.middle_pct
        self.sd_below[rows] = other.sd_below
        self.sd_above[rows] = other.sd_above

    def at(self, log_days: Floats) -> "Belief":
        """Each row read at its own times, (row, grid), which stretches it."""
        return Belief(*(values_at(lines, log_days) for lines in (self.middle_pct, self.sd_below, self.sd_above)))

    def sd_pct(self) -> Floats:
        """The doubt in points of release."""
        middle = to_logit(self.middle_pct)
        return np.asarray((from_logit(middle + self.sd_above) - from_logit(middle - self.sd_below)) / 2)

    def towards(self, other: "Belief", share: Floats) -> "Belief":
        """Moved some of the way to another belief."""
        return Belief(
            self.middle_pct + share * (other.middle_pct - self.middle_pct),
            self.sd_below + share * (other.sd_below - self.sd_below),
            self.sd_above + share * (other.sd_above - self.sd_above),
        )

    def with_timing_doubt(self, log_time_sd: Floats) -> "Belief":
        """Wider, as each row may run faster or slower as a whole."""
        if not log_time_sd.any():
            return self
        reach = BAND_SCORE * log_time_sd[:, None]
        slower_pct = values_at(self.middle_pct, LOG_GRID - reach)
        faster_pct = values_at(self.middle_pct, LOG_GRID + reach)
        timing = Belief.of_band(slower_pct, self.middle_pct, faster_pct)
        below = np.sqrt(self.sd_below**2 + timing.sd_below**2)
        above = np.sqrt(self.sd_above**2 + timing.sd_above**2)
        return Belief(self.middle_pct, below, above)
