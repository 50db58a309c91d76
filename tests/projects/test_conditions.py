"""One batch under two conditions is two curves, whatever is done to the project."""

import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.core.columns import Role
from depotlab.experiment import Experiment, read
from depotlab.projects import Project, progress
from depotlab.projects.adding import clashes, with_experiment, with_tables
from depotlab.projects.batches import renamed, without
from depotlab.projects.editing import RowEdit, edited
from depotlab.projects.examples import example_project
from depotlab.projects.overview import workbook_of
from depotlab.projects.typed_points import with_typed_point
from depotlab.tables import AmbiguityError, Source

EMPTY = Project(1, "Lab")


def points(*days, name="A", pct=10.0, **conditions):
    return pd.DataFrame({"formulation": name, "time_days": days, "release_pct": pct, **conditions}).astype(
        {"time_days": float}
    )


def added(project, release, into="release", recipes=None):
    return with_experiment(project, Experiment.of(recipes, release), into)


def days(project):
    return {name: curve.time_days.tolist() for name, curve in project.curves.items()}


TWO_TESTS = added(added(EMPTY, points(1, 7)), points(1, 2, pct=50, temperature_c=45))


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, {"A": [1, 3, 7], "A / 45 °C": [1, 2]}),
        ({"temperature_c": 37.4}, {"A / 37.4 °C": [1, 3, 7], "A / 45 °C": [1, 2]}),
        ({"temperature_c": 45.5}, {"A": [1, 7], "A / 45 °C": [1, 2, 3]}),
        ({"temperature_c": 50}, {"A": [1, 7], "A / 45 °C": [1, 2], "A / 50 °C": [3]}),
        ({"storage_months": 6}, {"A": [1, 7], "A / 45 °C": [1, 2], "A / 6 months": [3]}),
    ],
)
def test_a_point_joins_the_curve_of_its_conditions_however_it_comes(conditions, expected):
    assert days(added(TWO_TESTS, points(3, **conditions))) == expected
    cells = {
        "formulation": "a",
        "time_days": "3",
        "release_pct": "10",
        **{key: str(value) for key, value in conditions.items()},
    }
    for project in (
        with_typed_point(TWO_TESTS, "A", 3, [10], "ask", conditions),
        edited(TWO_TESTS, "release", [RowEdit(cells)]).project,
    ):
        assert sorted(days(project).values()) == sorted(expected.values())


def test_a_typed_point_or_a_deletion_touches_one_curve():
    assert with_typed_point(TWO_TESTS, "A", 1, [11], "replace", {}).release.release_pct.tolist() == [10, 50, 50, 11]
    assert days(with_typed_point(TWO_TESTS, "A / 45 °C", 7, [90], "ask", {})) == {"A": [1, 7], "A / 45 °C": [1, 2, 7]}
    assert days(without(TWO_TESTS, "A", 1)) == {"A": [7], "A / 45 °C": [1, 2]}
    assert days(without(TWO_TESTS, "A / 45 °C", 1)) == {"A": [1, 7], "A / 45 °C": [2]}
    assert days(without(TWO_TESTS, "A / 45 °C")) == {"A": [1, 7]}
    assert days(without(TWO_TESTS, "A")) == {}


def test_a_typed_point_asks_where_no_curve_is_the_usual_one():
    project = added(added(EMPTY, points(1, Medium="PBS")), points(2, Medium="HEPES"))
    with pytest.raises(AmbiguityError, match="Medium"):
        with_typed_point(project, "A", 3, [20], "ask", {})
    assert days(with_typed_point(project, "A", 3, [20], "ask", {"Medium": "PBS"})) == {
        "A / PBS": [1, 3],
        "A / HEPES": [2],
    }


def test_a_file_that_leaves_out_the_medium_continues_the_only_curve():
    assert days(added(added(EMPTY, points(1, Medium="PBS")), points(2))) == {"A": [1, 2]}


def test_a_condition_typed_into_one_row_moves_its_curve_but_not_onto_another():
    assert days(edited(TWO_TESTS, "accelerated", [RowEdit({"temperature_c": "50"}, 0)]).project)["A / 50 °C"] == [1, 2]
    with pytest.raises(InputError, match="another curve under those conditions"):
        edited(TWO_TESTS, "accelerated", [RowEdit({"temperature_c": "37"}, 0)])


def test_merged_batches_keep_their_tests_apart_whether_points_or_recipes_state_them():
    by_points = added(added(EMPTY, points(1, 7)), points(1, 2, name="B", pct=50, temperature_c=45))
    recipes = pd.DataFrame({"formulation": ["A", "B"], "temperature_c": [37, 45]})
    by_recipes = added(EMPTY, pd.concat([points(1, 7), points(1, 2, name="B", pct=50)]), recipes=recipes)
    for project in (by_points, by_recipes):
        assert list(days(renamed(project, "B", "A")).values()) == [[1, 7], [1, 2]]


