"""The model card's figures: python run.py bench accuracy [--seeds 0,1,2] [--without COMPONENT] [--only NAMES]

The published data sets are read from the folder in DEPOTLAB_TEST_DATA.
"""

import argparse
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import referee
import series
import virtual_lab
from depotlab.model.default.constants import Constants, Slope
from depotlab.model.gaussian_process import Hyperprior
from timing import DATA

from depotlab.experiment.training_set import read_training_set
from depotlab.model.default.model import Model
from depotlab.papers.datasets.published import load_published
from depotlab.papers.shipping import new_plga_curves

BENCHMARKS = {"referee": referee, "series": series, "virtual_lab": virtual_lab}
NEVER = 1e-9
COMPONENTS = {
    "physics": {"slopes": dict.fromkeys(Constants().slopes, Slope(0, NEVER))},
    "like-polymers": {"unlike_polymer_weight": 1e6},
    "laboratory-slopes": {"laboratory_slopes": False},
    "relevance": {"hyperprior": Hyperprior(rounds=0)},
    "curvature": {"hyperprior": Hyperprior(curved=0)},
    "surface": {"hyperprior": Hyperprior(surface=0)},
    "prior-pull": {"prior_pull": 0},
    "new-polymer-pull": {"new_polymer_pull": 0},
    "like-drugs": {"like_drug_pct": 0},
    "analogue-recipes": {"recipe_weight_power": 0, "analogue_unlike_weight": 1e6},
    "any-system": {"analogue_log_stretch": 0, "incomplete_weight": 0},
    "own-pace": {"own_pace": False},
    "early-release": {"early_release_column": False},
}
"""The changes to the constants that switch each component off."""


@dataclass(frozen=True)
class Product:
    """The default model with some constants, as the benchmarks use it."""

    constants: Constants
    with_support: bool
    with_bands: bool

    def train(self, formulations, release):
        data = read_training_set(formulations, release)
        supporting = None
        if self.with_support:
            # Curves that may share a paper with any published one stay out, so none can stand in for a held-out one.
            offered = read_training_set(*load_published("bannigan2023", DATA / "bannigan2023" / "Dataset_17_feat.xlsx"))
            supporting = new_plga_curves(offered, published())
        scores = None if self.with_bands else ()
        return Model.fit(data, constants=self.constants, supporting=supporting, scores=scores)

    def without_support(self):
        return replace(self, with_support=False)

    @cached_property
    def shipped(self):
        return self.train(referee.DATA / "formulations.csv", referee.DATA / "release.csv")

    def predict(self, formulations, times_days, measured):
        return self.shipped.predict(formulations, times_days, measured)


def published():
    return read_training_set(referee.DATA / "formulations.csv", referee.DATA / "release.csv")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", default="0,1,2", help="each chooses the folds and the simulated laboratories")
    parser.add_argument("--only", default=",".join(BENCHMARKS), help="some of: %(default)s")
    parser.add_argument("--without", action="append", default=[], choices=[*COMPONENTS, "supporting-curves"])
    parser.add_argument("--quick", action="store_true", help="leave the bands uncalibrated; the errors are the same")
    options = parser.parse_args(arguments)

    changes = {key: value for name in options.without for key, value in COMPONENTS.get(name, {}).items()}
    product = Product(Constants(**changes), "supporting-curves" not in options.without, not options.quick)
    warnings.simplefilter("ignore")
    for name in options.only.split(","):
        tables = [BENCHMARKS[name].run(product, int(seed)) for seed in options.seeds.split(",")]
        mean = pd.concat(tables).groupby(level=0, sort=False).mean()
        print(f"{name}\n{mean.round(3).to_string(na_rep='')}\n", flush=True)
