import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import depotlab
from depotlab import InputError
from depotlab.sensor import (
    Watcher,
    acknowledge,
    process_log,
    read_history,
    scanning,
    scoring,
    standing_alarm,
    train_sensor,
)
from depotlab.sensor.simulated import simulated_extrusion

TABLE = simulated_extrusion(wavenumbers=101, rows=112)
BANDS = [name for name in TABLE if name.endswith("cm-1")]
STRENGTH = "tensile_strength_mpa"
QUICK = {"learner": "pls", "preprocess": "snv", "splits": 0}


@pytest.fixture(scope="module")
def sensor():
    return train_sensor(TABLE, STRENGTH, inputs=[], **QUICK).sensor


@pytest.fixture(scope="module")
def strengths(sensor):
    return sensor.predict(TABLE).to_frame()[STRENGTH]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.csv"


@pytest.fixture
def model(sensor, tmp_path):
    return sensor.save(tmp_path / "sensor.zip")


def spectrum_text(row):
    return "cm-1,absorbance\n" + "".join(f"{band.split()[0]},{TABLE.loc[row, band]}\n" for band in BANDS)


def rested(path, text):
    """A file that was finished a while ago."""
    path.write_text(text)
    os.utime(path, (time.time() - 100,) * 2)
    return path


def drop(folder, *rows):
    return [rested(folder / f"s{row}.csv", spectrum_text(row)) for row in rows]


def test_an_alarm_outlasts_good_spectra_and_a_restart_until_it_is_acknowledged(sensor, strengths, folder, log):
    weakest, weak, *_, good, best = strengths.sort_values().index
    limit = round(strengths.median())
    watcher = Watcher(sensor, folder, log, {STRENGTH: (limit, None)})
    drop(folder, weakest, weak)
    watcher.poll()
    drop(folder, good)
    assert watcher.poll().alarm.tolist() == [""]
    watcher = Watcher(sensor, folder, log)
    seen = watcher.alarm()
    assert (seen.count, set(seen.files)) == (2, {f"s{weakest}.csv", f"s{weak}.csv"})
    assert seen.causes == [f"{STRENGTH} below {limit}"]

    unseen = strengths.sort_values().index[2]
    drop(folder, unseen, best)
    watcher.poll()
    assert acknowledge(log, seen.through) == 2
    assert standing_alarm(log).files == [f"s{unseen}.csv"]
    acknowledge(log, standing_alarm(log).through)
    assert watcher.alarm() is None
    assert read_history(log).to_frame().acknowledged_at.astype(bool).sum() == 3


def test_every_download_has_every_reading_and_alarm(sensor, log, tmp_path):
    table = simulated_extrusion(wavenumbers=101, rows=620)
    table.loc[:49, BANDS] *= 3
    table.to_csv(line := tmp_path / "line.csv", index=False)
    (watcher := Watcher(sensor, line, log)).poll()
    shown = watcher.latest()
    assert (len(shown.table), shown.first_number) == (300, 321)
    assert "Spectra: 620," in shown.summary().lead
    assert len(shown.summary().tables["Alarms"]) == shown.totals.alarms >= 50
    whole = read_history(log)
    for found in (
        pd.read_csv(depotlab.save(whole, tmp_path / "all.csv")),
        pd.read_excel(depotlab.save(whole, tmp_path / "all.xlsx"), engine="calamine"),
    ):
        assert found.spectrum.tolist() == list(range(1, 621))
        assert found.alarm.head(50).notna().all()
    report = depotlab.save(whole, tmp_path / "all.html").read_text("utf-8")
    assert report.count("<td>line.csv</td>") == 620 + whole.totals.alarms


@pytest.mark.parametrize("restart", [False, True])
def test_a_moved_or_renamed_file_is_not_scored_again(sensor, folder, log, restart):
    first, second, third = drop(folder, 0, 1, 2)
    rested(folder / "broken.csv", "cm-1,absorbance\n6100,0.")
    TABLE.iloc[10:13].to_csv(folder / "line.csv", index=False)
    watcher = Watcher(sensor, folder, log)
    assert len(watcher.poll()) == 7
    (folder / "done").mkdir()
    first.rename(folder / "done" / first.name)
    second.rename(folder / "renamed.csv")
    third.rename(second)
    (folder / "broken.csv").rename(folder / "done" / "broken.csv")
    (folder / "line.csv").rename(folder / "line.1.csv")
    TABLE.iloc[13:15].to_csv(folder / "line.csv", index=False)
    watcher = Watcher(sensor, folder, log) if restart else watcher
    assert watcher.poll().file.tolist() == ["line.csv"] * 2
    assert Watcher(sensor, folder.rename(folder.with_name("moved")), log).poll().empty


