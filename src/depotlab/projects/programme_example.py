"""A SIMULATED development programme: a brief, and three rounds of batches from a made-up laboratory."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.columns import numbers_of
from depotlab.experiment import read_formulations

DAYS = np.array([0.25, 1, 3, 7, 10, 14, 21, 28, 35, 42, 56])
ROUND_BATCHES = 6
BRIEF = """\
drug = "risperidone"
batches = 6

[[window]]
day = 1
max_pct = 12

[[window]]
day = 14
min_pct = 25
max_pct = 50

[[window]]
day = 28
min_pct = 75

[[goal]]
column = "encapsulation_pct"
min = 80

[[goal]]
column = "particle_size_um"
min = 40
max = 80

[vary]
polymer = ["RG 502 H", "RG 503 H", "RG 504 H", "RG 653 H", "RG 753 S"]
drug_polymer_ratio = {min = 0.2, max = 0.6}
stir_rpm = {min = 400, max = 2000}
polymer_conc_pct = {min = 5, max = 25}
"""
# What design proposed in turn. They are written out, as another processor may break a near tie the other way.
_SETTINGS = ["polymer", "drug_polymer_ratio", "stir_rpm", "polymer_conc_pct"]
_PROPOSED = [
    ("RG 653 H", 0.212, 530, 11.7),
    ("RG 653 H", 0.46, 410, 22),
    ("RG 753 S", 0.37, 1500, 5.3),
    ("RG 504 H", 0.34, 790, 7.2),
    ("RG 504 H", 0.246, 1600, 16.8),
    ("RG 753 S", 0.52, 1150, 10.9),
    ("RG 653 H", 0.2, 980, 23),
    ("RG 504 H", 0.2, 960, 21),
    ("RG 653 H", 0.248, 1010, 25),
    ("RG 653 H", 0.2, 780, 24),
    ("RG 504 H", 0.32, 830, 23),
    ("RG 653 H", 0.2, 1450, 24),
    ("RG 653 H", 0.2, 980, 23),
    ("RG 653 H", 0.226, 1020, 25),
    ("RG 653 H", 0.2, 1160, 25),
    ("RG 504 H", 0.2, 930, 23),
    ("RG 504 H", 0.231, 830, 21),
    ("RG 504 H", 0.2, 940, 20),
]


def programme_tables() -> dict[str, pd.DataFrame]:
    """The recipes and the release of all batches so far after each round, by the names of their files."""
    names = [f"Next-{number + 1}" for number in range(len(_PROPOSED))]
    proposed = pd.DataFrame(_PROPOSED, names, _SETTINGS).reset_index(names="formulation").assign(drug="risperidone")
    rng = np.random.default_rng(0)
    rounds = []
    tables = {}
    for first in range(0, len(proposed), ROUND_BATCHES):
        rounds.append(_made(read_formulations(proposed[first : first + ROUND_BATCHES]), rng))
        recipes, release = (pd.concat(parts, ignore_index=True) for parts in zip(*rounds, strict=True))
        tables[f"simulated_round{len(rounds)}_recipes"] = recipes
        tables[f"simulated_round{len(rounds)}_release"] = release
    return tables


def _made(proposed: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stirring makes particles small, and a thick polymer solution keeps the drug in."""

    def times_usual(column: str, usual: float) -> Floats:
        return np.asarray(numbers_of(proposed, column) / usual)

    def scatter(log_sd: float) -> Floats:
        return rng.lognormal(0, log_sd, len(proposed))

    stirring = times_usual("stir_rpm", 900)
    thickness = times_usual("polymer_conc_pct", 12)
    ratio = times_usual("drug_polymer_ratio", 0.35)
    size_um = 45 * stirring**-0.8 * thickness**0.5 * scatter(0.05)
    encapsulation_pct = 100 / (1 + 0.4 * ratio**0.8 / thickness**1.1 * scatter(0.08))
    burst_pct = np.minimum(14 * ratio**0.7 * (45 / size_um) ** 0.6 / thickness**0.4 * scatter(0.06), 60)
    onset_days = 15 * times_usual("polymer_mw_kda", 30) ** 0.4 * times_usual("lactide_pct", 50) ** 1.3
    onset_days *= (size_um / 45) ** 0.15 * scatter(0.03)

    eroded = 1 - np.exp(-((DAYS / onset_days[:, None]) ** 3) - 0.02 * np.sqrt(DAYS))
    release_pct = burst_pct[:, None] * -np.expm1(-DAYS / 0.3) + (97 - burst_pct[:, None]) * eroded
    release_pct *= rng.normal(1, 0.012, release_pct.shape)
    made = proposed[["formulation", "drug", *_SETTINGS]].assign(
        particle_size_um=size_um.round(), encapsulation_pct=encapsulation_pct.round(1)
    )
    curves = {
        "formulation": np.repeat(proposed["formulation"].to_numpy(), len(DAYS)),
        "time_days": np.tile(DAYS, len(made)),
        "release_pct": release_pct.ravel().round(1),
    }
    return made, pd.DataFrame(curves)