def test_a_recipe_at_another_temperature_is_a_new_test_unless_its_points_are_the_saved_ones():
    hot = pd.DataFrame({"formulation": ["A"], "temperature_c": 45.0})
    project = added(EMPTY, points(1, 7))
    assert days(added(project, points(1, 2, pct=50), recipes=hot)) == {"A": [1, 7], "A / 45 °C": [1, 2]}
    corrected = added(project, points(1, 7, 14), recipes=hot)
    assert (days(corrected), corrected.recipe("A")["temperature_c"]) == ({"A": [1, 7, 14]}, 45)
    assert list(days(added(corrected, points(1, temperature_c=37)))) == ["A / 45 °C", "A / 37 °C"]


def test_an_accelerated_test_is_marked_only_where_nothing_else_tells_it():
    project = added(EMPTY, points(1, 7))
    hot = pd.DataFrame({"formulation": ["A"], "temperature_c": 45.0})
    assert list(days(added(project, points(1), "accelerated"))) == ["A", "A / accelerated"]
    assert list(days(added(project, points(1), "accelerated", hot))) == ["A", "A / 45 °C"]
    assert list(days(with_experiment(EMPTY, TWO_TESTS.experiment, "accelerated"))) == ["A", "A / 45 °C"]
    alone = added(EMPTY, points(1), "accelerated")
    assert list(days(with_typed_point(alone, "A", 1, [3], "ask", {}))) == ["A / accelerated", "A"]


def test_a_hot_file_is_a_second_curve_and_the_preview_says_so(simulated):
    first, second = (read(simulated / "cases" / "workbench" / name).experiment for name in ("smi.xlsx", "acc.xlsx"))
    project = with_experiment(EMPTY, first)
    assert clashes(project, second) == ["It tests S1 under other conditions, which gives further curves."]
    after = with_experiment(project, second)
    assert list(after.curves) == ["S1", "S2", "S1 / 45 °C"]
    assert after.tables["release"].equals(project.tables["release"])


def test_levels_of_a_metabolite_do_not_replace_the_drugs():
    def levels(analyte, level):
        table = points(1, analyte=analyte).drop(columns="release_pct").assign(plasma_ng_per_ml=level, below_loq=False)
        return Experiment.of(plasma=table)

    project = EMPTY
    for analyte, level in (("parent", 1), ("metabolite", 2), ("parent", 3)):
        project = with_experiment(project, levels(analyte, level))
    assert project.experiment.plasma.plasma_ng_per_ml.tolist() == [2, 3]


@pytest.mark.parametrize("has_brief", [False, True])
def test_progress_has_one_row_for_each_curve(has_brief):
    project = example_project(EMPTY, "risperidone" if has_brief else "accelerated")
    project = with_tables(project, release=points(1, 2, name="RIS-04", pct=[20, 45], temperature_c=45))
    names = progress.progress_of(project, depotlab.load_model).to_frame().formulation
    assert sorted(names) == sorted([*project.curves, "RIS-05", "RIS-06"])


@pytest.mark.parametrize("values_pct", [[0.2, 0.9], [60.0, 5.0], [-3.0, 180.0]])
def test_odd_points_that_were_accepted_are_exported_with_no_question(values_pct):
    project = added(EMPTY, points(1, 7, pct=values_pct))
    assert read(Source(workbook_of(project), "lab.xlsx")).experiment.release.release_pct.tolist() == values_pct


@pytest.mark.parametrize("into", ["release", "accelerated"])
@pytest.mark.parametrize("conditions", [{}, {"temperature_c": 45}, {"storage_months": 6}, {"Medium": "HEPES"}])
def test_an_export_reads_back_as_the_same_experiment(into, conditions, tmp_path):
    project = example_project(EMPTY, "programme").with_roles(
        {"stir_rpm": Role.RECORD, "particle_size_um": Role.SETTING}
    )
    project = added(project, points(30.5, 40.5, name="Next-1", pct=[20.0, 95.0], **conditions), into)
    (workbook := tmp_path / "lab.xlsx").write_bytes(workbook_of(project))
    copy = with_experiment(EMPTY, read(workbook).experiment)
    for name, table in project.tables.items():
        pd.testing.assert_frame_equal(copy.tables[name], table, check_dtype=False, check_like=True)
    roles = [{key: column.role for key, column in each.experiment.columns.items()} for each in (copy, project)]
    assert roles[0] == roles[1]
