"""Dk, and D where a curve shows a burst or a lag, from measured implants."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.checks import check_range
from depotlab.core.curves import Curve, curves_of
from depotlab.core.errors import InputError, ReadingWarning, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.model_file import hash_tables
from depotlab.core.result import Result, Summary, cell_text
from depotlab.experiment import experiment_of
from depotlab.experiment.usual import under_one_test
from depotlab.implant.catalogue import Drug, in_excipient, usual_name
from depotlab.implant.columns import numeric_columns
from depotlab.implant.fitting import FittedImplant, fit_implant
from depotlab.implant.knowledge import Measurement
from depotlab.implant.membrane import Membrane
from depotlab.implant.plausibility import check_rates
from depotlab.implant.prediction import BAND_SCORE
from depotlab.implant.storage import save_calibration
from depotlab.implant.tube import PAPER_DIAMETER_MM, Tube
from depotlab.tables import TableSource, as_source, read_table

MAX_IMPLANTS = 200
# Until several implants show otherwise, they are taken to differ by 15%, with the weight of three.
PRIOR_SD = 0.06
PRIOR_IMPLANTS = 3
MISFIT_SHARE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """Each implant's fit, and what they say together. `predict` and `design` take `knowledge`, or its file."""

    implants: tuple[FittedImplant, ...]
    knowledge: Measurement
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """One row for each implant, with 90% intervals."""
        return pd.DataFrame(implant.row() for implant in self.implants)

    def facts(self) -> Mapping[str, object]:
        rate = np.exp(np.log(self.to_frame()["rate_ug_per_day"]).mean())
        return {**vars(self.knowledge), "rate_ug_per_day": rate}

    def save(self, path: PathLike) -> Path:
        """Write a calibration file: JSON, unless its name ends in .zip."""
        return save_calibration(self.knowledge, path, hash_tables(self.to_frame()))

    def summary(self) -> Summary:
        known = self.knowledge
        notes = list(self.notes)
        lead = f"log10 Dk is {known.log10_dk:.3f}; the next implant's rate should be within a factor of "
        lead += f"{10 ** (BAND_SCORE * known.sd):.2f}. "
        lead += (
            f"D is {cell_text(known.d_mm2_per_day)} mm²/day." if known.d_mm2_per_day else "D needs a burst or a lag."
        )
        if known.implants <= PRIOR_IMPLANTS:
            notes.append("With so few implants, the band assumes that they differ by 15%.")
        notes += [
            f"{implant.name} is fitted poorly: check its load and units, and whether the tube leaks."
            for implant in self.implants
            if implant.misfit_share() > MISFIT_SHARE
        ]
        notes += [
            f"{implant.name} ends at {implant.recovered_pct:.0f}% of its stated load, and is fitted as holding that."
            for implant in self.implants
            if implant.recovered_pct
        ]
        headers = ["Implant", "log10 Dk", "Its lower limit", "Its upper limit", "Rate (µg/day)", "Start"]
        table = self.to_frame().set_axis([*headers, "D (mm²/day)", "D lower", "D upper"], axis=1)
        # A rate that was typed in has no interval of its own.
        table = table.drop(columns=headers[2:4] if self.implants[0].curve is None else []).dropna(axis=1, how="all")
        return Summary(f"{known.drug} in {known.excipient}, calibrated", lead, {"Implants": table}, notes)


def calibrate_rate(
    drug: Drug | str, excipient: str, tube: Tube, rate_ug_per_day: float, *, confirmed: bool = False
) -> Calibration:
    """Learn how fast a drug passes the wall from one implant's measured steady rate.

    Args:
        drug: The name of one of the paper's drugs, or a `Drug`.
        excipient: What the drug was mixed with.
        tube: The implant that was measured.
        rate_ug_per_day: Its steady rate.
        confirmed: Whether to accept a rate that is implausibly far from the regression.

    Returns:
        A calibration. Its `knowledge`, or the file that its `save` writes, is the `calibration` that
        `predict_implant` and `design_implant` take.

    Raises:
        SurprisingRateError: If the rate is implausible and not `confirmed`.

    Example:
        >>> from depotlab.implant import Tube, calibrate_rate, predict_implant
        >>> known = calibrate_rate("ENG", "castor oil", Tube(200, 20, 30), 38).knowledge
        >>> round(predict_implant("ENG", "castor oil", Tube(200, 40, 60), calibration=known).rate_ug_per_day)
        76
    """
    check_range("rate_ug_per_day", rate_ug_per_day, 1e-6, 1e7)
    whole = in_excipient(drug, excipient)
    unit = Membrane(tube, 1, whole.solubility_mg_per_ml or 0)
    membrane = replace(unit, dk_mm2_per_day=rate_ug_per_day / unit.steady_ug_per_day)
    return _together(whole, excipient, [FittedImplant("Measured", None, membrane, np.zeros(1))], confirmed)


