"""One batch under two conditions is two curves, and nothing is pooled by accident."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import means, text, workbook

from depotlab import Source, read_plasma, read_release
from depotlab.core.conditions import with_curve_names
from depotlab.core.errors import InputError, ReadingWarning
from depotlab.core.labels import heading
from depotlab.tables import AmbiguityError, csv_bytes
from depotlab.tables.reader import contents_of, release_in

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")


def twice(header, first, second):
    """One batch's two curves, which lie close enough to pass for replicates."""
    return f"Batch,{header},Day,Release (%)|A,{first},1,5|A,{first},7,20|A,{second},1,7|A,{second},7,24"


def curves(source):
    """Each curve's batch, its conditions and its last mean."""
    points = release_in(source).points
    keys = [key for key in points if key not in ("time_days", "release_pct", "replicate", "sd_pct")]
    last = points[points.time_days == points.time_days.max()]
    found = last.groupby(keys, sort=False, dropna=False).release_pct.mean().reset_index()
    return found.astype(object).where(found.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    ("header", "cells", "key", "values"),
    [
        ("Temp (°C)", (37, 45), "temperature_c", (37, 45)),
        ("Temperature", (45, ""), "temperature_c", (45, None)),
        ("pH", (7.4, 7), "medium_ph", (7.4, 7)),
        ("SDS in medium (mg/mL)", (0, 5), "enhancer_pct", (0, 0.5)),
        ("Storage (months)", (0, 3), "storage_months", (0, 3)),
        ("Storage (years)", (0.5, 2), "storage_months", (6, 24)),
        ("Storage (weeks)", (0, 26), "storage_months", (0, 5.979)),
        ("Storage", ("initial", "6 months"), "storage_months", (0, 6)),
        ("Timepoint", ("T0", "3M"), "storage_months", (0, 3)),
        ("Storage", ("5 °C", "25 °C/60% RH"), "storage_condition", ("5 °C", "25 °C/60% RH")),
        ("Storage temperature (°C)", (25, 40), "storage_condition", ("25 °C", "40 °C")),
        ("Test type", ("Real-time", "Accelerated"), "test_type", ("real time", "accelerated")),
        ("Analyte", ("drug", "impurity"), "analyte", ("drug", "impurity")),
        ("Medium", ("PBS", "SDS"), "Medium", ("PBS", "SDS")),
        ("Pull", ("Initial", "6M"), "storage_months", (0, 6)),
        ("Method", ("USP 4", "Dialysis"), "Method", ("USP 4", "Dialysis")),
        ("Drug", ("LNG", "EE"), "Drug", ("LNG", "EE")),
        ("Shaking (rpm) (condition)", (50, 100), "Shaking (rpm)", (50, 100)),
    ],
)
def test_a_column_gives_each_curve_its_condition(header, cells, key, values):
    source = text(twice(header, *cells))
    assert curves(source) == [["A", values[0], 20], ["A", values[1], 24]]
    found = release_in(source)
    assert (found.names_header, found.headers[key], found.headers["time_days"]) == ("Batch", header, "Day")


