"""Each page's main path in a real browser."""

import re
from html import escape

import numpy as np
import pandas as pd
import pytest
from browsing import MARKUP, UNLABELLED, settled, traces, with_example
from playwright.sync_api import expect

import depotlab
from depotlab.implant import Tube, predict_implant
from depotlab.projects import Store
from depotlab.projects.project import grades_in
from depotlab.web.pages import MENU


def test_every_page_opens_empty_and_fits_a_tablet(page):
    page.set_viewport_size({"width": 820, "height": 900})
    assert len(MENU) <= 7
    for entry, pages in MENU.items():
        for name in pages:
            page.goto(f"/{name}")
            expect(page.locator("header [aria-current]")).to_have_text(entry)
            settled(page, f"{name}-empty")
            assert page.evaluate("document.documentElement.scrollWidth") <= 820
            assert page.evaluate(UNLABELLED) == []
            expect(page.locator("#toast")).to_be_hidden()


def test_pasted_cells_are_settled_with_a_click_and_names_stay_text(page, tmp_path):
    page.goto("/data")
    page.get_by_label("Or paste cells").fill(f"Time\t{MARKUP}\n24\t10\n168\t45\n336\t80")
    page.get_by_text("Read the cells").click()
    expect(page.locator("#question")).to_contain_text("state no unit")
    settled(page, "data-question")
    page.get_by_role("button", name="hours").click()
    page.get_by_text("Save as a new project").click()
    expect(page.locator("#curves .legendtext")).to_have_text(MARKUP)
    expect(page.locator("#curves td").first).to_have_text(MARKUP)
    assert Store(tmp_path / "projects.sqlite").load(1).release.time_days.tolist() == [1, 7, 14]
    page.locator("#file").set_input_files({"name": "photo.csv", "mimeType": "text/csv", "buffer": b"\0\1\2" * 9})
    expect(page.locator("#preview .error")).to_contain_text("not a table")
    settled(page, "data-error")


def test_columns_are_explained_once_and_remembered_for_the_next_file(page, tmp_path):
    def drop(rows):
        content = f"Charge;Polymer;Korngröße;Beladung;EE;{MARKUP}\n{rows}".encode()
        page.locator("#file").set_input_files({"name": "labor.csv", "mimeType": "text/csv", "buffer": content})

    page.goto("/data")
    drop("A;RG 503 H;850;18,5;0,8;1")
    expect(page.locator("#question")).to_contain_text("If these are fractions")
    page.get_by_role("button", name="Encapsulation (fraction)").click()
    expect(page.locator("#preview")).to_contain_text("Not found: Drug, Particle size, Drug loading")
    expect(page.locator("#preview")).not_to_contain_text("--column")
    page.get_by_text("Say what the columns are").click()
    page.locator('[data-header="Korngröße"] select').select_option(label="Particle size")
    page.get_by_label("Unit of Korngröße").fill("nm")
    page.locator('[data-header="Beladung"] select').select_option(label="Drug loading")
    page.get_by_text("Read it so").click()
    expect(page.locator("#preview")).to_contain_text("0.85")
    assert page.evaluate(UNLABELLED) == []
    settled(page, "data-columns")
    page.get_by_text("Save as a new project").click()
    expect(page.locator("#curves .lead")).to_contain_text("1 recipe")

    page.reload()
    drop("B;RG 502 H;400;20;0,9;2")
    expect(page.locator("#remembered")).to_contain_text("Korngröße: Particle size (nm)")
    settled(page, "data-remembered")
    page.get_by_text("Add to labor").click()
    expect(page.locator("#curves .lead")).to_contain_text("2 recipes")
    saved = Store(tmp_path / "projects.sqlite").load(1).recipes
    inputs = saved[["particle_size_um", "loading_pct", "encapsulation_pct"]]
    assert inputs.to_numpy().tolist() == [[0.85, 18.5, 80], [0.4, 20, 90]]


