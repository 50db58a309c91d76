"""A project stores what was set or measured. Other figures follow from those."""

import pandas as pd
import pytest

from depotlab.core.columns import Role
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, TEXT_LABELS
from depotlab.design import read_brief
from depotlab.experiment import Experiment, read
from depotlab.projects import Project, rounds
from depotlab.projects.adding import with_experiment, with_tables
from depotlab.projects.editing import RowEdit, edited
from depotlab.projects.examples import example_project
from depotlab.projects.project import Basis
from depotlab.projects.recipe_changes import with_figures
from depotlab.projects.sheets import label_in, sheet_of
from depotlab.projects.trainings import without_columns
from depotlab.projects.trials import Trial
from depotlab.tables import Source

EMPTY = Project(1, "Lab")
WEIGHED = {"formulation": ["A"], "Drug (mg)": 100, "Polymer (mg)": 400, "IV (dL/g)": 0.16, "Glycolide (%)": 50}


def project_of(recipes):
    return with_tables(EMPTY, pd.DataFrame(recipes))


def typed(project, cells, row=0):
    return edited(project, "recipes", [RowEdit(cells, row)]).project


@pytest.mark.parametrize(
    ("recipes", "cells", "figure", "expected"),
    [
        (WEIGHED, {"IV (dL/g)": "0.61"}, "polymer_mw_kda", 54),
        (WEIGHED, {"Drug (mg)": "200"}, "drug_polymer_ratio", 0.5),
        (WEIGHED, {"Polymer (mg)": "1000"}, "drug_polymer_ratio", 0.1),
        (WEIGHED, {"Glycolide (%)": "25"}, "lactide_pct", 75),
        ({**WEIGHED, "EE (%)": 80}, {"Drug (mg)": "400"}, "loading_pct", 40),
        (
            {"Batch": ["A"], "Theoretical loading (%)": 30},
            {"Theoretical loading (%)": "20"},
            "drug_polymer_ratio",
            0.25,
        ),
        ({"Batch": ["A"], "Polymer": "RG 502 H"}, {"polymer": "RG 503 H"}, "polymer_mw_kda", 31),
    ],
)
def test_a_figure_follows_its_source_unless_it_is_given(recipes, cells, figure, expected):
    project = project_of(recipes)
    corrected = typed(project, cells)
    assert (corrected.figures[figure][0], figure in corrected.recipes) == (pytest.approx(expected), False)
    assert figure in sheet_of(corrected, "recipes").rows[0].derived
    given = typed(typed(project, {figure: "15"}), {key: text for key, text in cells.items() if key != "polymer"})
    assert given.figures[figure][0] == 15
    assert figure not in sheet_of(given, "recipes").rows[0].derived
    assert typed(typed(corrected, {figure: "15"}), {figure: ""}).figures[figure][0] == pytest.approx(expected)


def test_figures_that_come_back_as_they_were_shown_stay_derived():
    project = project_of(WEIGHED)
    sheet = sheet_of(project, "recipes")
    pasted = typed(project, {**dict(zip(sheet.columns, sheet.rows[0].cells, strict=True)), "IV (dL/g)": "0.61"})
    sent = with_tables(project, project.figures.assign(**{"IV (dL/g)": 0.61}))
    assert [each.figures.polymer_mw_kda[0] for each in (pasted, sent)] == [54, 54]


def test_a_lots_own_weight_goes_with_its_polymer():
    project = project_of({"Batch": ["A"], "Polymer": "RG 502 H", "Mw (kDa)": 15})
    result = edited(project, "recipes", [RowEdit({"polymer": "RG 503 H"}, 0)])
    assert "Polymer weight (kDa) is now 31." in result.notes
    for after in (result.project, with_tables(project, pd.DataFrame({"Batch": ["A"], "Polymer": "RG 503 H"}))):
        assert (after.figures.polymer_mw_kda[0], "polymer_mw_kda" in after.recipes) == (31, False)


def test_a_trial_follows_a_moved_source_and_drops_the_sources_of_a_moved_figure(model):
    project = project_of({**WEIGHED, "EE (%)": 80, "Loading (%)": 15})

    def recipe(*edits):
        return with_figures(Trial("A", edits).recipe(project, model))

    assert recipe(("IV (dL/g)", 0.61))["polymer_mw_kda"] == 54
    assert recipe(("Drug (mg)", 400))["loading_pct"] == pytest.approx(15 * 0.5 / 0.2)
    assert "Drug (mg)" not in recipe(("drug_polymer_ratio", 1))
    assert recipe(("polymer", "RG 756 S"))["lactide_pct"] == 75


