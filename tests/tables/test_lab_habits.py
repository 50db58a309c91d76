"""Made-up sheets in the habits of laboratories and instruments. Rows are parted by |, and cells by commas."""

from dataclasses import replace

import numpy as np
import pytest
from sheets import means, text, workbook

from depotlab import InputError, read_formulations, read_release
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import read
from depotlab.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
A, B = {1: 5, 7: 20, 14: 60}, {1: 9, 7: 40, 14: 80}
WIDE = "Day,A,B|1,5,9|7,20,40|14,60,80"


TWO_BATCHES = {
    "Prism": "Time (days),A,,B,|X,A:Y1,A:Y2,B:Y1,B:Y2|1,4,6,8,10|7,19,21,39,41|14,59,61,79,81",
    "mean in brackets": "Day,A (n=3),B (n=3)|1,5 (0.4),9 (1)|7,20 (2),40 (3)|14,60 (2),80 (4)",
    "sign in its own cell": "Day,A,,,B,,|1,5,±,1,9,±,1|7,20,±,2,40,±,2|14,60,±,2,80,±,3",
    "French": "Temps (jours),A moyenne,Écart-type,B moyenne,Écart-type|1,5,1,9,1|7,20,2,40,2|14,60,2,80,3",
    "Chinese": "时间(天),A 累积释放率(%),B 累积释放率(%)|1,5,9|7,20,40|14,60,80",
    "numbered vials": "Day,A-1,A-2,A avg,B-1,B-2,B avg|1,4,6,5,8,10,9|7,19,21,20,39,41,40|14,59,61,60,79,81,80",
    "vials beside names": "Lot,Day,R1,R2|A,1,4,6|A,7,19,21|A,14,59,61|B,1,8,10|B,7,39,41|B,14,79,81",
    "time once": "Day,Rep,A,B|1,1,4,8|,2,6,10|7,1,19,39|,2,21,41|14,1,59,79|,2,61,81",
    "summaries": "Day,Rep,A,B|1,1,5,9|,Mean,5,9|,SD,0,0|7,1,20,40|,Mean,20,40|,SD,0,0|14,1,60,80|,Mean,60,80|,SD,0,0",
    "statistic rows": "Batch,Statistic,Day 1,Day 7,Day 14|A,Mean,5,20,60|,SD,1,2,2|B,Mean,9,40,80|,SD,1,2,3",
    "time over mean and SD": "Batch,Day 1,,Day 7,,Day 14,|,Mean,SD,Mean,SD,Mean,SD|A,5,1,20,2,60,2|B,9,1,40,2,80,3",
    "label over the times": ",Time (h),,|Batch,24,168,336|A,5,20,60|B,9,40,80",
    "D7 across": "Batch,Mw (kDa),D1,D7,D14|A,30,5,20,60|B,20,9,40,80",
    "times in headers": "Batch,Release 24 h (%),Release day 7 (%),release_14d|A,5,20,60|B,9,40,80",
    "shorthand": "Time,A,B|D1,5,9|6 d 24 h,20,40|W2,60,80",
    "week and day": "Week,Day,A,B|1,1,5,9|1,7,20,40|2,14,60,80",
    "hours, then days": "Hours,Days,A,B|24,,5,9|,7,20,40|,14,60,80",
    "the unit changes": "Time (h),A,B|24,5,9|Time (days)|7,20,40|14,60,80",
    "second page": "Day,A,B|1,5,9|7,20,40||Day,A,B|14,60,80",
    "headings": "Day,Release (%)|A|1,5|7,20|14,60|B|1,9|7,40|14,80",
    "batch lines": "Batch: A|Day,Release (%)|1,5|7,20|14,60||Batch: B|Day,Release (%)|1,9|7,40|14,80",
    "recipe above": "Batch,A,B|Polymer,RG502,RG504|Mass (mg),10.2,9.8|Loading (%),18,21|Day,%,%" + WIDE[7:],
    "settings beside": "Day,A,B,,Dose (mg),10|1,5,9,,Volume (mL),50|7,20,40,,Slope,0.02|14,60,80",
    "calibration beside": "Day,A,B,,Conc (ug/mL),Abs|1,5,9,,1,.1|7,20,40,,2,.2|14,60,80,,4,.4|,,,,8,.8",
    "other columns": "#,Days in PBS,A,B,Blank,RPM,Weight (g)|1,1,5,9,0,50,1|2,7,20,40,0,50,1|3,14,60,80,1,50,1",
    "two header rows": "Sr.,Day,A,B|no.,,,|1,1,5,9|2,7,20,40|3,14,60,80",
    "footers": WIDE + "|Residual,38,17|t50,12.2,8.7",
    "rows yet to come": WIDE + "|21,0,0|28,pending,0",
    "amounts too": "Amount released (µg)|Day,A,B|1,1,2|7,4,8|14,12,16||Release (%)|" + WIDE,
    "table of SDs": "Mean,,,,Standard deviation|Day,A,B,,Day,A,B|1,5,9,,1,2,2|7,20,40,,7,2,3|14,60,80,,14,3,4",
    "Mt/M∞": "t / d,Mt/M∞ A,Mt/M∞ B|1,0.05,0.09|7,0.2,0.4|14,0.6,0.8",
}
ONE_BATCH = {
    "kinetics": "Day,Log time,% CDR,Log % CDR,% drug remaining|1,0,5,0.7,95|7,0.8,20,1.3,80|14,1.1,60,1.8,40",
    "drug remaining": "Day,Drug remaining (%)|1,95|7,80|14,40",
    "intervals": "Day,Release per interval (%)|1,5|7,15|14,40",
    "both": "Day,Release (%),Cumulative release (%)|1,5,5|7,15,20|14,40,60",
    "a fit beside": "Day,Observed (%),Predicted (%),Residual|1,5,6,-1|7,20,22,-2|14,60,57,3",
    "numbered samples": "Sample,Day,Release (%)|1,1,5|2,7,20|3,14,60",
    "a LIMS": "Lot,Day,Result,Date analysed|A,1,5,2025-03-02|A,7,20,2025-03-08|A,14,60,2025-03-15",
    "vessels down": "Vessel,Day 1,Day 7,Day 14|1,4,19,59|2,6,21,61|Mean,5,20,60|Min,4,19,59|Max,6,21,61",
    "unordered": "Day,Release (%)|7,20|1,5|14,60|7,20",
}