def test_a_point_is_added_by_keyboard_and_a_deletion_is_undone(page):
    with_example(page, "/data")
    expect(page.locator("#curves .lead")).to_contain_text("35 points")
    expect(page.locator("#point select")).to_have_value("RIS-04")
    page.get_by_label("Day", exact=True).focus()
    for keys in ("14", "41,5"):
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#curves .lead")).to_contain_text("36 points")
    assert traces(page, "#curves")["RIS-04"]["y"][-1] == 41.5
    page.get_by_text("Rename, merge or delete a batch").click()
    page.get_by_label("Or delete").select_option(label="The whole batch")
    page.locator("#delete button").click()
    expect(page.locator("#curves .lead")).to_contain_text("3 curves")
    page.locator("#toast button").click()
    expect(page.locator("#curves .lead")).to_contain_text("36 points")
    settled(page, "data")


def test_two_tabs_do_not_overwrite_each_other_in_silence(page):
    with_example(page, "/data")
    (other := page.context.new_page()).goto("/data")
    for tab in (page, other):
        expect(tab.locator("#curves .lead")).to_contain_text("35 points")
    for tab, message in ((page, "Saved day 50"), (other, "changed in another tab")):
        tab.locator("#point [name=time_days]").fill("50")
        tab.get_by_label("Released (%)").fill("97")
        tab.get_by_text("Add the point").click()
        expect(tab.locator("#toast")).to_contain_text(message)
    expect(other.locator("#curves .lead")).to_contain_text("36 points")


def test_an_edit_that_follows_at_once_is_not_in_the_curve_that_is_kept(page):
    with_example(page, "/predict")
    page.get_by_label("Start from").select_option("RIS-06")
    settled(page)
    page.evaluate("""() => {
        document.querySelector("#pin").click();
        const grade = document.querySelector("#grade select");
        grade.value = "Resomer RG 653 H";
        for (const type of ["input", "change"]) grade.dispatchEvent(new Event(type, { bubbles: true }));
    }""")
    found = traces(page, "#prediction")
    assert found["RIS-06"]["y"] != found["RIS-06 changed"]["y"]


def test_predict_follows_the_inputs_with_the_librarys_numbers(page, model, recipes, measured):
    with_example(page, "/predict")
    page.get_by_label("Start from").select_option("RIS-06")
    expect(page.locator("#prediction td").first).to_have_text("RIS-06")
    page.get_by_text("Keep to compare").click()
    page.get_by_label("Polymer grade").select_option("Resomer RG 653 H")
    found, changed = traces(page, "#prediction"), recipes.copy()
    changed.loc[5, ["polymer_mw_kda", "lactide_pct", "end_cap"]] = 31, 65, "acid"
    for name, table in (("RIS-06 changed", changed), ("RIS-06", recipes)):
        np.testing.assert_allclose(
            found[name]["y"], model.predict(table, None, measured).spread.band(found[name]["x"])[1][5], atol=1e-3
        )
    expect(page.locator("#explanation .ytick").last).to_be_visible()
    settled(page, "predict")
    with page.expect_download() as download:
        page.locator("#prediction").get_by_text("Excel").click()
    assert depotlab.read_release(download.value.path()).formulation.nunique() == 2
    for tick in page.locator("#batches input").all():
        tick.uncheck()
    expect(page.locator("#prediction .headlines")).to_contain_text("recipe alone")
    page.get_by_label("Polymer weight").fill("46000")
    expect(page.locator("#prediction .error")).to_contain_text("expected 1 to 500")
    settled(page, "predict-error")


def test_a_changed_batch_is_a_new_recipe_until_it_is_saved_as_a_correction(page, tmp_path):
    with_example(page, "/predict")
    page.get_by_label("Start from").select_option("RIS-02")
    expect(page.locator("#prediction .headlines")).to_contain_text("own points")
    page.locator("[type=range]").first.fill("200")
    expect(page.get_by_label("Polymer weight")).not_to_have_value("31")
    page.get_by_label("Polymer weight").fill("60")
    expect(page.locator("#prediction td").first).to_have_text("RIS-02 changed")
    expect(page.locator("#prediction .headlines")).not_to_contain_text("own points")
    page.get_by_text("Correct the recipe of RIS-02").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("RIS-02")
    saved = Store(tmp_path / "projects.sqlite").load(1).recipes.set_index("formulation")
    assert (len(saved), *saved.loc["RIS-02", ["polymer_mw_kda", "loading_pct"]]) == (6, 60, 23.5)


