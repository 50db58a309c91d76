"""From spectra and process values to a learner's inputs. Whatever is fitted sees the training rows only."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from depotlab.core.arrays import Floats, Ints

SPECTRA = "spectra"
PROCESS = "process values"
BOTH = "both"


def snv(values: Floats) -> Floats:
    """The standard normal variate: each spectrum to mean 0 and deviation 1."""
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-30))


def without_baseline(values: Floats) -> Floats:
    """Each spectrum less its least-squares parabola."""
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, values.shape[1]), 3))[0]
    return np.asarray(values - values @ basis @ basis.T)


@cache
def _window(half: int, order: int) -> Floats:
    return np.asarray(
        np.linalg.pinv(np.vander(np.arange(-half, half + 1.0), 3, increasing=True))[order] * max(order, 1)
    )


def savitzky_golay(order: int, half: int, values: Floats) -> Floats:
    """A parabola's value or derivative over `half` points either side. The ends repeat the nearest full window.

    SciPy has the same filter, in scipy.signal, whose import would nearly double the time of `sensor predict`.
    """
    half = min(half * (1 + (order == 2)), (values.shape[1] - 1) // 2)
    inner = np.array([np.correlate(line, _window(half, order)) for line in values])
    return np.hstack([inner[:, :1].repeat(half, axis=1), inner, inner[:, -1:].repeat(half, axis=1)])


def msc(reference: Floats, values: Floats) -> Floats:
    """Multiplicative scatter correction: each spectrum's offset and gain against the reference are taken out."""
    centred = values - values.mean(axis=1, keepdims=True)
    shape = reference - reference.mean()
    gain = centred @ shape / max(float(shape @ shape), 1e-300)
    return np.asarray(centred / np.where(np.abs(gain) > 1e-12, gain, 1)[:, None] + reference.mean())


STEPS = ("baseline", "msc", "snv", "smooth", "d1", "d2")


@dataclass(frozen=True)
class Recipe:
    """Which inputs are used, which stretches of the spectrum (from, to, as positions), and its steps in order."""

    uses: str
    steps: tuple[str, ...] = ()
    stretches: tuple[tuple[int, int], ...] = ()
    cut_last: bool = False
    """Whether the steps see the whole spectrum, and the stretches are cut from their result.

    A named region is cut first, so that a saturated band outside it cannot reach it through SNV or MSC. Intervals
    that were chosen on preprocessed spectra are cut last, as they would otherwise hold other values than were scored.
    """

    def row_by_row(self, spectra: Floats) -> Floats:
        """The spectra through all that comes before the first fitted step."""
        if self.uses == PROCESS:
            return spectra[:, :0]
        return self._through(spectra if self.cut_last else self._cut(spectra), self._parts[0], spectra.shape[1])

    def corrected(self, values: Floats, reference: Floats, points: int) -> Floats:
        """The result of `row_by_row` through the rest."""
        if "msc" in self.steps:
            values = self._through(msc(reference, values), self._parts[1], points)
        return self._cut(values) if self.cut_last else values

    def _cut(self, values: Floats) -> Floats:
        return np.hstack([values[:, start:stop] for start, stop in self.stretches])

    @property
    def _parts(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        at = self.steps.index("msc") if "msc" in self.steps else len(self.steps)
        return self.steps[:at], self.steps[at + 1 :]

    @staticmethod
    def _through(values: Floats, steps: tuple[str, ...], points: int) -> Floats:
        filters = {name: partial(savitzky_golay, order, max(3, points // 160)) for order, name in enumerate(STEPS[3:])}
        functions: dict[str, Callable[[Floats], Floats]] = {"baseline": without_baseline, "snv": snv, **filters}
        for step in steps:
            values = functions[step](values)
        return values


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of spectra and process values. What needs no fitting is worked out once for each recipe."""

    spectra: Floats
    process: Floats
    _prepared: dict[Recipe, Floats] = field(default_factory=dict)

    def prepared(self, recipe: Recipe) -> Floats:
        """`Recipe.row_by_row` of all the rows."""
        uses = SPECTRA if recipe.uses == BOTH else recipe.uses
        # Every fold chooses its own intervals, and they all share one preprocessed copy of the whole spectra.
        stretches = ((0, self.spectra.shape[1]),) if recipe.cut_last else recipe.stretches
        key = Recipe(uses, recipe.steps, stretches)
        if key not in self._prepared:
            self._prepared[key] = recipe.row_by_row(self.spectra)
        return self._prepared[key]


@dataclass(frozen=True, eq=False)
class Scaling:
    """A recipe with what it learned. Each block has the same total variance, however many columns it has."""

    recipe: Recipe
    reference: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, recipe: Recipe, samples: Samples, rows: Ints) -> "tuple[Scaling, Inputs]":
        """The scaling, and the training rows through it."""
        prepared = samples.prepared(recipe)[rows]
        reference = prepared.mean(axis=0)
        values = _side_by_side(recipe, samples, rows, prepared, reference)
        centre = values.mean(axis=0)
        points = values.shape[1] - (0 if recipe.uses == SPECTRA else samples.process.shape[1])
        values -= centre
        variance = np.einsum("rc,rc->c", values, values) / len(values)
        varying = variance > 1e-20 * centre**2
        # The spectrum as a whole weighs as much as all the process values.
        variance[:points] = variance[:points].sum()
        variance[points:] *= varying[points:].sum()
        block_count = 2 if recipe.uses == BOTH else 1
        scale = np.where(varying, np.maximum(variance * block_count, 1e-300) ** -0.5, 0)
        values *= scale
        return cls(recipe, reference, centre, scale), Inputs(values)

    def apply(self, samples: Samples, rows: Ints | slice = slice(None)) -> Floats:
        """(row, input)."""
        values = _side_by_side(self.recipe, samples, rows, samples.prepared(self.recipe)[rows], self.reference)
        return (values - self.centre) * self.scale


def _side_by_side(recipe: Recipe, samples: Samples, rows: Ints | slice, prepared: Floats, reference: Floats) -> Floats:
    spectra = recipe.corrected(prepared, reference, samples.spectra.shape[1])
    return spectra if recipe.uses == SPECTRA else np.hstack([spectra, samples.process[rows]])


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(row of first, row of second)."""
    squares = np.einsum("rc,rc->r", first, first)[:, None] + np.einsum("rc,rc->r", second, second)
    return np.asarray(np.maximum(squares - 2 * (first @ second.T), 0))


@dataclass(frozen=True, eq=False)
class Inputs:
    """Centred training rows, with what several learners need of them."""

    values: Floats

    @cached_property
    def squared_distances(self) -> Floats:
        """Between the rows."""
        return squared_distances(self.values, self.values)
