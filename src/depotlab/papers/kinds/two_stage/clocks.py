"""How stage 2 is told the time: in days as in the paper, and with `physics` also on the polymer's own clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import numbers_of
from depotlab.model.default.physics import END_CAP, EXPECTED_SLOPES, factor_steps

# Time 0 has no logarithm, and stands at about a minute.
EARLIEST_DAYS = 1e-3


@dataclass(frozen=True)
class Clocks:
    """On the polymer's clock, a day counts for less where the polymer erodes more slowly.

    Trees cannot divide time by a rate, so without that clock they must learn each polymer's curve afresh.
    """

    mean_days: float
    sd_days: float
    slopes: Sequence[float] = ()
    """What a step of each of the default model's factors adds to log time. Empty where there is no polymer's clock."""
    usual_steps: Sequence[float] = ()
    """The training mean of each factor, which stands in for a gap."""

    @classmethod
    def fit(cls, recipes: pd.DataFrame, days: Floats, with_physics: bool) -> "Clocks":
        """For the training recipes, and the days of all their points. The slopes are expected ones, and not fitted."""
        mean_days = float(days.mean())
        sd_days = float(days.std() or 1)
        if not with_physics:
            return cls(mean_days, sd_days)
        usual_steps = pd.DataFrame(_steps(recipes)).mean().fillna(0)
        return cls(mean_days, sd_days, EXPECTED_SLOPES.tolist(), usual_steps.tolist())

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Clocks":
        """The reverse of `to_settings`."""
        mean_days, sd_days = settings["time_days"]
        return cls(mean_days, sd_days, **settings.get("polymer_clock", {}))

    def to_settings(self) -> dict[str, Any]:
        """For a model file's manifest."""
        polymer_clock = {"slopes": self.slopes, "usual_steps": self.usual_steps}
        return {"time_days": [self.mean_days, self.sd_days], "polymer_clock": polymer_clock}

    def readings(self, recipes: pd.DataFrame, rows: Ints, days: Floats) -> Floats:
        """(point, clock), for points that are each given by the row of their recipe and their day."""
        scaled_days = (days - self.mean_days) / self.sd_days
        if not self.slopes:
            return scaled_days[:, None]
        steps = _steps(recipes)
        log_stretch = np.where(np.isnan(steps), self.usual_steps, steps) @ self.slopes
        return np.column_stack([scaled_days, np.log(days + EARLIEST_DAYS) - log_stretch[rows]])


def _steps(recipes: pd.DataFrame) -> Floats:
    """Every polymer is taken for PLGA: the clock is only offered to the trees, which can do without it."""
    steps = factor_steps(recipes, np.ones(len(recipes), dtype=bool), numbers_of(recipes, "temperature_c"))
    # Unknown ends lie between the two kinds.
    steps[:, END_CAP] = np.nan_to_num(steps[:, END_CAP])
    return steps
