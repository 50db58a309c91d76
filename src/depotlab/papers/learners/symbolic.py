"""Symbolic regression: Operon's genetic programming finds the forms, and least squares refits their constants."""

import warnings
from collections.abc import Iterator

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import require_extra
from depotlab.core.learning.learner import Settings
from depotlab.papers.learners.formula import Formula

SYMBOLS = "add,sub,mul,div,pow,log,sqrt,exp,constant,variable"
MAX_SEARCHED_ROWS = 1_500
DIGITS = 6
SATURATED_PCT = 93
RUNAWAY_PCT = 1e4


def candidate_formulas(inputs: Floats, target: Floats, settings: Settings, seed: int) -> Iterator[Formula]:
    """For release in percent, each run's best forms of each size.

    Settings: restarts, population, generations and max_length.
    """
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(inputs))[:MAX_SEARCHED_ROWS]
    unsaturated = rows[target[rows] < SATURATED_PCT]
    # Operon starts its weights near 1, so it searches on inputs of that size. The weights then absorb the scales.
    scales = np.maximum(np.abs(inputs).mean(axis=0), 1e-12)
    scaled = inputs / scales
    for restart in range(settings["restarts"]):
        run_seed = int(rng.integers(2**31))
        # Release levels off, which a blind search is slow to find. Every other run looks for what is in the exponent.
        if restart % 2 == 1 and len(unsaturated) > inputs.shape[1]:
            exponents = _evolved(scaled[unsaturated], np.log1p(-target[unsaturated] / 100), settings, run_seed)
            texts = [f"100 - 100 * exp({exponent})" for exponent in exponents]
        else:
            texts = _evolved(scaled[rows], target[rows], settings, run_seed)
        for text in texts:
            yield refitted(_unscaled(Formula.parse(text), scales), inputs[rows], target[rows])


def _evolved(inputs: Floats, target: Floats, settings: Settings, seed: int) -> list[str]:
    """One run's best formulas of each size, as text."""
    require_extra("pyoperon", "symbolic")
    from pyoperon.sklearn import SymbolicRegressor

    search = SymbolicRegressor(
        allowed_symbols=SYMBOLS,
        objectives=["r2", "length"],
        population_size=max(settings["population"], 10),
        generations=settings["generations"],
        max_length=max(settings["max_length"], 5),
        initialization_max_length=5,
        max_evaluations=2**31 - 1,
        optimizer_iterations=3,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        search.fit(np.asfortranarray(inputs), target)
        texts = {search.get_model_string(item["tree"], 12) for item in search.pareto_front_}
    return [text for text in sorted(texts) if "nan" not in text and "inf" not in text]


def _unscaled(formula: Formula, scales: Floats) -> Formula:
    """The formula in the inputs' own units, with constant factors gathered."""
    if formula.operation == "input":
        return Formula("*", (Formula("constant", value=1 / scales[int(formula.value)]), formula))
    parts = tuple(_unscaled(item, scales) for item in formula.parts)
    whole = Formula(formula.operation, parts, formula.value)
    if not whole.found("input"):
        return Formula("constant", value=float(whole(np.zeros((1, 1)))[0]))
    if formula.operation not in ("*", "/"):
        return whole
    (first_factor, first), (second_factor, second) = map(_factored, parts)
    factor = first_factor * second_factor if formula.operation == "*" else first_factor / (second_factor or np.nan)
    constant = Formula("constant", value=factor)
    if first and second:
        return Formula("*", (constant, Formula(formula.operation, (first, second))))
    return Formula("*", (constant, first)) if first else Formula(formula.operation, (constant, second or constant))


def _factored(formula: Formula) -> tuple[float, Formula | None]:
    if formula.operation == "constant":
        return formula.value, None
    if formula.operation == "*" and formula.parts[0].operation == "constant":
        return formula.parts[0].value, formula.parts[1]
    return 1.0, formula


def refitted(formula: Formula, inputs: Floats, target: Floats, evaluations: int = 15) -> Formula:
    """With constants by least squares. They are rounded, so that every written form gives the same numbers."""
    from scipy.optimize import least_squares

    start = np.nan_to_num(formula.found("constant"))
    if not len(start):
        return formula

    def residuals(factors: Floats) -> Floats:
        return finite(formula.with_constants(iter(start * factors))(inputs) - target)

    # Constants differ by orders of magnitude, so each is fitted as a multiple of where it starts.
    factors = least_squares(residuals, np.ones(len(start)), max_nfev=evaluations).x
    return formula.with_constants(float(f"{value:.{DIGITS}g}") for value in start * factors)


def finite(values_pct: Floats) -> Floats:
    """A formula's values or residuals, with a large number wherever it is undefined or runs away."""
    return np.nan_to_num(values_pct, nan=RUNAWAY_PCT).clip(-RUNAWAY_PCT, RUNAWAY_PCT)
