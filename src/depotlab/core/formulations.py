"""The columns of a formulations table: their meaning, units and possible values."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Quantity:
    """A numeric column. Values outside `low` to `high` are mistakes, not merely unusual."""

    label: str
    unit: str
    low: float
    high: float


QUANTITIES = {
    "drug_mw": Quantity("Drug molecular weight", "g/mol", 10, 2_000_000),
    "drug_tpsa": Quantity("Drug polar surface area", "Å²", 0, 1_000_000),
    "drug_logp": Quantity("Drug logP", "", -2_000, 100),
    "polymer_mw_kda": Quantity("Polymer weight", "kDa", 1, 500),
    "lactide_pct": Quantity("Lactide", "%", 0, 100),
    "drug_polymer_ratio": Quantity("Drug-to-polymer ratio", "w/w", 0, 20),
    "particle_size_um": Quantity("Particle size", "µm", 0.01, 5_000),
    "loading_pct": Quantity("Drug loading", "%", 0, 100),
    "encapsulation_pct": Quantity("Encapsulation", "%", 0, 130),
    "enhancer_pct": Quantity("Surfactant in the medium", "%", 0, 100),
    "temperature_c": Quantity("Test temperature", "°C", 0, 100),
    "medium_ph": Quantity("Medium pH", "", 0, 14),
    "storage_months": Quantity("Storage", "months", 0, 600),
    "protein_kda": Quantity("Protein mass", "kDa", 0.1, 1_000),
    "protein_pi": Quantity("Protein pI", "", 1, 14),
    "pva_pct": Quantity("PVA in the outer phase", "%", 0, 30),
}
TEXT_LABELS = {
    "formulation": "Formulation",
    "drug": "Drug",
    "smiles": "SMILES",
    "sequence": "Sequence",
    "polymer": "Polymer grade",
    "method": "Method",
    "end_cap": "End cap",
    "study": "Study",
    "status": "Status",
    "dosage_form": "Dosage form",
    "storage_condition": "Storage condition",
    "test_type": "Test type",
    "analyte": "Analyte",
    "measurements": "Your measurements",
}
DESCRIPTORS = ("drug_mw", "drug_tpsa", "drug_logp")
POLYMER_FIGURES = ("polymer_mw_kda", "lactide_pct", "end_cap")
DEPENDENTS = {
    "drug": ("smiles", *DESCRIPTORS),
    "smiles": DESCRIPTORS,
    "polymer": POLYMER_FIGURES,
    "drug_polymer_ratio": ("loading_pct",),
    "encapsulation_pct": ("loading_pct",),
}
"""For an input, the columns that follow from it, and so may no longer hold once it is changed."""
TOLERANCES = {"temperature_c": 1.0, "medium_ph": 0.25}
"""Tests that differ by no more than this count as alike."""
CONDITIONS = tuple(TOLERANCES)
"""Those that are read off an instrument, and that a header or a title may state."""
ALL_CONDITIONS = (*CONDITIONS, "enhancer_pct", "storage_months", "storage_condition", "test_type", "analyte")
"""The conditions that are known by name. A laboratory may have others."""
REAL_TIME = "real time"
ACCELERATED = "accelerated"
"""The values of `test_type`, which marks an accelerated test whatever made it quicker."""
USUAL_CONDITIONS: dict[str, Any] = {
    "temperature_c": 37.0,
    "medium_ph": 7.4,
    "storage_months": 0.0,
    "test_type": REAL_TIME,
}
"""What is meant where a table does not say."""
OUTCOMES = ("particle_size_um", "encapsulation_pct", "loading_pct")
"""Measured on a batch once it is made."""
IDENTIFIERS = ("formulation", "drug", "smiles", "sequence", "study")
"""Columns that name things. Every other column is an input to a model."""


def label_of(column: str) -> str:
    """A column's name for people, with its unit. A laboratory's own column keeps its name."""
    quantity = QUANTITIES.get(column)
    if quantity:
        return f"{quantity.label} ({quantity.unit})" if quantity.unit else quantity.label
    return TEXT_LABELS.get(column, column)
