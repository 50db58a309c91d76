"""What a reader must know before trusting a prediction."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of, parent_of
from depotlab.core.arrays import Bools
from depotlab.core.columns import Role
from depotlab.core.formulations import CONDITIONS, DESCRIPTORS, TOLERANCES
from depotlab.core.result import cell_text, listed
from depotlab.experiment.drugs import PROTEIN_MW, masses_g_per_mol
from depotlab.experiment.forms import main_form
from depotlab.experiment.observations import Observations
from depotlab.model.default.physics import FACTORS, TEMPERATURE
from depotlab.model.default.siblings import MAX_SIBLINGS, Group
from depotlab.model.input_notes import input_notes

if TYPE_CHECKING:
    from depotlab.model.default.model import Model, Working

SALT_DAYS = np.array([1.0, 3, 7, 14, 28])
MAX_SALTS = 20
FALLING_PCT = 10


def all_notes(model: "Model", observations: Observations, working: "Working", is_unknown: Bools) -> tuple[str, ...]:
    """The gravest come first. `is_unknown` marks the rows that get no curve."""
    recipes = observations.table.iloc[: observations.asked]
    notes = [no_curve_note(model, observations, is_unknown)] if is_unknown.any() else []
    notes += observations.notes_with_further_curves
    notes += _point_notes(observations, working)
    notes += _protein_notes(model, recipes)
    notes += _laboratory_notes(observations, working)
    notes += _test_notes(observations, working)

    by_trees = working.recipes.is_known_polymer[: observations.asked]
    if (~by_trees & ~is_unknown).any():
        notes.append(
            f"This model knows {listed(model.scope.polymer_families)} only, so your measurements alone speak for "
            f"{listed(recipes['formulation'][~by_trees & ~is_unknown].tolist())}."
        )
    if by_trees.any() and len(recipes.columns.difference(["formulation", "study", "dosage_form"])):
        records = set(recipes.columns) - set(working.inputs)
        accounted_for = {*FACTORS, *CONDITIONS, *records, *working.answer.columns_used, *working.answer.outcomes}
        if observations.curves.keys() >= set(recipes["formulation"]):
            # Each batch's own curve speaks for its settings.
            accounted_for |= {key for key in map(str, recipes) if recipes[key].nunique() > 1}
        notes += input_notes(recipes if by_trees.all() else recipes[by_trees], model.encoder, accounted_for)
    return (*notes, *_salt_notes(model, recipes))


def no_curve_note(model: "Model", observations: Observations, is_unknown: Bools) -> str:
    """Why some rows get no curve, and what to measure."""
    rows = observations.table.iloc[: observations.asked][is_unknown].reindex(columns=["formulation", "polymer"])
    polymers = listed(rows["polymer"].fillna("PLGA").unique())
    return (
        f"There is no curve for {listed(rows['formulation'].tolist())}: this model knows "
        f"{listed(model.scope.polymer_families)} only, and no batch of {polymers} is measured. Measure one on days "
        "1, 3, 7 and 14, and give it as measured release. From about four batches on, the effect of each of your "
        "columns is learned too."
    )


def _point_notes(observations: Observations, working: "Working") -> list[str]:
    names = observations.names
    given = {names[row]: points for row, points in working.points.items() if row < len(names)}
    odd = [
        f"{name} on day {cell_text(point.time_days)} ({cell_text(point.release_pct)}%)"
        for name, points in given.items()
        for point in points.set_aside
    ]
    falling = [
        f"{name} ({points.fall_pct:.0f} points)" for name, points in given.items() if points.fall_pct > FALLING_PCT
    ]
    notes = []
    if odd:
        notes.append(f"Set aside, as far out of line with the points either side: {listed(odd, 12)}. Check for a typo.")
    if falling:
        notes.append(
            f"Measured release falls from its peak for {listed(falling)}, as when a drug degrades in the medium. "
            "A predicted curve cannot fall, so its band takes in both the peak and the last point."
        )
    return notes


def _laboratory_notes(observations: Observations, working: "Working") -> list[str]:
    notes = []
    groups = working.answer.groups
    siblings = np.unique(np.concatenate([[], *(group.siblings for group in groups)]))
    given_count = np.count_nonzero(siblings < len(observations.table))
    if given_count:
        form = main_form(observations.table["dosage_form"])
        used = [form.label(name) for name in working.inputs if name in working.answer.columns_used]
        columns = f", which differ in: {listed(used, 20)}" if used else ""
        notes.append(f"Learned from {given_count:,} of your measured batches{columns}.")
    if given_count and _only_new_recipes_state_end_caps(observations.table, groups):
        notes.append(
            "Your measured batches state no end cap, so they are taken to lie halfway between acid and ester. Give "
            "their end caps or their grades, as that moves the curves."
        )
    if any(len(group.siblings) >= MAX_SIBLINGS for group in groups):
        notes.append(
            f"A recipe learns from at most {MAX_SIBLINGS} batches: its own drug's first, then the last in the table."
        )
    records = [key for key in observations.keys(Role.RECORD) if key not in (*working.inputs, "status")]
    if records:
        notes.append(f"Taken as records, and not as inputs, unless you ask to use them: {listed(records, 12)}.")
    if observations.recipeless:
        several = "study" in observations.table and observations.table["study"].nunique() > 1
        fate = (
            "their study is unknown, so they inform only rows with none" if several else "they count as other batches"
        )
        notes.append(f"Measured with no recipe: {listed(observations.recipeless)}; {fate}.")
    return notes


def _only_new_recipes_state_end_caps(table: pd.DataFrame, groups: Sequence[Group]) -> bool:
    stating = np.flatnonzero(table["end_cap"].notna()) if "end_cap" in table else np.zeros(0, int)
    for group in groups:
        given_siblings = group.siblings[group.siblings < len(table)]
        if len(given_siblings) and np.isin(group.rows, stating).any() and not np.isin(given_siblings, stating).any():
            return True
    return False


def _test_notes(observations: Observations, working: "Working") -> list[str]:
    notes = []
    names = np.array(observations.names[: observations.asked])
    recipes = working.recipes
    temperatures = recipes.steps[:, TEMPERATURE]
    is_learned = np.zeros(observations.asked, bool)
    is_assumed = recipes.degrees_outside[: observations.asked] > TOLERANCES["temperature_c"]
    is_assumed[[row for row in working.points if row < observations.asked]] = False
    for group in working.answer.groups:
        theirs = temperatures[group.siblings]
        is_learned[group.rows] = np.ptp(theirs) > TOLERANCES["temperature_c"]
        is_assumed[group.rows] = np.abs(temperatures[group.rows] - theirs[0]) > TOLERANCES["temperature_c"]
    if is_learned.any():
        notes.append("Tests at different temperatures count for each other, by how much heat sped your batches up.")
    if (is_assumed & ~is_learned).any():
        notes.append(
            f"For {listed(names[is_assumed & ~is_learned])}, the effect of the test's temperature is the usual one "
            "for PLGA, about 2.6 times as fast for 8 °C more, and the band is wider. Test two or three recipes at "
            "both temperatures to measure your own."
        )
    other_ph = recipes.ph_outside[: observations.asked] > TOLERANCES["medium_ph"]
    if other_ph.any():
        notes.append(
            f"medium_ph is outside the training conditions for {listed(names[other_ph])}. The band is wider and has "
            "no held-out error; only batches tested at a like pH count."
        )
    return notes


def _protein_notes(model: "Model", recipes: pd.DataFrame) -> list[str]:
    heaviest = [item.high for item in model.encoder.inputs if item.name == "drug_mw" and hasattr(item, "high")]
    if not heaviest or heaviest[0] > PROTEIN_MW:
        return []
    proteins = masses_g_per_mol(recipes) > PROTEIN_MW
    if not proteins.any():
        return []
    who = listed(recipes["formulation"][proteins].tolist())
    return [f"This model knows small molecules and peptides only. For {who}, use the protein model (--model protein)."]


def _salt_notes(model: "Model", recipes: pd.DataFrame) -> list[str]:
    """Say how much it matters that a salt's descriptors include its counter-ion, as the training data's did."""
    if "smiles" not in recipes or not set(DESCRIPTORS) & set(model.encoder.names):
        return []
    rows = [row for row, smiles in enumerate(recipes["smiles"].tolist()) if isinstance(smiles, str) and "." in smiles]
    if not rows:
        return []
    salts = recipes.iloc[rows].drop_duplicates("smiles").head(MAX_SALTS)
    bases = salts.copy()
    bases[list(DESCRIPTORS)] = np.array([descriptors_of(parent_of(smiles)) for smiles in salts["smiles"]])
    as_salt, as_base = np.split(model.recipe_release_pct(pd.concat([salts, bases]), SALT_DAYS), 2)
    gaps = np.abs(as_salt - as_base).max(axis=1)
    found = [f"{name} ({gap:.0f})" for name, gap in zip(salts["formulation"], gaps, strict=True)]
    return [
        "A salt or hydrate is described with its counter-ion, as in training. As the free form, the curve from the "
        f"recipe alone would move by up to this many points: {listed(found)}."
    ]
