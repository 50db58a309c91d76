"""Every cell is used or accounted for, and every command passes on what the reader assumed."""

import csv

import pytest
from sheets import means, text, workbook

import depotlab
from depotlab import InputError, Source, read_formulations, read_release
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import read
from depotlab.experiment.training_set import read_training_set
from depotlab.tables import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")
RECIPES = (
    "Batch,Mw (kDa),Counter-ion,Dose (mg),Notes,Date,Lot,Vial"
    "|A,30,Na,25,cloudy,2025-03-01,007,3|B,45,K,50,,2025-03-02,012,4"
)


@pytest.mark.parametrize("saved", [text, lambda rows: workbook({"Recipes": rows.replace(",0", ",L0")})])
def test_every_column_of_a_recipe_is_kept(saved):
    first = read_formulations(saved(RECIPES)).iloc[0].to_dict()
    assert first.pop("Lot").endswith("007")
    own = {"Counter-ion": "Na", "Dose (mg)": 25, "Notes": "cloudy", "Date": "2025-03-01", "Vial": 3}
    assert first == {"formulation": "A", "polymer_mw_kda": 30, **own}


@pytest.mark.parametrize("clock", ["Date|2025-03-01|2025-03-08", "Time (h)|2|4"])
def test_recipes_with_a_date_or_a_time_are_no_curve(clock):
    rows = ["Batch,Mw (kDa),Yield (%)", "A,30,70", "B,45,80"]
    found = read(text("|".join(map(",".join, zip(rows, clock.split("|"), strict=True)))))
    assert (len(found.experiment.release), len(found.experiment.batches.columns)) == (0, 4)


def test_a_row_of_units_hides_no_column():
    found = read_release(text("Batch,Rep,Dose,Time,Cumulative|,-,mg,d,mg|A,1,2,7,1|A,2,4,7,1"))
    assert found[["replicate", "release_pct"]].to_numpy().tolist() == [["1", 50], ["2", 25]]


def test_records_are_not_learnt_from():
    inputs = read_training_set(text(RECIPES), text("Day,A,B|1,5,9|7,20,40")).inputs
    assert list(inputs) == ["polymer_mw_kda", "Counter-ion", "Dose (mg)"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (text("Day,A,B,,Slope,0.02|1,5,9,,Offset,0.1|7,20,40"), 'F1 ("0.02")'),
        (text("Study 7|Day,A|1,5|7,20"), '"Study 7"'),
        (text("Lot,Day,Release,Analyst|A,1,5,JB|A,7,20,JB"), "Analyst"),
        (text("Day,Release (%),Abs|1,5,0.1|7,20,0.4"), "Abs"),
        (text("Batch,Mw (kDa),|A,30,17"), 'C2 ("17")'),
        (text("Batch,Mw (kDa),Salt|A,30,n/a"), 'C2 ("n/a")'),
        (text("Batch,Mw (kDa),SD|A,30,2"), "SD"),
        (text("Batch,Size|A,25-50"), "middle"),
        (workbook({"Release": "Day,A|1,5|7,20", "Weights": "Vial,Tare|1,2.1"}), '"Weights" is not read'),
    ],
)
def test_what_is_passed_over_or_assumed_is_named(source, words):
    assert words in " ".join(read(source).notes)


def test_inputs_that_were_not_found_are_named(cases):
    notes = " ".join(read(cases / "tables" / "german_recipes.csv").notes)
    assert "found: Polymer grade. Not found: Drug, Particle size" in notes


def test_any_command_passes_on_an_assumption(cli, tmp_path):
    (path := tmp_path / "lab.csv").write_text("Day,A\n1,5\n3,12\n7,20\n14,60")
    for command in ("fit", "forecast"):
        assert "state no unit, and are read as percent" in cli(command, path).err


def test_the_template_is_read_without_a_word(cli, tmp_path):
    cli("template", "--out", path := tmp_path / "lab.xlsx")
    assert cli("predict", path, "--measured", path).err == ""
    assert "outside the table" not in cli("read", path).out


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_prediction_is_not_taken_for_measurements(cli, tmp_path, suffix):
    recipes = text("Batch,Mw (kDa)|A,30")
    path = depotlab.save(depotlab.predict(recipes, [1, 7, 14]), tmp_path / f"out{suffix}")
    with pytest.raises(AmbiguityError, match="is a prediction"):
        depotlab.predict(recipes, [28], path)
    assert cli("forecast", path).code == 2
    assert cli("forecast", path, "--column", "release_pct=release").code == 0
    with pytest.warns(ReadingWarning, match="is a prediction"):
        depotlab.fit(path)


