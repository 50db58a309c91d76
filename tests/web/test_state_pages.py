"""Reload, Back, Undo and a restart show the saved state, with the result that belongs to it."""

import shutil
import sqlite3

import numpy as np
import pandas as pd
from browsing import downloaded, saved, settled, traces, with_example, with_project
from playwright.sync_api import expect

import depotlab
from depotlab.implant import Tube, calibrate_rate, predict_implant


def test_a_running_batch_of_another_study_has_the_command_lines_numbers(page, server, cli, recipes, measured, tmp_path):
    order = [3, 0, 1, 2, 4, 5]
    with_project(page, server, "/predict", recipes.assign(study=list("aaabaa")).iloc[order], measured)
    (workbook := tmp_path / "export.xlsx").write_bytes(page.request.get("/api/projects/1/workbook").body())
    for batch in ("RIS-04", "RIS-05"):
        page.get_by_label("Start from").select_option(batch)
        line = traces(page, "#prediction")[batch]
        days = ",".join(map(str, line["x"][1::10]))
        table = pd.DataFrame(cli("predict", workbook, "--measured", workbook, "--times", days, "--json").json["table"])
        np.testing.assert_allclose(line["y"][1::10], table.query("formulation == @batch").release_pct, atol=0.01)


def test_predict_outlives_a_reload_and_a_restart_and_follows_an_undo(page, server):
    with_example(page, "/predict")
    page.get_by_label("Start from").select_option("RIS-02")
    settled(page)
    page.get_by_label("Polymer weight").fill("60")
    page.locator("#batches").get_by_label("RIS-01").uncheck()
    before = traces(page, "#prediction")
    server.kill()
    server.start()
    page.reload()
    assert traces(page, "#prediction") == before
    expect(page.get_by_label("Polymer weight")).to_have_value("60")
    expect(page.locator("#batches").get_by_label("RIS-01")).not_to_be_checked()

    page.get_by_text("Correct the recipe of RIS-02").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("RIS-02")
    page.locator("#toast button").click()
    expect(page.get_by_label("Polymer weight")).to_have_value("31")

    page.get_by_label("Polymer weight").fill("80")
    page.get_by_label("Name", exact=True).fill("ris-03")
    expect(page.locator("#prediction .error")).to_contain_text("RIS-03 has a recipe already")
    page.get_by_label("Name", exact=True).fill("RIS-07")
    page.get_by_text("Save as a batch").click()
    expect(page.get_by_label("Start from")).to_have_value("RIS-07")
    page.locator("#undo").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Recipe 1")
    assert "RIS-07" not in traces(page, "#prediction")


def test_an_implant_and_its_calibration_outlive_back_a_reload_and_a_first_project(page):
    page.goto("/implant")
    settled(page)
    page.get_by_label("Wall (µm)", exact=True).fill("150")
    page.get_by_text("A rate that you measured").click()
    for label, value in (("Its rate", "50"), ("Its load", "8"), ("Its wall", "70"), ("Its length", "10")):
        page.get_by_label(label).fill(value)
    calibration = calibrate_rate("ENG", "ethyl oleate", Tube(70, 10, 8), 50).knowledge
    lead = predict_implant("ENG", "ethyl oleate", Tube(150, 10, 7.9), calibration=calibration).summary().lead
    page.get_by_role("link", name="Data", exact=True).click()
    page.get_by_text("Open an example").click()
    settled(page)
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator("#release .lead")).to_have_text(lead)
        expect(page.get_by_label("Wall (µm)", exact=True)).to_have_value("150")
        expect(page.get_by_label("Its rate")).to_be_visible()


def test_a_draft_brief_outlives_a_reload_and_undo_brings_back_the_earlier_proposal(page):
    with_example(page, "/design")
    leads = []
    for limit in ("15", "25"):
        page.get_by_label("To (%)").first.fill(limit)
        page.reload()
        expect(page.get_by_label("To (%)").first).to_have_value(limit)
        settled(page)
        expect(page.locator("#proposal .lead")).to_be_hidden()
        page.locator("#propose").click()
        expect(page.locator("#keep")).to_be_visible()
        leads.append(page.locator("#proposal .lead").inner_text())
    assert leads[0] != leads[1]
    for step in (page.locator("#undo").click, page.reload):
        step()
        expect(page.get_by_label("To (%)").first).to_have_value("15")
        expect(page.locator("#proposal .lead")).to_have_text(leads[0])


def test_an_evaluation_outlives_a_restart_and_shows_only_beside_its_own_batches(page, server):
    with_example(page, "/train", "laboratory")
    lead = page.locator("#outcome .lead")
    page.get_by_text("Columns to train on").click()
    page.get_by_label("stirring_rpm").uncheck()
    page.get_by_role("button", name="Evaluate").click()
    project = saved(server)
    evaluation = depotlab.evaluate(project.recipes.drop(columns="stirring_rpm"), project.release)
    expect(lead).to_have_text(evaluation.summary().lead)
    server.kill()
    server.start()
    page.reload()
    expect(lead).to_have_text(evaluation.summary().lead)
    scores = pd.read_excel(downloaded(page, "#outcome", "Excel"))
    np.testing.assert_allclose(scores.mae_pct, evaluation.to_frame().mae_pct)

    page.get_by_label("stirring_rpm").check()
    expect(lead).to_be_hidden()
    page.get_by_label("stirring_rpm").uncheck()
    expect(lead).to_be_visible()
    deletion = {"revision": project.revision, "delete": {"formulation": project.batches[0]}}
    page.request.post("/api/projects/1/changes", data=deletion)
    page.reload()
    settled(page)
    expect(lead).to_be_hidden()
    page.locator("#undo").click()
    expect(lead).to_have_text(evaluation.summary().lead)


