"""Choosing preprocessing and learners by cross-validation on whole runs, and fitting what was chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.learner import Fitted
from depotlab.sensor.learners import FAMILIES
from depotlab.sensor.pls import backward_intervals, pls_misses
from depotlab.sensor.preprocessing import BOTH, PROCESS, SPECTRA, Recipe, Samples, Scaling
from depotlab.sensor.spectra import MIN_POINTS

INNER_FOLDS = 5
PICKS = 8
USUAL_STEPS = (("snv",), ("d1",), ("d1", "snv"), ("d2", "snv"))
# Overlapping halves and fifths of the spectrum, as shares of its length.
USUAL_STRETCHES = (*((at / 4, at / 4 + 0.5) for at in range(3)), *((at / 5, (at + 1) / 5) for at in range(5)))


@dataclass(frozen=True)
class Choice:
    """One way to predict."""

    recipe: Recipe
    family: str
    setting: float


Shares = dict[Choice, Floats]
"""Each choice's share in each target's prediction."""


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted choice. Its prediction counts for each target by `shares`."""

    choice: Choice
    scaling: Scaling
    fitted: Fitted
    shares: Floats


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A weighted mean of members, for some targets."""

    levels: Floats
    members: Sequence[Member]

    def predict(self, samples: Samples, rows: Ints | slice = slice(None)) -> Floats:
        """(row, target)."""
        inputs = {
            scaling.recipe: scaling.apply(samples, rows) for scaling in {member.scaling for member in self.members}
        }
        return self.levels + sum(item.shares * item.fitted.predict(inputs[item.choice.recipe]) for item in self.members)


@dataclass(frozen=True, eq=False)
class Search:
    """Labelled samples, and what may be tried on them. Every method sees only the rows that it is given."""

    samples: Samples
    targets: Floats
    groups: Ints
    families: Sequence[str]
    steps: tuple[str, ...] | None
    stretches: tuple[tuple[int, int], ...] | None
    by_intervals: bool
    seed: int
    folds: int = INNER_FOLDS

    @property
    def is_narrow(self) -> bool:
        """Whether the user named one learner and its preprocessing, which leaves one setting to choose."""
        return len(self.families) == 1 and self.steps is not None

    def recipes(self, rows: Ints, ablation: bool = True) -> list[Recipe]:
        """With `ablation`, also those that leave out the spectra or the process values."""
        points = self.samples.spectra.shape[1]
        stretches = self.stretches or ((0, points),)
        whole = [Recipe(SPECTRA, steps, stretches) for steps in (USUAL_STEPS if self.steps is None else [self.steps])]
        if self.by_intervals:
            whole = [self._with_intervals(recipe, rows) for recipe in whole]
        parts = []
        if self.steps is None and not (self.by_intervals or self.stretches) and points >= 10 * MIN_POINTS:
            parts = [
                Recipe(SPECTRA, ("d1", "snv"), ((round(a * points), round(b * points)),)) for a, b in USUAL_STRETCHES
            ]
        if not self.samples.process.shape[1]:
            return whole + parts
        return [replace(recipe, uses=BOTH) for recipe in whole] + ablation * [*whole, *parts, Recipe(PROCESS)]

    def _with_intervals(self, whole: Recipe, rows: Ints) -> Recipe:
        """Each preprocessing gets its own intervals: those that suit SNV may hold nothing after a derivative."""
        kept = backward_intervals(self._spectra(whole, rows), self.targets[rows], self.groups[rows], self.seed)
        edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
        return replace(whole, stretches=tuple(zip(edges[::2], edges[1::2], strict=True)), cut_last=True)

    def _spectra(self, recipe: Recipe, rows: Ints) -> Floats:
        prepared = self.samples.prepared(recipe)[rows]
        return recipe.corrected(prepared, prepared.mean(axis=0), self.samples.spectra.shape[1])

    def misses(self, rows: Ints, recipes: Sequence[Recipe]) -> dict[tuple[Recipe, str], Floats]:
        """Each recipe and family's held-out misses (row, setting, target)."""
        if len(recipes) == len(self.families) == len(FAMILIES[self.families[0]].settings) == 1:
            # There is nothing to choose between.
            return {(recipes[0], self.families[0]): np.zeros((len(rows), 1, self.targets.shape[1]))}
        folds = group_folds(self.groups[rows], self.folds, self.seed)
        found: dict[tuple[Recipe, str], Floats] = {}
        for recipe in recipes:
            by_family = {}
            # Where a fold fits only a mean and one scale, PLS can run all the folds at once.
            if "pls" in self.families and recipe.uses == SPECTRA and "msc" not in recipe.steps:
                components = len(FAMILIES["pls"].settings)
                by_family["pls"] = pls_misses(self._spectra(recipe, rows), self.targets[rows], folds, components)
            others = [name for name in self.families if name not in by_family]
            if others:
                by_family |= self._fold_by_fold(recipe, others, rows, folds)
            found |= {(recipe, name): by_family[name] for name in self.families}
        return found

    def _fold_by_fold(self, recipe: Recipe, families: Sequence[str], rows: Ints, folds: Ints) -> dict[str, Floats]:
        target_count = self.targets.shape[1]
        found = {name: np.zeros((len(rows), len(FAMILIES[name].settings), target_count)) for name in families}
        for kept, hidden in splits_of(folds):
            centred = self.targets[rows] - self.targets[rows[kept]].mean(axis=0)
            scaling, inputs = Scaling.fit(recipe, self.samples, rows[kept])
            asked = scaling.apply(self.samples, rows[hidden])
            for name in families:
                fitted = FAMILIES[name].fit(inputs, centred[kept], FAMILIES[name].settings, self.seed)
                predicted = fitted.predict(asked).reshape(len(hidden), -1, target_count)
                found[name][hidden] = predicted - centred[hidden, None]
        return dict(found)

    def chosen(self, misses: dict[tuple[Recipe, str], Floats]) -> Shares:
        """For each target, add the choice that most improves the mean of those so far (Caruana's forward selection).

        The best single choice of many is largely the luckiest; a few that err differently do better on new runs.
        """
        count = self.targets.shape[1]
        shares = Shares()
        for target in range(count):
            best = {key: int((found[..., target] ** 2).sum(axis=0).argmin()) for key, found in misses.items()}
            table = np.array([misses[key][:, setting, target] for key, setting in best.items()])
            picks: list[int] = []
            for _ in range(1 if self.is_narrow else PICKS):
                picks.append(
                    int(np.nan_to_num(((table + table[picks].sum(axis=0)) ** 2).sum(axis=1), nan=np.inf).argmin())
                )
            for at, times in Counter(picks).items():
                (recipe, name), setting = list(best.items())[at]
                choice = Choice(recipe, name, FAMILIES[name].settings[setting])
                shares.setdefault(choice, np.zeros(count))[target] = times / len(picks)
        return shares

    def fit(self, shares: Shares, rows: Ints) -> Ensemble:
        """Train the choices on some rows."""
        levels = self.targets[rows].mean(axis=0)
        members = []
        for recipe in dict.fromkeys(choice.recipe for choice in shares):
            scaling, inputs = Scaling.fit(recipe, self.samples, rows)
            for choice in (choice for choice in shares if choice.recipe == recipe):
                fitted = FAMILIES[choice.family].fit(inputs, self.targets[rows] - levels, [choice.setting], self.seed)
                members.append(Member(choice, scaling, fitted, shares[choice]))
        return Ensemble(levels, members)