@pytest.mark.parametrize(
    ("file", "options", "points"),
    [
        ("german_sd.csv", {}, {"german_sd": 4}),
        ("prism_excluded.txt", {}, {"F1": 8, "F2": 9}),
        ("prism_replicates.csv", {}, {"F1": 9, "F2": 9}),
        ("day_and_hour.csv", {}, {"day_and_hour": 30}),
        ("gbk.csv", {}, {"F1": 4, "F2": 4}),
        ("digitised_origin.csv", {"time_unit": "d"}, {"digitised_origin": 5}),
    ],
)
def test_each_curve_has_its_points(cases, file, options, points):
    found = read_release(Source(cases / "tables" / file, **options))
    assert found.groupby("formulation").size().to_dict() == points
    assert found.time_days.min() in (0, 1 / 24, 0.25, 1)


@pytest.mark.parametrize("file", ["durations.xlsx", "durations.ods"])
def test_durations_of_a_day_or_more(cases, file):
    assert (24 * read_release(cases / "tables" / file).time_days).tolist() == pytest.approx([1, 6, 24, 36, 72])


def test_a_duration_past_the_leap_day_that_never_was():
    def formatted(book):
        for row in book["Data"]["A2:A4"]:
            row[0].number_format = "h:mm"

    assert list(means(workbook({"Data": "Time,A|0.5,5|58,50|90,80"}, formatted))["A"]) == [0.5, 58, 90]


def test_formulas_that_were_never_calculated_are_named(cases):
    with pytest.warns(ReadingWarning, match="never calculated in B5, B6"):
        read_release(cases / "tables" / "formulas_without_values.xlsx")


def test_a_star_excludes_a_value_unless_it_marks_significance():
    rows = "Day,A|1,5|3,35*|7,40"
    assert list(means(text(rows))["A"]) == [1, 7]
    assert list(means(text(rows + "||* signifikant"))["A"]) == [1, 3, 7]
    assert list(means(text(rows.replace("35*", "35 ± 2*")))["A"]) == [1, 3, 7]


def test_only_a_point_with_nothing_released_is_the_origin():
    with pytest.raises(InputError, match=r"time_days is -0\.03"):
        read_release(text("Day,A|-0.03,15|7,40|14,70"))


def test_a_stray_cell_is_found_before_it_takes_memory(cases):
    with pytest.raises(InputError, match=r"stray cell.*row 1,048,576"):
        read_release(cases / "tables" / "stray_cell.xlsx")


@pytest.mark.parametrize(
    ("name", "encoding", "given"),
    [
        ("Über µ", "cp1252", None),
        ("Über µ", "utf-16", None),
        ("处方甲", "gb18030", None),
        ("サンプル", "cp932", None),
        ("Серия", "cp1251", "cp1251"),
        ("Größe µ", "cp1252", None),
        ("제형", "cp949", "cp949"),
    ],
)
def test_encodings(name, encoding, given):
    content = f"Batch,Day,Release (%)\n{name},1,5\n{name},7,20\n".encode(encoding)
    assert list(means(Source(content, "lab.csv", encoding=given))) == [name]


@pytest.mark.parametrize(("encoding", "is_guessed"), [("cp949", True), ("utf-8", False), ("utf-16", False)])
def test_a_guess_at_the_script_is_named_with_its_remedy(cli, tmp_path, encoding, is_guessed):
    path = tmp_path / "lab.csv"
    path.write_text("Day,제형 (%)\n1,5\n7,20\n", encoding)
    assert ("--encoding" in cli("read", path).out) == is_guessed
    assert "--encoding" not in cli("read", path, "--encoding", encoding).out


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "expected a name such as"), ("utf-8", "not text in utf-8")]
)
def test_a_wrong_encoding_is_named(encoding, message):
    with pytest.raises(InputError, match=message):
        read_release(Source("Day,Größe\n1,5".encode("cp1252"), "lab.csv", encoding=encoding))


def test_semicolons_in_notes_do_not_part_the_cells():
    assert means(text("Batch,Day,Release (%),Notes|A,1,10,ok; clear|A,3,20,ok; clear|A,7,40,ok; dull"))["A"][7] == 40


def test_an_ordinary_file_that_misleads_the_standard_sniffer():
    content = "Freisetzung, März\nTag;A;B\n0,25;5,5;9\n7;20,5;40,5\n14;60;80,5\n"
    with pytest.raises(csv.Error):
        csv.Sniffer().sniff(content, ",;\t|")
    assert means(Source.pasted(content))["A"] == {0.25: 5.5, 7: 20.5, 14: 60}