def test_a_trained_models_report_outlives_a_restart_and_goes_with_the_model(page, server):
    with_example(page, "/train", "laboratory")
    page.get_by_text("Train and keep").click()
    expect(page.locator("#outcome .lead")).to_contain_text("The model of Example")
    settled(page)
    server.kill()
    server.start()
    page.reload()
    expect(page.locator("#outcome .lead")).to_contain_text("The model of Example")
    assert "SIM-30" in downloaded(page, "#outcome", "Report").read_text("utf-8")
    page.locator("#models").get_by_text("Delete").click()
    expect(page.locator("#outcome .empty")).to_be_visible()


def test_a_model_is_not_shown_as_that_of_the_project_that_was_switched_to(page):
    page.request.post("/api/projects", data={"name": "Other", "example": "risperidone"})
    with_example(page, "/train", "laboratory")
    page.get_by_text("Train and keep").click()
    page.locator("#project").select_option(label="Other")
    expect(page.locator("#toast")).to_contain_text("Model no. 1 is trained and kept")
    expect(page.locator("#outcome .empty")).to_be_visible()


def test_the_sensor_page_comes_back_as_it_was_left(page, server, examples):
    spectra = examples / "simulated_extrusion.csv"
    strength = page.locator("#roles").get_by_label("tensile_strength_mpa")
    page.goto("/sensor")
    page.get_by_label("A table of spectra").set_input_files(spectra)
    strength.select_option("Not used")
    page.get_by_text("Validation", exact=True).click()
    page.get_by_label("Monte-Carlo splits").fill("0")
    page.reload()
    expect(page.locator("#in-use")).to_have_text("Using simulated_extrusion.csv.")
    expect(strength).to_have_value("")
    expect(page.get_by_label("Monte-Carlo splits")).to_have_value("0")

    page.get_by_text("Train the sensor").click()
    page.get_by_label("to watch").fill("line 2")
    page.get_by_label("release_6h_pct, above").fill("8")
    settled(page)
    lead = page.locator("#report .lead").inner_text()
    assert "release_6h_pct" in lead
    assert "tensile" not in lead
    page.goto("/api")
    server.kill()
    server.start()
    page.go_back()
    expect(page.locator("#report .lead")).to_have_text(lead)
    expect(page.get_by_label("to watch")).to_have_value("line 2")
    expect(page.get_by_label("release_6h_pct, above")).to_have_value("8")
    expect(page.locator("#in-use")).to_contain_text("choose simulated_extrusion.csv once more")
    settled(page, "sensor-after-restart")
    page.get_by_label("A table of spectra").set_input_files(spectra)
    expect(strength).to_have_value("")

    page.get_by_text("Train the sensor").click()
    expect(page.locator("#whose")).to_contain_text("no. 2")
    page.reload()
    expect(page.locator("#watch [name=model]")).to_have_value("2")
    page.locator("#forget").click()
    expect(page.locator("#report .empty")).to_be_visible()
    page.reload()
    expect(page.locator("#watch [name=model]")).to_have_value("1")
    expect(page.get_by_label("to watch")).to_have_value("line 2")


def test_a_damaged_revision_opens_the_last_good_one_and_says_so(page, server):
    with_example(page, "/data")
    point = {"formulation": "RIS-04", "time_days": 14, "release_pct": [40]}
    page.request.post("/api/projects/1/changes", data={"revision": 1, "point": point})
    with sqlite3.connect(server.projects) as database:
        database.execute("UPDATE revisions SET content = substr(content, 1, 50) WHERE revision = 2")
    page.reload()
    expect(page.locator("#damage")).to_contain_text("Lost: adding day 14 of RIS-04")
    expect(page.locator("#curves .lead")).to_contain_text("35 points")
    page.locator("#point [name=time_days]").fill("14")
    page.get_by_label("Released (%)").fill("40")
    page.get_by_text("Add the point").click()
    expect(page.locator("#curves .lead")).to_contain_text("36 points")
    expect(page.locator("#damage")).to_be_hidden()


def test_a_file_of_format_version_1_is_worked_on(page, server, simulated):
    server.kill()
    shutil.copy(simulated / "stored-v1" / "projects.sqlite", server.projects)
    server.start()
    before = saved(server)
    page.goto("/")
    expect(page.locator("#today .lead")).to_contain_text("RIS-04")
    page.goto("/design")
    settled(page)
    page.locator("#propose").click()
    (brief,) = before.briefs.values()
    lead = depotlab.design_batches(brief, before.recipes, before.release).summary().lead
    expect(page.locator("#proposal .lead")).to_have_text(lead)
    for _ in range(2):
        page.locator("#undo").click()
        settled(page)
    assert saved(server).undoable != before.undoable
