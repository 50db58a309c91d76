"""The answer of a model with a few fixed outputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.result import Result, Summary


@dataclass(frozen=True, eq=False, repr=False)
class Values(Result):
    """Release at some outputs with a 90% band, or a class with its chance."""

    title: str
    names: tuple[str, ...]
    axis: str
    outputs: tuple[str | float, ...]
    values_pct: Floats
    """(formulation, output)"""
    band_pct: Floats | None
    """(formulation, lower or middle or upper, output); None for a class."""
    classes: tuple[str, str] | None
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """formulation, output or time_share, release_pct, lower_pct, upper_pct; or formulation, class, chance."""
        if self.band_pct is None:
            chance = self.values_pct[:, 0] / 100
            likelier = np.array(self.classes)[(chance > 0.5).astype(int)]
            return pd.DataFrame({"formulation": self.names, "class": likelier, f"{self.outputs[0]}_chance": chance})
        frame = pd.MultiIndex.from_product([self.names, self.outputs], names=["formulation", self.axis]).to_frame(False)
        lower = self.band_pct[:, 0].ravel()
        upper = self.band_pct[:, 2].ravel()
        return frame.assign(release_pct=self.values_pct.ravel(), lower_pct=lower, upper_pct=upper)

    def summary(self) -> Summary:
        lead = "Time runs from 0 to 1 over the study. For days, give its duration." if self.axis == "time_share" else ""
        return Summary(self.title, lead, {"Predicted": self.to_frame()}, self.notes)