@pytest.mark.parametrize("rows", TWO_BATCHES.values(), ids=TWO_BATCHES)
@pytest.mark.parametrize("saved", [text, lambda rows: workbook({"Sheet1": rows})], ids=["text", "xlsx"])
def test_two_batches(rows, saved):
    assert means(saved(rows)) == {"A": A, "B": B}


@pytest.mark.parametrize("rows", ONE_BATCH.values(), ids=ONE_BATCH)
def test_one_batch(rows):
    assert list(means(text(rows)).values()) == [A]


@pytest.mark.parametrize("names", ["R,T", "X,Y", "PLGA,PCL", "Low temp,High temp", "D1,D2", "Free drug,Model drug"])
def test_a_batch_may_have_a_name_that_means_something_else(names):
    wanted = dict(zip(names.split(","), [A, B], strict=True))
    long = "".join(f"|{name},{day},{pct}" for name, curve in wanted.items() for day, pct in curve.items())
    assert means(text(WIDE.replace("A,B", names))) == means(text("Batch,Day,Release (%)" + long)) == wanted


def test_a_dissolution_testers_report():
    head = "Report|Product:,Depot|Batch:,L7|Temperature [°C]:,37||% Dissolved|Time [h],Cell 1,Cell 2,Mean,Min,Max,%RSD"
    source = text(head + "|24,4,6,5,4,6,28|168,19,21,20,19,21,7|336,59,61,60,59,61,2||Analyst:,JM")
    assert means(source) == {"L7": A}
    assert set(read_release(source).replicate) == {"1", "2"}


def test_a_plot_digitisers_export():
    assert means(text("A,,B,|X,Y,X,Y|1,5,1,9|7,20,7,40|14,60,14,80", time_unit="d")) == {"A": A, "B": B}