def test_from_ones_own_workbook_to_a_next_round_and_a_report(page, workbook, tmp_path):
    with_example(page, "/data")
    page.locator("#file").set_input_files(workbook)
    page.get_by_role("button", name="hours").click()
    expect(page.locator("#preview .lead")).to_contain_text("7 curves")
    expect(page.locator("#keep")).to_be_hidden()
    page.get_by_text("Save as a new project").click()
    expect(page.locator("#curves h2")).to_have_text("Depot 7")
    page.get_by_text("Next: predict").click()
    expect(page.get_by_label("Drug", exact=True)).to_have_value("Naltrexone")
    expect(page.get_by_label("Polymer grade")).to_have_value("RG 756 S")
    expect(page.locator("#prediction .headlines")).to_contain_text("other batches")
    page.get_by_text("Next: design").click()
    expect(page.locator("#target .shapelayer path")).to_have_count(3)
    page.get_by_label("To (%)").first.fill("20")
    page.locator("#propose").click()
    expect(page.get_by_role("row", name="B-7")).to_contain_text(re.compile("stop|continue"))
    with page.expect_download() as download:
        page.locator("#proposal").get_by_text("Report").click()
    page.reload()
    expect(page.get_by_label("To (%)").first).to_have_value("20")
    project = Store(tmp_path / "projects.sqlite").load(2)
    assert sorted(project.briefs["My brief"]["vary"]["polymer"]) == grades_in(project.recipes) != []
    library = depotlab.design_batches(project.briefs["My brief"], project.recipes, project.release)
    report = download.value.path().read_text("utf-8")
    assert all(text in report for text in (escape(library.summary().lead), "Depot 7", "Max (%) 20", "RG653H"))


def test_a_proposal_is_withdrawn_when_its_brief_changes(page):
    with_example(page, "/design")
    page.get_by_text("Match a measured batch").click()
    page.get_by_label("Reference").select_option("RIS-02")
    page.locator("#propose").click()
    expect(page.locator("#proposal")).to_contain_text("f2")
    assert any(name.startswith("Next-1") for name in traces(page, "#target"))
    page.get_by_label("Batches to make").fill("2")
    expect(page.locator("#proposal .notice")).to_contain_text("brief has changed")
    expect(page.locator("#keep")).to_be_hidden()
    assert list(traces(page, "#target")) == ["RIS-01", "RIS-02", "RIS-03", "RIS-04", "Reference"]
    page.get_by_label("Drug", exact=True).fill("unheard-of")
    page.locator("#propose").click()
    expect(page.locator("#proposal .error")).to_contain_text("Add its SMILES")


def test_undo_keeps_to_its_own_project(page, tmp_path):
    page.request.post("/api/projects", data={"name": "First", "example": "risperidone"})
    with_example(page, "/data")
    page.get_by_text("Rename, merge or delete a batch").click()
    page.get_by_label("Or delete").select_option(label="The whole batch")
    page.locator("#delete button").click()
    expect(page.locator("#curves .lead")).to_contain_text("3 curves")
    page.locator("#project").select_option("1")
    expect(page.locator("#curves h2")).to_have_text("First")
    page.locator("#toast button").click()
    expect(page.locator("#toast")).to_contain_text("Undid deleting")
    assert [len(Store(tmp_path / "projects.sqlite").load(number).batches) for number in (1, 2)] == [6, 6]


def test_a_slow_reply_never_overwrites_a_newer_one(page):
    page.goto("/predict")
    traces(page, "#prediction")
    held = []
    page.route("**/api/predict", lambda route: route.continue_() if held else held.append(route))
    for name in ("Old", "New"):
        page.get_by_label("Name", exact=True).fill(name)
    page.wait_for_timeout(300)
    held[0].continue_()
    expect(page.locator("#prediction td").first).to_have_text("New")
    assert "Old" not in traces(page, "#prediction")


