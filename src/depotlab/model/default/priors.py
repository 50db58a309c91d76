"""What the default model assumes before it sees a curve. docs/model-card.md has the equations.

`Parameters` are then fitted to the training table, and a laboratory's variances to its own batches. The constants are
stated priors: they were chosen on published curves and simulated laboratories, and are not fitted again.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """They are saved with a model. A table with few studies leaves them near these values."""

    scatter_sds: tuple[float, ...] = (0.09, 0.35, 1.0, 1.7, 0.015)
    """A batch's own shift, the broad shape of its curve and the detail; and the assay, in points and as a share."""
    effect_sds: tuple[float, ...] = (0.12, 0.42, 0.42)
    """What a change of one standard deviation in a column does to the shift, to the burst and to later release."""
    widening: float = 1
    """Of the scatter and the columns' effects, so that the band holds in held-out studies."""


# Time. Two times are correlated by their distance on a clock that runs slowly before erosion and quickly after.
CLOCK_TURN_DAYS = 7
EARLY_CLOCK_RATE = 0.3
ROUGH_SHARE = 0.1
DEVIATION_LENGTH = 1.45
SCATTER_LENGTH = 1.1
LEAD_SHARE = 1.5
"""Beside its scatter at one time, a batch has this much that it keeps at all times."""
EFFECT_LENGTH = 1.8
BURST_DAYS = 2
"""Before about this day, other columns may matter than after it."""
WETTING_DAYS = 0.2

# A laboratory's typical curve.
DEVIATION_SD = 0.7
"""How far it may stray from its library curve, on the scale g."""
UNMEASURED_DEVIATION_SD = 0.55
"""The same with nothing measured, as one level for all times. The library curves then supply the shapes."""
OFFSET_SD = 0.1
"""How far it may stray in log time."""
VOTE_POWER = 0.75
"""Trees that saw few laboratories are too sure of which curves are alike."""
UNVOTED_SHARE = 0.07
"""Of the vote, for all curves equally."""
POLYMER_REACHES = (0.25, 0.75)
"""In steps of weight and of lactide: library curves count for less as their polymer differs by this much and more."""
UNLIKE_POLYMER_WEIGHT = 0.005
TAIL_STUDIES = 30
"""What a training curve has left comes out over this many times its study's length."""
ERODING_SHARE = 0.35
DIFFUSING_SHARES = (0.2, 0.3)
"""The chances that it is one of the plain laws. The last two are for PLGA, and for any other or unstated polymer."""

# A recipe or a batch that is unlike the measured ones.
PH_SHIFT_SD = 0.4
"""For each unit of pH: a drug's solubility can move twofold."""
STRANGER_SQUARES = 12
"""Untried changes whose squares add up to this, for each batch, are likely to need another library curve."""
ODD_BATCH_SHARE = 0.05
ODD_BATCH_FACTOR = 2.5
"""That share of batches follows no curve of its laboratory, and misses it by about this many times the usual."""
NEW_DRUG_WEIGHT = 3
"""A drug matters as much as this many other columns."""

# The columns' effects. Each `_LOG_SD` is of the log of a variance.
PARABOLA_SHARE = 0.12
SURFACE_SHARE = 0.6
SURFACE_REACH = 1.2
EFFECTS_LOG_SD = 1.2
COLUMN_LOG_SD = 2.1
PART_LOG_SD = 1.4
CURVATURE_LOG_SD = 1
SCATTER_LOG_SD = 1
SCATTER_KIND_LOG_SD = 0.7
ASSAY_LOG_SD = 0.25
POINT_DISCOUNT = 1 / 3
"""A curve's n points err together in ways that no term has, so variances are fitted as if from n ** (1 - this)."""

# An outcome, in standard deviations of the measured batches.
OUTCOME_EFFECT_SD = 0.65
OUTCOME_PARABOLA_SHARE = 0.25
OUTCOME_SURFACE_SHARE = 1.2
OUTCOME_SCATTER_SD = 0.3
FAILURE_EFFECT_SD = 1.5
"""In log odds."""
