"""A proposal as it was made, with all that it was made from. It never changes once it is stored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.curves import Curve, curves_of
from depotlab.core.prediction import OUTCOME_COLUMNS, Evidence, Prediction
from depotlab.core.spread import Spread
from depotlab.design import Design, read_brief
from depotlab.projects.stored_tables import columns_of, table_of


@dataclass(frozen=True, eq=False)
class Proposal:
    """`recipes` and `release` are the batches that it learned from, as they were on that date."""

    design: Design
    made_on: str
    brief_name: str
    brief: Mapping[str, Any]
    model_name: str
    seed: int
    version: str
    """Of depotlab."""
    recipes: pd.DataFrame | None
    release: pd.DataFrame | None

    def to_json(self) -> dict[str, Any]:
        """In plain values. The predictions are kept themselves, so that they outlive their model."""
        design = self.design
        prediction = self.design.prediction
        about = {
            name: getattr(self, name) for name in ("made_on", "brief_name", "brief", "model_name", "seed", "version")
        }
        return {
            **about,
            "recipes": None if self.recipes is None else columns_of(self.recipes),
            "release": None if self.release is None else columns_of(self.release),
            "proposed": columns_of(design.recipes),
            "is_screening": design.is_screening,
            "reasons": design.reasons,
            "demand_chances": design.demand_chances.tolist(),
            "chances_without": design.chances_without.tolist(),
            "advice": columns_of(design.batches),
            "notes": design.notes,
            "times_days": prediction.times_days.tolist(),
            "grid_days": prediction.spread.grid_days.tolist(),
            "quantiles_pct": prediction.spread.quantiles_pct.tolist(),
            "evidence": [asdict(item) for item in prediction.evidence],
            "outcomes": columns_of(prediction.outcomes),
            "curves_beside": list(prediction.measured),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Proposal":
        """The reverse of `to_json`."""
        release = None if stored["release"] is None else table_of(stored["release"])
        curves: dict[str, Curve] = {} if release is None else curves_of(release)
        proposed = table_of(stored["proposed"])
        prediction = Prediction(
            names=tuple(proposed["formulation"]),
            times_days=np.array(stored["times_days"]),
            spread=Spread(np.array(stored["grid_days"]), np.array(stored["quantiles_pct"])),
            evidence=tuple(Evidence(**item) for item in stored["evidence"]),
            measured={name: curves[name] for name in stored["curves_beside"] if name in curves},
            outcomes=table_of(stored["outcomes"])[OUTCOME_COLUMNS],
        )
        design = Design(
            target=read_brief(stored["brief"]).target(curves),
            recipes=proposed,
            is_screening=stored["is_screening"],
            reasons=tuple(stored["reasons"]),
            prediction=prediction,
            demand_chances=np.array(stored["demand_chances"]),
            chances_without=np.array(stored["chances_without"]),
            batches=table_of(stored["advice"]).astype({"pass_probability": float}),
            notes=tuple(stored["notes"]),
        )
        return cls(
            design=design,
            made_on=stored["made_on"],
            brief_name=stored["brief_name"],
            brief=stored["brief"],
            model_name=stored["model_name"],
            seed=stored["seed"],
            version=stored["version"],
            recipes=None if stored["recipes"] is None else table_of(stored["recipes"]),
            release=release,
        )
