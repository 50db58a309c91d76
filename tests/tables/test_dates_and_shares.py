"""Cells that look like dates or ratios."""

import datetime as dt

import pytest
from sheets import text

from depotlab import InputError, read_formulations, read_release
from depotlab.tables.grid.cell import DATE, TEXT, cell_of
from depotlab.tables.grid.numerals import Marks


@pytest.mark.parametrize(
    "content",
    [
        "70/20/10",
        "50-25-25",
        "80/10/10",
        "30/30/40",
        "0/10/90",
        "1/2/1",
        "30/2/68",
        "5/10/100",
        "Octanol 20",
        "MAR-001",
    ],
)
def test_what_is_on_no_calendar_is_text(content):
    assert cell_of(content, Marks()) is TEXT


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%y", "%m/%d/%Y %I:%M %p", "%Y/%m/%dT%H:%M:%SZ", "%d-%b-%y", "%B %d, %Y", "%b-%y"]
)
def test_every_day_of_a_leap_year_is_a_date(form):
    days = [dt.datetime(2000, 1, 1) + dt.timedelta(days=day) for day in range(366)]
    assert {cell_of(day.strftime(form), Marks()).unit for day in days} == {DATE}


def test_mixtures_stay_as_they_were_typed():
    recipes = read_formulations(text("Batch,Mw (kDa),Mix|A,30,10/10/80|B,30,70/20/10|C,30,50-25-25"))
    assert recipes["Mix"].tolist() == ["10/10/80", "70/20/10", "50-25-25"]


def test_a_mistyped_date_among_the_times_is_named():
    rows = "Batch,Date,Release (%)|A,20/02/2025,5|A,25/02/2025,9|A,30/02/2025,20|A,15/03/2025,40|A,25/03/2025,60"
    with pytest.raises(InputError, match="30/02/2025"):
        read_release(text(rows, start="first"))


def recipes_of(header, cells):
    return read_formulations(text("|".join([f"Batch,{header}", *(f"F{row},{cell}" for row, cell in enumerate(cells))])))


@pytest.mark.parametrize(
    ("header", "cells", "column", "values"),
    [
        ("LA:GA", ["10%", "0.5%", "75 %", "3", "85:15", "65%:35%"], "lactide_pct", [10, 0.5, 75, 75, 85, 65]),
        ("LA:GA (%)", [10, 50], "lactide_pct", [10, 50]),
        ("LA:GA (mol%)", [10, "75:25"], "lactide_pct", [10, 75]),
        ("LA:GA (mol/mol)", [1, 3], "lactide_pct", [50, 75]),
        ("LA:GA", [1, 3, 100], "lactide_pct", [50, 75, 100]),
        ("Drug:polymer", ["10%", "10%:90%", "200 mg/g", 0.3], "drug_polymer_ratio", [0.1, 1 / 9, 0.2, 0.3]),
        ("Polymer:drug", ["500%", "9:1", 4], "drug_polymer_ratio", [0.2, 1 / 9, 0.25]),
    ],
)
def test_a_percentage_is_not_a_quotient(header, cells, column, values):
    assert recipes_of(header, cells)[column].tolist() == pytest.approx(values)


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("LA:GA", [10, 50, 75], "a share or a quotient"),
        ("Polymer:drug", ["90%", "80%"], "a share or a quotient"),
        ("Drug:polymer", ["0.1", "2 mg"], "a number in w/w"),
    ],
)
def test_an_unclear_ratio_is_refused(header, cells, message):
    with pytest.raises(InputError, match=message):
        recipes_of(header, cells)