def test_the_same_values_in_a_further_file_are_a_further_spectrum(sensor, folder, log):
    drop(folder, 0)
    (watcher := Watcher(sensor, folder, log)).poll()
    rested(folder / "frozen.csv", spectrum_text(0))
    assert watcher.poll().file.tolist() == ["frozen.csv"]


def as_a_german_spreadsheet_saves_it(log):
    table = pd.read_csv(log)
    table["logged_at"] = "02.01.2027 10:37"
    table["outlier"] = table["outlier"].map({True: "WAHR", False: "FALSCH"})
    table["Bemerkung"] = "geprüft"
    table.iloc[::-1].round(4).to_csv(log, index=False, sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n")


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("mishap", [as_a_german_spreadsheet_saves_it, Path.unlink, lambda log: log.write_text("")])
def test_a_log_that_is_saved_again_or_deleted_loses_nothing(sensor, strengths, folder, log, mishap, restart):
    archived, *_ = drop(folder, 0, 1, 2)
    (watcher := Watcher(sensor, folder, log)).poll()
    archived.unlink()
    mishap(log)
    watcher = Watcher(sensor, folder, log) if restart else watcher
    drop(folder, 3)
    assert (watcher.poll().file.tolist(), watcher.problem) == (["s3.csv"], "")
    np.testing.assert_allclose(pd.read_csv(log)[STRENGTH], strengths[:4])
    remarks = [path.read_text("cp1252").count("geprüft") for path in log.parent.glob("log.edited-*.csv")]
    assert remarks == ([3] if mishap is as_a_german_spreadsheet_saves_it else [])


def test_an_old_copy_saved_over_the_log_loses_nothing_and_is_no_spectrum(sensor, folder):
    drop(folder, 0)
    (watcher := Watcher(sensor, folder, log := folder / "log.csv")).poll()
    in_the_spreadsheet = log.read_bytes().replace(b"\n", b"\r\n")
    drop(folder, 1)
    watcher.poll()
    log.write_bytes(in_the_spreadsheet)
    watcher.poll()
    assert "had been changed" in watcher.notes[0]
    assert (watcher.once().empty, watcher.waiting, watcher.passed_over) == (True, {}, {})
    assert pd.read_csv(log).file.tolist() == ["s0.csv", "s1.csv"]


@pytest.mark.parametrize("resaved", [False, True])
def test_a_log_without_its_ledger_is_taken_up(sensor, strengths, folder, log, resaved):
    drop(folder, 0, 1)
    rested(folder / "broken.csv", "cm-1,absorbance\n6100,0.")
    (watcher := Watcher(sensor, folder, log, {STRENGTH: (None, 1)})).poll()
    log.with_name("log.csv.ledger").unlink()
    if resaved:
        as_a_german_spreadsheet_saves_it(log)
    drop(folder, 2)
    assert watcher.poll().file.tolist() == ["s2.csv"]
    history = read_history(log)
    assert (history.totals.spectra, history.totals.unread, history.alarm.count) == (3, 1, 4)
    np.testing.assert_allclose(history.table.sort_values("file")[STRENGTH], strengths[:3], atol=1e-4)


def test_the_log_of_release_0_1_goes_on_unchanged(cli, simulated, examples, log):
    stored = simulated / "stored-v1"
    shutil.copy(stored / "watch-log.csv", log)
    run = cli(
        "sensor",
        "watch",
        examples / "simulated_extrusion.csv",
        "--model",
        stored / "sensor.zip",
        "--log",
        log,
        "--once",
    )
    assert (run.code, run.out) == (0, "")
    assert log.read_bytes() == (stored / "watch-log.csv").read_bytes()
    assert not list(log.parent.glob("*edited*"))
    readings = cli("sensor", "readings", log, "--json").json
    assert (readings["spectra"], round(readings["table"][0][STRENGTH], 3)) == (84, 39.675)


def test_a_locked_log_holds_up_no_alarm_and_catches_up(sensor, folder, log, monkeypatch):
    drop(folder, 0)
    (watcher := Watcher(sensor, folder, log, {STRENGTH: (None, 1)})).poll()
    usual_open = Path.open

    def as_while_excel_has_it(path, mode="r", *arguments, **options):
        if path == log and "r" not in mode:
            raise PermissionError(13, "Permission denied", str(path))
        return usual_open(path, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", as_while_excel_has_it)
        drop(folder, 1, 2)
        assert len(watcher.poll()) == 2
        assert watcher.poll().empty
        assert "Is it open in another program?" in watcher.problem
        assert (watcher.alarm().count, len(pd.read_csv(log))) == (3, 1)
    assert (watcher.poll().empty, watcher.problem) == (True, "")
    assert pd.read_csv(log).file.tolist() == ["s0.csv", "s1.csv", "s2.csv"]


def test_a_half_written_file_is_waited_for_and_scored_once(sensor, strengths, folder, log):
    watcher, text = Watcher(sensor, folder, log), spectrum_text(0)
    (folder / "a.csv").write_text(spectrum_text(1))
    (slow := folder / "b.csv").write_text(text[: len(text) // 2])
    assert watcher.once().file.tolist() == ["a.csv"]
    assert watcher.waiting == {"b.csv": "it is still being written"}
    slow.write_text(text)
    assert watcher.once()[STRENGTH].tolist() == pytest.approx([strengths[0]])
    assert (len(pd.read_csv(log)), watcher.alarm()) == (2, None)


def test_what_is_not_read_is_no_spectrum_and_no_file_is_passed_over_in_silence(cli, model, folder, log):
    broken = rested(folder / "broken.csv", "cm-1,absorbance\n6100,0.")
    other = rested(folder / "scan.spa", "another maker's format")
    watch = "sensor", "watch", folder, "--model", model, "--log", log, "--once"
    assert "Passed over scan.spa" in cli(*watch).err
    history = read_history(log)
    assert history.summary().lead == (
        "No spectrum has been read yet. Files or lines that could not be read: 1. Passed over: scan.spa."
    )
    assert (len(history.table), history.alarm.files) == (0, ["broken.csv"])
    drop(folder, 0)
    rested(broken, spectrum_text(1))
    other.unlink()
    cli(*watch)
    history = read_history(log)
    assert history.summary().lead == "Spectra: 2, with 90% intervals. None raised an alarm."
    assert (history.table[STRENGTH].notna().tolist(), len(history.to_frame())) == ([True, True], 3)


def test_an_instruments_file_with_no_spectrum_is_passed_over_and_is_no_alarm(sensor, folder, log):
    head = "##TITLE=peaks\n##JCAMP-DX=5.01\n##DATA TYPE=INFRARED PEAK TABLE\n##XUNITS=1/CM\n##NPOINTS=2\n"
    rested(folder / "peaks.jdx", head + "##PEAK TABLE=(XY..XY)\n6180,1.0 6320,0.4\n##END=\n")
    watcher = Watcher(sensor, folder, log)
    assert (watcher.poll().empty, watcher.alarm()) == (True, None)
    assert "no sample's spectrum" in watcher.passed_over["peaks.jdx"]


def test_a_folder_that_goes_away_is_told_and_taken_up_again(sensor, folder, log):
    drop(folder, 0)
    (watcher := Watcher(sensor, folder, log)).poll()
    away = folder.rename(folder.with_name("away"))
    watcher.poll()
    assert f"Cannot read {folder}" in watcher.problem
    drop(away, 1)
    away.rename(folder)
    assert (watcher.poll().file.tolist(), watcher.problem) == (["s1.csv"], "")


@pytest.mark.parametrize("room_bytes", [0, 70_000])
def test_once_on_a_full_disk_fails_and_the_next_run_loses_nothing(cli, model, log, tmp_path, room_bytes):
    pytest.importorskip("resource", reason="a full disk is simulated with a POSIX limit on the size of files")
    simulated_extrusion(wavenumbers=101, rows=300).to_csv(line := tmp_path / "line.csv", index=False)
    watch = ["sensor", "watch", line, "--model", model, "--log", log, "--once"]
    limited = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({room_bytes},) * 2)"
    limited += "; from depotlab.__main__ import run; run()"
    run = subprocess.run([sys.executable, "-B", "-c", limited, *watch], capture_output=True, text=True)
    assert run.returncode == 2
    assert run.stderr.splitlines()[-1].startswith("Error: Cannot use")
    assert cli(*watch).code == 0
    assert pd.read_csv(log).spectrum.tolist() == list(range(1, 301))


def test_once_fails_if_only_the_log_cannot_be_written(cli, model, folder, log, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    drop(folder, 0)
    monkeypatch.setattr(os, "fsync", full)
    run = cli("sensor", "watch", folder, "--model", model, "--log", log, "--once")
    assert (run.code, run.out.count("s0.csv")) == (2, 1)
    assert "the disk is full" in run.err


def test_a_watch_that_is_killed_goes_on_with_its_limits_and_its_alarm(cli, model, folder, log):
    watch = ["sensor", "watch", folder, "--model", model, "--log", log, "--json"]
    drop(folder, *range(40))
    command = [sys.executable, "-m", "depotlab", *watch, "--spec", f"{STRENGTH}=:1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert json.loads(process.stdout.readline())["file"] == "s0.csv"
        drop(folder, *range(40, 112))
        process.kill()
    run = cli(*watch, "--once")
    assert f"Limits: {STRENGTH} at most 1" in run.err
    assert "Not acknowledged: 112 alarms in s111.csv, s110.csv" in run.err
    assert pd.read_csv(log).file.tolist() == [f"s{row}.csv" for row in range(112)]
    assert cli("sensor", "acknowledge", log).out.startswith("Acknowledged 112 alarms")
    assert "Not acknowledged" not in cli(*watch, "--once").err


def test_each_watch_finds_a_log_of_its_own(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, row in (("a", 0), ("b", 1), ("a", 2), ("b", 3)):
        (tmp_path / name).mkdir(exist_ok=True)
        drop(tmp_path / name, row)
        cli("sensor", "watch", name, "--model", model, "--once")
    assert pd.read_csv("sensor-log.csv").file.tolist() == ["s0.csv", "s2.csv"]
    assert pd.read_csv("sensor-log-2.csv").file.tolist() == ["s1.csv", "s3.csv"]


def test_an_interrupted_poll_loses_nothing(sensor, folder, log, monkeypatch):
    drop(folder, 0, 1)
    watcher, usual_read = Watcher(sensor, folder, log), scoring.read_spectra

    def interrupted(path, unit):
        if path.name == "s1.csv":
            raise KeyboardInterrupt
        return usual_read(path, unit)

    with monkeypatch.context() as patch:
        patch.setattr(scoring, "read_spectra", interrupted)
        with pytest.raises(KeyboardInterrupt):
            watcher.poll()
    assert watcher.poll().file.tolist() == ["s0.csv", "s1.csv"]


def test_two_watchers_with_one_log_write_each_spectrum_once(sensor, folder, log):
    watchers = [Watcher(sensor, folder, log) for _ in range(2)]
    for row in range(4):
        drop(folder, row)
        for watcher in watchers[:: 1 if row % 2 else -1]:
            watcher.poll()
    assert pd.read_csv(log).file.tolist() == [f"s{row}.csv" for row in range(4)]
    assert not list(log.parent.glob("*edited*"))


def test_a_look_takes_in_a_bounded_number_of_old_files_and_all_in_their_turn(folder, monkeypatch):
    for number in range(1_000):
        (folder / f"{number}.csv").touch()
    scanner = scanning.Scanner(folder, {})
    for name, stamp in scanner.look().changed.items():
        scanner.settle(name, stamp)
    (folder / "500.csv").write_text("written again")
    (folder / "new.csv").touch()
    looked_at, usual_stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **options: looked_at.append(path) or usual_stat(path, **options))
    assert "new.csv" in scanner.look().changed
    assert len(looked_at) < 250
    assert any("500.csv" in scanner.look().changed for _ in range(11))


def test_a_long_process_log_is_read_from_its_end_and_half_a_line_is_no_reading(log, tmp_path, monkeypatch):
    sensor = train_sensor(TABLE, STRENGTH, inputs=["screw_hz"], regions="6100-6150", **QUICK).sensor
    readings = pd.DataFrame({"time": range(20_000), "screw_hz": 6 + np.arange(20_000) % 30 / 10})
    readings.to_csv(process := tmp_path / "process.csv", index=False)
    spectra = TABLE.head(3)[BANDS].assign(time=[19_990, 20_000, 7])
    expected = sensor.predict(spectra.assign(screw_hz=readings.screw_hz[[19_990, 19_999, 7]].tolist())).to_frame()
    with process.open("a") as file:
        file.write("20000,1")
    sizes, usual_read = [], process_log.side_table
    monkeypatch.setattr(
        process_log, "side_table", lambda *given: sizes.append(len(given[0].data)) or usual_read(*given)
    )
    spectra.head(2).to_csv(line := tmp_path / "line.csv", index=False)
    (watcher := Watcher(sensor, line, log, process=process)).poll()
    assert max(sizes) < process.stat().st_size / 5
    spectra.to_csv(line, index=False)
    watcher.poll()
    np.testing.assert_allclose(pd.read_csv(log)[STRENGTH], expected[STRENGTH])


def test_a_growing_file_loses_and_repeats_nothing(sensor, tmp_path):
    header, *lines = TABLE.head(6).to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
    source, log = tmp_path / "line.csv", tmp_path / "log.csv"

    def grow(text):
        with source.open("a") as file:
            file.write(text)

    grow("Line 2, March\n" + header + lines[0] + lines[1][:-3])
    watcher = Watcher(sensor, source, log)
    assert len(watcher.poll()) == 1
    grow(lines[1][-3:] + "garbage,1,x\n" + lines[2])
    assert watcher.poll().alarm.astype(bool).tolist() == [False, True, False]
    log.write_bytes(log.read_bytes()[:-20])  # A crash in the middle of a line.
    grow(lines[3])
    watcher = Watcher(sensor, source, log)
    assert watcher.poll().spectrum.tolist() == [5]
    source.write_text(header + "".join(lines[4:]))  # The instrument starts its file afresh.
    assert len(watcher.poll()) == 2
    np.testing.assert_allclose(pd.read_csv(log)[STRENGTH].dropna(), sensor.predict(TABLE.head(6)).to_frame()[STRENGTH])
    with pytest.raises(InputError, match="not this sensor's log"):
        Watcher(sensor, tmp_path, source)


def test_a_row_of_units_is_no_alarm(sensor, log, tmp_path):
    header, *lines = csv_lines(TABLE.head(2)[BANDS])
    (line := tmp_path / "line.csv").write_text("".join([header, ",".join(["cm-1"] * len(BANDS)) + "\n", *lines]))
    assert Watcher(sensor, line, log).poll().alarm.tolist() == ["", ""]


def csv_lines(table):
    return table.to_csv(index=False, lineterminator="\n").splitlines(keepends=True)


def test_a_line_that_is_finished_after_a_long_pause_is_scored_and_shifts_nothing(sensor, tmp_path):
    text, source, log = "".join(csv_lines(TABLE.head(4))), tmp_path / "line.csv", tmp_path / "log.csv"
    source.write_text(text[: len(text) * 3 // 5])
    os.utime(source, (1e9, 1e9))
    (watcher := Watcher(sensor, source, log)).poll()
    source.write_text(text)
    watcher.poll()
    assert Watcher(sensor, source, log).poll().empty
    assert pd.read_csv(log).dropna(subset=STRENGTH).spectrum.tolist() == [1, 2, 3, 4]


def test_a_missing_process_reading_holds_nothing_up_for_long_and_loses_nothing(tmp_path, monkeypatch):
    sensor = train_sensor(TABLE, STRENGTH, inputs=["screw_hz"], **QUICK).sensor
    source, process, log = (tmp_path / f"{name}.csv" for name in ("line", "process", "log"))
    lines = csv_lines(TABLE.head(5)[BANDS].assign(time=[0, 10, 500, 20, 30]))
    pd.DataFrame({"time": range(40), "screw_hz": 6}).to_csv(process, index=False)
    source.write_text("".join(lines[:5]))
    assert Watcher(sensor, source, log).poll().alarm.str.contains("--process").tolist() == [True] * 4
    watcher = Watcher(sensor, source, log, process=process)
    assert watcher.poll().spectrum.tolist() == [1, 2]
    assert "process reading" in watcher.waiting["line.csv"]
    later = time.time() + 100
    monkeypatch.setattr(time, "time", lambda: later)
    source.write_text("".join(lines))
    os.utime(source, (later, later))
    assert watcher.poll()[["spectrum", "outlier"]].to_numpy().tolist() == [[3, True], [4, False], [5, False]]


def test_excel_can_tell_that_the_log_is_utf8(sensor, tmp_path):
    TABLE.head(2).to_csv(line := tmp_path / "été.csv", index=False)
    Watcher(sensor, line, log := tmp_path / "log.csv").poll()
    assert log.read_bytes().startswith(b"\xef\xbb\xbfkey,")
    assert Watcher(sensor, line, log).latest().table["file"].tolist() == ["été.csv"] * 2
