import json
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from depotlab.core import extras
from depotlab.core.errors import MissingExtraError, require_extra


@pytest.fixture(autouse=True)
def unmanaged(monkeypatch):
    monkeypatch.delenv(extras.INSTALLER_VARIABLE, raising=False)
    extras.install.cache_clear()


def manage(monkeypatch, script):
    monkeypatch.setenv(extras.INSTALLER_VARIABLE, json.dumps([sys.executable, "-c", script]))


@pytest.mark.parametrize(
    ("has_pip", "has_uv", "start"),
    [
        (True, True, ["/my python", "-m", "pip", "install"]),
        (False, True, ["uv", "pip", "install", "--python", "/my python"]),
        (False, False, ["/my python", "-m", "ensurepip", "&&", "/my python", "-m", "pip", "install"]),
    ],
)
def test_the_advice_names_this_python_and_the_extras_libraries(monkeypatch, has_pip, has_uv, start):
    monkeypatch.setattr(sys, "executable", "/my python")
    monkeypatch.setattr(extras, "find_spec", lambda _: has_pip)
    monkeypatch.setattr(extras.shutil, "which", lambda _: has_uv)
    with pytest.raises(MissingExtraError, match=r"depotlab\[boosting\]") as caught:
        require_extra("an_absent_library", "boosting")
    words = shlex.split(str(caught.value).partition("Run: ")[2])
    assert words[: len(start)] == start
    xgboost = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    assert {word.partition(">=")[0] for word in words[len(start) :]} == {"lightgbm", "optuna", xgboost}


def test_under_run_py_an_extra_is_installed_once_when_first_needed(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    library = tmp_path / "a_late_library.py"
    manage(monkeypatch, f"import sys; open({str(library)!r}, 'a').write('# ' + sys.argv[1])")
    for _ in range(2):
        require_extra("a_late_library", "spectra")
    assert library.read_text() == "# spectra"
    assert capsys.readouterr().err.count("Installing depotlab[spectra]") == 1


def test_a_failed_install_gives_its_reason_and_stops_only_what_is_missing(monkeypatch):
    manage(monkeypatch, "raise SystemExit('No network')")
    require_extra("json", "spectra")
    with pytest.raises(MissingExtraError, match=r"could not be installed \(No network\)"):
        require_extra("an_absent_library", "spectra")


def test_run_py_hands_over_an_installer_that_only_adds(monkeypatch):
    calls = []

    def record(command, **options):
        calls.append(options)
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", record)
    monkeypatch.setattr("venv.create", lambda *_, **__: None)
    runpy.run_path(str(Path(__file__).parents[2] / "run.py"))["main"](["serve"])
    installer = json.loads(calls[-1]["env"][extras.INSTALLER_VARIABLE])
    assert {"sync", "--frozen", "--inexact"} <= {*installer}
    assert installer[-1] == "--extra"
