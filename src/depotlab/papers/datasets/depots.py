"""The published long-acting injectables (Bannigan et al. 2023), whose workbook has a row for each point."""

from pathlib import Path

import numpy as np
import pandas as pd

# A sphere's diameter in µm is this over its surface per volume in 1/mm.
SPHERE_UM_PER_MM = 6_000
# Nothing with less surface than this was a particle.
MIN_PARTICLE_SURFACE_PER_MM = 5


def read_depot_set(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The formulations and the release table. A `study` is one drug in one polymer, and can span papers."""
    points = pd.read_excel(path, engine="calamine")
    points["formulation"] = "B" + points["Experimental_index"].astype(str)
    batches = points.drop_duplicates("formulation", ignore_index=True)
    # "5-FU-PLGA" is the one drug whose code has a hyphen.
    polymers = batches["DP_Group"].str.replace(r"^(5-)?[^-]+-", "", regex=True)
    lactide_pct = 100 * batches["LA/GA"] / (1 + batches["LA/GA"])
    is_particle = batches["SA-V"] > MIN_PARTICLE_SURFACE_PER_MM
    recipes = pd.DataFrame(
        {
            "formulation": batches["formulation"],
            "study": batches["DP_Group"],
            "polymer": polymers,
            "drug_mw": batches["Drug_Mw"],
            "drug_tpsa": batches["Drug_TPSA"],
            "drug_logp": batches["Drug_LogP"],
            "polymer_mw_kda": batches["Polymer_MW"] / 1000,
            "lactide_pct": np.select([polymers == "PLGA", polymers == "PLA"], [lactide_pct, 100], np.nan),
            "drug_polymer_ratio": batches["Initial D/M ratio"],
            "loading_pct": 100 * batches["DLC"],
            "particle_size_um": (SPHERE_UM_PER_MM / batches["SA-V"]).where(is_particle),
            "enhancer_pct": batches["SE"],
            "surface_per_mm": batches["SA-V"],
            "crosslink_ratio": batches["CL Ratio"],
            "drug_melting_c": batches["Drug_Tm"],
            "drug_pka": batches["Drug_Pka"],
        }
    )
    release = {
        "formulation": points["formulation"],
        "time_days": points["Time"],
        "release_pct": 100 * points["Release"],
    }
    return recipes, pd.DataFrame(release)
