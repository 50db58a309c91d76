import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import depotlab
from depotlab import InputError
from depotlab.design import EXAMPLE_BRIEF
from depotlab.experiment import read
from depotlab.projects import Project, Store, progress, rounds
from depotlab.projects.adding import with_experiment
from depotlab.projects.batches import renamed, without
from depotlab.projects.editing import RowEdit, edited, without_rows
from depotlab.projects.examples import example_project
from depotlab.projects.overview import workbook_of
from depotlab.projects.page_states import with_todays_names
from depotlab.projects.predicting import Question
from depotlab.projects.project import Basis
from depotlab.projects.proposals import Proposal
from depotlab.projects.recipe_changes import with_figures
from depotlab.projects.sheets import sheet_of
from depotlab.projects.trials import Trial

EXAMPLE = example_project(Project(1, "Lab"), "risperidone")
USUAL_ADVICE = "Sample next: RIS-04 on day 14."
NUMBERS = ["polymer_mw_kda", "lactide_pct", "particle_size_um", "loading_pct", "encapsulation_pct"]


def with_cell(project, table, row, **cells):
    return edited(project, table, [RowEdit(cells, row)]).project


@given(st.integers(0, 5), st.sampled_from(NUMBERS), st.floats(2, 99), st.sampled_from(".,"))
def test_an_edit_of_a_recipe_changes_one_value(row, column, value, mark):
    expected = EXAMPLE.recipes.astype({column: float})
    expected.loc[row, column] = round(value, 2)
    after = with_cell(EXAMPLE, "recipes", row, **{column: f"{value:.2f}".replace(".", mark)})
    pd.testing.assert_frame_equal(after.recipes, expected, check_dtype=False)
    assert after.release.equals(EXAMPLE.release)


@given(st.integers(0, 34), st.sampled_from([0.25, 1, 3, 5, 7]), st.sampled_from(["RIS-01", "ris-04", "New"]))
def test_moving_a_point_loses_none(row, day, batch):
    after = with_cell(EXAMPLE, "release", row, time_days=str(day), formulation=batch).release
    assert after.release_pct.tolist() == EXAMPLE.release.release_pct.tolist()
    assert not after.duplicated(after.columns.drop("release_pct")).any()
    assert len(depotlab.read_release(after)) == 35


@pytest.mark.parametrize("table", ["recipes", "release", "accelerated", "plasma"])
def test_a_sheet_pasted_over_itself_changes_nothing(table):
    project = example_project(Project(1, "Lab"), "body" if table == "plasma" else "accelerated")
    sheet = sheet_of(project, table)
    edits = [RowEdit(dict(zip(sheet.columns, row.cells, strict=True)), row.row) for row in sheet.rows]
    after = edited(project, table, edits).project
    pd.testing.assert_frame_equal(after.tables[table], project.tables[table], check_dtype=False)


@pytest.mark.parametrize(
    ("table", "row", "cells", "message"),
    [
        ("recipes", 0, {"formulation": ""}, "needs a batch's name"),
        ("recipes", None, {"formulation": "ris-01"}, "RIS-01 has a recipe already"),
        ("recipes", 0, {"smiles": "C(("}, "SMILES"),
        ("recipes", 0, {"particle_size_um": "1,200"}, "thousands mark"),
        ("recipes", 0, {"particle_size_um": "<10"}, "leave the cell empty"),
        ("recipes", 0, {"lactide_pct": "0.75"}, "looks like a fraction"),
        ("recipes", 6, {"drug": "x"}, "no row 6"),
        ("release", 0, {"release_pct": ""}, "needs its batch, its day and its value"),
        ("release", 0, {"release_pct": "412"}, "expected -20 to 200"),
        ("release", 0, {"time_days": "two"}, "expected a number"),
        ("release", 0, {"colour": "red"}, "The column"),
    ],
)
def test_a_bad_cell_is_refused_with_its_cause(table, row, cells, message):
    with pytest.raises(InputError, match=message):
        with_cell(EXAMPLE, table, row, **cells)


def test_a_block_of_names_pasted_one_row_off_merges_nothing():
    with pytest.raises(InputError, match="which exists"):
        edited(EXAMPLE, "recipes", [RowEdit({"formulation": f"RIS-0{row + 2}"}, row) for row in range(3)])


def test_a_polymers_figures_follow_another_grade_and_stay_for_its_first_name_or_another_spelling():
    def figures(project):
        return [with_figures(project.recipe("RIS-01"))[name] for name in ("polymer_mw_kda", "lactide_pct")]

    named = with_cell(EXAMPLE, "recipes", 0, polymer="RG 502 H")
    assert figures(named) == figures(with_cell(named, "recipes", 0, polymer="Resomer rg502h")) == [17, 50]
    for project in (EXAMPLE, named):
        assert figures(with_cell(project, "recipes", 0, polymer="RG 756 S")) == [95.5, 75]
    assert figures(with_cell(named, "recipes", 0, polymer="RG 756 S", polymer_mw_kda="88")) == [88, 75]


