"""An experiment as a model sees it: one flat table, with at most one curve for each row."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.conditions import SEPARATOR, Conditions, condition_text
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import ACCELERATED, CONDITIONS, IDENTIFIERS, TOLERANCES, USUAL_CONDITIONS
from depotlab.core.result import listed
from depotlab.experiment.experiment import Experiment
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.references import reference_lots, reference_note
from depotlab.experiment.roles import are_dates, known_role
from depotlab.experiment.statuses import Status
from depotlab.experiment.usual import UsualConditions, by_batch, differing


@dataclass(frozen=True, eq=False)
class Observations:
    """First comes a row for each recipe, under its own test. The rows after those only teach."""

    table: pd.DataFrame
    """Every figure that can be worked out, the conditions, and `dosage_form`. `formulation` names the row."""
    asked: int
    """How many rows come first."""
    curves: Mapping[str, Curve]
    """By the name of their row."""
    further: tuple[str, ...]
    """Rows of a recipe again, under another test."""
    recipeless: tuple[str, ...]
    """Rows of curves that have no recipe. They share the others' study, and their test unless they state their own."""
    roles: Mapping[str, Role]
    """Of every column of the table."""
    notes: tuple[str, ...]
    statuses: Mapping[str, Status] = field(default_factory=dict)
    """Of the batches, by name."""

    @classmethod
    def of(cls, experiment: Experiment, references: Collection[str] = ()) -> "Observations":
        """A reference lot is left out, or is a study of its own if the recipes have a row for it.

        `references` names any whose names do not say that they are references.
        """
        lots = reference_lots(experiment, references)
        if not lots:
            return cls._of_all(experiment)
        asked_lots = set(lots) & set(experiment.batches["formulation"])
        own = _without(experiment, lots)
        if not asked_lots:
            return cls._of_all(own)._noting(lots)
        with_asked = _without(experiment, set(lots) - asked_lots)
        both = cls._of_all(replace(with_asked, columns={**experiment.columns, **own.columns}))
        batches = pd.Series([both.curves[name].batch if name in both.curves else name for name in both.names])
        studies = both.table.reindex(columns=["study"])["study"].astype(object)
        return both.with_table(both.table.assign(study=studies.mask(batches.isin(lots), batches)))._noting(lots)

    @classmethod
    def of_own_batches(cls, experiment: Experiment, references: Collection[str] = ()) -> "Observations":
        """As `of`, with every reference lot left out."""
        lots = reference_lots(experiment, references)
        return cls._of_all(_without(experiment, lots))._noting(lots) if lots else cls._of_all(experiment)

    def _noting(self, lots: list[str]) -> "Observations":
        return replace(self, notes=(*self.notes, reference_note(lots)))

    @classmethod
    def _of_all(cls, experiment: Experiment) -> "Observations":
        """A batch with several curves has the usual one in its own row, and a further row for each other."""
        experiment = _without_disowned(experiment)
        recipes = experiment.recipes.assign(dosage_form=experiment.forms, **_dates_as_days(experiment))
        sampled = [curve for curve in experiment.curves.values() if curve.time_days[-1] > 0]
        curves = [curve for curve in sampled if _can_teach(curve)]
        names = set(recipes["formulation"].tolist())
        _check_spellings(names, {curve.batch for curve in curves})
        recipes = _with_usual_test(recipes, curves)
        own = _own_curves(recipes, curves, experiment.keys(Role.CONDITION))
        others = sorted((curve for curve in curves if own.get(curve.batch) is not curve), key=lambda curve: curve.name)
        further = [_named_apart(curve) for curve in others if curve.batch in names]
        recipeless = [curve for curve in others if curve.batch not in names]

        parts = [_under(recipes, own)]
        if further:
            rows = recipes.set_index("formulation").loc[[curve.batch for curve in further]].reset_index()
            named = rows.assign(formulation=[curve.name for curve in further])
            parts.append(_under(named, {curve.name: curve for curve in further}))
        if recipeless:
            rows = pd.DataFrame({"formulation": [curve.name for curve in recipeless], "dosage_form": experiment.form})
            shared = pd.DataFrame(agreed_values(parts[0], ["study", *CONDITIONS]), rows.index)
            parts.append(_under(rows, {curve.name: curve for curve in recipeless}).combine_first(shared))
        table = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]
        table = table.drop(columns="test_type", errors="ignore")
        if "storage_months" in table:
            table = table.assign(storage_months=table["storage_months"].fillna(0))
        by_row = {batch: replace(curve, name=batch) for batch, curve in own.items()}
        return cls(
            table=table,
            asked=len(recipes),
            curves=by_row | {curve.name: curve for curve in (*further, *recipeless)},
            further=tuple(curve.name for curve in further),
            recipeless=tuple(curve.name for curve in recipeless),
            roles={str(key): experiment.role_of(str(key)) for key in table},
            notes=(*experiment.cautions(), *_choice_notes(own, sampled)),
            statuses=dict(zip(recipes["formulation"].tolist(), experiment.statuses, strict=True)),
        )

    @classmethod
    def of_recipes(cls, recipes: pd.DataFrame) -> "Observations":
        """Of made-up recipes that hold only inputs. Nothing is checked or worked out."""
        table = recipes.assign(dosage_form=DosageForm.MICROSPHERES)
        return cls(table, len(table), {}, (), (), dict.fromkeys(map(str, table), Role.SETTING), ())

    @classmethod
    def of_curves(cls, curves: Mapping[str, Curve]) -> "Observations":
        """Each curve with no recipe, in a study of its own, so that none learns from another."""
        rows = _under(pd.DataFrame({"formulation": list(curves), "study": list(curves)}), curves)
        return replace(
            cls.of_recipes(rows[rows.columns.intersection(["formulation", "study", *CONDITIONS])]), curves=curves
        )

    @cached_property
    def names(self) -> list[str]:
        """Of all the rows."""
        return list(self.table["formulation"].tolist())

    @property
    def recipes(self) -> pd.DataFrame:
        """The rows that come first."""
        return self.table.iloc[: self.asked]

    @property
    def notes_with_further_curves(self) -> tuple[str, ...]:
        """For a job that learns from every row."""
        return self._notes_and("Curves under other conditions are learned from too")

    @property
    def notes_without_further_curves(self) -> tuple[str, ...]:
        """For a job that takes one curve of each batch."""
        return self._notes_and("Curves under other conditions are left out")

    def _notes_and(self, fate: str) -> tuple[str, ...]:
        return (*self.notes, f"{fate}: {listed(self.further)}.") if self.further else self.notes

    def keys(self, *roles: Role) -> list[str]:
        """The columns with those roles, but for those that only name things."""
        names = (*IDENTIFIERS, "dosage_form") if self.table["dosage_form"].nunique() < 2 else IDENTIFIERS
        return [key for key in map(str, self.table) if key not in names and self.roles[key] in roles]

    @property
    def inputs(self) -> list[str]:
        """The columns that a model may learn from."""
        return self.keys(Role.SETTING, Role.OUTCOME, Role.CONDITION)

    def with_table(self, table: pd.DataFrame) -> "Observations":
        """With another table. A column that is new is a setting, unless it is known as something else."""
        new = {key: known_role(key, DosageForm.MICROSPHERES) for key in map(str, table) if key not in self.roles}
        return replace(self, table=table, roles={**self.roles, **new})

    def asking(self, recipes: pd.DataFrame, with_the_rest: bool = False) -> "Observations":
        """With more recipes in front, which have their figures and their form. Only they are asked for, or all."""
        table = pd.concat([recipes, self.table], ignore_index=True) if len(recipes) else self.table
        return replace(self.with_table(table), asked=len(table) if with_the_rest else len(recipes))


