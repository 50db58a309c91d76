"""The tube search's options, implausible rates, and calibration files."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depotlab import InputError
from depotlab.implant import (
    Drug,
    ImplantBrief,
    SurprisingRateError,
    Tube,
    calibrate_implant,
    calibrate_rate,
    calibration_from_dict,
    calibration_to_dict,
    design_implant,
    load_calibration,
    predict_implant,
)

TUBE = Tube(70, 10, 7.9)
ENG = "ENG", "ethyl oleate"
FLAGS = ["--drug=ENG", "--excipient=ethyl oleate"]
TUBE_FLAGS = ["--wall-um=70", "--length-mm=10", "--load-mg=7.9"]


@given(st.floats(1.5, 4), st.booleans(), st.booleans(), st.booleans())
def test_every_offered_tube_gives_the_rate_with_the_same_options(diameter_mm, thick_wall, is_calibrated, is_fixed):
    options = {"calibration": calibrate_rate(*ENG, TUBE, 50).knowledge if is_calibrated else None}
    brief = ImplantBrief(60, 60, min_length_mm=25 if is_fixed else 5, max_length_mm=25, diameter_mm=diameter_mm)
    design = design_implant("ENG", replace(brief, max_wall_um=600, thick_wall=thick_wall), ENG[1], **options)
    assert len(design.tubes)
    for row in design.tubes.itertuples():
        tube = Tube(row.wall_um, row.length_mm, row.load_mg, diameter_mm)
        found = predict_implant(*ENG, tube, thick_wall=thick_wall, **options).facts()
        mapped = design.rate_map_ug_per_day(np.array([row.wall_um]), np.array([row.length_mm]))
        assert found["rate_ug_per_day"] == pytest.approx(60, rel=0.006)
        assert [row.rate_ug_per_day, mapped.item()] == pytest.approx([found["rate_ug_per_day"]] * 2)
        assert found["lifetime_days"] >= 60


def test_the_command_takes_the_exact_cylinder_and_a_window_alone(cli):
    window = ["--min-ng-per-ml=0.2", "--max-ng-per-ml=0.45", "--clearance-l-per-h=10"]
    best = cli(
        "implant", "design", *FLAGS, *window, "--duration-days=90", "--diameter-mm=2", "--thick-wall", "--json"
    ).json
    log_of_radii = np.log(1 / (1 - best["wall_um"] / 1000))
    textbook = 2 * np.pi * best["length_mm"] * 10 ** best["log10_dk"] * 5.6 / log_of_radii
    assert best["window_ug_per_day"] == pytest.approx([48, 108])
    assert [textbook / 240, best["plasma_ng_per_ml"]] == pytest.approx([0.3, 0.3], rel=0.006)


@pytest.mark.parametrize(
    ("target", "low", "high"),
    [
        ({"plasma_ng_per_ml": 0.25, "min_ng_per_ml": 0.25}, 0.25, 0.252),
        ({"plasma_ng_per_ml": 0.25, "max_ng_per_ml": 0.25}, 0.248, 0.25),
        ({"min_ng_per_ml": 0.2}, 0.2, 0.32),
        ({"min_ng_per_ml": 0, "max_ng_per_ml": 0.2}, 0.1, 0.2),
        # No tube reaches 330 µg a day, so slower ones are offered.
        ({"rate_ug_per_day": 330, "min_ng_per_ml": 1.2}, 1.2, 1.3),
    ],
)
def test_no_tube_is_outside_the_therapeutic_window(target, low, high):
    tubes = design_implant("ENG", ImplantBrief(90, clearance_l_per_h=10, **target), "castor oil").tubes
    assert len(tubes)
    assert tubes.plasma_ng_per_ml.between(low, high).all()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"plasma_ng_per_ml": 0.1, "min_ng_per_ml": 0.2}, "0.1 ng/mL, which is 24 µg a day, is below"),
        ({"rate_ug_per_day": 240, "max_ng_per_ml": 0.5}, "1 ng/mL.* above the therapeutic window, which ends at 0.5"),
        ({"min_rate_ug_per_day": 240, "max_rate_ug_per_day": 300, "max_ng_per_ml": 0.5}, "above"),
        ({"min_ng_per_ml": 2, "max_ng_per_ml": 1}, "empty"),
        ({"rate_ug_per_day": 60, "min_ng_per_ml": 0.1, "clearance_l_per_h": None}, "needs clearance"),
    ],
)
def test_a_target_that_contradicts_its_window_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        ImplantBrief(90, **{"clearance_l_per_h": 10, **target})


@pytest.mark.parametrize("drug", ["ENG", Drug("new", 324.6, 3.3, 0.0093, 10.4, 5.6)])
@pytest.mark.parametrize(
    ("rate", "words"), [(0.07, "0.07 µg a day, is .* lower"), (7e4, "70000 µg a day, is .* higher")]
)
def test_a_thousandfold_slip_is_questioned_until_confirmed(drug, rate, words):
    with pytest.raises(SurprisingRateError, match=f"{words} than the 70.* mg"):
        calibrate_rate(drug, ENG[1], TUBE, rate)
    accepted = calibrate_rate(drug, ENG[1], TUBE, rate, confirmed=True)
    assert accepted.facts()["rate_ug_per_day"] == pytest.approx(rate)
    assert "You confirmed" in accepted.summary().notes[0]
    assert not calibrate_rate(drug, ENG[1], TUBE, 70 * 5).notes


def test_one_slipped_curve_among_sound_ones_is_named():
    release = pd.DataFrame({"Batch": list("AAABBB"), "Day": [1, 2, 3] * 2})
    release["Cumulative (µg)"] = [70, 140, 210, 0.07, 0.14, 0.21]
    with pytest.raises(SurprisingRateError, match='"B"'):
        calibrate_implant(*ENG, TUBE, release)
    assert calibrate_implant(*ENG, TUBE, release, confirmed=True).knowledge.implants == 2


def test_a_rate_that_cannot_be_checked_says_so():
    assert "not checked" in calibrate_rate(Drug("X", solubility_mg_per_ml=2), "oil", TUBE, 5).summary().notes[0]


def test_the_command_asks_first_and_saves_real_json(cli, tmp_path):
    saved = tmp_path / "eng.json"
    command = ["implant", "calibrate", *FLAGS, *TUBE_FLAGS, "--rate-ug-per-day=0.07", "--save", saved]
    assert "--confirmed" in cli(*command).err
    assert not saved.exists()
    assert cli(*command, "--confirmed").code == 0
    assert json.loads(saved.read_text())["format_version"] == 2
    found = cli("implant", "predict", *FLAGS, *TUBE_FLAGS, "--calibration", saved, "--json").json
    assert found["rate_ug_per_day"] == pytest.approx(0.07)


def test_a_zip_of_version_1_opens_under_any_name(tmp_path):
    calibration = calibrate_rate(*ENG, TUBE, 100)
    renamed = calibration.save(tmp_path / "eng.zip").rename(tmp_path / "eng.json")
    assert renamed.read_bytes().startswith(b"PK")
    assert load_calibration(renamed) == calibration.knowledge


@pytest.mark.parametrize("knowledge", [calibrate_rate(*ENG, TUBE, 100).knowledge, load_calibration(None)])
def test_plain_values_give_the_same_calibration_back(knowledge):
    assert calibration_from_dict(json.loads(json.dumps(calibration_to_dict(knowledge)))) == knowledge


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "newer depotlab"),
        ('"wall_um": ', '"wall_um": -', "damaged .*wall_um"),
        ('"sd"', '"spread"', "damaged .*sd"),
        ("implant-measurement", "sensor", "not an implant calibration"),
        ("{", "", "damaged"),
    ],
)
def test_a_damaged_file_is_refused(old, new, message, tmp_path):
    saved = calibrate_rate(*ENG, TUBE, 100).save(tmp_path / "eng.json")
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_calibration(saved)