def calibrate_implant(
    drug: Drug | str, excipient: str, tubes: Tube | TableSource, release: TableSource, *, confirmed: bool = False
) -> Calibration:
    """Learn how fast a drug passes the wall, and any burst or lag, from measured release curves.

    Args:
        drug: The name of one of the paper's drugs, or a `Drug`.
        excipient: What the drug was mixed with.
        tubes: The one `Tube` that all curves come from, or a table with formulation, wall_um, length_mm and load_mg,
            and diameter_mm if it is not 2.5.
        release: The curves, in percent of the load, µg or mg. Each replicate is an implant.
        confirmed: Whether to accept a rate that is implausibly far from the regression.

    Returns:
        A calibration, as from `calibrate_rate`, with a row for each implant.

    Raises:
        SurprisingRateError: If an implant's rate is implausible and not `confirmed`.

    Example:
        >>> import depotlab
        >>> import pandas as pd
        >>> from depotlab.implant import Tube
        >>> release = pd.DataFrame({"Day": [10, 20, 30], "Cumulative (µg)": [400, 800, 1200]})
        >>> calibration = depotlab.calibrate_implant("ENG", "castor oil", Tube(200, 20, 30), release)
        >>> round(calibration.facts()["rate_ug_per_day"])
        40
    """
    whole = in_excipient(drug, excipient)
    fitted = [
        fit_implant(curve, Membrane(tube, 1, whole.solubility_mg_per_ml or 0))
        for curve, tube in _measured_implants(tubes, release)
    ]
    return _together(whole, excipient, fitted, confirmed)


def _measured_implants(tubes: Tube | TableSource, release: TableSource) -> Iterator[tuple[Curve, Tube]]:
    """Each implant's curve, in percent of its own load, and its tube."""
    source = as_source(release)
    by_name = {"": tubes} if isinstance(tubes, Tube) else _tubes(tubes)
    heaviest_mg = max(tube.load_mg for tube in by_name.values())
    # Amounts are read against the heaviest load, and shown to be amounts by changing with it.
    experiment = experiment_of(release=replace(source, dose_mg=heaviest_mg), are_running=True)
    against_double = experiment_of(release=replace(source, dose_mg=2 * heaviest_mg), are_running=True)
    is_in_amounts = not experiment.release["release_pct"].equals(against_double.release["release_pct"])
    chosen = under_one_test(experiment.curves.values())
    for note in chosen.notes:
        warnings.warn(note, ReadingWarning, stacklevel=2)
    table = experiment.release[experiment.named_release["formulation"].isin([curve.name for curve in chosen.curves])]

    names = table["formulation"]
    if "replicate" in table:
        names = names + table["replicate"].map(" #{}".format, na_action="ignore").fillna("")
    if names.nunique() > MAX_IMPLANTS:
        raise InputError(f"There are {names.nunique():,} implants, and the limit is {MAX_IMPLANTS}.")
    formulation_of = dict(zip(names, table["formulation"], strict=True))
    for name, curve in curves_of(table.assign(formulation=names)).items():
        tube = tubes if isinstance(tubes, Tube) else by_name.get(formulation_of[name])
        if tube is None:
            raise unknown_choice("The implant in the release table", formulation_of[name], by_name)
        scale = heaviest_mg / tube.load_mg if is_in_amounts else 1
        yield replace(curve, release_pct=scale * curve.release_pct), tube


def _tubes(source: TableSource) -> dict[str, Tube]:
    table = numeric_columns(read_table(source), "formulation", ["wall_um", "length_mm", "load_mg"], ["diameter_mm"])
    if table["formulation"].duplicated().any():
        raise InputError(f'formulation "{table["formulation"].mode()[0]}" is in the table of tubes twice.')
    sizes = table.reindex(columns=["wall_um", "length_mm", "load_mg", "diameter_mm"]).fillna(PAPER_DIAMETER_MM)
    return {name: Tube(*row) for name, row in zip(table["formulation"], sizes.to_numpy().tolist(), strict=True)}


def _together(drug: Drug, excipient: str, implants: list[FittedImplant], confirmed: bool) -> Calibration:
    notes = check_rates(drug, excipient, implants, confirmed)
    membranes = [implant.membrane for implant in implants]
    tubes = [membrane.tube for membrane in membranes]
    log10_dks = np.log10([membrane.dk_mm2_per_day for membrane in membranes])
    thick_wall_gains = [tube.area_per_wall_mm() / tube.area_per_wall_mm(thick_wall=True) for tube in tubes]
    transient = [membrane for membrane in membranes if membrane.d_mm2_per_day]
    bursts = sum(membrane.stored for membrane in transient)
    knowledge = Measurement(
        drug=drug.name,
        excipient=usual_name(excipient),
        solubility_mg_per_ml=membranes[0].solubility_mg_per_ml,
        implants=len(implants),
        wall_um=float(np.exp(np.log([tube.wall_um for tube in tubes]).mean())),
        log10_dk=float(log10_dks.mean()),
        sd=_next_implants_sd(log10_dks, np.array([implant.half_widths[0] for implant in implants])),
        log10_thick_wall_gain=float(np.log10(thick_wall_gains).mean()),
        d_mm2_per_day=float(np.median([item.d_mm2_per_day or 0 for item in transient])) if transient else None,
        stored=2 * bursts >= len(transient),
    )
    return Calibration(tuple(implants), knowledge, tuple(notes))


def _next_implants_sd(log10_dks: Floats, half_widths: Floats) -> float:
    """That of the normal belief whose 90% band is Student's interval for one more implant's log10 Dk."""
    from scipy.special import stdtrit

    count = len(log10_dks)
    freedom = count - 1 + PRIOR_IMPLANTS
    between_implants = (PRIOR_IMPLANTS * PRIOR_SD**2 + count * log10_dks.var()) / freedom
    from_scatter = stdtrit(freedom, 0.95) ** 2 * between_implants * (1 + 1 / count)
    from_fits = np.mean(half_widths**2) / count
    return float(np.sqrt(from_scatter + from_fits) / BAND_SCORE)