@pytest.mark.parametrize(
    ("source", "values"),
    [
        (text("Day,A 37°C,A 45°C|1,5,7|7,20,24"), (37, 45)),
        (text("Temperature,37,45|Day,A,A|1,5,7|7,20,24"), (37, 45)),
        (text("A at 37 °C|Day,%|1,5|7,20||A at 45 °C|Day,%|1,7|7,24"), (37, 45)),
        (workbook({"37 °C": "Day,A|1,5|7,20", "45 °C": "Day,A|1,7|7,24"}), (37, 45)),
        (workbook({"Initial": "Day,A|1,5|7,20", "3M": "Day,A|1,7|7,24"}), (0, 3)),
        (workbook({"Real time": "Day,A|1,5|7,20", "Accelerated": "Day,A|1,7|7,24"}), ("real time", "accelerated")),
        (workbook({"T0": "Day,A|1,5|7,20", "T6": "Day,A|1,7|7,24"}), ("T0", "T6")),
        (text("Day,A,|,Initial,6 months|1,5,7|7,20,24"), (0, 6)),
        (text("Day,A,|,PBS,SDS|1,5,7|7,20,24"), ("PBS", "SDS")),
        (text("Medium,PBS,SDS|Day,A,A|1,5,7|7,20,24"), ("PBS", "SDS")),
        (text("Day,A,A|Medium,PBS,SDS|1,5,7|7,20,24"), ("PBS", "SDS")),
        (text("Batch,Medium,Day 1,Day 3,Day 7|A,PBS,5,9,20|A,SDS,7,9,24"), ("PBS", "SDS")),
        (text("Batch,Medium,Day,Release (%)|A,PBS,1,5|,,7,20|,SDS,1,7|,,7,24"), ("PBS", "SDS")),
        (text("Batch,Temp,Day,Release (%)|A,37.1,1,5|A,44.8,2,7|A,36.9,7,20|A,45.2,7,24"), (37, 45)),
        (text("Batch,Temp,Day,Release (%)|A,45,0.5,5|A,37,1,7|A,45,7,20|A,37,7,24"), (45, 37)),
    ],
)
def test_one_batch_has_two_curves_wherever_the_conditions_stand(source, values):
    assert curves(source) == [["A", values[0], 20], ["A", values[1], 24]]


def test_a_label_that_is_written_once_covers_the_batches_under_it():
    rows = "Medium,PBS,,SDS,|Day,A,B,A,B|1,5,6,7,8|7,20,21,22,23"
    assert curves(text(rows)) == [["A", "PBS", 20], ["B", "PBS", 21], ["A", "SDS", 22], ["B", "SDS", 23]]


def test_vessels_that_are_numbered_right_through_do_not_hide_a_condition():
    vessels = [(1, "PBS", 20), (2, "PBS", 22), (3, "SDS", 30), (4, "SDS", 34)]
    rows = "".join(f"|A,{vessel},{medium},1,5|A,{vessel},{medium},7,{last}" for vessel, medium, last in vessels)
    assert curves(text("Batch,Vessel,Medium,Day,Release (%)" + rows)) == [["A", "PBS", 21], ["A", "SDS", 32]]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Shaker", (50, 100)), ("SDS (%)", (0, 0.5)), ("Light", ("UV", "")), ("Operator", ("JB", "MK"))],
)
def test_a_column_that_may_be_a_condition_is_asked_about_and_each_answer_holds(header, cells):
    rows = twice(header, *cells)
    with pytest.raises(AmbiguityError) as caught:
        read_release(text(rows))
    assert caught.value.choices == (f"{header}=condition", f"{header}=replicate", f"{header}=record")
    assert [curve[-1] for curve in curves(text(rows, columns={header: "condition"}))] == [20, 24]
    assert read_release(text(rows, columns={header: "replicate"})).replicate.nunique() == 2
    assert curves(text(rows, columns={header: "record"})) == [["A", 22]]


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        (twice("Month", 0, 3), "Month=storage_months"),
        (twice("Storage", 0, 3), "Storage=storage_months (mo)"),
        (twice("Storage (months),Temp", "3,25", "3,40"), "Temp=storage_condition"),
        ("Batch,Day,Release (%),Month|A,1,5,0|A,7,20,0|A,1,7,1|A,7,24,1", "Month=storage_months"),
    ],
)
def test_what_may_be_storage_is_asked_about(rows, answer):
    with pytest.raises(AmbiguityError) as caught:
        read_release(text(rows))
    assert caught.value.choices[0] == answer
    assert [curve[-1] for curve in curves(text(rows, columns=dict([answer.split("=")])))] == [20, 24]


def test_records_and_workings_of_single_samples_are_no_conditions():
    rows = "Batch,Day,Release (%),Notes,Abs,Kennung|A,1,5,cloudy,0.1,x1|A,7,20,,0.3,x2|A,1,7,,0.2,x3|A,7,24,,0.5,x4"
    assert curves(text(rows)) == [["A", 22]]


