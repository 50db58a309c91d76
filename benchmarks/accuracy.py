"""The model card's figures: python run.py bench accuracy [--seeds 0,1,2] [--only NAMES]

The published data sets are read from the folder in DEPOTLAB_TEST_DATA. A model that is trained here has only the
training fold's curves. The other benchmarks ask the shipped model.
"""

import argparse
import warnings

import experiments
import pandas as pd
import referee
import running
import series
import virtual_lab

import depotlab

BENCHMARKS = {module.__name__: module for module in (referee, series, virtual_lab, running, experiments)}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", default="0", help="each chooses the folds and the simulated laboratories")
    parser.add_argument("--only", default=",".join(BENCHMARKS), help="some of: %(default)s")
    options = parser.parse_args(arguments)
    warnings.simplefilter("ignore")
    for name in options.only.split(","):
        tables = [BENCHMARKS[name].run(depotlab, int(seed)) for seed in options.seeds.split(",")]
        mean = pd.concat(tables).groupby(level=0, sort=False).mean()
        print(f"{name}\n{mean.round(3).to_string(na_rep='')}\n", flush=True)
