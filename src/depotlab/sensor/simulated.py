"""A simulated extrusion of the soft-sensor paper's shape. No extruder made these numbers."""

from itertools import product

import numpy as np
import pandas as pd

TARGETS = ("release_6h_pct", "release_96h_pct", "tensile_strength_mpa", "elongation_pct")
ROWS = 628


def simulated_extrusion(seed: int = 0, wavenumbers: int = 601, rows: int = ROWS) -> pd.DataFrame:
    """14 runs of spectra from 6100 to 6700 cm⁻¹, with nine process values and one result of each kind for a run."""
    rng = np.random.default_rng(seed)
    heat, screw, drug = np.array([*product((140, 150, 160), (6, 8), (10, 20)), (175, 6, 20), (175, 8, 20)], float).T
    crystal = 38 - 0.12 * (heat - 150) - 0.3 * (drug - 15) + rng.normal(0, 3.5, 14)
    # Each result has a part that neither the spectra nor the settings show.
    results = np.array(
        [
            8 + 0.7 * drug - 0.2 * crystal,
            30 + 1.5 * drug - 0.5 * crystal + 0.2 * (heat - 150),
            12 + 0.6 * crystal - 0.2 * drug,
            7 - 0.1 * crystal + 0.2 * screw,
        ]
    )
    results += rng.normal(0, 0.45, results.shape) * results.std(axis=1, keepdims=True)
    process = {f"zone{zone}_c": heat - 5 * abs(4 - zone) + rng.normal(0, 0.3, 14) for zone in range(1, 7)}
    process |= {"screw_hz": screw} | {f"melt{probe}_c": heat + 0.6 * screw + rng.normal(0, 1, 14) for probe in (1, 2)}

    axis = np.linspace(6100, 6700, wavenumbers)
    run = np.arange(rows) * 14 // rows
    centres = np.r_[6180, 6320, 6470, 6560, np.linspace(6100, 6700, 12)]
    bands = np.exp(-0.5 * ((axis - centres[:, None]) / np.r_[70, 30, 40, 25, [45] * 12][:, None]) ** 2)
    # A run has a fingerprint of its own, as probe fouling and moisture give it.
    heights = np.c_[np.ones(14), drug / 60, crystal / 120, heat / 1500, rng.normal(0, 0.012, (14, 12))][run]
    spectra = (heights + rng.normal(0, 0.002, heights.shape)) @ bands * rng.normal(1, 0.04, (rows, 1))
    spectra += rng.normal(0.3, 0.03, (rows, 1)) + rng.normal(0, 0.003, spectra.shape)
    about = pd.DataFrame(
        {"run": [f"simulated-{n + 1}" for n in range(14)], **process, **dict(zip(TARGETS, results, strict=True))}
    )
    columns = [f"{position:g} cm-1" for position in axis]
    return pd.concat(
        [about.round(2).iloc[run].reset_index(drop=True), pd.DataFrame(spectra.round(4), columns=columns)], axis=1
    )
