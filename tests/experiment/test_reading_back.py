"""Whatever is written or shown reads back as the same experiment, with no question."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import workbook

import depotlab
from depotlab import Source
from depotlab.core.columns import Role
from depotlab.core.formulations import QUANTITIES, TEXT_LABELS, label_of
from depotlab.experiment import Experiment, Understood
from depotlab.experiment.writing import sheets_of
from depotlab.report.export import render
from depotlab.tables import csv_bytes, workbook_bytes

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")


def numbers(low, high):
    return st.floats(low, high).map(lambda value: round(value, 2))


RECIPE_COLUMNS = {
    "drug": st.sampled_from(["risperidone", "ABC-123"]),
    "polymer": st.sampled_from(["RG 503 H", "PLGA 75:25", "PCL"]),
    "polymer_mw_kda": numbers(1, 500),
    "lactide_pct": numbers(0, 100),
    "method": st.sampled_from(["O/W", "spray drying"]),
    "drug_polymer_ratio": numbers(0.01, 3),
    "particle_size_um": numbers(0.1, 900),
    "loading_pct": numbers(0.01, 1) | numbers(1, 60),
    "encapsulation_pct": numbers(0.1, 1) | numbers(1, 100),
    "pva_pct": numbers(0, 5),
    "status": st.sampled_from(["made", "failed: gelled", "planned"]),
    "dosage_form": st.sampled_from(["rod", "gel", "microspheres"]),
    "IV (dL/g)": numbers(0.1, 1),
    "Drug (mg)": numbers(1, 500),
    "Needle ID": numbers(0.2, 1),
    "Operator": st.sampled_from(["JB", "=1+1", "Zoë"]),
    "Date": st.sampled_from(["2025-03-01", "2025-04-15"]),
    "Solvents": st.sampled_from(["70/20/10", "10/10/80"]),
    "Temperature (°C) (own)": numbers(-20, 120),
    "Time (min)": numbers(1, 60),
    "Yield (%)": numbers(0, 100),
    "Rührzahl": numbers(100, 9000),
}
CONDITIONS = {
    "temperature_c": [37.0, 45.0, 60.0],
    "medium_ph": [7.4, 5.5, 4.0],
    "storage_months": [0.0, 3.0, 6.0],
    "storage_condition": ["25 °C/60% RH", "5 °C", "40 °C / 75% RH"],
    "test_type": ["real time", "accelerated"],
    "Medium": ["PBS", "water", "PBS + 0.5% SDS"],
    "Shaking (rpm)": [50.0, 100.0, 12.5],
}
NAMES = ["A", "F1", "Lot 7", "007", "12", "Größe-β", "-20 C", "B/2"]


@st.composite
def experiments(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True))
    keys = draw(st.lists(st.sampled_from(list(RECIPE_COLUMNS)), min_size=1, max_size=7, unique=True))
    columns = {
        key: [draw(RECIPE_COLUMNS[key]), *(draw(st.none() | RECIPE_COLUMNS[key]) for _ in names[1:])] for key in keys
    }
    batches = pd.DataFrame({"formulation": names, **columns})
    conditions = draw(st.lists(st.sampled_from(list(CONDITIONS)), max_size=2, unique=True))
    curves = []
    for name in names[: draw(st.integers(0, len(names)))]:
        tests = st.tuples(*(st.sampled_from(CONDITIONS[key]) for key in conditions))
        for test in draw(st.lists(tests, min_size=1, max_size=3, unique=True)):
            rising = sorted(draw(st.lists(numbers(2, 100), min_size=3, max_size=3)))
            points = {"formulation": name, "time_days": [1.0, 7.0, 28.0], "release_pct": rising}
            curves.append(pd.DataFrame({**points, **dict(zip(conditions, test, strict=True))}))
    experiment = Experiment.of(batches, pd.concat(curves, ignore_index=True) if curves else None)
    key = draw(st.sampled_from(keys))
    roles = [Role.SETTING, Role.RECORD, *([Role.OUTCOME] if batches[key].dtype.kind == "f" else [])]
    return experiment.with_roles({key: draw(st.sampled_from(roles))})


def assert_same_table(first, second):
    first, second = (table.astype(object).where(table.notna(), "") for table in (first, second))
    pd.testing.assert_frame_equal(first, second, check_like=True, check_dtype=False)


def assert_same_description(first, second):
    assert {key: second.role_of(key) for key in first.columns} == {key: first.role_of(key) for key in first.columns}
    assert (list(first.forms), list(first.statuses)) == (list(second.forms), list(second.statuses))
    assert_same_table(first.release, second.release)


@given(experiments(), st.sampled_from(["workbook", "read --out", "csv", "frames"]))
def test_an_experiment_that_is_written_reads_back_equal(experiment, form):
    sheets = sheets_of(experiment)
    if form == "workbook":
        again = depotlab.read_experiment(Source(workbook_bytes(sheets), "lab.xlsx"))
    elif form == "read --out":
        again = depotlab.read_experiment(Source(render(Understood("lab", experiment, ()), ".xlsx"), "lab.xlsx"))
    else:
        tables = [Source(csv_bytes(table), "lab.csv") if form == "csv" else table for table in sheets.values()]
        again = depotlab.read_experiment(*tables)
    assert_same_table(experiment.batches, again.batches)
    assert_same_description(experiment, again)


@given(experiments())
def test_the_recipes_that_are_shown_read_back_equal(experiment):
    shown = Understood("lab", experiment, ()).summary().tables["Recipes"]
    again = depotlab.experiment.experiment_of(Source(csv_bytes(shown), "copied.csv"), experiment)
    assert_same_table(experiment.figures.table, again.figures.table)
    assert_same_description(experiment, again)


@pytest.mark.parametrize(
    "key", [*QUANTITIES, *(key for key in TEXT_LABELS if key not in ("formulation", "measurements"))]
)
def test_every_label_is_a_header_of_its_column(key):
    value = (QUANTITIES[key].low + QUANTITIES[key].high) / 2 if key in QUANTITIES else "CCO"
    table = depotlab.read_formulations(pd.DataFrame({"Formulation": ["A"], "Stir": 900, label_of(key): value}))
    assert table[key].tolist() == [value]


def test_a_round_that_is_copied_from_the_screen_gives_its_settings(examples):
    design = depotlab.design_batches(examples / "programme.toml")
    copied = depotlab.read_experiment(Source(csv_bytes(design.summary().tables["Make these next"]), "copied.csv"))
    settings = copied.keys(Role.SETTING)
    assert {"polymer", "drug_polymer_ratio", "stir_rpm", "polymer_conc_pct"} <= set(settings)
    assert_same_table(copied.batches[settings], design.to_frame()[settings])


@pytest.mark.parametrize(
    "recipes",
    [
        "Batch,Stir|A,900|B,700",
        "formulation,Time (min)|A,5|B,",
        "Batch,Date,Drug (mg),Loading (%),Operator|A,2025-03-01,50,9,JB|B,,60,8,",
    ],
)
@pytest.mark.parametrize("order", [["Recipes", "Data"], ["Data", "Recipes"]])
def test_recipes_are_found_beside_release_whatever_their_columns(recipes, order):
    sheets = {"Recipes": recipes, "Data": "Batch,Day,Released (%)|A,1,2|A,7,12|A,28,20"}
    experiment = depotlab.read_experiment(workbook({name: sheets[name] for name in order}))
    assert experiment.batches.shape == (2, recipes.partition("|")[0].count(",") + 1)
    assert experiment.release.release_pct.tolist() == [2, 12, 20]
