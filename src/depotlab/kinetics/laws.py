"""The built-in laws. docs/kinetics.md gives their equations."""

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.kinetics.diffusion import diffused_share
from depotlab.kinetics.law import PLATEAU, Law, Parameter

POWER_LAW_LIMIT_PCT = 60.0
# Korsmeyer-Peppas exponents for pure diffusion and for case II transport (Ritger and Peppas 1987).
FICKIAN_EXPONENTS = {"sphere": 0.43, "cylinder": 0.45, "slab": 0.5}
CASE_TWO_EXPONENTS = {"sphere": 0.85, "cylinder": 0.89, "slab": 1.0}


def _rate(name: str = "k_per_day") -> Parameter:
    return Parameter(name, 1e-9, 1e6)


def _days(name: str) -> Parameter:
    return Parameter(name, 1e-5, 1e6)


def _shape(name: str = "shape") -> Parameter:
    return Parameter(name, 0.1, 12)


def _share(name: str) -> Parameter:
    return Parameter(name, 0, 1)


def _weibull(days: Floats, scale_days: Floats, shape: Floats) -> Floats:
    return np.asarray(1 - np.exp(-((days / scale_days) ** shape)))


def _baker_lonsdale(days: Floats, k_per_day: Floats) -> Floats:
    """The law is a cubic in the radius of the undissolved core, solved by its trigonometric form."""
    core = 0.5 + np.cos((2 * np.pi - np.arccos(np.minimum(4 * k_per_day * days - 1, 1))) / 3)
    return np.asarray(100 * (1 - core**3))


def _double_weibull(days: Floats, *values: Floats) -> Floats:
    share, first_days, first_shape, second_days, second_shape, plateau = values
    first = _weibull(days, first_days, first_shape)
    second = _weibull(days, second_days, second_shape)
    return plateau * (share * first + (1 - share) * second)


def _sooner_phase_first(values: Floats) -> Floats:
    share, first_days, first_shape, second_days, second_shape, *plateau_and_lag = values.T
    swapped = np.column_stack([1 - share, second_days, second_shape, first_days, first_shape, *plateau_and_lag])
    return np.where((first_days > second_days)[:, None], swapped, values)


def _gallagher_corrigan(days: Floats, *values: Floats) -> Floats:
    share, burst_rate, erosion_rate, erosion_days, plateau = values
    erosion = 1 / (1 + np.exp(erosion_rate * (erosion_days - days)))
    return np.asarray(plateau * (share * (1 - np.exp(-burst_rate * days)) + (1 - share) * erosion))


def _three_phase(days: Floats, *values: Floats) -> Floats:
    burst_share, burst_rate, erosion_share, erosion_days, erosion_shape, diffusion_rate, plateau = values
    diffusion = diffused_share("sphere", diffusion_rate * days)
    erosion = _weibull(days, erosion_days, erosion_shape)
    rest = (1 - erosion_share) * diffusion + erosion_share * erosion
    return np.asarray(plateau * (burst_share * (1 - np.exp(-burst_rate * days)) + (1 - burst_share) * rest))


def _diffusion(geometry: str, speed: float) -> Law:
    return Law(
        f"diffusion-{geometry}",
        lambda days, rate: 100 * diffused_share(geometry, rate * days),
        [_rate("diffusion_per_day")],
        lambda hints: [(hints.rate_per_day / speed,)],
    )


def peppas_sahlin(geometry: str) -> Law:
    """Its exponent is the geometry's Fickian one, as its authors meant: fitted, it trades off against the rates."""
    m = FICKIAN_EXPONENTS[geometry]
    return Law(
        "peppas-sahlin",
        lambda days, diffusion, relaxation: diffusion * days**m + relaxation * days ** (2 * m),
        [Parameter("diffusion_pct_at_day_1", 0, 1e6), Parameter("relaxation_pct_at_day_1", 0, 1e8)],
        lambda hints: [(hints.last_pct / 2 / hints.last_days**m, hints.last_pct / 2 / hints.last_days ** (2 * m))],
        POWER_LAW_LIMIT_PCT,
    )


