"""What works without the `science` extra, and what says how to get it."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import depotlab

LIBRARIES = ("scipy", "sklearn", "ikpls")
LABORATORY = "simulated_lab_formulations.csv simulated_lab_release.csv"


@pytest.fixture(autouse=True)
def plain_install(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    loaded = [name for name in sys.modules if name.partition(".")[0] in LIBRARIES]
    for name in {*LIBRARIES, *loaded}:
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    "command",
    [
        "predict recipes.csv --measured simulated_measured.csv --out release.png",
        f"train {LABORATORY} --out lab.zip",
        "explain recipes.csv --only RIS-01",
        "design programme.toml",
        "effects simulated_round1_recipes.csv simulated_round1_release.csv",
        "fit simulated_measured.csv",
        "spec simulated_lots.csv",
    ],
)
def test_everyday_commands_run(cli, command):
    run = cli(*shlex.split(command))
    assert run.code == 0, run.err


def test_the_rest_say_what_to_install(cli):
    run = cli(*shlex.split(f"rank {LABORATORY}"))
    assert run.code == 2
    assert "depotlab[science]" in run.err


def test_no_import_of_those_libraries_is_unannounced():
    run_of_imports = re.compile(rf"^(.*)\n(?: *(?:from|import) (?:{'|'.join(LIBRARIES)})\b.*\n)+", re.M)
    found = [
        (path.name, line_before)
        for path in Path(depotlab.__file__).parent.rglob("*.py")
        for line_before in run_of_imports.findall(path.read_text("utf-8"))
    ]
    assert found
    assert [(name, line) for name, line in found if "require_extra(" not in line] == []
