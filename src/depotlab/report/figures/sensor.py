"""A sensor's validation, and its readings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from depotlab.report.describing import describe
from depotlab.report.description import Axis, Figure, Panel, sentences
from depotlab.report.marks import Band, Bars, HeatMap, Line, Mark, Points
from depotlab.report.palette import INK, ORANGE
from depotlab.report.parts import agreement, limit_rules, rows_axis
from depotlab.sensor import History, Readings, SensorReport
from depotlab.sensor.history import outside_limits

AXIS_TITLES = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)", "raman": "Raman shift (cm⁻¹)", None: "Position"}
MAX_PROCESS_VALUES = 10
FEW_READINGS = 12
# Shares reach 1, so the darkest blue is not used and the spectrum shows against any region.
TOP_OF_SHADING = 1.6


@describe.register
def _report(result: SensorReport) -> Iterator[Figure]:
    points = result.tables["points"]
    effects = result.tables["process_effects"]
    if points.empty:
        return
    panels = []
    notes = []
    for row, target in enumerate(result.sensor.targets):
        own = points[points["target"] == target]
        marks, note = agreement(own["measured"], own["predicted"])
        notes.append(note)
        panels.append(Panel(target, Axis(f"Measured {target}"), Axis(f"Predicted, {result.held_out} held out"), marks))
        panels.append(_spectrum(result, row))
        if len(effects):
            panels.append(_process_values(effects[effects["target"] == target], target))
    columns = len(panels) // len(result.sensor.targets)
    yield Figure(panels, note=sentences(*dict.fromkeys(notes)), columns=columns, panel_size_in=(4.4, 3.4))


def _spectrum(result: SensorReport, row: int) -> Panel:
    sensor = result.sensor
    spectrum = result.mean_spectrum
    room = 0.05 * np.ptp(spectrum) or 1
    ends = np.array([spectrum.min() - room, spectrum.max() + room])
    marks: list[Mark] = [Line(sensor.axis, spectrum, 1, colour=INK)]
    caption = f"no region is singled out for {sensor.targets[row]}"
    if np.ptp(result.region_shares[row]):
        marks.insert(0, HeatMap(sensor.axis, ends, result.region_shares[[row, row]], 0, TOP_OF_SHADING))
        caption = f"darker regions count more for {sensor.targets[row]}"
    return Panel("Mean spectrum", Axis(AXIS_TITLES[sensor.unit]), Axis("", *ends), marks, caption)


def _process_values(effects: pd.DataFrame, target: str) -> Panel:
    strongest = effects.nlargest(MAX_PROCESS_VALUES, "rise")
    caption = f"for {target}"
    if len(strongest) < len(effects):
        caption += f"; the strongest {len(strongest)} of {len(effects)}"
    bars = Bars(range(len(strongest)), strongest["rise"])
    y = rows_axis(strongest["process_value"].tolist())
    return Panel("Process values", Axis("Rise in RMSE when shuffled"), y, [bars], caption)


@describe.register
def _readings(result: Readings) -> Iterator[Figure]:
    if result.table.empty:
        return
    first_number = result.first_number if isinstance(result, History) else 1
    panels = [_readings_panel(result, target, first_number) for target in result.targets]
    note = ""
    if first_number > 1:
        note = f"The newest {len(result.table):,} of {first_number - 1 + len(result.table):,} spectra are drawn."
    yield Figure(panels, note=note, columns=1, panel_size_in=(9, 3.1))


def _readings_panel(result: Readings, target: str, first_number: int) -> Panel:
    numbers = np.arange(len(result.table), dtype=float) + first_number
    lower, values, upper = result.table[[f"{target}_lower", target, f"{target}_upper"]].to_numpy(float).T
    limits = result.limits.get(target, (None, None))
    is_outside = outside_limits(values, limits)
    is_outlier = result.table["outlier"].to_numpy(bool)
    # A line alone would not show the first spectrum.
    are_few = len(numbers) <= FEW_READINGS
    marks = [
        Band(numbers, lower, values, upper, symbol="circle" if are_few else None, name=target, in_legend=False),
        Points(numbers[is_outside], values[is_outside], name="Outside the limits", colour=ORANGE),
        Points(numbers[is_outlier], values[is_outlier], "cross", 7, name="Outlier", colour=ORANGE),
        *limit_rules(limits, "Limit"),
    ]
    x = Axis("Spectrum", ticks={number: f"{number:.0f}" for number in numbers} if are_few else None)
    return Panel(target, x, Axis(target), marks)