def agreed_values(recipes: pd.DataFrame, columns: Iterable[str]) -> dict[str, Any]:
    """Each column's value, where all the rows that state one state the same."""
    return {
        name: recipes[name].dropna().iloc[0] for name in columns if name in recipes and recipes[name].nunique() == 1
    }


def row_named(recipes: pd.DataFrame, formulation: str) -> int:
    """Where a formulation is in its table."""
    names = recipes["formulation"].tolist()
    if formulation not in names:
        raise unknown_choice("The formulation", formulation, names)
    return int(names.index(formulation))


def _without(experiment: Experiment, batches: Collection[str]) -> Experiment:
    """The roles are suggested afresh, as the gaps in those batches' rows must not decide them."""
    return experiment.only(
        {*experiment.batches["formulation"], *experiment.release["formulation"]} - {*batches}
    ).revised()


def _without_disowned(experiment: Experiment) -> Experiment:
    """A trained model would go on using a column that it knows, though the user has made it a record."""
    records = [
        key for key, role in experiment.given_roles.items() if role == Role.RECORD and key not in ("study", "status")
    ]
    if not records:
        return experiment
    columns = {key: column for key, column in experiment.columns.items() if key not in records}
    return replace(experiment, columns=columns, batches=experiment.batches.drop(columns=records))


def _dates_as_days(experiment: Experiment) -> dict[str, "pd.Series[Any]"]:
    """A date that the user has made a setting stands for a drift over time."""
    days = {}
    for key, column in experiment.columns.items():
        if column.is_role_given and column.role == Role.SETTING and are_dates(experiment.batches[key].dropna()):
            dates = pd.to_datetime(experiment.batches[key], errors="coerce", format="mixed")
            # Below zero, the days are not taken in logs.
            days[key] = (dates - pd.Timestamp("2100-01-01")).dt.days.astype(float)
    return days


