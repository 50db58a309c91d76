"""Every number in the default model that is not fitted. They are saved with a model.

Those with no source named were chosen on the benchmarks, as docs/model-card.md describes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from depotlab.model.gaussian_process import Hyperprior


@dataclass(frozen=True)
class Slope:
    """What is expected of one effect before any curve is seen, in natural logs of release time."""

    mean: float
    sd: float
    """Between laboratories."""


def _expected_slopes() -> dict[str, Slope]:
    return {
        # For twice the weight, at 30 kDa. Chain scission gives 0.26, and heavier chains slow diffusion as well.
        "polymer_mw_kda": Slope(0.3, 0.12),
        # For 25 points more. Films lose weight at 0.109 a day for 50:50 and 0.046 for 85:15
        # (doi:10.1002/jbm.b.33920), which is 0.62. Drug leaves by diffusion too, which lactide slows less.
        "lactide_pct": Slope(0.5, 0.25),
        # For ester in place of acid ends. Only the direction has a source, so the doubt is wide.
        "end_cap": Slope(0.35, 0.25),
        # For twice the size: between bulk erosion, 0, and diffusion, 1.4.
        "particle_size_um": Slope(0.08, 0.04),
        # For 1 °C. This is an activation energy of 98 kJ/mol; the glass transition lies near, so the doubt is wide.
        "temperature_c": Slope(-0.12, 0.06),
    }


@dataclass(frozen=True)
class Constants:
    """A share or a weight of 0, or a switch that is off, takes its component out of the model."""

    # Step 1: published curves and polymer physics.
    slopes: Mapping[str, Slope] = field(default_factory=_expected_slopes)
    trees: int = 160
    inputs_tried_share: float = 0.4
    like_polymer_reach: float = 0.3
    """Training curves count for less as their polymer's log time differs by this much and more."""
    unlike_polymer_weight: float = 0.04
    guaranteed_physics_share: float = 0.6
    """How much of the polymer's effect holds whatever the training curves say."""
    erosion_tail_studies: float = 3
    """A training curve that stopped short is taken to go on, slowly, after this many times its study's length."""
    all_curves_variance_share: float = 0.5
    ph_log_time_sd: float = 0.4
    """For each unit of pH outside the training tests: a drug's solubility can move twofold."""

    # Step 2: this laboratory's batches.
    laboratory_slopes: bool = True
    shared_slope_variance_share: float = 0.6
    """Of the doubt in the polymer's slopes, how much is about all three at once."""
    hyperprior: Hyperprior = field(default_factory=Hyperprior)
    batch_logit_sd: float = 0.8
    """How far one laboratory's curves lie apart, before any is seen. So too the next two."""
    batch_log_time_sd: float = 0.4
    outcome_log_sd: float = 0.3
    usual_log_step: float = 0.7
    """A published input that varies by less than this, in logs, is expected to matter less."""
    own_log_step: float = 0.03
    """The same for a laboratory's own setting, which it would not record unless it were turned on purpose."""
    polymer_column_weight: float = 0.7
    """The polymer's columns have had their say through the physics."""
    pooling_log_days: float = 0.7
    pooling_weight: float = 1.5
    """A curve's neighbouring times are together worth this many independent ones."""
    burst_days: float = 3
    """Release before about this day is the burst, which says little about erosion."""
    prior_pull: float = 0.5
    """The prior's share beside one batch of a quite different recipe."""
    new_polymer_pull: float = 0.35
    """The prior's share in what another polymer does to one batch's curve."""
    like_drug_pct: float = 25
    untried_logit_sd: float = 0.6
    """The doubt that comes with a large change to a setting that no batch has varied."""
    hidden_cause_widening: float = 0.45

    # Step 3: this batch's points.
    odd_point_pct: float = 15
    """A point that breaks the rise by more than this, or by less at a low level, is taken for a slip of the pen."""
    match_sd: float = 0.45
    """How closely an analogue must match a batch so far, in square roots of percent."""
    recipe_weight_power: float = 0.5
    analogue_least_votes: float = 0.15
    analogue_weight_reach: float = 0.4
    """In doublings of the polymer's weight."""
    analogue_lactide_reach: float = 1.25
    """In steps of 25 points."""
    analogue_unlike_weight: float = 0.005
    analogue_log_stretch: float = 0.6
    """With no recipe, the training curves also run this much faster and slower."""
    incomplete_weight: float = 8
    """With no recipe, they also stop short of their end, as published curves seldom do."""
    incomplete_days: float = 1.5
    own_pace: bool = True
    own_pace_share: float = 0.4
    """The least weight of an old batch's own pace beside its analogues, where it has a recipe."""
    own_pace_days: float = 5
    own_pace_pct: float = 8
    """By this day and this level, a batch's own pace has half its weight."""
    own_pace_narrowing: float = 0.8
    """With no recipe, up to this much of the analogues' band goes, for an old batch that is slowing down."""
    slowest_pace_days: float = 14
    """The band's lower edge is no higher than a share of the batch's own pace, which is a half by this day."""
    late_rise_logit_sd: float = 1.3
    """However well the analogues agree, a batch may rise this much more than they did."""
    early_release_column: bool = True
    early_release_step_pct: float = 17
    """Batches this far apart on one day are as unlike as those with a setting changed."""
    lead_memory: float = 6
    """Over this much log time, a batch's lead over its prediction fades."""
    laboratory_trust: float = 4
    """How much more the laboratory's forecast counts than the analogues', for the same doubt."""

    # Step 4: the band.
    assay_sd_pct: float = 0.4
    assay_sd_share: float = 0.015
    usual_widening: float = 1.2
    """Where the training table is too small to show what is needed."""

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Constants":
        """The reverse of `dataclasses.asdict`."""
        slopes = {name: Slope(**slope) for name, slope in settings["slopes"].items()}
        return cls(**{**settings, "slopes": slopes, "hyperprior": Hyperprior(**settings["hyperprior"])})