def test_a_saved_copy_is_planned_and_has_only_the_settings(model):
    made = {"Size (µm)": 60, "EE (%)": 80, "Yield (%)": 70, "Operator": "AK", "Status": "failed"}
    project = project_of({**WEIGHED, "Stirring (rpm)": 900, **made})
    copy = Trial("A", [("Stirring (rpm)", 500)], "B").saved_as_batch(project, model).project
    assert copy.recipe("B") == {**WEIGHED, "formulation": "B", "Stirring (rpm)": 500, "status": "planned"}
    assert typed(copy, {"particle_size_um": "70"}, row=1).experiment.statuses.tolist() == ["failed", "made"]


@pytest.mark.parametrize(("example", "is_size_set"), [("risperidone", True), ("programme", False)])
def test_a_round_keeps_its_settings_and_its_proposal_the_aims(model, example, is_size_set):
    project = example_project(EMPTY, example)
    proposal = rounds.propose(project, "Brief", next(iter(project.briefs.values())), Basis(), model, "default")
    after = rounds.with_round(project, 1, proposal).project
    names = proposal.design.recipes.formulation
    stored = after.experiment.only(names).batches.dropna(axis=1, how="all")
    assert set(stored.status) == {"planned"}
    assert {"loading_pct", "encapsulation_pct", "smiles", "drug_mw"}.isdisjoint(stored)
    # A repeat of a batch that names no grade has only its polymer's figures.
    assert stored.reindex(columns=["polymer", "lactide_pct"]).count(axis=1).eq(1).all()
    assert ("particle_size_um" in stored) == is_size_set
    assert after.figures.polymer_mw_kda.tail(len(names)).tolist() == proposal.design.recipes.polymer_mw_kda.tolist()
    assert all(after.experiment.role_of(key) == column.role for key, column in project.experiment.columns.items())


def test_a_proposed_rod_stores_its_loading_and_not_the_rounded_ratio(model, simulated):
    folder = simulated / "cases" / "meaning" / "rod"
    project = with_tables(EMPTY, folder / "rodrec.csv", folder / "rodrel.csv")
    brief = read_brief(folder / "rod.toml").model_dump(exclude_unset=True)
    after = rounds.with_round(project, 1, rounds.propose(project, "Rod", brief, Basis(), model, "default")).project
    assert ("drug_polymer_ratio" in after.recipes, after.recipes.loading_pct.hasnans) == (False, False)
    assert label_in(after, "particle_size_um") == "Diameter (µm)"


def test_a_figure_that_is_not_to_be_trained_on_is_not_worked_out_again():
    recipes = without_columns(project_of(WEIGHED).experiment, ["polymer_mw_kda", "Glycolide (%)"]).recipes
    assert ("polymer_mw_kda" in recipes, recipes.lactide_pct[0]) == (False, 50)


TEXTS = {
    "drug": "risperidone",
    "smiles": "CCO",
    "sequence": "ACDEFGHIKL",
    "polymer": "RG 503 H",
    "method": "O/W",
    "end_cap": "acid",
    "study": "S",
    "status": "made",
    "dosage_form": "rod",
    "storage_condition": "25C/60RH",
    "test_type": "accelerated",
    "analyte": "parent",
}


@pytest.mark.parametrize("key", sorted({*QUANTITIES, *TEXT_LABELS} - {"formulation", "measurements"}))
def test_a_label_that_is_typed_or_pasted_as_a_header_is_its_column(key):
    """Storage is a column of the points, which the next test covers."""
    project = project_of({"Batch": ["A"], "Stirring (rpm)": 900})
    label = label_in(project, key)
    value = TEXTS.get(key) or min(12, QUANTITIES[key].high)
    assert typed(project, {label: str(value)}).recipe("A")[key] == value
    pasted = read(Source.pasted(f"{label_in(project, 'formulation')}\tIV (dL/g)\t{label}\nA\t0.4\t{value}"))
    assert pasted.experiment.batches[key].tolist() == [value]


@pytest.mark.parametrize("table", ["release", "plasma"])
@pytest.mark.parametrize("key", ALL_CONDITIONS)
def test_a_table_of_points_that_is_copied_with_its_labels_reads_back(table, key):
    first, second = (TEXTS[key], "real time" if key == "test_type" else "other") if key in TEXTS else (5, 9)
    own = {"release_pct": [10, 40, 20, 70], "sd_pct": 2}
    if table == "plasma":
        own = {"plasma_ng_per_ml": [10, 40, 20, 70], "subject": "R1", "dose_mg": 25, "below_loq": False}
    points = pd.DataFrame({"formulation": "A", "time_days": [1, 7, 1, 7], **own, key: [first] * 2 + [second] * 2})
    project = with_experiment(EMPTY, Experiment.of(**{table: points}))
    sheets = [sheet_of(project, name) for name in (("plasma",) if table == "plasma" else ("accelerated", "release"))]
    lines = [sheets[-1].labels, *(row.cells for sheet in sheets for row in sheet.rows)]
    back = read(Source.pasted("\n".join(map("\t".join, lines)))).experiment
    pd.testing.assert_frame_equal(getattr(back, table), points, check_dtype=False, check_like=True)
    assert back.role_of(key) == Role.CONDITION
