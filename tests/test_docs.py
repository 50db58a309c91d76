"""The manual's examples run: each page's `python` and `console` blocks, in order, in a folder with the examples.

An `output` block quotes what the commands before it printed.
"""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console|toml|output)(?: title=(\S+))?\n(.*?)^```", re.M | re.S)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    printed = ""
    for language, title, text in blocks(page):
        if language == "python":
            exec(text, names)
        elif language == "output":
            assert " ".join(text.split()) in " ".join(printed.split())
        elif title:
            Path(title).write_text(text, "utf-8")
        for command in re.findall(r"^\$ depotlab (.*)", text.replace("\\\n", ""), re.M):
            run = cli(*shlex.split(command, comments=True))
            assert run.code == 0, f"{command}: {run.err}"
            printed += run.out


def test_the_notebook_runs(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # Showing a picture is all that the notebook needs of Jupyter.
    pictures = []
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(Image=lambda path, **_: pictures.append(path)))
    notebook = json.loads((ROOT / "docs" / "worked-example.ipynb").read_text("utf-8"))
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            exec("".join(cell["source"]), names)

    assert [path.read_bytes()[1:4] for path in pictures] == [b"PNG", b"PNG"]
    for result in ("prediction", "explanation"):
        assert "Idea A" in names[result]._repr_html_()
    first_proposed = names["next_round"].to_frame()["formulation"].iloc[0]
    assert first_proposed in Path("round-2.html").read_text("utf-8")
    # What the notebook says of the intervals.
    day_14 = names["prediction"].to_frame().query("time_days == 14").set_index("formulation")
    widths = day_14["upper_pct"] - day_14["lower_pct"]
    assert widths[["Idea A", "Idea B"]].min() > widths.drop(["Idea A", "Idea B"]).max()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
