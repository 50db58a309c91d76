"""Run sheets as JMP, Minitab and Design-Expert export them."""

import pytest
from sheets import text, workbook

import depotlab

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")

RUNS = ["10,600,4.1,61", "20,600,5.3,72", "10,1400,3.2,58", "20,1400,4.4,70", "15,1000,4.3,66", "15,1000,4.2,65"]
ORDER = [4, 2, 6, 1, 5, 3]


def sheet(header, lead):
    return "|".join([header, *(f"{lead(row)}{run}" for row, run in enumerate(RUNS))])


SHEETS = {
    "Minitab": sheet(
        "StdOrder,RunOrder,CenterPt,Blocks,Conc,Speed,Hardness,Tack",
        lambda row: f"{ORDER[row]},{row + 1},{int(row < 4)},1,",
    ),
    "Minitab with its column numbers": sheet(
        "C1,C2,C3,C4,C5,C6,C7,C8|StdOrder,RunOrder,PtType,Blocks,Conc,Speed,Hardness,Tack",
        lambda row: f"{ORDER[row]},{row + 1},{int(row < 4)},1,",
    ),
    "JMP": sheet("Pattern,Conc,Speed,Hardness,Tack", lambda row: ["−−,", "+−,", "−+,", "++,", "00,", "00,"][row]),
    "JMP in blocks": sheet(
        "Pattern,Block,Conc,Speed,Hardness,Tack",
        lambda row: f"{['--', '+-', '-+', '++', '0', '0'][row]},{row % 2 + 1},",
    ),
    "Design-Expert": sheet(
        ",,,,Factor 1,Factor 2,Response 1,Response 2|Std,ID,Block,Run,A:Conc,B:Speed,Hardness,Tack|,,,,,rpm,,",
        lambda row: f"{ORDER[row]},{min(row, 4)},Block 1,{row + 1},",
    ),
    "Design-Expert, from its second row": sheet(
        "Std,Run,Space Type,A:Conc,B:Speed,Hardness,Tack", lambda row: f"{ORDER[row]},{row + 1},Factorial,"
    ),
}


@pytest.mark.parametrize("program", SHEETS)
@pytest.mark.parametrize("saved", [text, lambda rows: workbook({"Design": rows})])
def test_a_run_sheet_gives_its_runs_factors_and_responses(program, saved):
    experiment = depotlab.read_experiment(saved(SHEETS[program]))
    assert experiment.batches.formulation.tolist() == list("123456")
    assert experiment.keys("setting") == ["Conc", "Speed"]
    assert experiment.keys("outcome") == ["Hardness", "Tack"]
    assert experiment.batches.Speed.tolist() == [600, 600, 1400, 1400, 1000, 1000]
    assert experiment.release.empty


def test_a_run_sheet_beside_its_release_is_not_taken_for_curves():
    release = "Run,Day,Released (%)|1,1,5|1,7,30|2,1,8|2,7,40"
    source = workbook(
        {"Design": SHEETS["Design-Expert"].replace("B:Speed", "B:Time").replace("rpm", "min"), "Data": release}
    )
    experiment = depotlab.read_experiment(source)
    assert list(experiment.curves) == ["1", "2"]
    assert experiment.keys("setting") == ["Conc", "Time (min)"]
    assert depotlab.read_release(source).formulation.unique().tolist() == ["1", "2"]


def test_a_factor_called_temperature_is_no_condition_of_the_test():
    experiment = depotlab.read_experiment(text(SHEETS["Design-Expert"].replace("A:Conc", "A:Temperature")))
    assert experiment.keys("setting") == ["Temperature (own)", "Speed"]
    assert experiment.columns["Speed"].unit == "rpm"


def test_responses_that_are_still_empty_are_outcomes_of_planned_runs():
    experiment = depotlab.read_experiment(text("Pattern,Conc,Speed,Y|−−,10,600,|+−,20,600,|−+,10,1400,|++,20,1400,"))
    assert experiment.keys("outcome") == ["Y"]
    assert set(experiment.statuses) == {"planned"}


def test_curves_that_are_named_by_the_standard_order_join_by_it():
    release = text("StdOrder,Day,Released (%)|4,1,5|4,7,30|2,1,8|2,7,40")
    batches = depotlab.read_experiment(text(SHEETS["Minitab"]), release).batches
    assert batches.set_index("formulation").Hardness["4"] == 4.1


@pytest.mark.parametrize("folder", ["jmp_sheet", "design_expert_sheet"])
def test_effects_are_of_the_factors_alone(cases, folder):
    tables = cases / "meaning" / folder / "recipes.csv", cases / "meaning" / folder / "release.csv"
    on_t50 = depotlab.effects(*tables).to_frame().query("response == 't50_days'").set_index("factor").effect
    assert len(on_t50) == 3
    assert on_t50["Polymer conc (%)"] == pytest.approx(7.5, abs=0.5)
