"""Every number in the default model that is not fitted. docs/model-card.md gives the reason for each."""

from dataclasses import dataclass


@dataclass
class P:
    warp: float = 0.29
    warp_days: float = 13
    rough: float = 0.05
    early_days: float = 0.33
    lab_len: float = 1.45
    own_len: float = 1.43
    col_len: float = 2.5
    lab_sd: float = 1.27
    close: float = 0.3
    close_share: float = 0.5
    jitter: float = 0.15
    power: float = 0.57
    floor: float = 0.07
    like: float = 0.27
    unlike: float = 0.005
    tail: float = 12
    laws: float = 0.02
    laws_unknown: float = 0.1
    stall: float = 0.02
    own_v: float = 0.46
    own_shift: float = 0.09
    own_sd: float = 1.2
    noise: float = 1.0
    noise_share: float = 0.018
    noise_sd: float = 0.5
    col_v: float = 0.42
    col_early: float = 0.42
    col_shift: float = 0.085
    all_sd: float = 0.8
    col_sd: float = 1.75
    part_sd: float = 1.75
    square: float = 0.1
    surface: float = 0.5
    surface_sd: float = 1.0
    reach: float = 2.0
    pub_step: float = 0.68
    drug: float = 3.0
    wet: float = 0.3
    slope_scale: float = 1.0
    rounds: int = 8
    prior_dev: float = 0.3
    prior_floor: float = 0.02
    trees: int = 160
    leaf: int = 1
    tried: float = 0.4
    untried: float = 1.0
    kappa: float = 0.0
    o_line: float = 0.6
    o_square: float = 0.15
    o_surface: float = 0.5
    o_noise: float = 0.12
    o_all_sd: float = 0.8
    o_col_sd: float = 1.5
    o_part_sd: float = 0.8
    o_noise_sd: float = 1.2
    m_scale: float = 4.0
    x1: float = 0.0
    x2: float = 0.0
    x3: float = 0.0
    x4: float = 0.0


p = P()