_CLASSICAL = [
    Law(
        "zero-order",
        lambda days, k: k * days,
        [_rate("k_pct_per_day")],
        lambda hints: [(hints.last_pct / hints.last_days,), (hints.last_pct / hints.half_days / 2,)],
    ),
    Law("first-order", lambda days, k: 100 * (1 - np.exp(-k * days)), [_rate()], lambda hints: [(hints.rate_per_day,)]),
    Law(
        "higuchi",
        lambda days, k: k * np.sqrt(days),
        [_rate("k_pct_per_root_day")],
        lambda hints: [(hints.last_pct / np.sqrt(hints.last_days),), (hints.last_pct / np.sqrt(hints.half_days) / 2,)],
    ),
    Law(
        "korsmeyer-peppas",
        lambda days, k, n: k * days**n,
        [_rate("k_pct_at_day_1"), Parameter("exponent", 0.01, 6)],
        lambda hints: [(hints.last_pct / hints.last_days**n, n) for n in (0.5, 1.5)],
        POWER_LAW_LIMIT_PCT,
    ),
    peppas_sahlin("sphere"),
    Law(
        "hixson-crowell",
        lambda days, k: 100 * (1 - np.maximum(1 - k * days, 0) ** 3),
        [_rate()],
        lambda hints: [(hints.rate_per_day / 3.4,), (0.6 / hints.last_days,)],
    ),
    Law(
        "hopfenberg",
        lambda days, k, n: 100 * (1 - np.maximum(1 - k * days, 0) ** n),
        [_rate(), Parameter("dimensions", 1, 3)],
        lambda hints: [(hints.rate_per_day / 3, 2.6), (hints.last_pct / 110 / hints.last_days, 1.2)],
    ),
    Law(
        "baker-lonsdale",
        _baker_lonsdale,
        [_rate()],
        lambda hints: [(hints.rate_per_day / 13,), (0.2 / hints.last_days,)],
    ),
    Law(
        "weibull",
        lambda days, scale, shape: 100 * _weibull(days, scale, shape),
        [_days("scale_days"), _shape()],
        lambda hints: [(1 / hints.rate_per_day, shape) for shape in (0.6, 2)],
    ),
    Law(
        "logistic",
        lambda days, half, shape: 100 / (1 + (half / days) ** shape),
        [_days("scale_days"), _shape()],
        lambda hints: [(0.7 / hints.rate_per_day, shape) for shape in (0.8, 3)],
    ),
    Law(
        "gompertz",
        lambda days, scale, shape: 100 * np.exp(-((scale / days) ** shape)),
        [_days("scale_days"), _shape()],
        lambda hints: [(0.4 / hints.rate_per_day, shape) for shape in (0.5, 2)],
    ),
    _diffusion("sphere", 22),
    _diffusion("cylinder", 11),
    _diffusion("slab", 3.5),
]
_DEPOT = [
    Law(
        "burst-weibull",
        lambda days, share, scale, shape, plateau: plateau * (share + (1 - share) * _weibull(days, scale, shape)),
        [_share("burst_share"), _days("scale_days"), _shape(), PLATEAU],
        lambda hints: [
            (0.05, 1.4 * hints.half_days, 0.8, hints.last_pct + 5),
            (0.1, 1.2 * hints.half_days, 3, hints.last_pct),
            (0.4, 0.6 * hints.last_days, 2, hints.last_pct + 5),
        ],
    ),
    Law(
        "double-weibull",
        _double_weibull,
        [
            _share("first_share"),
            _days("first_days"),
            _shape("first_shape"),
            _days("second_days"),
            _shape("second_shape"),
            PLATEAU,
        ],
        lambda hints: [
            (share, first_days, 0.8, late * hints.last_days, shape, hints.last_pct + 3)
            for share, first_days in ((0.2, hints.first_days), (0.6, hints.half_days))
            for late, shape in ((0.25, 1.5), (0.45, 4), (0.75, 5))
        ],
        in_order=_sooner_phase_first,
    ),
    Law(
        "gallagher-corrigan",
        _gallagher_corrigan,
        [_share("burst_share"), _rate("burst_per_day"), _rate("erosion_per_day"), _days("erosion_days"), PLATEAU],
        lambda hints: [
            (share, 1 / burst_days, 5 / late / hints.last_days, late * hints.last_days, hints.last_pct + 3)
            for share, burst_days in ((0.2, hints.first_days), (0.6, hints.half_days))
            for late in (0.3, 0.65)
        ],
    ),
    Law(
        "three-phase",
        _three_phase,
        [
            _share("burst_share"),
            _rate("burst_per_day"),
            _share("erosion_share"),
            _days("erosion_days"),
            Parameter("erosion_shape", 1, 12),
            _rate("diffusion_per_day"),
            PLATEAU,
        ],
        lambda hints: [
            (share, 1 / burst_days, 0.6, late * hints.last_days, 3.5, 0.15 / hints.last_days, hints.last_pct + 3)
            for share, burst_days in ((0.1, hints.first_days), (0.4, hints.half_days))
            for late in (0.25, 0.5, 0.75)
        ],
    ),
]
LAWS = {law.name: law for law in _CLASSICAL + _DEPOT}
SAME_EXPONENT = 0.02


def mechanism(exponent: float, lower: float, upper: float, geometry: str) -> str:
    """What a Korsmeyer-Peppas exponent and its interval say."""
    fickian = FICKIAN_EXPONENTS[geometry]
    case_two = CASE_TWO_EXPONENTS[geometry]
    if lower <= fickian and upper >= case_two:
        return "the points do not settle the mechanism"
    if abs(exponent - fickian) < SAME_EXPONENT:
        return f"Fickian diffusion from a {geometry}"
    if abs(exponent - case_two) < SAME_EXPONENT:
        return f"case II transport from a {geometry}"
    if exponent < fickian:
        reading = f"below the Fickian exponent for a {geometry}, as with a burst or mixed sizes"
    else:
        reading = f"{'anomalous' if exponent < case_two else 'super case II'} transport from a {geometry}"
    if lower <= fickian <= upper:
        return f"{reading}, though Fickian diffusion is not ruled out"
    if lower <= case_two <= upper:
        return f"{reading}, though case II is not ruled out"
    return reading
