"""The time column is found by its numbers as well as its header."""

import pytest
from sheets import means, text

from depotlab import read_plasma, read_release
from depotlab.tables import AmbiguityError

pytestmark = pytest.mark.filterwarnings("ignore::depotlab.core.errors.ReadingWarning")


def question(source, reader=read_release):
    with pytest.raises(AmbiguityError) as caught:
        reader(source)
    return caught.value


@pytest.mark.parametrize(
    "headers",
    [
        "time_in_hours,release_pct",
        "Time..h.,Release....",
        "time.h,Cumulative.release....",
        "TimeInHours,CumulativeRelease",
        "timeHours,ReleasePct",
        "hours_elapsed,pct_released",
        "Czas (h),Release (%)",
    ],
)
def test_headers_as_programs_write_them(headers):
    rows = f",Batch,{headers}|1,A,24,4|2,A,72,12|3,A,168,35|4,B,24,6|5,B,72,17"
    assert means(text(rows)) == {"A": {1: 4, 3: 12, 7: 35}, "B": {1: 6, 3: 17}}


@pytest.mark.parametrize(("times", "unit"), [("t.0,t.24,t.72", "h"), ("X0h,X24h,X3d", None), ("t_0,t_1,t_3", "d")])
def test_times_across_as_r_heads_them(times, unit):
    rows = f"type,tablet,{times}|Reference,1,0,30,50|Reference,2,0,32,52|Test,1,0,25,45|Test,2,0,27,47"
    assert means(text(rows, time_unit=unit)) == {"Reference": {0: 0, 1: 31, 3: 51}, "Test": {0: 0, 1: 26, 3: 46}}


@pytest.mark.parametrize(
    "rows",
    [
        "Batch,Nr,Czas,Wynik|A,1,1,5.1|A,2,7,20.3|B,3,1,4.4|B,4,7,22.2",
        ",Czas,A|0,1,5.1|1,7,20.3|2,14,60.3",
        "A,Czas|5.1,1|20.3,7|60.3,14",
    ],
)
def test_where_no_header_is_understood_the_likeliest_column_is_offered_first(rows):
    assert question(text(rows)).choices[:2] == ("Czas=time (h)", "Czas=time (d)")
    assert question(text(rows, time_unit="d")).choices[0] == "Czas=time"
    assert read_release(text(rows, columns={"Czas": "time (d)"})).release_pct[:2].tolist() == [5.1, 20.3]


def test_a_header_that_says_time_does_not_make_row_numbers_times():
    assert question(text("Batch,Time,Release (%)|A,1,5|A,2,9|B,3,4|B,4,8", time_unit="d")).option == "columns"
    assert means(text("Timepoint,Time,A|1,1,5|2,7,20|3,14,60", time_unit="d")) == {"A": {1: 5, 7: 20, 14: 60}}


def test_a_table_with_no_header_is_read_if_its_numbers_leave_no_doubt():
    assert read_release(text("1,5|7,20|14,60", time_unit="d")).time_days.tolist() == [1, 7, 14]
    with pytest.raises(ValueError, match="no release table"):
        read_release(text("1,1,5|2,7,20|3,14,60", time_unit="d"))


@pytest.mark.parametrize(("reader", "header"), [(read_release, "A (%)"), (read_plasma, "Plasma (ng/mL)")])
def test_a_day_and_the_hours_into_it(reader, header):
    from_zero = f"Day,Hour,{header}|0,6,2|0,12,3|1,0,8|7,0,20"
    from_one = f"Day,Hour,{header}|1,6,2|,12,3|2,0,8|8,0,20"
    assert reader(text(from_zero)).time_days.tolist() == [0.25, 0.5, 1, 7]
    assert question(text(from_one), reader).option == "first_day"
    assert reader(text(from_one, first_day=1)).time_days.tolist() == [0.25, 0.5, 1, 7]
    assert reader(text(from_one, first_day="0")).time_days.tolist() == [1.25, 1.5, 2, 8]


def test_days_that_each_have_a_whole_curve_are_not_added_to_its_hours():
    assert question(text("Day,Hour,A|0,1,5|0,12,40|30,1,6|30,12,44")).choices[0] == "Day=storage_months"


@pytest.mark.parametrize("table", ["Time (h),A (%)\nt=0,0\n12,10\n24,20", "Batch,t=0,t=12 h,t=24 h\nA,0,10,20"])
def test_t_equals_zero_is_the_start(table):
    assert read_release(text(table))["time_days"].tolist() == [0, 0.5, 1]
