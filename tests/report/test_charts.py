"""One description, drawn in files and on the screen."""

import io
import json
import logging
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.collections import PathCollection, PolyCollection, QuadMesh
from matplotlib.image import imread
from matplotlib.text import Text

import depotlab
from depotlab.core.curves import curves_of
from depotlab.experiment import read
from depotlab.report import fonts, parts, render
from depotlab.report.describing import figures_of
from depotlab.report.description import Figure
from depotlab.report.drawing import drawing_of, figures
from depotlab.web.charts import chart_of, charts_of

CARTESIAN_BUNDLE = {"scatter", "bar", "heatmap", "contour", "box", "histogram"}


def point_set(x, y):
    points = np.column_stack([np.array(x, float), np.array(y, float)])
    return {tuple(point) for point in points[np.isfinite(points).all(axis=1)].round(6)}


def on_screen(chart):
    """Every point that Plotly is given; a bar's is its end, and a heat map's are its values."""
    points = set()
    for trace in chart.data:
        if trace["type"] == "scatter" and trace["mode"] != "text":
            points |= point_set(trace["x"], trace["y"])
        elif trace["type"] == "bar" and trace["orientation"] == "h":
            points |= point_set(np.add(trace["base"], trace["x"]), trace["y"])
        elif trace["type"] == "bar":
            points |= point_set(trace["x"], np.add(trace["base"], trace["y"]))
        elif trace["type"] == "heatmap":
            points |= point_set(range(np.size(trace["z"])), np.ravel(trace["z"]))
    for shape in chart.layout["shapes"]:
        if shape["type"] == "line":
            points |= point_set([shape["x0"], shape["x1"]], [shape["y0"], shape["y1"]])
        elif "xanchor" in shape:
            points |= point_set([shape["xanchor"]] * 2, [shape["y0"], shape["y1"]])
    return points


def in_file(axes):
    """The same, read back from matplotlib's artists."""
    points = set()
    for line in axes.lines:
        points |= point_set(*line.get_data())
    for item in axes.collections:
        if isinstance(item, PathCollection):
            points |= point_set(*item.get_offsets().T)
        elif isinstance(item, PolyCollection):
            points |= point_set(*np.concatenate([path.vertices for path in item.get_paths()]).T)
        elif isinstance(item, QuadMesh):
            points |= point_set(range(item.get_array().size), item.get_array().filled(np.nan).ravel())
    for bars in axes.containers:
        for bar in getattr(bars, "patches", []):
            x, y = bar.get_center()
            end = (x + bar.get_width() / 2, y) if bars.orientation == "horizontal" else (x, y + bar.get_height() / 2)
            points |= point_set([end[0]], [end[1]])
    return points


def test_both_renderers_draw_the_same_series(result):
    panels = [panel for figure in figures_of(result) for panel in figure.panels[:4]]
    assert panels
    for panel in panels + [panel.strip for panel in panels if panel.strip]:
        axes = drawing_of(Figure([panel])).axes[0]
        chart = chart_of(panel)
        assert on_screen(chart) == in_file(axes) != set()
        assert axes.get_ylabel() == panel.y.title


def test_every_result_has_charts_that_the_small_bundle_can_draw(result):
    charts = list(charts_of(result))
    assert charts
    for chart in charts:
        json.dumps(chart.model_dump(), allow_nan=False)
        assert chart.about
        assert {trace["type"] for trace in chart.data} <= CARTESIAN_BUNDLE


def test_an_overlay_has_each_recipes_own_curve(gallery, measured):
    prediction = replace(gallery.get("prediction"), measured=curves_of(measured))
    (chart,) = charts_of(prediction)
    traces = {trace["name"]: trace for trace in chart.data}
    for row, name in enumerate(prediction.names):
        np.testing.assert_allclose(traces[name]["y"], prediction.spread.band(traces[name]["x"])[1][row], atol=1e-4)
    assert set(traces["Your batches"]["text"]) == {"RIS-01", "RIS-02"}
    assert traces["RIS-03, measured"]["y"] == prediction.measured["RIS-03"].release_pct.tolist()


def test_a_design_shows_its_reference_and_windows(gallery, measured):
    chart = next(charts_of(gallery.get("design")))
    traces = {trace["name"]: trace for trace in chart.data}
    reference = measured[(measured.formulation == "RIS-02") & (measured.time_days > 0)]
    assert traces["Reference"]["y"][:3] == reference.release_pct.head(3).tolist()
    assert any(name.startswith("Next-1 (") for name in traces)
    assert [(box["xanchor"], box["y0"], box["y1"]) for box in chart.layout["shapes"]] == [(1, 0, 15), (14, 30, 60)]


def curves_named(names):
    rows = [(name, day, 10.0 * day) for name in names for day in (1, 2, 4, 8)]
    return pd.DataFrame(rows, columns=["formulation", "time_days", "release_pct"])


def texts_in(result):
    return [text.get_text() for text in next(figures(result)).findobj(Text)]


def test_all_measured_curves_are_drawn_or_the_chart_says_so(monkeypatch):
    understood = read(curves_named(f"B{number}" for number in range(240)))
    (chart,) = charts_of(understood)
    assert (len(set(chart.data[0]["text"])), chart.note) == (240, "")
    monkeypatch.setattr(parts, "MAX_CURVES", 100)
    note = "The first 100 of 240 curves are drawn."
    assert next(charts_of(understood)).note == note
    assert note in texts_in(understood)


def test_a_page_of_panels_says_which_it_has(laboratory):
    fits = depotlab.fit(laboratory[1], ["higuchi"])
    assert next(charts_of(fits)).note == "The first 24 of 30 curves are drawn."
    assert "The first 4 of 30 curves are drawn." in texts_in(fits)


def test_names_are_shown_as_they_are():
    name = "_<b>$x^$</b>"
    understood = read(curves_named([name]))
    assert next(charts_of(understood)).data[0]["name"] == "_&lt;b&gt;$x^$&lt;/b&gt;"
    assert name in "".join(ElementTree.fromstring(render(replace(understood, label="a\x01b"), ".svg")).itertext())


def test_the_screens_charts_do_not_load_matplotlib():
    program = (
        "import sys, pkgutil, importlib, depotlab.report.figures as figures, depotlab.web.charts\n"
        "for module in pkgutil.iter_modules(figures.__path__, 'depotlab.report.figures.'):\n"
        "    importlib.import_module(module.name)\n"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.filterwarnings("error")
def test_an_svg_keeps_asian_names_as_text():
    names = ["微球一号", "バッチ", "시료"]
    assert set(names) <= set(ElementTree.fromstring(render(read(curves_named(names)), ".svg")).itertext())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_list_stale", [False, True])
def test_a_png_draws_chinese_letters_and_not_boxes(is_list_stale, monkeypatch, caplog):
    paths = [path for path in fonts._installed_fonts() if ord("微") in fonts._letters(path)]
    if not paths:
        pytest.skip("this computer has no font with Chinese letters")
    listed = [font for font in font_manager.fontManager.ttflist if font.name not in fonts.FAMILIES]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", listed)
    if not is_list_stale:
        font_manager.fontManager.addfont(paths[0])
    with caplog.at_level(logging.WARNING):
        # Boxes would be the same for both names.
        first, second = (render(depotlab.fit(curves_named([name]), ["higuchi"]), ".png") for name in ("微球", "批次"))
    assert not np.array_equal(imread(io.BytesIO(first)), imread(io.BytesIO(second)))
    assert not caplog.records