def test_design_takes_windows_from_the_chart_and_advises(page, examples, recipes, measured):
    with_example(page, "/design")
    expect(page.locator("#target .shapelayer path")).to_have_count(3)
    page.get_by_text("Propose batches", exact=True).click()
    expect(page.locator("#proposal .lead")).to_have_text(
        depotlab.design_batches(examples / "brief.toml", recipes, measured).summary().lead
    )
    expect(page.get_by_role("row", name="RIS-04")).to_contain_text("continue")
    settled(page, "design")
    page.locator("#keep").click()
    expect(page.locator("#toast")).to_contain_text("Added the batches")
    page.evaluate("scrollTo(0, 0)")
    area = page.locator("#target .nsewdrag").bounding_box()

    def place(day, pct):
        return area["x"] + area["width"] * day / 36.4, area["y"] + area["height"] * (1 - pct / 104)

    page.mouse.click(*place(7, 90))
    expect(page.get_by_label("Day", exact=True).last).to_have_value("7")
    page.mouse.move(*place(14, 45))
    page.mouse.down()
    page.mouse.move(*place(18, 45), steps=5)
    page.mouse.up()
    expect(page.get_by_label("Day", exact=True).nth(1)).to_have_value("18")
    page.get_by_text("Propose batches", exact=True).click()
    expect(page.locator("#proposal .error")).to_contain_text("Two windows cross")
    settled(page, "design-error")


def test_a_steady_target_is_proposed_for_and_saved(page, tmp_path):
    with_example(page, "/design")
    page.wait_for_load_state("networkidle")
    for _ in range(3):
        page.get_by_label("Remove this window").first.click()
    page.get_by_text("Steady release", exact=True).click()
    page.get_by_label("A straight line for").fill("42")
    page.get_by_label("Points either side").fill("20")
    with page.expect_response("**/proposals"):
        page.locator("#propose").click()
    settled(page, "design-steady")
    *_, saved = Store(tmp_path / "projects.sqlite").load(1).briefs.values()
    assert (saved["steady"], saved["window"]) == ({"days": 42, "tolerance_pct": 20}, [])
    page.reload()
    expect(page.get_by_label("A straight line for")).to_have_value("42")


def test_fit_and_compare(page, measured):
    with_example(page, "/fit")
    page.locator("[name=batch]").select_option("RIS-03")
    fits = depotlab.fit(measured[measured.formulation == "RIS-03"])
    line = traces(page, "#outcome")[f"RIS-03: {fits.best['RIS-03']}"]
    np.testing.assert_allclose(line["y"], fits.release_pct("RIS-03", line["x"]), atol=1e-3)
    settled(page, "fit")
    page.get_by_text("Similarity (f2)").click()
    f2 = depotlab.compare(measured, "RIS-01", "RIS-02").facts()["f2"]
    assert float(page.locator("#outcome td").nth(2).inner_text()) == pytest.approx(f2, abs=0.06)
    settled(page, "compare")


def test_from_a_plasma_level_to_a_tube(page):
    page.goto("/implant")
    expect(page.locator("#release .lead")).to_have_text(
        predict_implant("ENG", "ethyl oleate", Tube(70, 10, 7.9)).summary().lead
    )
    page.get_by_label("Wanted").fill("0.3")
    page.locator("[name=unit]").select_option("plasma_ng_per_ml")
    page.get_by_text("Find tubes").click()
    expect(page.locator("#tubes .lead")).to_contain_text("Best")
    settled(page, "implant")
    page.get_by_text("Use the best tube").click()
    level = list(traces(page, "#plasma").values())[-1]
    assert np.interp(200, level["x"], level["y"]) == pytest.approx(0.3, rel=0.01)
    page.get_by_label("Load (mg)", exact=True).fill("900")
    expect(page.locator("#release .error")).to_contain_text("does not fit")
    settled(page, "implant-error")


