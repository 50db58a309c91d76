"""The learners of release point by point, with the settings that they start from."""

from depotlab.core.learning.learner import Learner
from depotlab.papers.learners.blend import Blend
from depotlab.papers.learners.fuzzy import NeuroFuzzy
from depotlab.papers.learners.perceptrons import Perceptron

# Not in the paper, and not the default: it helps on the published proteins, and costs on some other tables.
SPARSE_TABLE_JITTER = 0.3
_POINTS = {"selection": "auto", "noise": 0.0, "steps": 1000}
_NETWORK = {**_POINTS, "activation": "tanh", "scale_output": True, "decay": 0.1, "jitter": 0.0}
# The sizes are those of the paper's best networks.
_MONOTONE = {**_NETWORK, "hidden": (8, 6), "members": 20, "bagged": True, "monotone": True}
_PLAIN = {**_NETWORK, "hidden": (60, 20, 8), "members": 1, "bagged": False, "monotone": False, "noise": 0.05}
LEARNERS: dict[str, Learner] = {
    "mlp": Perceptron(_PLAIN),
    "monotone-mlp": Perceptron(_MONOTONE),
    "neuro-fuzzy": NeuroFuzzy({**_POINTS, "rules": 30, "noise": 0.05}),
    "blend": Blend(_MONOTONE),
}