def test_a_trials_loading_follows_its_ratio_and_its_grade_holds_for_a_lots_own_weight(model):
    def recipe(*edits):
        return Trial("RIS-02", edits).recipe(EXAMPLE, model)

    # Twice the share of drug in the solids.
    assert recipe(("drug_polymer_ratio", 4 / 3))["loading_pct"] == pytest.approx(2 * 23.5, abs=0.01)
    assert recipe(("polymer", "RG 503 H"), ("polymer_mw_kda", 36))["polymer"] == "RG 503 H"
    assert "polymer" not in recipe(("polymer", "RG 503 H"), ("polymer_mw_kda", 90))
    assert [recipe(*edits)["formulation"] for edits in ([], [("lactide_pct", 50)], [("lactide_pct", 51)])] == [
        "RIS-02",
        "RIS-02",
        "RIS-02 changed",
    ]


def test_a_renamed_batch_stays_the_briefs_reference():
    project = EXAMPLE.with_brief("Match", {"reference": {"formulation": "RIS-02"}}, Basis(leave_out=("RIS-02",)))
    after = renamed(project, "RIS-02", "RLD")
    assert (after.briefs["Match"]["reference"]["formulation"], after.bases["Match"].leave_out) == ("RLD", ("RLD",))


@pytest.mark.parametrize("example", [None, "risperidone", "programme"])
def test_a_stored_proposal_reads_as_it_did(model, example):
    project = example_project(Project(1, "Lab"), example) if example else Project(1, "Lab")
    brief = next(iter(project.briefs.values()), tomllib.loads(EXAMPLE_BRIEF))
    made = rounds.propose(project, "Brief", brief, Basis(), model, "default")
    stored = Proposal.from_json(json.loads(json.dumps(made.to_json())))
    assert repr(stored.design) == repr(made.design)
    np.testing.assert_allclose(*(item.design.prediction.to_frame().iloc[:, 1:] for item in (stored, made)), atol=1e-4)
    with_round = rounds.with_round(project, 1, stored).project
    assert not rounds.is_outdated(with_round, Basis(), stored)
    with pytest.raises(InputError, match="already"):
        rounds.with_round(with_round, 1, stored)


def test_a_round_overwrites_no_batch_and_forgets_one_that_is_deleted(model):
    proposal = rounds.propose(EXAMPLE, "Brief", EXAMPLE.briefs["One month"], Basis(), model, "default")
    with pytest.raises(InputError, match="named Next-2"):
        rounds.with_round(renamed(EXAMPLE, "RIS-01", "next-2"), 1, proposal)
    project = without_rows(rounds.with_round(EXAMPLE, 1, proposal).project, "recipes", [6])
    project = with_cell(renamed(project, "RIS-01", "Next-1"), "recipes", 6, drug_polymer_ratio="0.9")
    outturn = progress.outturn(project, project.rounds[0], proposal, {})
    assert (outturn.scores[0]["advice"], outturn.scores[0]["points"]) == ("deleted", 0)
    assert outturn.notes == ("Next-2 differs from the proposed recipe in Drug-to-polymer ratio (w/w).",)


def test_without_a_brief_a_rising_curve_is_sampled_on_the_next_usual_day():
    assert progress.progress_of(replace(EXAMPLE, briefs={}), depotlab.load_model).summary().lead == USUAL_ADVICE


def test_no_running_batch_is_forgotten_because_a_brief_leaves_it_out_or_cannot_be_used():
    brief = EXAMPLE.briefs["One month"]
    left_out = EXAMPLE.with_brief("One month", brief, Basis(leave_out=("RIS-04",)))
    lost_reference = without(EXAMPLE.with_brief("Match", {**brief, "reference": {"formulation": "RIS-02"}}), "RIS-02")
    for project, note in ((left_out, "does not judge RIS-04"), (lost_reference, "cannot be used")):
        summary = progress.progress_of(project, depotlab.load_model).summary()
        assert summary.lead.startswith(USUAL_ADVICE)
        assert note in summary.notes[-1]


def test_pages_and_rounds_follow_a_renaming_and_its_undoing(model):
    brief = {**EXAMPLE.briefs["One month"], "reference": {"formulation": "RIS-02"}}
    proposal = rounds.propose(EXAMPLE, "Match", brief, Basis(), model, "default")
    project = renamed(renamed(rounds.with_round(EXAMPLE, 1, proposal).project, "RIS-02", "1"), "1", "RLD")
    state = {"model": "1", "trial": {"start": "RIS-02"}, "leave_out": ["RIS-01", "1"]}
    after = with_todays_names(state, project)
    assert after == {"model": "1", "trial": {"start": "RLD"}, "leave_out": ["RIS-01", "RLD"]}
    assert with_todays_names(after, EXAMPLE.restored_after(project))["trial"] == {"start": "RIS-02"}
    assert progress.advice_by_name(project, proposal, model)["RLD"] == "reference"
    assert not rounds.is_outdated(project, Basis(), proposal)


