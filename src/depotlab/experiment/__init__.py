"""One description of what was made, set and measured. Every job takes it, and none looks at a header.

reading, writing         files or DataFrames to an `Experiment`, and back
roles, forms, statuses   what the tables leave unsaid
derived, descriptors     figures that follow from others
usual                    one curve of a batch, for a job that needs one
observations             all of it as one flat table, for a model
"""

from depotlab.experiment.columns import Column
from depotlab.experiment.experiment import Experiment
from depotlab.experiment.reading import Data, experiment_of, read, read_experiment, read_formulations
from depotlab.experiment.understood import Understood

__all__ = [
    "Column",
    "Data",
    "Experiment",
    "Understood",
    "experiment_of",
    "read",
    "read_experiment",
    "read_formulations",
]
