"""Everyday commands do not import the libraries that take longer to import than the commands take to run."""

import subprocess
import sys

import pytest

SLOW_TO_IMPORT = {"depotlab.papers", "matplotlib", "scipy.interpolate", "scipy.optimize", "scipy.stats", "sklearn"}


def modules_imported(command, folder):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import depotlab.__main__ as m; m.run()"
    output = subprocess.check_output([sys.executable, "-c", script, *command.split()], cwd=folder)
    modules = set(output.splitlines()[-1].decode().split())
    assert "pandas" in modules
    return modules


@pytest.mark.parametrize("measured", ["", "--measured simulated_measured.csv"])
def test_predict_imports_no_scipy_and_no_slow_library(examples, measured):
    assert not modules_imported(f"predict recipes.csv {measured}", examples) & {"scipy", *SLOW_TO_IMPORT}


@pytest.mark.parametrize("command", ["design programme.toml", "fit simulated_measured.csv"])
def test_design_and_fit_import_no_slow_library(examples, command):
    assert not modules_imported(command, examples) & SLOW_TO_IMPORT