def test_row_numbers_are_not_taken_for_unlabelled_times():
    rows = "Sr. No.,Pulled,A,B|1,1,5,9|2,7,20,40|3,14,60,80"
    with pytest.raises(InputError, match=r'which column is the time.* with --column "Pulled=time" or'):
        read_release(text(rows, time_unit="d"))
    assert means(text(rows, columns={"Pulled": "time (d)"})) == {"A": A, "B": B}


def test_a_mean_keeps_the_sd_in_the_row_below():
    assert read_release(text(TWO_BATCHES["statistic rows"])).sd_pct.tolist() == [1, 2, 2, 1, 2, 3]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Day,Release (%)|1,5|7,20|14,60|1,6|7,22|14,61", "several curves.*--repeats"),
        ("Day,Release (%)|1,5|1,30|7,20|7,70", "several curves.*--repeats"),
        ("Day,A,,B,|1,5,1,9,1|7,20,2,40,3", 'cell C1.*expected "SD"'),
        ("Day,A|burst,3|1,5|7,20", 'cell A2.*"burst"'),
        ("No.,Day,Release (%),|,,A,B|1,,5.5,9.5|2,7,20,40", "cell B3.*the time is empty"),
        ("Month,Day,A|0,1,2|0,4,3|3,1,4", "give different times"),
        ("Day,Daily release (%)|1,5|7,3", "--amounts"),
    ],
)
def test_what_cannot_be_told_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        read_release(text(rows))


def test_each_vessel_has_its_own_dose_and_each_sample_its_own_volume():
    assert means(text("Day,A cum (mg),B cum (mg)|Dose (mg),4,8|1,1,1|7,2,2"))["B"] == {1: 12.5, 7: 25}
    rows = "Day,Conc (mg/mL),Sample volume (mL)|1,0.1,1|2,0.2,2|3,0.3,1"
    found = read_release(text(rows, dose_mg=10, vessel_ml=10, sampling="replaced"))
    np.testing.assert_allclose(found.release_pct, [10, 20 + 1, 30 + 1 + 4])


def test_cells_formatted_as_percent_are_read_as_they_show():
    def formatted(book):
        for row in book["Data"]["B2:B3"]:
            row[0].number_format = "0.0%"
        book["Recipes"]["B2"].number_format = "0%"
        book["Recipes"]["C2"].number_format = '0"%"'

    source = workbook({"Recipes": "Batch,EE,Loading|A,0.8,12", "Data": "Day,A|1,0.005|7,0.012"}, formatted)
    assert means(source) == {"A": {1: 0.5, 7: 1.2}}
    assert read_formulations(source).iloc[0].tolist() == ["A", 80, 12]


def test_a_formulas_error_is_named():
    with pytest.warns(ReadingWarning, match=r'B5 \("#DIV/0!"\)'):
        read_release(workbook({"Data": WIDE + "|21,#DIV/0!,90"}))


def test_sheets_of_other_things_and_hidden_sheets_are_passed_over():
    sheets = {"IVR": WIDE, "Mass loss": "Day,A,B|1,2,3|7,9,12", "old": "Day,A,B|1,50,60|7,70,90"}
    source = workbook(sheets, lambda book: setattr(book["old"], "sheet_state", "hidden"))
    assert means(source) == {"A": A, "B": B}
    assert any('"Mass loss"' in note for note in read(source).notes)
    assert means(replace(source, sheet="old"))["A"] == {1: 50, 7: 70}


def test_a_sheet_named_release_does_not_hide_a_second_one():
    assert list(means(workbook({"Release": WIDE, "Release 2": WIDE.replace("A,B", "C,D")}))) == [*"ABCD"]


RECIPES = {
    "groups above": "Batch,Polymer,,QC|,Mw,LA/GA,Size|,kDa,,µm|A,30,50:50,45|B,45,75:25,60|Mean,37.5,,52.5",
    "mean and SD below": "Batch,Mw (kDa),Lactide,Size (µm),|,,,Mean,SD|A,30,50,45,3|B,45,75,60,4",
    "across, with units": "Parameter,Unit,A,B|Polymer Mw,Da,30000,45000|Lactide,%,50,75|Particle size,µm,45,60",
    "other words": 'Batch,Mw (Da),Glycolide (%),Z-average (nm)|A,30000,50,45000|B,"45,000",25,60000',
    "in the polymer's name": "Batch,Polymer,Particle size (µm) ± SD|A,PLGA 50:50 (22-38 kDa),45|B,PLGA 75/25 45k,60±2",
}


