"""The default model alone, on tables that are read already: fitting a laboratory, and then asking it."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
from inputs import DAYS, laboratory
from timing import time_call

import depotlab
from depotlab.core.formulations import OUTCOMES
from depotlab.experiment import experiment_of
from depotlab.experiment.observations import Observations
from depotlab.model.default import kept


def asking(count, asked):
    """A call that gives the bands of `asked` new recipes, which lack their outcomes, from `count` measured batches."""
    recipes, release = laboratory(count)
    new = laboratory(asked, seed=1)[0].drop(columns=list(OUTCOMES))
    new["formulation"] = "New " + new.formulation
    observations = Observations.of(experiment_of(pd.concat([new, recipes]), release))
    observations = replace(observations, asked=asked)
    model = depotlab.load_model()
    return lambda: np.array(model.posterior(observations).band(DAYS))


def afresh(call):
    kept.forget()
    call()


def main():
    print("| Job | Time | Peak of its own memory |\n|---|---|---|")
    for count in (30, 200, 1_000):
        call = asking(count, 1)
        tracemalloc.start()
        afresh(call)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"| Fit {count:,} batches | {time_call(lambda call=call: afresh(call))} | {peak_mb:.0f} MB |")
    for asked in (1, 10_000):
        call = asking(30, asked)
        print(f"| Ask that fit of 30 for {asked:,} | {time_call(call)} | |")