def test_replicates_that_each_have_their_own_mass_are_averaged_with_a_remark():
    with pytest.warns(ReadingWarning, match='replicates that differ in "Einwaage"'):
        assert means(text(twice("Vessel,Einwaage", "1,10.2", "2,9.8")))["A"][7] == 22


def test_a_condition_that_the_user_names_is_kept_though_it_is_constant():
    rows = "Batch,Light,Day,Release (%)|A,UV,1,5|A,UV,7,20"
    assert curves(text(rows)) == [["A", 20]]
    assert curves(text(rows, columns={"Light": "condition"})) == [["A", "UV", 20]]


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        (twice("Medium", "PBS", "SDS"), {"medium": "sds"}),
        (twice("Shaker", 50, 100), {"Shaker": 100}),
        (twice("Storage time", "T0", "T3"), {"Storage time": "T3"}),
        (twice("Storage time", "T3", "T0"), {"Storage time": "T0"}),
        (twice("Temp (°C)", 37, 45), {"temperature_c": "45 °C"}),
        (twice("Temp (°C)", 45, ""), {"Temp (°C)": "37"}),
        (twice("Storage (months)", 0, 6), {"Storage": "6M", "Analyte": "parent"}),
    ],
)
def test_only_the_curves_under_a_condition_are_read(rows, wanted):
    assert means(text(rows, conditions=wanted)) == {"A": {1: 7, 7: 24}}


def test_a_condition_that_is_absent_lists_those_that_are_there(cli, tmp_path):
    (path := tmp_path / "lab.csv").write_text(twice("Medium", "PBS", "SDS").replace("|", "\n"))
    assert "expected one of: PBS, SDS" in cli("read", path, "--condition", "Medium=water").err
    assert "HEADER=VALUE" in cli("read", path, "--condition", "Medium").err
    assert len(cli("read", path, "--condition", "Medium=PBS", "--json").json["table"]) == 2


CONDITIONS = {
    "temperature_c": [37.0, 45.0, 60.0],
    "medium_ph": [5.5, 4.0, np.nan],
    "storage_months": [0.0, 1.0, 0.23],
    "storage_condition": ["25 °C/60% RH", "40 °C / 75% RH"],
    "test_type": ["real time", "accelerated"],
    "Medium": ["PBS", "PBS, 0.5% SDS", None],
    "Shaking (rpm)": [50.0, 12.5],
}


