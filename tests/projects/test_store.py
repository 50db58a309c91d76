import re
import sqlite3
import subprocess
import sys
import time
import tomllib

import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.design import EXAMPLE_BRIEF, read_brief
from depotlab.experiment import Experiment
from depotlab.projects import ConflictError, Store, adding
from depotlab.projects.adding import with_tables
from depotlab.projects.batches import renamed, without
from depotlab.projects.examples import example_project, write_examples
from depotlab.projects.overview import overview_of, workbook_of
from depotlab.tables import AmbiguityError


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "projects.sqlite")
    store.change(store.create("Lab").id, 0, "the example", lambda project: example_project(project, "risperidone"))
    return store


def point(day, pct, name="RIS-04"):
    return lambda project: with_tables(
        project, release=pd.DataFrame({"formulation": [name], "time_days": day, "release_pct": pct})
    )


def test_a_project_is_kept_and_exports_what_the_command_line_reads(store, recipes, measured, tmp_path):
    project = Store(store.path).load(1)
    (workbook := tmp_path / "lab.xlsx").write_bytes(workbook_of(project))
    pd.testing.assert_frame_equal(depotlab.read_release(workbook), measured, check_dtype=False)
    pd.testing.assert_frame_equal(depotlab.read_formulations(workbook)[list(recipes)], recipes, check_dtype=False)
    brief = read_brief(project.briefs["One month"])
    assert read_brief(tomllib.loads(brief.to_toml())) == brief
    assert brief == read_brief(tomllib.loads(EXAMPLE_BRIEF.replace('"RG', '"Resomer RG')))


def test_a_point_is_added_or_corrected_and_every_step_can_be_undone(store):
    for revision, edit in enumerate([point(14, 40), point(14, 41), lambda project: without(project, "RIS-04")], 1):
        store.change(1, revision, f"step {revision}", edit)
    assert "RIS-04" not in store.load(1).batches
    undone = [
        store.undo(1, revision).experiment.only(["RIS-04"]).release.release_pct.tolist()[4:] for revision in (4, 5, 6)
    ]
    assert undone == [[41], [40], []]


def replicates(day, *values):
    return pd.DataFrame({"formulation": "RIS-04", "time_days": day, "release_pct": values}).assign(
        replicate=range(1, len(values) + 1)
    )


def test_a_day_is_never_counted_twice(store):
    def day_14(project):
        return project.release.query("formulation == 'RIS-04' and time_days > 13").release_pct.tolist()

    typed = point(14, 40)(store.load(1))
    filed = with_tables(typed, release=replicates(336 * (1 / 24) + 1e-9, 41, 42))
    assert day_14(filed) == day_14(with_tables(filed, release=replicates(14, 41, 42))) == [41, 42]
    assert day_14(with_tables(filed, release=replicates(14, 0, 0, 43).tail(1))) == [41, 42, 43]
    assert day_14(point(14, 44)(filed)) == [44]


def test_a_table_of_a_few_columns_keeps_the_rest_that_still_holds(store):
    table = pd.DataFrame({"formulation": ["RIS-01", "RIS-02"], "drug_polymer_ratio": [0.3, 0.9], "Operator": "AK"})
    recipes = with_tables(store.load(1), table).recipes
    assert recipes.polymer_mw_kda.tolist() == [17, 31, 46, 31, 60, 38]
    assert recipes.loading_pct.isna().tolist()[:3] == [False, True, False]


def test_what_a_file_would_change_is_said_first(store, recipes, measured):
    project = store.load(1)

    def clashes(recipes, measured):
        return adding.clashes(project, Experiment.of(recipes, measured))

    assert clashes(recipes, measured) == []
    recipes, measured = recipes.replace({"particle_size_um": {55: 56}}), measured.iloc[:-1].copy()
    measured.loc[0, "release_pct"] += 1
    assert [re.findall(r"RIS-\d+", note) for note in clashes(recipes, measured)] == [
        ["RIS-02"],
        ["RIS-01"],
        ["RIS-04"],
    ]


def test_renaming_joins_points_to_their_recipe_and_asks_where_two_curves_differ(store):
    project = point(1, 9, "ris05")(store.load(1))
    assert "No recipe for ris05" in overview_of(project).notes[0]
    assert renamed(project, "ris05", "RIS-05").experiment.only(["RIS-05"]).release.release_pct.tolist() == [9]
    with pytest.raises(AmbiguityError, match="differ in day 1"):
        renamed(project, "ris05", "RIS-01")
    before = project.experiment.only(["RIS-01"]).release.set_index("time_days").release_pct.to_dict()
    for keep, day_1 in (("RIS-01", before[1]), ("ris05", 9)):
        merged = renamed(project, "ris05", "RIS-01", keep).experiment.only(["RIS-01"]).release
        assert (len(merged), merged.set_index("time_days").release_pct.to_dict()) == (len(before), {**before, 1: day_1})


def test_a_deleted_project_takes_no_change(store):
    store.set_deleted(1, True)
    with pytest.raises(ConflictError, match="deleted"):
        store.change(1, 1, "a point", point(14, 40))


def test_a_stale_revision_is_refused(store):
    store.change(1, 1, "first tab", point(14, 40))
    with pytest.raises(ConflictError):
        store.change(1, 1, "second tab", point(21, 60))
    assert store.load(1).undoable == "first tab"


WRITER = """
import sys, pandas as pd
from depotlab.projects import Store
from depotlab.projects.adding import with_tables
store = Store(sys.argv[1])
for revision in range(1, 10**6):
    rows = pd.DataFrame({"formulation": f"N{revision}", "time_days": range(300), "release_pct": 5.0})
    store.change(1, revision, "points", lambda project: with_tables(project, release=rows))
    print(revision, flush=True)
"""


def test_a_kill_in_the_middle_of_saving_loses_nothing_saved_before(store):
    with subprocess.Popen([sys.executable, "-c", WRITER, store.path], stdout=subprocess.PIPE, text=True) as writer:
        acknowledged = [writer.stdout.readline() for _ in range(5)]
        # The journal exists only while a save is being written.
        deadline = time.monotonic() + 10
        while not store.path.with_name(f"{store.path.name}-journal").exists() and time.monotonic() < deadline:
            pass
        writer.kill()
        acknowledged += writer.stdout.readlines()
    sizes = Store(store.path).load(1).release.query("formulation.str.startswith('N')").groupby("formulation").size()
    assert len(sizes) >= len(acknowledged)
    assert (sizes == 300).all()


def test_files_that_are_not_this_format_are_left_alone(store, tmp_path):
    with sqlite3.connect(store.path) as database:
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match="newer depotlab"):
        Store(store.path)
    (notes := tmp_path / "notes.txt").write_text("not a database, " * 99)
    with pytest.raises(InputError, match="not a database"):
        Store(notes)
    assert notes.read_text() == "not a database, " * 99


def test_the_example_folder_is_what_the_command_writes(examples, tmp_path):
    assert {path.name: path.read_bytes() for path in write_examples(tmp_path)} == {
        path.name: path.read_bytes() for path in examples.iterdir()
    }


def test_a_deleted_models_number_is_never_given_to_another(tmp_path):
    store = Store(tmp_path / "projects.sqlite")
    first = store.add_model("A", "default", b"a")
    store.set_model_deleted(first, True)
    assert store.models() == []
    store.set_model_deleted(first, False)
    assert store.model_bytes(first) == b"a"
    store.set_model_deleted(first, True)
    assert store.add_model("B", "default", b"b") != first
    with pytest.raises(InputError, match="no model"):
        store.set_model_deleted(first, False)