def test_one_drugs_figures_do_not_pass_for_anothers(page):
    page.goto("/implant")
    traces(page, "#plasma")
    page.get_by_text("A rate that you measured").click()
    page.get_by_label("Its rate").fill("50")
    expect(page.get_by_label("Try every excipient")).to_be_disabled()
    expect(page.locator("#release .notice")).to_contain_text("Its load")
    page.locator("[name='drug.name']").select_option("LNG")
    expect(page.locator("#release h2")).to_contain_text("LNG")
    expect(page.get_by_label("Its rate")).to_have_value("")
    expect(page.locator("#plasma .empty")).to_be_visible()
    page.locator("[name='drug.name']").select_option("Another drug")
    expect(page.locator("#release .notice")).to_contain_text("Solubility in the excipient")


def test_a_sensor_is_trained_and_watches(page, examples, tmp_path):
    page.goto("/sensor")
    page.get_by_text("Use a simulated extrusion").click()
    expect(page.get_by_label("names the run")).to_have_value("run")
    page.get_by_text("Validation", exact=True).click()
    page.get_by_label("Monte-Carlo splits").fill("0")
    page.get_by_text("Train the sensor").click()
    expect(page.locator("#report .lead")).to_contain_text("tensile_strength_mpa")
    table, line = pd.read_csv(examples / "simulated_extrusion.csv"), tmp_path / "line.csv"
    table.head(40).to_csv(line, index=False)
    page.get_by_label("to watch").fill(str(line))
    page.get_by_label("tensile_strength_mpa, above").fill("20")
    page.get_by_text("Start watching").click()
    expect(page.locator("#live .lead")).to_contain_text(re.compile(r"\b40\b"))
    table.tail(5).to_csv(line, index=False, header=False, mode="a")
    expect(page.locator("#live .lead")).to_contain_text(re.compile(r"\b45\b"))
    expect(page.locator("#alarm")).to_contain_text("above 20")
    expect(page.locator("#report")).not_to_contain_text("--")
    with line.open("a") as file:
        file.write("simulated-15,0.3")
    expect(page.locator("#waiting")).to_contain_text("line.csv: it is still being written")
    settled(page, "sensor")
    page.locator("#stop").click()
    expect(page.locator("#state")).to_contain_text("Stopped")
    line.write_text(line.read_text().rpartition("\n")[0])
    (model := tmp_path / "sensor.zip").write_bytes(Store(tmp_path / "projects.sqlite").model_bytes(1))
    expected = depotlab.load_sensor(model).predict(line).to_frame().release_6h_pct
    np.testing.assert_allclose(traces(page, "#live")["release_6h_pct"]["y"], expected)
    page.locator("#forget").click()
    expect(page.locator("#watch")).to_be_hidden()
    page.locator("#toast button").click()
    expect(page.locator("#watch")).to_be_visible()


