"""Columns beside the release that say how it was measured. Rows are parted by |, and cells by commas."""

import pandas as pd
import pytest
from sheets import text

from depotlab import InputError, read_release
from depotlab.core.curves import curves_of
from depotlab.core.errors import ReadingWarning
from depotlab.experiment import read


@pytest.mark.parametrize(
    "rows",
    [
        "Batch,Temp (°C),pH,Day,Release (%)|A,45,7.4,1,5|A,45,7.4,7,20|B,50,5,1,9|B,50,5,7,40",
        "Batch,Temp (°C),pH,Day,Release (%)|A,45,7.4,1,5|,,,7,20|B,50,5,1,9|,,,7,40",
        "Batch,Temp (°F),pH,Day,Release (%)|A,113,7.4,1,5|A,113,7.4,7,20|B,122,5,1,9|B,122,5,7,40",
        "Batch,Temperature,pH,Day,Release (%)|A,44.8,7.4,1,5|A,45.2,7.4,7,20|B,50 °C,5,1,9|B,50 °C,5,7,40",
        "Batch,Temperature,pH,Day 1,Day 7,Day 14|A,45,7.4,5,20,60|B,50,5,9,40,80",
        "Batch,A,B|Temperature,45,50|pH,7.4,5|Day,Release (%),Release (%)|1,5,9|7,20,40|14,60,80",
    ],
)
def test_each_batch_keeps_its_conditions(rows):
    release = read_release(text(rows))
    expected = {"A": {"temperature_c": 45, "medium_ph": 7.4}, "B": {"temperature_c": 50, "medium_ph": 5}}
    assert {name: curve.conditions for name, curve in curves_of(release.round(6)).items()} == expected
    assert release["temperature_c"].notna().all()
    pd.testing.assert_frame_equal(read_release(release), release)


def test_a_falling_ph_is_no_setting_and_a_blank_is_not_the_batch_aboves():
    release = read_release(text("Batch,Temp,pH,Day,Release (%)|A,45,7.4,1,5|A,45,6.1,7,20|B,,7.4,1,9|B,,5.9,7,40"))
    assert "medium_ph" not in release
    assert release["temperature_c"].isna().tolist() == [False, False, True, True]


def test_the_last_value_is_the_mean_of_the_replicates():
    found = read(text("Batch,Rep,Day,Release (%)|A,1,1,4|A,1,7,18|A,2,1,6|A,2,7,24"))
    assert found.summary().tables["Curves"]["Last value (%)"].tolist() == [21]


@pytest.mark.parametrize(
    "rows",
    [
        "Batch,Day,Release (%),Exclude|A,1,5,|A,3,999,yes|A,7,20,|A,14,60,",
        "Batch,Day,Release (%),Outlier?|A,1,5,0|A,3,99,1|A,7,20,0|A,14,60,0",
        "Batch,Day,Release (%),Excluded|A,1,5,FALSE|A,3,99,air bubble|A,7,20,|A,14,60,",
        "Use? (Y/N),Batch,Day,Release (%)|Y,A,1,5|N,A,3,99|Y,A,7,20|Y,A,14,60",
        "Day,A,Use|1,5,x|3,99,|7,20,x|14,60,x",
        "Day,A,Include|1,5,|3,99,no|7,20,|14,60,",
        "Batch,Rep,Exclude,Day 1,Day 7,Day 14|A,1,no,5,20,60|A,2,yes,50,70,90",
    ],
)
def test_marked_samples_are_left_out_and_named(rows):
    with pytest.warns(ReadingWarning, match="marked so"):
        release = read_release(text(rows))
    assert release[["formulation", "release_pct"]].to_numpy().tolist() == [["A", 5], ["A", 20], ["A", 60]]


def test_each_batch_may_have_its_own_marks_and_a_batch_may_be_called_valid():
    found = read(text("Day,A,Outlier,B,Outlier,Valid|1,5,,9,x,3|7,20,x,40,,30|14,60,,80,,70")).to_frame()
    assert found.groupby("formulation")["release_pct"].agg(list).to_dict() == {
        "A": [5, 60],
        "B": [40, 80],
        "Valid": [3, 30, 70],
    }


def test_columns_that_only_look_like_marks_are_passed_over():
    rows = "Batch,Use,Day,Dilution,Conc (ug/mL),Release (%)|A,oncology,1,0.1,3,5|A,oncology,7,see book,4,20"
    assert read_release(text(rows))["release_pct"].tolist() == [5, 20]


BENCH = {"dose_mg": 1, "vessel_ml": 10, "sampling": "full-exchange"}


@pytest.mark.parametrize(
    "rows",
    [
        "Day,Conc (ug/mL),Dilution factor|1,1,10|7,2,20|14,5,",
        "Day,Conc (ug/mL),Dilution|1,1,1:10|7,2,20x|14,5,neat",
        "Day,DF,Measured conc (ug/mL)|1,10,1|7,20,2|14,1,5",
        "Day,DF,measured_conc (ug/mL)|1,10,1|7,20,2|14,1,5",
        "Day,Abs,Dilution,Corrected conc (ug/mL)|1,0.1,10,10|7,0.2,20,40|14,0.5,1,5",
        "Day,Conc (ug/mL),Dilution,Conc in vessel (ug/mL)|1,1,10,10|7,2,20,40|14,5,1,5",
    ],
)
def test_concentrations_are_multiplied_by_their_dilution_once(rows):
    assert read_release(text(rows, **BENCH))["release_pct"].tolist() == pytest.approx([10, 50, 55])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Day,Abs,Dilution,Conc (ug/mL)|1,0.1,10,10|7,0.2,20,40", '"Measured" or "Corrected"'),
        ("Day,Conc (ug/mL),Dilution|1,1,0.1|7,2,0.05", "a factor of 1 or more"),
        ("Day,A,B,Exclude|1,5,9,|7,20,40,B|14,60,80,", "yes or no"),
        ("Day,A,Use|1,5,yes|7,20,x|14,60,yes", "yes or no"),
        ("Day,Conc (ug/mL),Exclude|1,10,|7,40,x|14,5,", "every later total"),
    ],
)
def test_unclear_marks_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        read_release(text(rows, **BENCH))
