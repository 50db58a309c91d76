"""The published protein curves (Szlęk et al. 2013), whose file repeats its headers for three substances."""

from pathlib import Path

import pandas as pd

_SUBSTANCES = {"prot": range(1, 86), "plast": range(102, 200), "emuls": range(200, 300)}
_METHODS = {1: "W/O/W", 2: "S/O/W", 3: "S/O/O", 4: "spray-dried"}
# Sizes above this are nanoparticles' that were entered in nm.
NANOMETRES_ABOVE = 150
# The cross-validation fold of each formulation, in the file's order. Szlęk, the paper's first author, published
# these folds with the data, at github.com/jszlek/h2o_AutoML_Python (GPL-3). The paper's own are not published.
AUTHORS_FOLDS = (
    7, 9, 4, 6, 4, 1, 10, 9, 5, 8, 3, 4, 9, 6, 7, 10, 2, 5, 7, 6, 8, 1, 3, 9, 4, 9, 10, 10, 2, 5, 9, 3, 4, 2,
    2, 5, 8, 7, 6, 1, 10, 9, 8, 6, 8, 1, 2, 5, 3, 3, 6, 7, 7, 5, 1, 8, 10, 5, 10, 1, 8, 7, 6, 10, 3, 2, 4, 1,
)  # fmt: skip


def read_protein_set(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The formulations with all 299 inputs and a `study`, and the release table."""
    headers = pd.read_csv(path, sep="\t", header=None, nrows=1).iloc[0].tolist()
    for substance, columns in _SUBSTANCES.items():
        headers[columns.start : columns.stop] = [f"{substance}_{headers[at]}" for at in columns]
    repeats = pd.Series(headers).groupby(headers).cumcount()
    unique = [f"{name}_{repeat + 1}" if repeat else name for name, repeat in zip(headers, repeats, strict=True)]
    # The formulation's number comes first, and time and release last.
    inputs = unique[1:-2]
    points = pd.read_csv(path, sep="\t", header=0, names=["formulation", *inputs, "time_days", "release_pct"])
    points = points.astype({"formulation": str}).copy()
    recipes = points[["formulation", *inputs]].drop_duplicates("formulation", ignore_index=True)
    # The file names no sources. Its rows are in their order, and a source keeps its PVA grade and inner volume.
    process = recipes[["PVA_Mw", "Inner_phase_volume"]]
    studies = (process != process.shift()).any(axis=1).cumsum().astype(str)
    return recipes.assign(study=studies), points[["formulation", "time_days", "release_pct"]]


def inputs_at_hand(recipes: pd.DataFrame) -> pd.DataFrame:
    """Those inputs that a scientist has without a descriptor program, under the product's names."""
    size = recipes["Mean_part_size"]
    return pd.DataFrame(
        {
            "formulation": recipes["formulation"],
            "protein_kda": recipes["prot_Mass"] / 1000,
            "protein_pi": recipes["prot_pI"],
            "polymer_mw_kda": recipes["PLGA_Mw"] / 1000,
            "lactide_pct": 100 * recipes["La_to_Gly"] / (1 + recipes["La_to_Gly"]),
            "pva_pct": recipes["PVA_conc_outer_phase"],
            "encapsulation_pct": recipes["Encaps_rate"],
            "particle_size_um": size.where(size <= NANOMETRES_ABOVE, size / 1000),
            "medium_ph": recipes["diss_pH"],
            "method": recipes["Prod_method"].map(_METHODS),
            "study": recipes["study"],
        }
    )
