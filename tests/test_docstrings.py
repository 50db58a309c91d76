"""Whatever is public says what it takes and gives, and its example runs in a folder with the examples."""

import doctest
import inspect
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import depotlab
from depotlab.core.prediction import Prediction

REFERENCE = (Path(__file__).resolve().parent.parent / "docs" / "api.md").read_text("utf-8")
PACKAGE_ROW = re.compile(r"^\| `(depotlab\.\w+)` \|(.*)\|$", re.M)


def public_objects():
    """By full name: all of `depotlab.__all__`, and what the reference lists for each package."""
    found = {f"depotlab.{name}": getattr(depotlab, name) for name in depotlab.__all__}
    for package, cell in PACKAGE_ROW.findall(REFERENCE):
        for name in re.findall(r"`(\w+)`", cell):
            found[f"{package}.{name}"] = getattr(import_module(package), name)
    for name in ("sample", "milestones"):
        found[f"depotlab.Prediction.{name}"] = getattr(Prediction, name)
    return found


PUBLIC = public_objects()
FUNCTIONS = [name for name, item in PUBLIC.items() if not inspect.isclass(item)]
CLASSES = [name for name, item in PUBLIC.items() if inspect.isclass(item) and not issubclass(item, Exception)]
WITH_EXAMPLES = [name for name, item in PUBLIC.items() if ">>>" in inspect.getdoc(item)]


def section(item, heading):
    """The indented lines under a heading such as "Args:"."""
    match = re.search(rf"^{heading}:\n((?:(?: .*)?\n)*)", inspect.getdoc(item) + "\n", re.M)
    return match[1] if match else ""


def names_in(text):
    return re.findall(r"^ {4}\*{0,2}(\w+): \S", text, re.M)


def test_the_reference_names_everything_and_the_packages_are_found():
    assert [name for name in depotlab.__all__ if not re.search(rf"`{name}\b", REFERENCE)] == []
    assert "depotlab.correlation.deconvolve" in FUNCTIONS
    assert "depotlab.plasma.Body" in CLASSES


def test_dir_lists_the_public_names_and_no_others():
    assert {name for name in dir(depotlab) if not name.startswith("_")} == set(depotlab.__all__)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_gives_its_arguments_its_result_and_an_example(name):
    function = PUBLIC[name]
    assert sorted(names_in(section(function, "Args"))) == sorted(
        inspect.signature(function).parameters.keys() - {"self"}
    )
    assert section(function, "Returns").strip()
    steps = doctest.DocTestParser().get_examples(section(function, "Example"))
    assert any(step.want for step in steps), "expected an example that shows an answer"


@pytest.mark.parametrize("name", CLASSES)
def test_a_value_gives_its_fields(name):
    kind = PUBLIC[name]
    described = names_in(section(kind, "Args") + section(kind, "Attributes"))
    assert [field for field in inspect.signature(kind).parameters if field not in described] == []


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # No names are given, so that an example works as it is pasted.
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, None)
    report = []
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(
        example, out=report.append
    )
    assert not result.failed, "".join(report)