def _can_teach(curve: Curve) -> bool:
    """Nothing says how much quicker an accelerated test is, unless it states that it was hotter."""
    usual_c = USUAL_CONDITIONS["temperature_c"]
    is_hotter = curve.conditions.get("temperature_c", usual_c) > usual_c + TOLERANCES["temperature_c"]
    return is_hotter or curve.conditions.get("test_type") != ACCELERATED


def _with_usual_test(recipes: pd.DataFrame, curves: list[Curve]) -> pd.DataFrame:
    """Where batches were tested in several ways, a recipe that names no way is asked for in the usual one."""
    several = [own for own in by_batch(curves).values() if len(own) > 1]
    keys = {key for own in several for curve in own for key in curve.conditions}
    parting = {key for key in keys if any(len({curve.conditions.get(key) for curve in own}) > 1 for own in several)}
    if not parting:
        return recipes
    usual = {**USUAL_CONDITIONS, **UsualConditions.among(curves).likeliest(curves)[0].conditions}
    for key in usual:
        if key in parting and key != "storage_condition":
            stated = recipes[key].fillna(usual[key]) if key in recipes else usual[key]
            recipes = recipes.assign(**{key: stated})
    return recipes


def _own_curves(recipes: pd.DataFrame, curves: list[Curve], condition_keys: list[str]) -> dict[str, Curve]:
    """For each batch that has one, the curve of the test that its recipe states, or else of the usual test."""
    if not curves:
        return {}
    grouped = by_batch(curves)
    usual = UsualConditions.among(curves)
    keys = [key for key in condition_keys if key in recipes]
    own = {}
    for batch, *values in recipes[["formulation", *keys]][recipes["formulation"].isin(grouped)].to_numpy(object):
        stated = {key: value for key, value in zip(keys, values, strict=True) if not pd.isna(value)}
        fitting = [curve for curve in grouped[batch] if _fits(curve, stated)]
        stating = [curve for curve in fitting if stated.keys() <= curve.conditions.keys()]
        if fitting:
            own[batch] = usual.likeliest(stating or fitting)[0]
    return own


def _fits(curve: Curve, stated: Conditions) -> bool:
    return not differing(stated, curve.conditions) and curve.conditions.get("test_type") != ACCELERATED


def _named_apart(curve: Curve) -> Curve:
    """A further curve needs a name that is not its batch's."""
    if curve.name != curve.batch:
        return curve
    words = ", ".join(condition_text(*item) for item in curve.conditions.items()) or "no stated conditions"
    return replace(curve, name=f"{curve.batch}{SEPARATOR}{words}")


def _under(rows: pd.DataFrame, curves: Mapping[str, Curve]) -> pd.DataFrame:
    """Rows with the conditions of their curves, wherever those state any."""
    if not any(curve.conditions for curve in curves.values()):
        return rows
    stated = pd.DataFrame.from_dict({name: curve.conditions for name, curve in curves.items()}, orient="index")
    for key in stated:
        values = rows["formulation"].map(stated[key])
        rows = rows.assign(**{str(key): values.combine_first(rows[key]) if key in rows else values})
    return rows


def _choice_notes(own: Mapping[str, Curve], sampled: list[Curve]) -> list[str]:
    notes = []
    chosen = [curve.name for curve in own.values() if curve.name != curve.batch]
    if chosen:
        notes.append(f"A batch with several curves stands for one of them: {listed(chosen)}.")
    unused = [curve.name for curve in sampled if not _can_teach(curve)]
    if unused:
        notes.append(f"Left out, as accelerated tests that state no higher temperature: {listed(unused)}.")
    return notes


def _check_spellings(recipe_names: set[str], measured: set[str]) -> None:
    """A measured batch whose name is nearly a recipe's is refused, as it may be either."""
    without_recipe = sorted(measured - recipe_names)
    if not without_recipe:
        return
    unmeasured = {_letters(name): name for name in recipe_names - measured}
    for name in without_recipe:
        like_name = unmeasured.get(_letters(name))
        if like_name:
            raise InputError(
                f'formulation is "{name}" in the measured release and "{like_name}" in the formulations table. '
                "Spell them alike if they are one batch, or give the first a row of its own."
            )


def _letters(name: str) -> str:
    """Alike for "Lot F-01" and "f1"."""
    return re.sub(r"^(?:lot|batch|formulation|sample)\b|[\W_]|(?<![\d.])0+(?=\d)", "", name.casefold())