@pytest.mark.parametrize("rows", RECIPES.values(), ids=RECIPES)
def test_recipes(rows):
    found = read_formulations(text(rows))[["formulation", "polymer_mw_kda", "lactide_pct", "particle_size_um"]]
    assert found.to_numpy().tolist() == [["A", 30, 50, 45], ["B", 45, 75, 60]]


@pytest.mark.parametrize(
    ("rows", "column", "value"),
    [
        ("Batch,Loading (µg/mg)|A,18", "loading_pct", 1.8),
        ("Batch,Drug (mg),PLGA (g)|A,100,0.4", "drug_polymer_ratio", 0.25),
        ("Batch,Loading (theoretical),Loading|A,20,18", "drug_polymer_ratio", 0.25),
        ("Batch,Drug:polymer,Drug (mg),PLGA (mg)|A,0.3,100,400", "drug_polymer_ratio", 0.3),
        ("Batch,MW (g/mol),Polymer Mw (kDa)|A,410.5,30", "drug_mw", 410.5),
        ("Batch,Method|A,double emulsion (w1/o/w2)", "method", "W/O/W"),
        ("Batch,Method|A,O/O", "method", "O/O"),
        ("Batch,IV (dL/g)|A,0.4", "polymer_mw_kda", 31),
        ('Batch,Drug,Size|A,risperidone,40|B,"""",50', "drug", "risperidone"),
    ],
)
def test_an_input_given_another_way(rows, column, value):
    assert read_formulations(text(rows))[column].iloc[-1] == pytest.approx(value)


def test_a_cell_merged_down_holds_for_each_recipe():
    rows = "Batch,Polymer,Size|A,RG 503 H,40|B,,50"
    source = workbook({"Recipes": rows}, lambda book: book["Recipes"].merge_cells("B2:B3"))
    assert read_formulations(source).polymer_mw_kda.tolist() == [31, 31]


def test_recipes_on_several_sheets_are_joined_by_name():
    sheets = {"Made": "Batch,Mw,LA:GA|A,30,50:50|B,45,75:25", "QC": "Batch,Size|B,60|A,45", "Stock": "Lot,Mw|P1,12"}
    with pytest.warns(ReadingWarning, match='"Stock" has recipes of other names'):
        assert read_formulations(workbook(sheets)).to_numpy().tolist() == [["A", 30, 50, 45], ["B", 45, 75, 60]]
    assert read_formulations(workbook(sheets, sheet="all")).formulation.tolist() == ["A", "B", "P1"]
    with pytest.raises(InputError, match='polymer_mw_kda of "A" differs'):
        read_formulations(workbook({**sheets, "QC": "Batch,Mw|A,28"}))


def test_any_row_of_units_is_passed_over_in_a_general_table():
    header, rows = "run,speed,feed,melt,release", "|r1,100,2.5,160,40|r2,150,3,170,50"
    assert read_table(text(header + "|,rpm,Hz,°C,%" + rows)).equals(read_table(text(header + rows)))
    assert len(read_table(text(header + "|r0,n.d.,n.d.,n.d.,n.d." + rows))) == 3


def test_an_accent_is_the_same_however_it_is_stored():
    assert list(means(text("Batch,Day,Release (%)|Zo\u00e9,1,5|Zoe\u0301,7,20"))) == ["Zo\u00e9"]


def test_a_sheet_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="expected one of: Data"):
        read_release(workbook({"Data": WIDE}, sheet="Run 2"))


def test_names_under_batch_are_kept_whatever_their_words():
    assert means(text("Batch,Day 1,Day 7,Day 14|Slow release,5,20,60|Best fit,9,40,80|Mean,7,30,70")) == {
        "Slow release": A,
        "Best fit": B,
    }
