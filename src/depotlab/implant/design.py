"""Tubes that give a wanted rate for a wanted time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.core.result import Result, Summary, cell_text, chance_text
from depotlab.implant.brief import ImplantBrief
from depotlab.implant.catalogue import EXCIPIENTS, FITTED_DRUGS, Drug, usual_name
from depotlab.implant.knowledge import Knowledge, Measurement
from depotlab.implant.prediction import band_note, with_solubility
from depotlab.implant.search import Filling
from depotlab.implant.storage import CalibrationSource, load_calibration
from depotlab.implant.tube import area_per_wall_mm

# Where no tube gives the wanted rate, this many others across the window are tried.
OTHER_RATES = 9
SHOWN_TUBES = 12
SHOWN_BEFORE_OTHERS = 5
HEADERS = {
    "excipient": "Excipient",
    "wall_um": "Wall (µm)",
    "length_mm": "Length (mm)",
    "load_mg": "Load (mg)",
    "rate_ug_per_day": "Rate (µg/day)",
    "rate_lower_ug_per_day": "Lower",
    "rate_upper_ug_per_day": "Upper",
    "lifetime_days": "Steady for (days)",
    "pass_probability": "Chance",
    "within_paper_range": "Like the paper's tubes",
}


@dataclass(frozen=True, eq=False, repr=False)
class ImplantDesign(Result):
    """Feasible tubes, best first."""

    drug: str
    brief: ImplantBrief
    tubes: pd.DataFrame
    mapped_excipient: str
    flux_ug_per_mm_day: float
    """Dk times solubility in that excipient: times area over wall, it is the rate."""
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """`pass_probability` is the chance that the rate is in its window and lasts the duration."""
        return self.tubes.copy()

    def rate_map_ug_per_day(self, walls_um: Floats, lengths_mm: Floats) -> Floats:
        """(length, wall), in `mapped_excipient`."""
        shapes_mm = area_per_wall_mm(walls_um, lengths_mm[:, None], self.brief.diameter_mm, self.brief.thick_wall)
        return self.flux_ug_per_mm_day * shapes_mm

    def facts(self) -> Mapping[str, object]:
        best = {str(name): value for name, value in self.tubes.iloc[0].items()} if len(self.tubes) else {}
        return {**best, "window_ug_per_day": self.brief.rates_ug_per_day[::2]}

    def summary(self) -> Summary:
        low, aim, high = map(cell_text, map(float, self.brief.rates_ug_per_day))
        title = f"{self.drug} at {aim} µg a day ({low} to {high}) for {self.brief.duration_days:g} days"
        if self.tubes.empty:
            return Summary(title, f"No tube within the limits does it. {self.notes[0]}", {}, self.notes[1:])
        best = self.tubes.iloc[0]
        lead = (
            f"Best: {best['excipient']}, wall {best['wall_um']:g} µm, {best['length_mm']:g} mm long, with "
            f"{best['load_mg']:g} mg, for {cell_text(best['rate_ug_per_day'])} µg a day. "
            f"Its chance of staying in the window is {chance_text(best['pass_probability'])}."
        )
        shown = self._shown_tubes()
        table = shown.assign(pass_probability=shown["pass_probability"].map(chance_text))[list(HEADERS)]
        if "plasma_ng_per_ml" in shown:
            table.insert(list(HEADERS).index("lifetime_days"), "Level (ng/mL)", shown["plasma_ng_per_ml"])
        caption = f"The best of {len(self.tubes)} tubes"
        if shown["excipient"].nunique() > 1:
            caption += ", and the best with each other excipient"
        return Summary(title, lead, {caption: table.rename(columns=HEADERS)}, self.notes)

    def _shown_tubes(self) -> pd.DataFrame:
        excipients = self.tubes["excipient"]
        if excipients.nunique() == 1:
            return self.tubes.head(SHOWN_TUBES)
        is_shown = (np.arange(len(self.tubes)) < SHOWN_BEFORE_OTHERS) | ~excipients.duplicated()
        return self.tubes[is_shown]


def design_implant(
    drug: Drug | str,
    brief: ImplantBrief,
    excipients: str | Sequence[str] | None = None,
    *,
    calibration: CalibrationSource = None,
) -> ImplantDesign:
    """Find the excipients, walls, lengths and loads that give a rate for a time.

    Args:
        drug: The name of one of the paper's drugs, or a `Drug`.
        brief: What is wanted, and the limits on the tube.
        excipients: One or several to try; if not given, all in which the drug's solubility is known.
        calibration: The `knowledge` of a calibration or a refit, or its file; otherwise the paper's regression.

    Returns:
        Tubes, with the best chance of staying in the window first. If there are none, the summary says why.

    Example:
        >>> import depotlab
        >>> from depotlab.implant import ImplantBrief, Tube
        >>> best = depotlab.design_implant("ENG", ImplantBrief(365, rate_ug_per_day=45)).to_frame().iloc[0]
        >>> tube = Tube(best.wall_um, best.length_mm, best.load_mg)
        >>> round(depotlab.predict_implant("ENG", best.excipient, tube).rate_ug_per_day)
        45
    """
    knowledge = load_calibration(calibration)
    given = Drug(drug) if isinstance(drug, str) else drug
    fillings = {
        name: Filling(with_solubility(given, name, knowledge), name, knowledge, brief)
        for name in _excipients_to_try(given, excipients, knowledge)
    }
    low, aim, high = brief.rates_ug_per_day
    tubes = _ranked_tubes(fillings.values(), [aim])
    notes = []
    if tubes.empty:
        tubes = _ranked_tubes(fillings.values(), np.geomspace(low, high, OTHER_RATES + 2)[1:-1].tolist())
        notes.append(
            f"No tube gives {cell_text(float(aim))} µg a day for that long, so these are others in the window."
        )
    if tubes.empty:
        notes = [_obstacle(brief, fillings.values())]
        mapped = next(iter(fillings.values()))
        estimate = mapped.estimate(brief.min_wall_um)
    else:
        mapped = fillings[tubes["excipient"].iloc[0]]
        estimate = mapped.estimate(tubes["wall_um"].iloc[0])
    band = band_note(estimate) + (f" That is for {mapped.excipient}." if len(fillings) > 1 else "")
    notes += [band, *estimate.notes, "Bursts and lags are left out."]
    form = "exact cylinder" if brief.thick_wall else "paper's thin-wall form"
    notes.append(f"Tubes are {brief.diameter_mm:g} mm across, and their rates are from the {form}.")
    if brief.has_therapeutic_window:
        notes.append("Each tube's expected steady level is in the therapeutic window; its band may reach outside.")
    if brief.clearance_l_per_h:
        tubes["plasma_ng_per_ml"] = tubes["rate_ug_per_day"] / brief.cleared_l_per_day
    return ImplantDesign(mapped.drug.name, brief, tubes, mapped.excipient, mapped.flux_ug_per_mm_day, tuple(notes))


def _excipients_to_try(drug: Drug, asked: str | Sequence[str] | None, knowledge: Knowledge) -> list[str]:
    names = [asked] if isinstance(asked, str) else list(asked or ())
    if drug.solubility_mg_per_ml is not None and len(names) != 1:
        raise InputError("A solubility belongs to one excipient: name exactly one.")
    if names:
        return [usual_name(name) for name in names]
    if isinstance(knowledge, Measurement):
        names.append(knowledge.excipient)
    if usual_name(drug.name) in FITTED_DRUGS:
        names.extend(EXCIPIENTS)
    return names or ["your excipient"]


def _ranked_tubes(fillings: Collection[Filling], rates_ug_per_day: Sequence[float]) -> pd.DataFrame:
    """By their chance to the nearest percent, then those like the paper's, then the shortest."""
    rows = [row for filling in fillings for rate in rates_ug_per_day for row in filling.tubes_for(rate)]
    rows.sort(key=lambda row: (-round(row["pass_probability"], 2), not row["within_paper_range"], row["length_mm"]))
    return pd.DataFrame(rows, columns=[*HEADERS, "log10_dk", "diameter_mm"])


def _obstacle(brief: ImplantBrief, fillings: Collection[Filling]) -> str:
    slowest = min(filling.rate_ug_per_day(brief.max_wall_um, brief.min_length_mm) for filling in fillings)
    fastest = max(filling.rate_ug_per_day(brief.min_wall_um, brief.max_length_mm) for filling in fillings)
    _, aim, _ = brief.rates_ug_per_day
    if not slowest <= aim <= fastest:
        return f"They give {cell_text(slowest)} to {cell_text(fastest)} µg a day."
    needed_mg = aim * brief.duration_days / 1000
    return f"None of that rate holds the {cell_text(needed_mg)} mg that it needs: try a wider tube."