def test_a_new_brief_keeps_the_model_of_the_last():
    project = EXAMPLE.with_brief("One month", EXAMPLE.briefs["One month"], Basis("7", ("RIS-01",), 3))
    assert project.with_brief("Next", EXAMPLE.briefs["One month"]).bases["Next"] == Basis("7", ("RIS-01",))


@pytest.mark.parametrize(
    ("table", "cells", "note"),
    [
        ("recipes", {"particle_size_um": "20-50"}, '"20-50" is read as 35.'),
        ("recipes", {"Mw (Da)": "24000"}, '"Mw (Da)" is saved as Polymer weight (kDa).'),
        ("recipes", {"polymer": "PCL"}, "Lactide (%) no longer holds, and is empty."),
        ("release", {"time_days": "3"}, "There are now replicates on day 3 of RIS-01."),
        ("release", {"formulation": "RSI-01"}, "New to the project: RSI-01."),
    ],
)
def test_an_edit_says_what_it_did_beyond_the_typed_value(table, cells, note):
    assert note in edited(EXAMPLE, table, [RowEdit(cells, 0)]).notes


def test_a_batch_with_points_and_no_recipe_is_forecast_among_several_studies(model):
    project = EXAMPLE.with_table("recipes", EXAMPLE.recipes.assign(study=list("aabbab")).drop(index=3))
    question = Question.of(project, [project.recipe("RIS-04")], project.measured_batches)
    assert question.answer(model, [7], None).to_frame().release_pct[0] == pytest.approx(19, abs=1)


@pytest.mark.parametrize("example", ["accelerated", "body"])
def test_an_export_with_further_tables_gives_its_release_and_plasma_levels_back(example, tmp_path):
    project = example_project(Project(1, "Lab"), example)
    (workbook := tmp_path / "lab.xlsx").write_bytes(workbook_of(project))
    after = with_experiment(Project(2, "Copy"), read(workbook).experiment)
    for table in project.tables:
        pd.testing.assert_frame_equal(after.tables[table], project.tables[table], check_dtype=False)


def test_a_file_of_version_1_opens_whole_and_is_upgraded_by_its_first_save(simulated, tmp_path):
    def version():
        with closing(sqlite3.connect(path)) as database:
            return database.execute("PRAGMA user_version").fetchone()[0]

    store = Store(path := shutil.copy(simulated / "stored-v1" / "projects.sqlite", tmp_path))
    project = store.load(1)
    assert (len(project.recipes), len(project.release), len(project.briefs)) == (6, 35, 1)
    assert (store.page_state(1, "predict"), store.watches(), store.column_meanings(), version()) == (None, [], {}, 1)
    store.save_page_state(1, "predict", {"when": 7})
    assert (store.page_state(1, "predict"), version()) == ({"when": 7}, 3)
    assert ([gone for *_, gone in store.projects()], len(store.models())) == ([False, True], 2)
    assert store.load(1).release.equals(project.release)
    assert store.undo(1, project.revision).undoable != project.undoable


@pytest.mark.parametrize("content", ["x''", "x'789c'", "'text'", "x'789c8b8e0500011500b9'"])
def test_any_damage_to_a_revision_falls_back_to_the_last_good_one(tmp_path, content):
    store = Store(tmp_path / "projects.sqlite")
    store.change(store.create("Lab").id, 0, "the example", lambda empty: example_project(empty, "risperidone"))
    store.change(1, 1, "renaming", lambda old: renamed(old, "RIS-01", "A"))
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute(f"UPDATE revisions SET content = {content} WHERE revision = 2")
    assert (store.load(1).batches[0], store.load(1).damage.endswith("Lost: renaming.")) == ("RIS-01", True)
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute(f"UPDATE revisions SET content = {content}")
    with pytest.raises(InputError, match="Every save"):
        store.load(1)


@pytest.mark.parametrize("example", ["risperidone", "programme"])
def test_a_batch_asked_for_alone_has_the_curve_that_it_has_in_the_whole_table(model, example):
    project = example_project(Project(1, "Lab"), example)
    whole = model.predict(project.recipes, [1, 7, 28], project.release)
    for batch in project.batches[::3] + project.batches[-1:]:
        question = Question.of(project, [project.recipe(batch)], project.measured_batches)
        pd.testing.assert_frame_equal(question.answer(model, [1, 7, 28], None).to_frame(), whole.of([batch]).to_frame())
