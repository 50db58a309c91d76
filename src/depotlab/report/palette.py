"""The colours of every figure and chart."""

from collections.abc import Sequence

import numpy as np

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B5B95", "#7F7F7F")
BLUE, ORANGE, GREEN = COLOURS[:3]
INK, MUTED, GRID = "#1F2933", "#616E7C", "#E4E7EB"
FAINT, WHITE, GOLD = "#A3AEB9", "#FFFFFF", "#FFD700"
BAND_ALPHA = 0.16

# Scales, as evenly spaced colours from low to high.
BLUES = ("#F7FBFF", "#C6DBEF", "#6BAED6", "#2171B5", "#08306B")
BLUE_TO_RED = ("#4F6FD8", "#9EBEFF", "#DDDCDC", "#F7A889", "#CC403A")
PURPLE_TO_GREEN = ("#440154", "#3E4A89", "#26828E", "#35B779", "#9BD93C")


def colour(number: int) -> str:
    """The colours, in turn."""
    return COLOURS[number % len(COLOURS)]


def channels(shade: str) -> tuple[int, ...]:
    """Red, green and blue, from 0 to 255."""
    return tuple(bytes.fromhex(shade.removeprefix("#")))


def along(scale: Sequence[str], share: float) -> str:
    """The colour at a share of the way along a scale."""
    stops = np.linspace(0, 1, len(scale))
    levels = np.array([channels(shade) for shade in scale])
    return "#" + bytes(round(np.interp(share, stops, channel)) for channel in levels.T).hex()
