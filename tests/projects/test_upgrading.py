"""Files of projects as release 0.2 stored them."""

import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import depotlab
from depotlab.core.columns import Role
from depotlab.projects import Store, rounds
from depotlab.projects.adding import with_tables
from depotlab.projects.editing import RowEdit, edited
from depotlab.projects.evaluations import KeptEvaluation, evaluation_key


@pytest.fixture
def stored(simulated, tmp_path):
    return lambda name: Store(shutil.copy(simulated / "stored-v2" / name, tmp_path))


def version(store):
    with closing(sqlite3.connect(store.path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def rows(project):
    return [len(table) for table in project.tables.values()]


def test_version_2_opens_whole_before_and_after_its_first_save(stored):
    store = stored("projects.sqlite")
    for expected_version in (2, 3):
        programme, body = store.load(1), store.load(2)
        assert (version(store), rows(programme), rows(body)) == (expected_version, [12, 132, 0, 0], [0, 455, 48, 432])
        assert programme.recipe("Next-1")["particle_size_um"] == 68
        proposal = store.proposal(1, programme.rounds[0].proposal)
        assert proposal.design.recipes.pass_probability.tolist() == [0.6115, 0.5985, 0.583, 0.48, 0.4365, 0.392]
        assert (list(programme.briefs), len(proposal.learned_from.curves)) == (["One month"], 6)
        assert store.training_record(1).inputs["Project"] == "Programme"
        assert store.column_meanings() == {"Charge": "formulation", "Korngröße": "particle size (µm)"}
        assert body.correlation is not None
        assert set(body.tables["accelerated"].test_type) == {"accelerated"}
        for project in (programme, body):
            store.change(project.id, project.revision, "nothing", lambda old: old)


def test_every_old_revision_can_be_undone(stored):
    store = stored("projects.sqlite")
    project = store.change(2, 6, "nothing", lambda old: old)
    seen = []
    while project.undoable:
        project = store.undo(2, project.revision)
        seen.append(rows(project)[1:])
    assert seen == [[455, 48, 432], [455, 48, 432], [455, 0, 432], [455, 0, 0], [395, 0, 0], [360, 0, 0], [0, 0, 0]]


def test_an_old_proposal_is_up_to_date_until_more_is_measured(stored):
    store = stored("projects.sqlite")
    project = store.load(1)
    proposal = store.proposal(1, 1)
    assert rounds.is_outdated(project, project.basis_of("One month"), proposal)
    while project.rounds:
        project = store.undo(1, project.revision)
    assert not rounds.is_outdated(project, project.basis_of("One month"), proposal)


def test_an_old_project_is_evaluated_and_that_is_found_after_a_save(stored):
    store = stored("projects.sqlite")
    experiment = store.load(1).experiment
    made = KeptEvaluation(depotlab.evaluate(experiment, experiment), [])
    store.keep_evaluation(evaluation_key(experiment, "default", None, 0), made)
    store.change(1, 6, "nothing", lambda old: old)
    saved = store.load(1)
    assert repr(store.evaluation(evaluation_key(saved.experiment, "default", None, 0)).evaluation) == repr(
        made.evaluation
    )
    other_roles = saved.with_roles({"stir_rpm": Role.RECORD}).experiment
    assert store.evaluation(evaluation_key(other_roles, "default", None, 0)) is None


def test_a_stored_figure_follows_its_source_in_every_revision_where_the_two_agree(stored):
    store = stored("conditions.sqlite")
    latest = store.load(1)
    # Release 0.2 left this weight behind when the viscosity was corrected. Nothing tells it from a measured one.
    assert latest.recipes.polymer_mw_kda.dropna().to_dict() == {4: 9}
    assert {"lactide_pct", "drug_polymer_ratio"}.isdisjoint(latest.recipes)
    earlier = store.undo(1, store.undo(1, latest.revision).revision)
    corrected = edited(earlier, "recipes", [RowEdit({"IV (dL/g)": "0.61"}, 4)]).project
    assert corrected.figures.polymer_mw_kda[4] == 54


def test_an_old_accelerated_test_becomes_marked_curves_that_a_new_file_continues(stored):
    project = stored("conditions.sqlite").load(2)
    assert list(project.curves) == ["S1", "S2", "S1 / 45 °C, accelerated", "S9 / 45 °C, accelerated"]
    later = pd.DataFrame({"formulation": ["S1"], "time_days": 30, "release_pct": 99, "temperature_c": 45})
    assert with_tables(project, release=later).curves["S1 / 45 °C, accelerated"].time_days[-1] == 30


def test_an_old_accelerated_test_with_no_temperature_gives_the_same_factor(stored):
    project = stored("conditions.sqlite").load(3)
    assert {"First / accelerated", "RIS-05 / accelerated"} <= project.curves.keys()
    assert round(depotlab.accelerate(project.experiment, project.experiment).facts()["factor"]) == 8


def test_curves_named_for_their_temperature_join_their_batch_unless_a_brief_needs_the_name(stored):
    store = stored("conditions.sqlite")
    assert store.load(4).batches == ["B-101", "B-102", "B-103 / 37", "B-103", "B-104"]
    for project in (store.undo(4, store.load(4).revision), store.load(5)):
        assert project.batches == ["B-101", "B-102", "B-103", "B-104"]
        assert depotlab.accelerate(project.experiment, project.experiment).facts()["factor"] == pytest.approx(
            7, abs=0.5
        )
