import functools
import hashlib
import http.server
import re
import subprocess
import sys
import threading

import pandas as pd
import pytest

from depotlab.papers.datasets import published as catalogue


def test_predict_prints_the_librarys_numbers(cli, examples, model, recipes, measured):
    files = examples / "recipes.csv", "--measured", examples / "simulated_measured.csv"
    table = pd.DataFrame(cli("predict", *files, "--times", "1,3,7", "--json").json["table"])
    pd.testing.assert_frame_equal(table, model.predict(recipes, [1, 3, 7], measured).to_frame(), check_dtype=False)


@pytest.mark.parametrize(
    ("suffix", "start"),
    [(".csv", b"formulation,"), (".xlsx", b"PK"), (".png", b"\x89PNG"), (".svg", b"<?xml"), (".html", b"<!doctype")],
)
def test_out_writes_by_suffix(cli, examples, tmp_path, suffix, start):
    out = tmp_path / f"result{suffix}"
    assert cli("forecast", examples / "simulated_measured.csv", "--out", out).code == 0
    assert out.read_bytes().startswith(start)


def test_names_stay_text_in_reports_and_notebooks(cli, model, recipes, tmp_path):
    table = recipes.head(1).assign(formulation="<script>$x^$[red]")
    table.to_csv(tmp_path / "in.csv", index=False)
    assert "<script>$x^$[red]" in cli("predict", tmp_path / "in.csv", "--out", tmp_path / "out.html").out
    assert "<script>" not in (tmp_path / "out.html").read_text("utf-8") + model.predict(table)._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "Cannot open absent.csv"),
        (["in.csv", "--times", "1,x"], "--times"),
        (["in.csv", "--out", "in.csv"], "one of the inputs"),
        (["in.csv", "--out", "out.pdf"], ".pdf"),
        (["in.csv", "--model", "in.csv"], "not a depotlab model"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, recipes, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    recipes.to_csv("in.csv", index=False)
    run = cli("predict", *arguments)
    assert (run.code, run.out, run.err.count("Error:")) == (2, "", 1)
    assert message in run.err


def test_a_trained_model_predicts(cli, examples, tmp_path):
    tables, out = [examples / f"simulated_lab_{name}.csv" for name in ("formulations", "release")], tmp_path / "m.zip"
    assert "stirring_rpm" in cli("train", *tables, "--out", out, "--json").json["inputs"]
    assert len(cli("predict", tables[0], "--model", out, "--times", "7", "--json").json["table"]) == 30


def test_predict_imports_nothing_heavy(examples):
    command = [sys.executable, "-X", "importtime", "-m", "depotlab", "predict", examples / "recipes.csv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "pandas" in imported
    assert not imported & {"sklearn", "scipy", "matplotlib", "jax", "fastapi"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A made-up data set on a server of the test's own."""
    (tmp_path / "set.txt").write_bytes(b"made up")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, digest = f"http://127.0.0.1:{server.server_port}/set.txt", hashlib.sha256(b"made up").hexdigest()
        monkeypatch.setattr(catalogue, "PUBLISHED", {"set": catalogue.PublishedSet("", "", "set.txt", digest, url)})
        monkeypatch.setenv("DEPOTLAB_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield tmp_path / "set.txt"
        server.shutdown()


@pytest.mark.parametrize("how", ["download", "add"])
def test_a_data_set_is_kept_only_if_its_checksum_holds(cli, mirror, how):
    argument = "set" if how == "download" else mirror
    mirror.write_bytes(b"changed")
    assert cli("data", how, argument).code == 2
    assert not cli("data", "--json").json["table"][0]["here"]
    mirror.write_bytes(b"made up")
    assert cli("data", how, argument, "--json").json["table"][0]["here"]


def test_the_shipped_model_is_rebuilt_from_the_workbook(cli, public_data, model, recipes, tmp_path, monkeypatch):
    import depotlab

    monkeypatch.setenv("DEPOTLAB_DATA", str(tmp_path))
    cli("data", "add", public_data / "bao2025" / "mp_dataset_initial.xlsx")
    cli("data", "add", public_data / "bannigan2023" / "Dataset_17_feat.xlsx")
    assert cli("data", "rebuild", "--out", tmp_path / "again.zip").code == 0
    again, shipped = (
        item.predict(recipes, [3, 14]).to_frame() for item in (depotlab.load_model(tmp_path / "again.zip"), model)
    )
    # Another processor rounds differently, and training carries that on.
    assert (again.release_pct - shipped.release_pct).abs().max() < 3


def test_a_narrow_terminal_breaks_no_number(cli, examples, monkeypatch):
    wide = cli("predict", examples / "recipes.csv").out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    narrow = re.sub(r"\x1b\[[\d;]*m", "", cli("predict", examples / "recipes.csv").out)
    assert narrow != wide
    assert sorted(word for word in narrow.split() if "─" not in word) == sorted(
        word for word in wide.split() if "─" not in word
    )
