"""What a reader must know before trusting a prediction."""

from collections import defaultdict
from collections.abc import Iterator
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
from depotlab.model.default.laboratory import Laboratory
from depotlab.model.default.physics import END_CAP, FACTORS, TEMPERATURE
from depotlab.model.default.posterior import Posterior
from depotlab.model.default.recipes import Recipes
from depotlab.model.input_notes import input_notes

if TYPE_CHECKING:
    from depotlab.model.default.model import Model

SALT_DAYS = np.array([1.0, 3, 7, 14, 28])
MAX_SALTS = 20
FALLING_PCT = 10


def all_notes(model: "Model", observations: Observations, posterior: Posterior, is_unknown: Bools) -> tuple[str, ...]:
    """The gravest come first. `is_unknown` marks the rows that get no curve."""
    recipes = observations.table.iloc[: observations.asked]
    notes = [no_curve_note(model, observations, is_unknown)] if is_unknown.any() else []
    notes += observations.notes_with_further_curves
    notes += _point_notes(observations, posterior)
    notes += _protein_notes(model, recipes)
    notes += _teaching_notes(observations, posterior)
    notes += _untried_notes(observations, posterior)
    notes += _table_notes(observations)
    notes += _test_notes(observations, posterior)

    by_trees = posterior.recipes.is_known_polymer
    if (~by_trees & ~is_unknown).any():
        notes.append(
            f"This model knows {listed(model.scope.polymer_families)} only, so your measurements alone speak for "
            f"{listed(recipes['formulation'][~by_trees & ~is_unknown].tolist())}."
        )
    if by_trees.any() and len(recipes.columns.difference(["formulation", "study", "dosage_form"])):
        records = set(recipes.columns) - set(observations.inputs)
        accounted_for = {
            *FACTORS,
            *CONDITIONS,
            *records,
            *(name for lab in posterior.laboratories for name in lab.sampled.columns.stated()),
            *(name for lab, _ in _taught(posterior) for name in lab.batches.columns.stated()),
        }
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


def _point_notes(observations: Observations, posterior: Posterior) -> list[str]:
    given = {
        name: points
        for laboratory in posterior.laboratories
        for name, points in zip(laboratory.sampled.names, laboratory.curves, strict=True)
        if name in observations.curves
    }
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


def _teaching_notes(observations: Observations, posterior: Posterior) -> list[str]:
    """Which batches the curves and the outcomes rest on."""
    sampled: set[str] = set()
    unsampled: set[str] = set()
    varied: set[str] = set()
    for laboratory, recipes in _taught(posterior):
        batches = laboratory.batches
        sampled |= observations.curves.keys() & set(laboratory.sampled.names)
        varied |= {name for name, values in laboratory.sampled.columns.stated().items() if np.ptp(values)}
        is_lacking = any(np.isnan(recipes.columns.column(name)).any() for name in laboratory.outcomes.measured)
        if is_lacking or batches.is_failed.any():
            unsampled |= set(batches.names) - set(laboratory.sampled.names)
    notes = []
    if sampled:
        form = main_form(observations.table["dosage_form"])
        used = [form.label(name) for name in ("drug", *observations.inputs) if name in varied]
        columns = f", which differ in: {listed(used, 20)}" if used else ""
        notes.append(f"Learned from {len(sampled):,} of your measured batches{columns}.")
    if unsampled:
        notes.append(f"Batches that have no curve ({len(unsampled):,}) count towards what is expected of a batch.")
    return notes


def _untried_notes(observations: Observations, posterior: Posterior) -> list[str]:
    """What the batches with a curve cannot tell."""
    untried: dict[str, list[str]] = defaultdict(list)
    lacks_end_caps = False
    for laboratory, recipes in _taught(posterior):
        for name, values in laboratory.sampled.columns.stated().items():
            asked = recipes.columns.column(name)
            if not np.ptp(values) and name not in (*FACTORS, *CONDITIONS, *DESCRIPTORS, *laboratory.outcomes.measured):
                untried[name] += recipes.names[~np.isnan(asked) & (asked != values[0])].tolist()
        if laboratory.points and np.isnan(laboratory.sampled.steps[:, END_CAP]).all():
            lacks_end_caps |= not np.isnan(recipes.steps[:, END_CAP]).all()
    form = main_form(observations.table["dosage_form"])
    notes = [
        f"{form.label(name)} is untried for {listed(who)}. Your measured batches all have one other value, so its "
        "effect is unknown and the band is wider."
        for name, who in untried.items()
        if who
    ]
    if lacks_end_caps:
        notes.append(
            "Your measured batches state no end cap, so they may be acid or ester, and the band allows for both. "
            "Enter their end caps or their grades."
        )
    return notes


def _taught(posterior: Posterior) -> Iterator[tuple[Laboratory, Recipes]]:
    """Each laboratory in which one batch learns from another, with the recipes that were asked of it."""
    for number, laboratory in enumerate(posterior.laboratories):
        recipes = posterior.recipes.take(np.flatnonzero(posterior.laboratory_of_row == number))
        if len(laboratory.batches) and len({*recipes.names, *laboratory.batches.names}) > 1:
            yield laboratory, recipes


def _table_notes(observations: Observations) -> list[str]:
    notes = []
    records = [key for key in observations.keys(Role.RECORD) if key not in (*observations.inputs, "status")]
    if records:
        notes.append(f"Taken as records, and not as inputs, unless you ask to use them: {listed(records, 12)}.")
    if observations.recipeless:
        several = "study" in observations.table and observations.table["study"].nunique() > 1
        fate = (
            "their study is unknown, so they inform only rows with none" if several else "they count as other batches"
        )
        notes.append(f"Measured with no recipe: {listed(observations.recipeless)}; {fate}.")
    return notes


def _test_notes(observations: Observations, posterior: Posterior) -> list[str]:
    notes = []
    names = np.array(observations.names[: observations.asked])
    recipes = posterior.recipes
    is_learned = np.zeros(observations.asked, bool)
    is_assumed = recipes.degrees_outside > TOLERANCES["temperature_c"]
    for number, laboratory in enumerate(posterior.laboratories):
        if laboratory.points:
            rows = posterior.laboratory_of_row == number
            theirs = laboratory.sampled.steps[:, TEMPERATURE]
            is_learned[rows] = np.ptp(theirs) > TOLERANCES["temperature_c"]
            is_assumed[rows] = np.abs(recipes.steps[rows, TEMPERATURE] - theirs[0]) > TOLERANCES["temperature_c"]
    if is_learned.any():
        notes.append("Tests at different temperatures count for each other, by how much heat sped your batches up.")
    if (is_assumed & ~is_learned).any():
        notes.append(
            f"For {listed(names[is_assumed & ~is_learned])}, the effect of the test's temperature is the usual one "
            "for PLGA, about 2.6 times as fast for 8 °C more, and the band is wider. Test two or three recipes at "
            "both temperatures to measure your own."
        )
    other_ph = recipes.ph_outside > TOLERANCES["medium_ph"]
    if other_ph.any():
        notes.append(
            f"medium_ph is outside the training conditions for {listed(names[other_ph])}. The band is wider and has "
            "no held-out error. Batches count for less, the further their pH is from a recipe's."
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
