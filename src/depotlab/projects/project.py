"""One project's content. Every change gives a new value."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from depotlab.chemistry.grades import grade_named
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import DEPENDENTS
from depotlab.core.result import Summary, listed
from depotlab.correlation import Correlation
from depotlab.design import read_brief
from depotlab.experiment import Experiment, Understood, experiment_of, read_formulations
from depotlab.projects import merging
from depotlab.projects.spelling import Spellings
from depotlab.projects.typed_briefs import with_headers_read
from depotlab.tables import settled, workbook_bytes

MAX_BATCHES = 5_000
MAX_POINTS = 200_000
TABLES = {"recipes": "Recipes", "release": "Release", "accelerated": "Accelerated test", "plasma": "Plasma levels"}
"""A project's tables, with their names for people."""


@dataclass(frozen=True)
class Basis:
    """What a brief was last proposed from, and the number of that proposal."""

    model: str = "default"
    leave_out: tuple[str, ...] = ()
    proposal: int | None = None


@dataclass(frozen=True)
class Round:
    """A proposal whose batches were added to the project."""

    proposal: int
    names: Mapping[str, str]
    """For each name in the proposal, that batch's name today. One that was deleted is absent."""


class _Overview(Understood):
    def summary(self) -> Summary:
        return replace(super().summary(), title=self.label)


def _no_recipes() -> pd.DataFrame:
    return pd.DataFrame({"formulation": []}, dtype=object)


def _no_release() -> pd.DataFrame:
    return _no_recipes().assign(time_days=0.0, release_pct=0.0)


def _no_plasma() -> pd.DataFrame:
    return _no_recipes().assign(time_days=0.0, plasma_ng_per_ml=0.0)