@settings(max_examples=150)
@given(st.integers(0, 100_000), st.booleans(), st.sampled_from(["keys", "marked", "labels"]))
def test_a_tidy_table_reads_back_as_the_same_batches_and_conditions(seed, has_curve_names, headers):
    rng = np.random.default_rng(seed)
    keys = [key for key in CONDITIONS if rng.random() < 0.3]
    tests = [[name, *(rng.choice(CONDITIONS[key]) for key in keys)] for name in ["F1", "F1", "F1", "B / 2", "B / 2"]]
    tests = pd.DataFrame(tests, columns=["formulation", *keys]).drop_duplicates()
    table = tests.merge(pd.DataFrame({"time_days": [1.0, 7, 14, 28]}), how="cross")
    table["release_pct"] = 2 * table.time_days + rng.integers(0, 5, len(table))
    written = with_curve_names(table) if has_curve_names else table
    kept = table.index[table.index // 4 % 3 != rng.integers(4)]
    kept = kept if len(kept) else table.index
    names = {
        "keys": {},
        "marked": {key: f"{key} (condition)" for key in keys},
        "labels": {key: heading(key) for key in written} | {"formulation": "Batch", "time_days": "Day"},
    }[headers]
    names |= {"release_pct": "Released (%)"} if headers == "labels" else {}
    found = release_in(Source(csv_bytes(written.loc[kept].rename(columns=names)), "lab.csv")).points
    wanted = table.loc[kept].dropna(axis=1, how="all").reset_index(drop=True)
    pd.testing.assert_frame_equal(found.astype(object).fillna(""), wanted.astype(object).fillna(""), check_like=True)


def test_curves_that_were_named_by_a_bare_number_read_as_their_batch():
    rows = "formulation,time_days,release_pct,temperature_c|F1 / 37,7,20,37|F1 / 45,7,24,45"
    assert curves(text(rows)) == [["F1", 37, 20], ["F1", 45, 24]]


@pytest.mark.parametrize(
    ("days", "values"),
    [([1, 7, 14, 28], [0.1, 0.3, 0.6, 0.9]), ([1, 7, 14], [90, 60, 20]), ([1, 1, 7, 7], [5, 35, 20, 60])],
)
def test_a_written_table_may_say_that_it_was_checked(days, values):
    table = pd.DataFrame({"formulation": "A", "time_days": days, "release_pct": values, "checked_by": "depotlab"})
    found = read_release(Source(csv_bytes(table), "lab.csv"))
    assert found.to_dict("list") == table.drop(columns="checked_by").to_dict("list")
    table.loc[len(table) - 1, "checked_by"] = ""
    with pytest.raises(AmbiguityError):
        read_release(Source(csv_bytes(table), "lab.csv"))


LABELS = {"text": ("left", "right"), "numbers": (2.5, 40), "percent": (0, 0.5), "gap": ("x7", None), "few": (None, 3)}


@settings(max_examples=400)
@given(
    seed=st.integers(0, 100_000),
    kind=st.sampled_from(list(LABELS)),
    layout=st.sampled_from(["long", "own headers", "wide", "across", "above"]),
    is_plasma=st.booleans(),
)
def test_a_column_that_tells_rows_apart_never_changes_a_mean_in_silence(seed, kind, layout, is_plasma):
    rng = np.random.default_rng(seed)
    days = np.cumsum(rng.choice([1, 2, 7], rng.integers(3, 7)))
    header = "Zusatz (%)" if kind == "percent" and not is_plasma else rng.choice(["Zusatz", "Speed (rpm)", "Phase"])
    unit = "Plasma (ng/mL)" if is_plasma else "Release (%)"
    parts = []
    for step, label in enumerate(LABELS[kind]):
        # The second test may repeat only some of the samples.
        own_days = days[: rng.integers(1, len(days) + 1)] if step and layout in ("long", "own headers") else days
        for name, start in [("A", 3), ("B", 8)]:
            values = start + 2.0 * own_days + 1.5 * step
            parts.append(pd.DataFrame({"Batch": name, header: label, "Day": own_days, unit: values, "test": step}))
    samples = pd.concat(parts, ignore_index=True)
    if rng.random() < 0.5:
        samples = samples.sort_values(["Batch", "Day"], kind="stable")
    labels = dict(enumerate(LABELS[kind]))
    table = samples.drop(columns="test")
    if layout == "own headers":
        own = "plasma_ng_per_ml" if is_plasma else "release_pct"
        table = table.rename(columns={"Batch": "formulation", "Day": "time_days", unit: own})
    elif layout == "wide":
        table = samples.pivot(index=["test", "Day"], columns="Batch", values=unit).add_suffix(f" {unit}").reset_index()
        table[header] = table.pop("test").map(labels)
    elif layout in ("across", "above"):
        table = samples.pivot(index=["Batch", "test"], columns="Day", values=unit).add_prefix("Day ").reset_index()
        table.insert(1, header, table.pop("test").map(labels))
    content = (table.T.to_csv(header=False) if layout == "above" else table.to_csv(index=False)).encode()
    source = Source(f"{unit}\n\n".encode() + content if layout in ("across", "above") else content, "lab.csv")
    reader = read_plasma if is_plasma else read_release
    try:
        found = reader(source)
    except AmbiguityError as question:
        if f"{header}=condition" not in question.choices:
            raise
        found = reader(Source(source.data, "lab.csv", columns={header: "condition"}))
    found_means = found.groupby(["formulation", "time_days"])["plasma_ng_per_ml" if is_plasma else "release_pct"].mean()
    assert sorted(found_means.round(9)) == sorted(samples[unit])


@pytest.mark.parametrize("conditions", ["37.5 °C", "37 °C pH 7.4", "25C"])
def test_letters_under_a_header_of_conditions_are_batches(conditions):
    points = read_release(text(f",{conditions},,45 °C,|Day,A,B,A,B|1,5,6,9,11|7,20,25,40,44"))
    assert points["formulation"].nunique() == 4
    assert "replicate" not in points


def test_a_condition_that_is_written_on_some_rows_holds_for_the_curve():
    assert curves(text("Batch,Day,Release (%),Temp (°C)|A,1,5,45|A,3,9,|A,7,20,45|A,14,40,")) == [["A", 45, 40]]


@pytest.mark.parametrize(
    "heading",
    ["Storage (months),0,6|Day,A,A", "Day,A,A|Storage (months),0,6", "Batch,A,A|Storage (months),0,6|Time (d),,"],
)
def test_a_row_of_storage_times_does_not_give_the_clock_its_unit(heading):
    assert means(text(f"{heading}|1,5,7|7,20,24")) == {"A / 0 months": {1: 5, 7: 20}, "A / 6 months": {1: 7, 7: 24}}


def test_times_with_no_unit_under_a_row_of_storage_times_are_asked_about():
    with pytest.raises(AmbiguityError, match="state no unit"):
        read_release(text("Storage (months),0,6|Time,A,A|1,5,7|7,20,24"))


@pytest.mark.parametrize(
    ("header", "cells", "value"),
    [
        ("Storage time", ("T0", "T3"), 0),
        ("Storage (months)", (0, "6 (retest)"), 0),
        ("Test type", ("real time", "stress"), "real time"),
        ("Temp (°C)", (37, "ambient"), 37),
    ],
)
def test_an_entry_that_is_not_understood_keeps_its_own_curve(header, cells, value):
    source = text(twice(header, *cells))
    wanted = [["A", value, None, 20], ["A", None, cells[1], 24]]
    assert curves(source) == wanted
    assert curves(Source(csv_bytes(read_release(source)), "written.csv")) == wanted


@pytest.mark.parametrize(
    ("header", "cell", "kept"),
    [
        ("Medium", "SDS", ["SDS"]),
        ("Buffer", "acetate", ["acetate"]),
        ("Apparatus", 4, [4]),
        ("Pull", "6M", [6]),
        ("Zeitpunkt", "1 year", [12]),
        ("Duration", "3 months", []),
        ("Mould", "M1", []),
    ],
)
def test_a_column_that_plainly_words_a_condition_is_kept_though_it_is_constant(header, cell, kept):
    assert curves(text(f"Lot,{header},Day,Release (%)|A,{cell},1,5|A,{cell},7,20")) == [["A", *kept, 20]]


def test_weeks_that_follow_the_clock_are_no_storage():
    rows = "Lot,Visit,Day,Release (%)|A,Week 1,1,5|A,Week 1,7,20|A,Week 2,10,30|A,Week 2,14,40"
    assert curves(text(rows)) == [["A", 40]]


def test_a_method_of_testing_is_no_recipe():
    contents = contents_of(text(twice("Method", "USP 4", "Dialysis")))
    assert (contents.recipes, contents.remarks.losses) == (None, [])


@pytest.mark.parametrize("numbers", ["0,6", "3,6", "37,45"])
def test_numbers_under_a_batch_that_do_not_count_replicates_are_asked_about(numbers):
    rows = f"Day,A,|,{numbers}|1,5,7|7,20,24"
    with pytest.raises(AmbiguityError, match="give their row a label"):
        read_release(text(rows))
    assert curves(text(rows, repeats="replicates")) == [["A", 22]]
    assert [curve[-1] for curve in curves(text(rows, repeats="batches"))] == [20, 24]


def test_a_misspelt_condition_is_refused_and_an_absent_one_is_named():
    rows = twice("Medium", "PBS", "SDS")
    with pytest.raises(InputError, match='Did you mean "Medium"'):
        read_release(text(rows, conditions={"Medum": "PBS"}))
    with pytest.warns(ReadingWarning, match='no condition "Analyte", and is read whole'):
        assert len(read_release(text(rows, conditions={"Analyte": "parent"}))) == 4
