import datetime as dt

import openpyxl
import pandas as pd
import pytest

import depotlab
from depotlab import InputError, Source, read_formulations, read_release
from depotlab.chemistry.grades import grade_named


def one(header, cell):
    return read_formulations(Source.pasted(f"Batch\t{header}\nA\t{cell}")).iloc[0].to_dict()


@pytest.mark.parametrize(
    ("header", "cell", "column", "value"),
    [
        ("Mw (kDa)", "46", "polymer_mw_kda", 46),
        ("POLYMER MW (Da)", "46000", "polymer_mw_kda", 46),
        ("Mw", "24-38", "polymer_mw_kda", 31),
        ("Mw", "46,000.0 Da", "polymer_mw_kda", 46),
        ("EE %", "81,5", "encapsulation_pct", 81.5),
        ("EE (fraction)", "0.8", "encapsulation_pct", 80),
        ("Drug loading (% w/w)", "12 ± 1", "loading_pct", 12),
        ("LA:GA", "50:50", "lactide_pct", 50),
        ("LA:GA", "75/25", "lactide_pct", 75),
        ("la/ga", "3", "lactide_pct", 75),
        ("Drug:polymer", "1:10", "drug_polymer_ratio", 0.1),
        ("Polymer:drug", "4", "drug_polymer_ratio", 0.25),
        ("Size (nm)", "800", "particle_size_um", 0.8),
        ("D50 [µm]", "35", "particle_size_um", 35),
        ("Method", "w1/o/w2", "method", "W/O/W"),
        ("Temp (°C)", "45", "temperature_c", 45),
        ("agitation_rpm", "500", "agitation_rpm", 500),
    ],
)
def test_usual_spellings(header, cell, column, value):
    assert one(header, cell) == {"formulation": "A", column: pytest.approx(value)}


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("Mw", "46000", r'cell B2\): polymer_mw_kda is 46000, expected 1 to 500 kDa.*"Polymer MW \(Da\)"'),
        ("EE %", "0.81", "If these are fractions"),
        ("Size", "big", 'particle_size_um is "big", expected a number'),
        ("Drug:polymer", "2025-01-10", "Excel has made a date"),
        ("Mw\tPolymer Mw", "12\t46", "only one column"),
        ("Mw", "12\nA\t46", "duplicate of cell A2"),
    ],
)
def test_mistakes_are_named(header, cell, message):
    with pytest.raises(InputError, match=message):
        one(header, cell)


def test_ratios_that_excel_took_for_times_come_back(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["My recipes"],
        [],
        ["Batch", "LA:GA", "Drug:polymer"],
        ["A", dt.timedelta(hours=75, minutes=25), dt.time(1, 10)],
    ]:
        book.active.append(row)
    book.save(path := tmp_path / "lab.xlsx")
    assert read_formulations(path).iloc[0].tolist() == ["A", 75, 0.1]


def test_a_grade_fills_gaps_and_a_measured_value_wins():
    table = read_formulations(Source.pasted("Batch,Polymer,Mw\nA,RG 503 H,\nB,rg503h,28\nC,Purasorb PDLG 7507,"))
    assert table.polymer_mw_kda.tolist()[:2] == [31, 28]
    assert table.lactide_pct.tolist() == [50, 50, 75]
    assert table.end_cap.tolist() == ["acid", "acid", "ester"]
    assert grade_named("Expansorb DLG 50-2A").end_cap == "acid"


def test_recipes_may_run_across():
    table = read_formulations(Source.pasted("Batch,A,B\nMw (kDa),12,46\nSize (um),20,50\nEE (%),70,80"))
    assert table.iloc[1].tolist() == ["B", 46, 50, 80]


def test_the_template_reads_back_and_is_never_overwritten(cli, tmp_path):
    path = tmp_path / "lab.xlsx"
    assert cli("template", "--out", path).code == 0
    recipes = read_formulations(path)
    assert recipes.polymer_mw_kda.tolist() == [31, 34]
    assert {"particle_size_um", "enhancer_pct", "temperature_c", "medium_ph", "drug_polymer_ratio"} <= set(recipes)
    assert read_release(path).groupby("formulation").size().tolist() == [6, 3]
    assert len(openpyxl.load_workbook(path)["Recipes"].data_validations.dataValidation) > 5
    assert cli("template", "--out", path).code == 2


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_exports_read_back_and_keep_names_as_text(tmp_path, suffix):
    names = ["=1+1", "{=A1}", "@x", "-3", "007", "µ"]
    prediction = depotlab.load_model().predict(pd.DataFrame({"formulation": names, "polymer_mw_kda": 30}), [1, 7])
    found = read_release(path := depotlab.save(prediction, tmp_path / f"out{suffix}"))
    pd.testing.assert_frame_equal(found, prediction.to_frame().iloc[:, :3])
    if suffix == ".csv":
        assert path.read_text("utf-8-sig").splitlines()[1].startswith("'=1+1,")
    else:
        assert {cell.data_type for sheet in openpyxl.load_workbook(path) for cell in sheet["A"]} == {"s"}


@pytest.mark.parametrize(
    ("last_lines", "is_a_batch"),
    [
        ("Mid Mw PLGA", True),
        ("Low Mw PLA", True),
        ("\nMid Mw PLGA", False),
        ("Made by JB", False),
        ("Low yield in both batches", False),
    ],
)
def test_a_last_row_with_only_a_long_name_is_told_from_a_footnote(last_lines, is_a_batch):
    table = read_formulations(Source.pasted(f"Formulation,EE (%)\nLow Mw PLGA,80\nHigh Mw PLGA,85\n{last_lines}"))
    assert table["formulation"].tolist() == ["Low Mw PLGA", "High Mw PLGA", *([last_lines] if is_a_batch else [])]


@pytest.mark.parametrize("cell", ["75:25", "75/25", dt.timedelta(hours=75, minutes=25), "3 days 03:25:00"])
@pytest.mark.parametrize("header", ["Lactide", "Lactide (fraction)", "LA:GA"])
def test_a_typed_ratio_gives_the_lactide_content_however_it_was_stored(header, cell):
    table = read_formulations(pd.DataFrame({"Batch": ["A"], header: [cell]}, dtype=object))
    assert table["lactide_pct"].tolist() == [75]