def test_an_alarm_is_on_every_page_and_an_open_tab_outlives_a_restart(page, server, simulated, examples, tmp_path):
    stored = simulated / "stored-v1" / "sensor.zip"
    Store(server.projects).add_model("Line 1", "sensor", stored.read_bytes())
    table = pd.read_csv(examples / "simulated_extrusion.csv")
    order = depotlab.load_sensor(stored).predict(table).to_frame().tensile_strength_mpa.sort_values()
    folder, other = tmp_path / "line 1", tmp_path / "line 2"

    def drop(name, rank, into=folder):
        into.mkdir(exist_ok=True)
        table.loc[[order.index[rank]]].to_csv(into / name, index=False)

    for name, rank in (("<b>weak.csv", 0), ("also weak.csv", 1), ("good.csv", -1)):
        drop(name, rank)
    (folder / "scan.spa").write_text("another maker's format")
    page.goto("/sensor")
    page.get_by_label("to watch").fill(str(folder))
    page.get_by_label("tensile_strength_mpa, below").fill(limit := f"{order.median():.0f}")
    page.get_by_text("Start watching").click()
    for name in ("project", "predict", "spec", "api"):
        page.goto(f"/{name}")
        expect(page.locator("#alarm")).to_contain_text("2 alarms in also weak.csv, <b>weak.csv")
        expect(page).to_have_title(re.compile(r"^Alarm \(2\)"))
        settled(page, f"alarm-{name}")
    page.set_viewport_size({"width": 820, "height": 900})
    page.goto("/sensor")
    traces(page, "#live")
    settled(page, "alarm-tablet")
    assert page.evaluate("document.documentElement.scrollWidth") <= 820
    assert page.evaluate(UNLABELLED) == []
    page.set_viewport_size({"width": 1440, "height": 900})

    page.goto("/sensor")
    expect(page.get_by_label("tensile_strength_mpa, below")).to_have_value(limit)
    expect(page.locator("#live .lead")).to_contain_text("Passed over: scan.spa")
    server.kill()
    expect(page.locator("#alarm")).to_contain_text("Nothing is being watched")
    settled(page, "sensor-server-gone")
    drop("while it was down.csv", 2)
    server.start()
    expect(page.locator("#alarm")).to_contain_text("3 alarms in while it was down.csv")
    expect(page.locator("#state")).to_have_text("Watching")
    expect(page.locator("#live .lead")).to_contain_text("Spectra: 4,")
    expect(page.locator("#alarm")).not_to_contain_text("Nothing is being watched")

    drop("first.csv", -2, into=other)
    page.get_by_label("to watch").fill(str(other))
    page.get_by_text("Start watching").click()
    expect(page.locator("#live .lead")).to_contain_text("Spectra: 1,")
    expect(page.locator("#alarm")).to_contain_text("Alarm on line 1. 3 alarms")
    page.get_by_text("See the readings").click()
    expect(page.locator("#live .lead")).to_contain_text("Spectra: 4,")
    page.get_by_role("button", name="Validation report").click()
    expect(page.locator("#report .lead")).to_contain_text("On new runs")
    settled(page, "sensor-earlier-watch")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#alarm")).to_be_hidden()
    other.rename(tmp_path / "unplugged")
    expect(page.locator("#alarm")).to_contain_text("The watch of line 2 is held up")


def test_the_sensor_page_asks_which_column_is_the_run(page, examples, tmp_path):
    table = pd.read_csv(examples / "simulated_extrusion.csv")
    runs = pd.factorize(table.pop("run"))[0] + 1
    pd.concat([pd.DataFrame({"Extrusion": runs, "Strand": table.index // 3}), table], axis=1).to_csv(
        path := tmp_path / "spectra.csv", index=False
    )
    page.goto("/sensor")
    page.get_by_label("A table of spectra").set_input_files(path)
    expect(page.locator("#runs")).to_contain_text("It could be Extrusion or Strand")
    assert not page.locator("#train").evaluate("form => form.checkValidity()")
    page.get_by_label("names the run").select_option("Extrusion")
    expect(page.locator("#roles").get_by_text("Extrusion")).to_be_hidden()
    settled(page, "sensor-runs")


def test_a_job_can_be_cancelled_and_leaves_other_pages_usable(page, laboratory):
    page.goto("/train")
    page.get_by_text("open 30 simulated batches").click()
    expect(page.locator("#count")).to_contain_text("30")
    # The default kind may finish before the click.
    page.locator("select[name=kind]").select_option("blend")
    page.get_by_role("button", name="Evaluate").click()
    page.get_by_text("Cancel").click()
    expect(page.locator("#outcome .notice")).to_contain_text("Cancelled")
    page.locator("select[name=kind]").select_option("default")
    page.get_by_text("Train and keep").click()
    page.locator("#job button:enabled").wait_for()
    page.goto("/predict")
    traces(page, "#prediction")
    page.goto("/train")
    expect(page.locator("#outcome")).to_contain_text("stirring_rpm")
    settled(page, "train")
    page.get_by_text("Predict with it").click()
    expect(page.get_by_label("stirring_rpm")).to_have_value(str(laboratory[0].stirring_rpm.iloc[-1]))
    page.goto("/design?model=1", wait_until="networkidle")
    page.get_by_label("stirring_rpm, from").fill("700")
    page.locator("#propose").click()
    expect(page.locator("#proposal")).to_contain_text("700")
    page.goto("/train")
    page.reload()
    page.get_by_text("Validation report").click()
    expect(page.locator("#outcome .lead")).to_contain_text("The model of 30 batches")
    page.locator("#models").get_by_text("Delete").click()
    expect(page.locator("#kept")).to_be_hidden()
    assert page.request.get("/api/models/1/inputs").status == 422
