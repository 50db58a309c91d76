"""The numbers are checked against their meaning, in any language."""

import pandas as pd
import pytest
from sheets import means, text

from depotlab import Source, read_formulations, read_release
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import read
from depotlab.tables import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")


def question(reader, source):
    with pytest.raises(AmbiguityError) as caught:
        reader(source)
    return caught.value


@pytest.mark.parametrize(
    ("rows", "answer", "last"),
    [
        ("Day,Unreleased (%)|0,100|1,90|3,78|7,59|14,32", "remaining", 68),
        ("Tag,Restgehalt (%)|1,98|7,95|14,91", "remaining", 9),
        ("Day,A,B|0,100,100|7,99,60|14,98,30", "remaining", 70),
        ("Batch,Day,release_pct|A,1,90|A,7,60|A,14,0", "remaining", 100),
        ("Dia,Liberado (%)|0,0|1,30|3,12|7,20|14,8|21,2", "per-sample", 72),
        ("Day,Drug remaining (%)|1,5|7,20|14,60", "cumulative", 60),
    ],
)
def test_release_rises(rows, answer, last):
    assert question(read_release, text(rows)).option == "amounts"
    assert read_release(text(rows, amounts=answer)).release_pct.iloc[-1] == last


def test_one_falling_column_is_asked_about_alone():
    rows = "Day,A,B,Masse|1,5,9,99|7,20,40,80|14,60,80,45"
    assert question(read_release, text(rows)).choices == ("Masse=remaining", "Masse=curve", "Masse=ignore")
    assert list(means(text(rows, columns={"Masse": "ignore"}))) == ["A", "B"]
    assert means(text(rows, columns={"Masse": "remaining"}))["Masse"][14] == 55


@pytest.mark.parametrize("values", [(10, 40, 70, 62, 55), (0.3, 0.4, 0.5, 9, 60), (30, 29, 31, 30, 33)])
def test_a_dip_a_lag_and_a_plateau_are_ordinary(values):
    rows = "".join(f"|{day},{value}" for day, value in enumerate(values, 1))
    assert tuple(read_release(text("Day,A" + rows)).release_pct) == values


@pytest.mark.parametrize(
    "rows",
    [
        "Day,A|1,10|3,25|7,0.45|14,0.7",
        "Day,A|1,10%|3,0.25|7,45%|14,70%",
        "Day,A|1,0.1|3,0.25|7,45|14,70",
        "Batch,Day,Release|A,1,10|A,7,45|A,14,80|B,1,0.1|B,7,0.5|B,14,0.9",
    ],
)
def test_one_column_is_not_half_fractions(rows):
    assert "fractions among percentages" in question(read_release, text(rows)).question
    assert read_release(text(rows, release_unit="percent", amounts="cumulative")).release_pct.min() < 1


def test_one_batch_may_be_said_to_be_in_fractions():
    rows = "Day,A,B|1,10,0.1|7,45,0.5|14,80,0.9"
    assert question(read_release, text(rows)).choices[0] == "B=curve (fraction)"
    assert [curve[14] for curve in means(text(rows, columns={"B": "curve (fraction)"})).values()] == [80, 90]


def test_a_young_batch_may_be_near_one_percent_and_a_finished_one_is_asked_about():
    young = pd.DataFrame({"formulation": "A", "time_days": [0.25, 1, 3, 7], "release_pct": [0.2, 0.4, 0.7, 0.9]})
    with pytest.warns(ReadingWarning, match="read as percent"):
        assert read_release(young, are_running=True).release_pct.max() == 0.9
    with pytest.raises(AmbiguityError, match="fractions"):
        read_release(young.assign(time_days=[1, 7, 14, 28]), are_running=True)


@pytest.mark.parametrize(
    "rows",
    [
        "Day,F1,F2,F1|1,10,5,30|3,20,12,55|7,40,25,90",
        "Lot,Day,Release|F1,1,10|F1,3,20|F1,7,40|F2,7,25|F1,1,30|F1,3,55|F1,7,90",
        "Lot,Day,Release|F1,1,10|F1,1,30|F1,3,20|F1,3,55|F1,7,40|F1,7,90|F2,7,25",
    ],
)
def test_one_name_is_one_curve(rows):
    assert question(read_release, text(rows)).option == "repeats"
    apart = {name: curve[7] for name, curve in means(text(rows, repeats="batches")).items()}
    assert apart == {"F1": 40, "F2": 25, "F1 (2)": 90}
    assert means(text(rows, repeats="replicates"))["F1"][7] == 65


def test_two_curves_of_one_name_need_not_share_their_times():
    rows = "Lot,Day,Release|F1,1,10|F1,3,20|F1,7,40|F1,2,45|F1,4,70|F1,8,95"
    assert question(read_release, text(rows)).option == "repeats"
    assert means(text(rows, repeats="batches"))["F1 (2)"] == {2: 45, 4: 70, 8: 95}


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("Tag,P 1,P 2,P 3,MW,s|1,10,12,14,12,2|3,20,22,27,23,3.6|7,40,44,48,44,4", ["P 1", "P 2", "P 3"]),
        ("Dia,Parcial (%),Acumulado (%)|1,10,10|3,12,22|7,20,42", ["Acumulado"]),
        ("Dia,F1,Volumen|1,10,50|3,20,50|7,40,50", ["F1"]),
        ("Day,F1:Mean,F1:SD,F1:N|1,12,1,3|3,30,2,3|7,61,3,3", ["F1"]),
        ("Day,5 mg/mL,10 mg/mL|1,12,8|3,30,20", ["5 mg/mL", "10 mg/mL"]),
    ],
)
def test_workings_are_no_batches(rows, names):
    assert list(means(text(rows))) == names