@dataclass(frozen=True, eq=False)
class Project:
    """A laboratory's tables, its briefs by name, and the rounds that it made. `revision` counts its saves."""

    id: int
    name: str
    revision: int = 0
    recipes: pd.DataFrame = field(default_factory=_no_recipes)
    release: pd.DataFrame = field(default_factory=_no_release)
    accelerated: pd.DataFrame = field(default_factory=_no_release)
    plasma: pd.DataFrame = field(default_factory=_no_plasma)
    briefs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    bases: Mapping[str, Basis] = field(default_factory=dict)
    """By the briefs' names."""
    rounds: tuple[Round, ...] = ()
    former_names: Mapping[str, str] = field(default_factory=dict)
    """For a name that a batch once had, its name today. Pages and stored proposals still use the old one."""
    correlation: Correlation | None = None
    simulated: bool = False
    """Whether it began as an example, with which real batches should not be mixed."""
    undoable: str | None = None
    """The last change, in words, if it can be undone."""
    damage: str | None = None
    """Why this is not the revision that was saved last, if it is not."""

    def __post_init__(self) -> None:
        if len(self.recipes) > MAX_BATCHES or max(map(len, self.tables.values())) > MAX_POINTS:
            raise InputError(f"A project holds at most {MAX_BATCHES:,} recipes and {MAX_POINTS:,} points.")
        # Whatever had to be asked of these tables was asked when they were added.
        for name, table in self.tables.items():
            object.__setattr__(self, name, settled(table))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the keys of `TABLES`."""
        return {name: getattr(self, name) for name in TABLES}

    @cached_property
    def experiment(self) -> Experiment:
        """Its recipes and its release in real time."""
        return Experiment.of(self.recipes, self.release)

    @cached_property
    def batches(self) -> list[str]:
        """Every name that has a recipe or release in real time."""
        return list(dict.fromkeys([*self.recipes["formulation"].tolist(), *self.measured_batches]))

    @cached_property
    def measured_batches(self) -> list[str]:
        """Those that have release in real time."""
        return list(self.release["formulation"].unique())

    @cached_property
    def spellings(self) -> Spellings:
        """Of the names in all its tables."""
        return Spellings(name for table in self.tables.values() for name in table["formulation"].unique())

    def name_today(self, name: str) -> str:
        """Of a batch that may have been renamed."""
        return name if name in self.spellings.names else self.former_names.get(name, name)

    def brief_today(self, brief: Mapping[str, Any]) -> Mapping[str, Any]:
        """With its reference under today's name."""
        reference = brief.get("reference") or {}
        if not reference.get("formulation"):
            return brief
        return {**brief, "reference": {**reference, "formulation": self.name_today(reference["formulation"])}}

    def restored_after(self, undone: "Project") -> "Project":
        """This earlier revision, knowing the names that an undone one had given to its batches."""
        given = {new: old for old, new in undone.former_names.items() if old in self.spellings.names}
        return replace(self, former_names={**self.former_names, **given})

    def check_known(self, batch: str) -> None:
        """Refuse a name that is in none of its tables."""
        if batch not in self.spellings.names:
            raise unknown_choice("The batch", batch, self.spellings.names)

    def recipe(self, batch: str) -> dict[str, Any]:
        """The values that are saved for a batch. With no recipe, that is its name alone."""
        rows = self.recipes[self.recipes["formulation"] == batch]
        return _stated(rows.iloc[0]) if len(rows) else {"formulation": batch}

    def latest_recipe(self) -> dict[str, Any]:
        """The one that shows best what the laboratory is working on; empty if there is none."""
        measured = self.recipes[self.recipes["formulation"].isin(self.measured_batches)]
        rows = measured if len(measured) else self.recipes
        return _stated(rows.iloc[-1]) if len(rows) else {}

    def with_recipes(self, recipes: pd.DataFrame | None) -> "Project":
        """A recipe whose name is known takes the new table's columns, and keeps the others that still hold."""
        if recipes is None:
            return self
        new = self.spellings.applied_to(read_formulations(recipes))
        return replace(self, recipes=merging.recipes_with(self.recipes, new))

    def with_points(self, release: pd.DataFrame | None, table: str = "release") -> "Project":
        """New points replace those of their batch and day, unless they are other replicates. All others stay.

        `table` is "release" or "accelerated".
        """
        if release is None:
            return self
        new = self.spellings.applied_to(experiment_of(release=release, are_running=True).named_release)
        return self.with_table(table, merging.points_with(self.tables[table], new))

    def with_plasma(self, plasma: pd.DataFrame) -> "Project":
        """A formulation's new levels replace all its saved ones."""
        new = self.spellings.applied_to(plasma)
        others = self.plasma[~self.plasma["formulation"].isin(new["formulation"])]
        return replace(self, plasma=merging.stacked(others, new))

    def with_table(self, name: str, table: pd.DataFrame) -> "Project":
        """One of `TABLES`, replaced."""
        changed: dict[str, Any] = {name: table.reset_index(drop=True)}
        return replace(self, **changed)

    def with_brief(self, name: str, brief: Mapping[str, Any], basis: Basis | None = None) -> "Project":
        """A brief replaces the one of its name, and comes last. Its grades and columns get their saved names."""
        checked = read_brief(with_headers_read(brief, self.recipes.columns.tolist()))
        kept = in_saved_form(checked.model_dump(mode="json", exclude_unset=True))
        others = {key: item for key, item in self.briefs.items() if key != name}
        # An earlier proposal answered the earlier brief.
        basis = basis or replace(self.basis_of(name), proposal=None)
        return replace(self, briefs={**others, name: kept}, bases={**self.bases, name: basis})

    def basis_of(self, brief: str) -> Basis:
        """A new brief takes that of the last. The first has the shipped model, and the latest batch's study."""
        if brief in self.bases:
            return self.bases[brief]
        for earlier in reversed(list(self.briefs)):
            if earlier in self.bases:
                return replace(self.bases[earlier], proposal=None)
        study = self.latest_recipe().get("study")
        if study is None:
            return Basis()
        studies = self.recipes["study"]
        return Basis(leave_out=tuple(self.recipes["formulation"][studies.notna() & (studies != study)]))

    def polymers(self) -> list[str]:
        """Those that its recipes name, as they are spelt there."""
        return list(self.recipes["polymer"].dropna().unique()) if "polymer" in self.recipes else []

    def grades(self) -> list[str]:
        """The known polymer grades that its recipes use."""
        return sorted({grade.name for grade in map(grade_named, self.polymers()) if grade})

    def only(self, batches: Collection[str]) -> "Project":
        """The recipes and release of some of its batches."""
        recipes = self.recipes[self.recipes["formulation"].isin(batches)]
        release = self.release[self.release["formulation"].isin(batches)]
        return replace(self, recipes=recipes, release=release)

    def leaving_out(self, batches: Collection[str]) -> "Project":
        """The recipes and release of all the other batches."""
        return self.only(set(self.batches) - set(batches)) if batches else self

    def chosen(self, left_out: Collection[str]) -> "Project":
        """As `leaving_out`, for a job that needs a measured batch."""
        others = self.leaving_out(left_out)
        if others.release.empty and not self.release.empty:
            raise InputError("Every measured batch is left out. Tick some.")
        return others

    def without_columns(self, columns: Collection[str]) -> "Project":
        """With recipes that lack some columns, and so also those that the columns would give back."""
        givers = [name for name in ("polymer", "smiles", "drug") if set(DEPENDENTS[name]) & set(columns)]
        dropped = {*columns, *givers} - {"formulation"}
        return replace(self, recipes=self.recipes.drop(columns=list(dropped), errors="ignore"))

    def measured(self, batches: Collection[str] | None = None) -> pd.DataFrame | None:
        """The release of some batches, or of all; None if there is none."""
        points = self.release if batches is None else self.release[self.release["formulation"].isin(batches)]
        return points if len(points) else None

    def formulations(self) -> pd.DataFrame | None:
        """Its recipes; None if there are none."""
        return self.recipes if len(self.recipes) else None

    def doses(self) -> pd.DataFrame | None:
        """Each recipe's dose_mg, if they have such a column."""
        columns = [name for name in self.recipes.select_dtypes("number") if name in ("dose_mg", "Dose (mg)")]
        return (
            self.recipes[["formulation", columns[0]]].set_axis(["formulation", "dose_mg"], axis=1) if columns else None
        )

    def beside(self, recipes: pd.DataFrame, batches: Collection[str]) -> pd.DataFrame:
        """Trial recipes, followed by those of the batches that they are to learn from, whose study they join."""
        saved = self.recipes
        teachers = saved[saved["formulation"].isin(batches)]
        if "study" in teachers and teachers["study"].count():
            study = recipes["formulation"].map(saved.set_index("formulation")["study"])
            if "study" in recipes:
                study = recipes["study"].combine_first(study)
            if teachers["study"].nunique() == 1:
                is_new = ~recipes["formulation"].isin(saved["formulation"])
                study = study.astype(object).mask(is_new & study.isna(), teachers["study"].dropna().iloc[0])
            recipes = recipes.assign(study=study)
        others = teachers[~teachers["formulation"].isin(recipes["formulation"])]
        return settled(merging.stacked(recipes, others))

    def overview(self, table: str = "release") -> Understood:
        """Its curves and recipes as a result; or its "accelerated" curves, or its "plasma" levels."""
        if table != "release":
            return self._overview_of(table)
        if not self.batches:
            raise InputError("This project has no recipes and no release yet.")
        notes = []
        bare = self.batches[len(self.recipes) :]
        if bare:
            notes.append(
                f"No recipe for {listed(bare)}: add one, or rename the batch if its recipe is spelt otherwise."
            )
        return _Overview(self.name, self.experiment, tuple(notes))

    def _overview_of(self, table: str) -> Understood:
        if self.tables[table].empty:
            raise InputError(f"{TABLES[table]}: this project has none yet. Add them on the Data page.")
        if table == "plasma":
            return _Overview(TABLES[table], Experiment.of(plasma=self.plasma), ())
        return _Overview(TABLES[table], Experiment.of(release=self.accelerated), ())

    def workbook(self) -> bytes:
        """Its recipes, release and plasma levels, as the command line reads them.

        An accelerated test is a file of its own, or its curves would be read as further batches.
        """
        plasma = {TABLES["plasma"]: self.plasma} if len(self.plasma) else {}
        return workbook_bytes({"Recipes": self.recipes, "Release": self.release, **plasma})


def in_saved_form(brief: Mapping[str, Any]) -> dict[str, Any]:
    """A brief in which a fixed value is a list of one, and a grade has its full name."""
    vary = {name: given if isinstance(given, list | dict) else [given] for name, given in brief.get("vary", {}).items()}
    if isinstance(vary.get("polymer"), list):
        vary["polymer"] = [full_polymer_name(str(name)) for name in vary["polymer"]]
    return {**brief, "vary": vary} if vary else dict(brief)


def full_polymer_name(name: str) -> str:
    """A known grade's name with its brand; any other name as it is."""
    grade = grade_named(name)
    return grade.name if grade else name


def _stated(row: "pd.Series[Any]") -> dict[str, Any]:
    return {str(name): value for name, value in row.dropna().to_dict().items()}
