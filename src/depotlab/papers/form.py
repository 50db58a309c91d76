"""The form that every reproduction fills in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from depotlab.core.formulations import label_of
from depotlab.core.learning.running import Runner
from depotlab.core.progress import Progress
from depotlab.core.result import Result, Summary
from depotlab.model.explain import Explanation
from depotlab.report.drawing import draw, figures, literal, panels
from depotlab.report.palette import COLOURS, INK, MUTED


@dataclass(frozen=True)
class Run:
    """What a paper's `reproduce` is given. joblib is already pointed at the chosen cores or cluster."""

    full: bool = False
    seed: int = 0
    data: Path | None = None
    """The user's folder of data sets, each in a subfolder of its name."""
    runner: Runner = field(default_factory=Runner)
    """Send folds and trials through its `map`, which shows progress and resumes."""

    @property
    def progress(self) -> Progress:
        """For work that does not go through the runner."""
        return self.runner.progress


@dataclass(frozen=True)
class Row:
    """One figure of a paper's table, beside ours. Leave out what does not apply."""

    model: str
    measure: str
    printed: float | None = None
    ours: float | None = None
    """Under the paper's protocol, as are `baseline` and `default_model`."""
    baseline: float | None = None
    """A prediction that uses no features."""
    default_model: float | None = None
    ours_held_out: float | None = None
    """With whole groups held out, as are the next two."""
    baseline_held_out: float | None = None
    default_model_held_out: float | None = None

    def beside(self, held_out: "Row") -> "Row":
        """With the figures of the same row, as measured with whole groups held out."""
        return replace(
            self,
            ours_held_out=held_out.ours,
            baseline_held_out=held_out.baseline,
            default_model_held_out=held_out.default_model,
        )


@dataclass(frozen=True)
class Comparison:
    """One of a paper's tables."""

    caption: str
    rows: Sequence[Row]
    groups: str = "studies"
    """What is held out whole, in the plural."""

    def row(self, model: str, measure: str) -> Row:
        """The one with that name and measure."""
        return next(row for row in self.rows if (row.model, row.measure) == (model, measure))

    def to_frame(self) -> pd.DataFrame:
        """The rows, under the names of `Row`'s fields."""
        frame = pd.DataFrame([asdict(row) for row in self.rows])
        return frame.astype(dict.fromkeys(frame.columns[2:], float))

    def readable(self) -> pd.DataFrame:
        """The rows under headers for people, without the columns that are empty."""
        headers = {
            "model": "Model",
            "measure": "Measure",
            "printed": "Printed",
            "ours": "Ours, paper's protocol",
            "baseline": "No features",
            "default_model": "Default model",
            "ours_held_out": f"Ours, {self.groups} held out",
            "baseline_held_out": "No features, held out",
            "default_model_held_out": "Default model, held out",
        }
        return self.to_frame().dropna(axis="columns", how="all").rename(columns=headers)


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
    """A paper's figures beside ours, and why they differ."""

    paper: str
    """The short name."""
    title: str
    lead: str
    """The finding, in a sentence or two."""
    comparisons: Sequence[Comparison]
    differences: Sequence[str]
    """Where and why our figures differ from the printed ones, plainly."""
    method: Sequence[str] = ()
    """The data, the folds, the baseline, and the size of the search that was run."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables, by caption."""
    charts: Sequence[Callable[[], Figure]] = ()
    """Each draws a figure, when a report asks. Without any, the first comparison is drawn."""

    def to_frame(self) -> pd.DataFrame:
        """`table`, `groups`, and the fields of `Row`."""
        frames = [item.to_frame().assign(table=item.caption, groups=item.groups) for item in self.comparisons]
        whole = pd.concat(frames, ignore_index=True)
        return whole[["table", *whole.columns.drop("table")]]

    def summary(self) -> Summary:
        tables = {item.caption: item.readable() for item in self.comparisons} | dict(self.tables)
        return Summary(self.title, self.lead, tables, [*self.differences, *self.method])

    def facts(self) -> Mapping[str, object]:
        keys = ("paper", "title", "lead", "differences", "method", "tables")
        return {key: getattr(self, key) for key in keys}


def _mark(label: str, colour: str, marker: str, size: int = 9, **more: Any) -> dict[str, Any]:
    return {"label": label, "color": colour, "marker": marker, "markersize": size, "linestyle": "", **more}


_MARKS = {
    "printed": _mark("Printed", INK, "D", size=5, zorder=3),
    "ours": _mark("Ours, paper's protocol", COLOURS[0], "o"),
    "ours_held_out": _mark("Ours, groups held out", COLOURS[1], "o"),
    "baseline": _mark("No features", MUTED, "|", size=16),
    "default_model": _mark("Default model, paper's protocol", COLOURS[0], "s", markerfacecolor="none"),
    "default_model_held_out": _mark("Default model, groups held out", COLOURS[1], "s", markerfacecolor="none"),
}


def comparison_chart(comparisons: Sequence[Comparison], measures: Sequence[str]) -> Figure:
    """A panel for each comparison, with its rows for the matching item of `measures` as dots on a line each."""
    figure, all_axes = panels(len(comparisons), columns=2, size_in=(5.4, 3.4) if len(comparisons) > 1 else None)
    legend = {}
    for axes, comparison, measure in zip(all_axes, comparisons, measures, strict=True):
        table = comparison.to_frame()
        rows = table[table["measure"] == measure]
        for column, mark in _MARKS.items():
            if rows[column].notna().any():
                (legend[mark["label"]],) = axes.plot(rows[column], range(len(rows)), **mark)
        axes.set_yticks(range(len(rows)), [literal(model) for model in rows["model"]])
        axes.set(xlabel=literal(measure), ylim=(len(rows) - 0.5, -0.5))
        axes.set_title(literal(comparison.caption.partition(" (")[0]), fontsize="medium", loc="right")
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    return figure


def importance_table(explanation: Explanation) -> pd.DataFrame:
    """The mean size of each input's SHAP values, for reading."""
    return explanation.importance().round(1).rename(index=label_of).reset_index(names="Input")


def main_figure(result: Result, title: str) -> Figure:
    """Another result's main figure, under a title."""
    figure = next(figures(result))
    figure.suptitle(title, fontweight="bold")
    return figure


@draw.register
def _figures(result: Reproduction) -> Iterator[Figure]:
    if not result.charts:
        yield comparison_chart(result.comparisons[:1], [result.comparisons[0].rows[0].measure])
    for chart in result.charts:
        yield chart()