def test_recipes_in_another_language_are_no_curves():
    found = read(text("Charge;Rührzeit (h);Beladung (%)|A;2;18,5|B;4;20|C;6;22"))
    assert (len(found.experiment.release), len(found.experiment.batches)) == (0, 3)


def test_close_curves_of_one_name_are_replicates():
    assert read_release(text("Day,F1,F1|1,10,12|7,40,47")).replicate.tolist() == ["1", "1", "2", "2"]


@pytest.mark.parametrize(
    "rows",
    [
        "Versuch,Ladung,Tag,Wert|7,0.2,1,5|7,0.2,7,20|7,0.2,14,60|9,0.2,1,9|9,0.2,7,40|9,0.2,14,80",
        "Versuch,Tag,Wert|7,1,5|9,1,9|7,7,20|9,7,40|7,14,60|9,14,80",
        "Tag,Wert,Nr|1,5,7|7,20,7|14,60,7|2,9,9|8,40,9|15,80,9",
    ],
)
def test_a_column_of_numbers_that_tells_the_curves_apart_names_them(rows):
    assert {name: list(curve.values()) for name, curve in means(text(rows)).items()} == {
        "7": [5, 20, 60],
        "9": [9, 40, 80],
    }


def test_numbered_experiments_are_not_merged(cases):
    assert read_release(cases / "tables" / "numbered_experiments.csv").formulation.nunique() == 20


def test_the_published_workbook_of_181_experiments(public_data):
    folder = public_data / "bannigan2023"
    found = read_release(Source(folder / "Dataset_17_feat.xlsx", time_unit="d", release_unit="fraction"))
    assert (found.formulation.nunique(), len(found)) == (181, 3783)


@pytest.mark.parametrize("headers", ["Mittelwert,Streuung", "Gemiddelde,Afwijking", "Média,DP"])
def test_a_small_column_beside_a_large_one_may_be_its_sd(headers):
    rows = f"Tag,{headers}|1,12,1.1|7,45,2|14,70,3.1"
    second = headers.split(",")[1]
    assert question(read_release, text(rows)).choices[0] == f"{second}=sd"
    assert read_release(text(rows, columns={second: "sd"})).sd_pct.tolist() == [1.1, 2, 3.1]
    assert len(means(text(rows, columns={second: "curve"}))) == 2


@pytest.mark.parametrize(
    ("rows", "answer", "column", "values"),
    [
        (
            "Batch,D:P,Loading,EE|A,0.3,0.185,80|B,0.4,0.235,82",
            "Loading=loading_pct (fraction)",
            "loading_pct",
            [18.5, 23.5],
        ),
        ("Batch,D:P,loading_pct,EE|A,0.05,0.038,80", "loading_pct=loading_pct (fraction)", "loading_pct", [3.8]),
        ("Batch,D:P,Loading,EE|A,0.3,18.5,80|B,0.4,0.235,82", "Loading=loading_pct (%)", "loading_pct", [18.5, 0.235]),
        ("Batch,DL|A,18.5|B,0.2", "DL=loading_pct (%)", "loading_pct", [18.5, 0.2]),
        ("Batch,EE|A,80|B,0.82", "EE=encapsulation_pct (%)", "encapsulation_pct", [80, 0.82]),
        ("Batch,D/P,Loading,EE|A,4,16,80|B,9,9,90", "D/P=polymer_drug_ratio", "drug_polymer_ratio", [1 / 4, 1 / 9]),
        ("Batch,Drug,MW,PLGA|A,XY-123,410.5,RG 503 H", "MW=drug_mw (g/mol)", "polymer_mw_kda", [31]),
    ],
)
def test_a_recipes_figures_agree(rows, answer, column, values):
    assert question(read_formulations, text(rows)).choices[0] == answer
    found = read_formulations(text(rows, columns=dict([answer.split("=")])))
    assert found[column].tolist() == pytest.approx(values)
    pd.testing.assert_frame_equal(read_formulations(found), found)


@pytest.mark.parametrize(
    "rows",
    ["Batch,D:P,Loading,EE|A,0.01,0.8,80", "Batch,Polymer,Mw|A,RG 858 S,215", "Batch,EE,Loading|A,80,0.5|B,70,12"],
)
def test_unusual_figures_that_agree_are_read(rows):
    assert read_formulations(text(rows)).formulation[0] == "A"


def test_figures_that_disagree_for_no_known_reason_are_named():
    assert any("for B." in note for note in read(text("Batch,D:P,Loading,EE|A,0.3,18,80|B,0.3,5,80")).notes)
