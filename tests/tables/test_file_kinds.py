"""Encodings, Excel's two counts of days, and files that are no table."""

import datetime as dt
import io
import zipfile

import pytest
import xlsxwriter
from sheets import means

from depotlab import InputError, Source, read_release
from depotlab.tables.grid.sheets import sheets_of
from depotlab.tables.remarks import Remarks

RUSSIAN = "Кинетика высвобождения рисперидона из микросфер\nСерия;Время (сут);Высвобождение (%)\nКонтроль;1;5\n"
KOREAN = "리스페리돈 미립구의 방출 시험 결과\n제형,시간 (일),누적 방출률 (%)\n대조약,1,5\n"


def named(name):
    return f"Batch,Day,Release (%)\n{name},1,5\n{name},7,20\n"


def cells(content, encoding=None):
    remarks = Remarks()
    return sheets_of(Source(content, "lab.csv", encoding=encoding), remarks)[0].raw.tolist(), remarks.all()


@pytest.mark.parametrize(("text", "encoding"), [(RUSSIAN, "cp1251"), (KOREAN, "cp949")])
def test_cyrillic_and_korean_headers_are_read(text, encoding):
    assert cells(text.encode(encoding))[0] == cells(text.encode())[0]


@pytest.mark.parametrize("header", ["Size (µm)", "± SD", "Temp (°C)", "Lösung", "Durée"])
def test_one_western_sign_among_many_numbers_is_read(header):
    text = "\n".join([f"Day,{header}", *(f"{day},{day**0.5:.3f}" for day in range(500))])
    assert cells(text.encode("cp1252"))[0] == cells(text.encode())[0]


@pytest.mark.parametrize("name", ["50 µm", "5 ± 1", "37 °C", "Müller", "Référence", "Resomer® RG", "Søren", "Lot n°1"])
def test_western_letters_need_no_question(name):
    assert list(means(Source(named(name).encode("cp1252"), "lab.csv"))) == [name]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Серия Образец Опыт Ф МС Зразок", "cp1251"),
        ("Серия Опыт", "cp866"),
        ("Серия Опыт", "koi8-r"),
        ("제형 시료 대조약 가 똠방 가나가나가나가나가나", "cp949"),
        ("サンプルサンプル 試料", "cp932"),
    ],
)
def test_one_word_is_read_rightly_or_the_remedy_is_named_and_works(names, encoding):
    for text in map(named, names.split()):
        right = cells(text.encode())[0]
        found, remarks = cells(text.encode(encoding))
        assert found == right or "--encoding" in remarks[0]
        assert cells(text.encode(encoding), encoding) == (right, ())


def timed_workbook(times, number_format, from_1904, **options):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Batch", "Time", "Release (%)"])
        for row, time in enumerate(times, 1):
            sheet.write_row(row, 0, ["A", None, 10 * row])
            sheet.write(row, 1, time, book.add_format({"num_format": number_format}))
    return Source(content.getvalue(), "lab.xlsx", **options)


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("number_format", ["h:mm", "[h]:mm", "d hh:mm"])
def test_durations_are_the_same_in_both_counts_of_days(number_format, from_1904):
    days = [0.25, 1, 1.5, 14, 58, 61, 365, 1825]
    assert list(means(timed_workbook(days, number_format, from_1904))["A"]) == days


def test_day_60_is_not_taken_for_day_59():
    with pytest.raises(InputError, match=r"59 or 60 days.*\[h\]:mm"):
        read_release(timed_workbook([1, 30, 60, 90], "h:mm", from_1904=False))
    assert 60 in means(timed_workbook([1, 30, 60, 90], "[h]:mm", from_1904=False))["A"]


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_are_the_same_in_both_counts_of_days(from_1904):
    dates = [dt.datetime(2024, 2, 28, 12), dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 27)]
    assert list(means(timed_workbook(dates, "yyyy-mm-dd hh:mm", from_1904, start="2024-02-28"))["A"]) == [0.5, 2, 28]


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("document.json", "{}")
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.pzfx", b'<?xml version="1.0"?>\n<GraphPadPrismFile/>', "Prism"),
        ("a.PRISM", zipped(), "Prism"),
        ("a.jmp", b"\xff\xff\0\0\7\0\0\0", "JMP"),
        ("a.mpx", zipped(), "Minitab"),
        ("a.dxpx", zipped(), "Design-Expert"),
        ("a.csv", b"%PDF-1.7\n", "PDF"),
        ("a.xls", b"\r\n<!DOCTYPE html>\n<html></html>", "HTML"),
        ("a.txt", '<?xml version="1.0"?><a/>'.encode("utf-16"), "XML"),
        ("a.txt", '[\n  {"day": 1}\n]'.encode("utf-8-sig"), "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_named(name, content, kind):
    with pytest.raises(InputError, match=f"{name} is an? {kind} .*Export the table"):
        read_release(Source(content, name))


@pytest.mark.parametrize("title", ["<LOQ is left empty", "[Results]", "{draft}", "% released", ".pdf of the report"])
def test_a_title_does_not_make_a_table_another_kind_of_file(title):
    assert means(Source(f"{title}\n{named('A')}".encode(), "lab.csv")) == {"A": {1: 5, 7: 20}}
