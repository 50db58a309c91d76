"""Recipes and points are edited directly, and an edit changes one value."""

import numpy as np
import pandas as pd
import pytest
from browsing import MARKUP, UNLABELLED, paste, saved, settled, traces, with_example, with_project
from playwright.sync_api import expect

import depotlab
from depotlab.projects import Store
from depotlab.projects.project import grades_in

LOTS = pd.DataFrame(
    {
        "formulation": ["A", "B"],
        "drug": "code 7",
        "smiles": "CC(=O)Oc1ccccc1C(=O)O",
        "polymer": ["RG 753 S", "RG 502 H"],
        "polymer_mw_kda": [33, 13],
        "drug_polymer_ratio": 0.4,
        "loading_pct": [21.3, 22.1],
    }
)


def cell(page, label):
    return page.get_by_label(label, exact=True)


def type_in(page, label, text):
    cell(page, label).first.fill(text)
    page.keyboard.press("Enter")
    settled(page)


def test_a_cell_changes_one_value_and_can_be_undone(page, server):
    with_project(page, server, "/data", LOTS)
    before = saved(server).recipes
    page.get_by_role("button", name="Recipes", exact=True).click()
    type_in(page, "Drug-to-polymer ratio (w/w) of A", "1:2")
    expect(page.locator("#toast")).to_contain_text("Drug loading (%) stays 21.3")
    expect(cell(page, "Drug-to-polymer ratio (w/w) of A")).to_have_value("0.5")
    expect(cell(page, "Drug-to-polymer ratio (w/w) of B")).to_be_focused()
    pd.testing.assert_frame_equal(saved(server).recipes, before.assign(drug_polymer_ratio=[0.5, 0.4]))
    assert page.evaluate(UNLABELLED) == []
    settled(page, "data-recipes")

    type_in(page, "Polymer weight (kDa) of B", "46000")
    expect(page.locator("#toast")).to_have_text("Polymer weight (kDa) is 46000, expected 1 to 500 kDa.")
    expect(cell(page, "Polymer weight (kDa) of B")).to_have_value("13")
    page.keyboard.press("ControlOrMeta+z")
    expect(cell(page, "Drug-to-polymer ratio (w/w) of A")).to_have_value("0.4")
    pd.testing.assert_frame_equal(saved(server).recipes, before)


def test_recipes_are_typed_into_an_empty_workbench_with_a_column_of_ones_own(page, server):
    page.goto("/data")
    page.get_by_text("Type recipes in").click()
    cell(page, "Batch of a new row").fill(MARKUP)
    type_in(page, "Polymer grade of a new row", "rg 503 h")
    expect(cell(page, f"Polymer weight (kDa) of {MARKUP}")).to_have_value("31")
    for header, value in (("Stirring (rpm)", "900"), ("Size (nm)", "800")):
        page.get_by_label("A new column’s header").fill(header)
        page.get_by_text("Add a column").click()
        type_in(page, f"{header} of {MARKUP}", value)
    expect(cell(page, f"Particle size (µm) of {MARKUP}")).to_have_value("0.8")
    assert saved(server).recipe(MARKUP)["Stirring (rpm)"] == 900


def test_points_are_searched_pasted_over_and_added_with_their_replicates(page, server):
    with_example(page, "/data")
    before = saved(server).release
    page.get_by_role("button", name="Points").click()
    page.get_by_label("Search the table").fill("ris-04")
    expect(page.locator("#rows")).to_have_text("Rows: 4, found among 35")
    cell(page, "Batch of RIS-04, day 7").focus()
    paste(page, "RIS-04\t7\t19,5\r\nris-04\t14\t40\r\nRIS-04\t14\t42\r\n")
    expect(page.locator("#rows")).to_have_text("Rows: 6, found among 37")
    after = saved(server).release
    assert after.tail(3).release_pct.tolist() == [19.5, 40, 42]
    assert after.tail(2).replicate.tolist() == ["1", "2"]
    pd.testing.assert_frame_equal(after.head(34)[list(before)], before.head(34))
    settled(page, "data-points")

    type_in(page, "Release (%) of RIS-04, day 14", "41")
    assert saved(server).release.tail(2).release_pct.tolist() == [41, 42]
    page.get_by_label("Delete the row of RIS-04, day 3").dblclick()
    settled(page)
    assert saved(server).experiment.only(["RIS-04"]).release.time_days.tolist() == [0.25, 1, 7, 14, 14]


def test_typing_and_deleting_go_on_rightly_while_earlier_saves_are_slow(page, server):
    with_example(page, "/data")
    page.get_by_role("button", name="Points").click()
    held = []
    page.route("**/changes", lambda route: route.continue_() if held else held.append(route))
    page.get_by_label("Delete the row of RIS-01, day 7").click()
    page.get_by_label("Delete the row of RIS-01, day 28").click()
    cell(page, "Release (%) of RIS-02, day 1").fill("12")
    cell(page, "Batch of a new row").focus()
    for day in (14, 21, 28):
        for text, key in (("RIS-04", "Tab"), (day, "Tab"), (2 * day, "Enter")):
            page.keyboard.type(str(text))
            page.keyboard.press(key)
    page.keyboard.type("RIS-0")
    held[0].continue_()
    settled(page)
    expect(cell(page, "Batch of a new row")).to_have_value("RIS-0")
    page.keyboard.press("Escape")
    project = saved(server)
    assert project.experiment.only(["RIS-01"]).release.time_days.tolist() == [0.25, 1, 3, 10, 14, 21, 35]
    assert project.experiment.only(["RIS-02"]).release.release_pct.tolist()[1] == 12
    assert (project.experiment.only(["RIS-04"]).release.release_pct.tolist()[4:], len(project.batches)) == (
        [28, 42, 56],
        6,
    )

    page.get_by_role("button", name="Recipes", exact=True).click()
    page.get_by_label("A new column’s header").fill("Mw (Da)")
    page.get_by_text("Add a column").click()
    page.keyboard.type("24000\n38000\n44000\n", delay=40)
    settled(page)
    assert saved(server).recipes.polymer_mw_kda.tolist()[:4] == [24, 38, 44, 31]
    assert saved(server).recipes.columns.equals(project.recipes.columns)


def test_a_cell_that_is_left_for_another_page_is_saved_before_that_opens(page):
    with_example(page, "/data")
    page.get_by_role("button", name="Recipes", exact=True).click()
    held = []
    page.route("**/changes", lambda route: held.append(route))
    cell(page, "Polymer weight (kDa) of RIS-04").fill("33")
    page.get_by_text("Next: predict").click()
    page.wait_for_timeout(500)
    assert page.url.endswith("/data")
    held[0].continue_()
    expect(page.locator("[data-input=polymer_mw_kda]")).to_have_value("33")


def test_correcting_a_recipe_erases_nothing_else(page, server):
    with_project(page, server, "/predict", LOTS)
    before = saved(server).recipe("A")
    page.get_by_label("Start from").select_option("A")
    settled(page)
    page.get_by_label("Drug-to-polymer ratio").fill("0.5")
    page.get_by_label("Polymer weight").fill("70")
    page.get_by_label("Drug", exact=True).fill("code 8")
    page.get_by_text("Correct the recipe of A").click()
    expect(page.locator("#toast")).to_contain_text("Drug loading (%) stays 21.3")
    assert saved(server).recipe("A") == {**before, "drug_polymer_ratio": 0.5, "polymer_mw_kda": 70, "drug": "code 8"}


def test_a_grade_in_the_laboratorys_spelling_brings_its_own_figures(page, server):
    with_project(page, server, "/predict", LOTS)
    expect(page.get_by_label("Polymer grade")).to_have_value("RG 502 H")
    page.get_by_label("Polymer grade").select_option("RG 753 S")
    expect(page.get_by_label("Polymer weight")).to_have_value("33")
    page.get_by_text("Save as a batch").click()
    expect(page.get_by_label("Start from")).to_have_value("Recipe 1")
    figures = ["polymer", "polymer_mw_kda", "lactide_pct", "end_cap"]
    assert saved(server).figures.iloc[-1][list(figures)].tolist() == ["RG 753 S", 33, 75, "ester"]


def test_a_trained_model_has_one_grade_field_and_designs_with_every_ticked_grade(page, server, examples, tmp_path):
    recipes, release = (pd.read_csv(examples / f"simulated_round3_{name}.csv") for name in ("recipes", "release"))
    content = depotlab.train(recipes, release).save(tmp_path / "model.zip").read_bytes()
    Store(server.projects).add_model("Ours", "default", content)
    with_project(page, server, "/predict?model=1", recipes, release)
    expect(page.get_by_label("Polymer grade")).to_have_count(1)
    for grade, weight_kda, lactide_pct in (("RG 504 H", "46", "50"), ("Resomer RG 756 S", "95.5", "75")):
        page.get_by_label("Polymer grade").select_option(grade)
        expect(page.get_by_label("Polymer weight")).to_have_value(weight_kda)
        expect(page.get_by_label("Lactide")).to_have_value(lactide_pct)

    page.goto("/design?model=1")
    settled(page)
    page.locator("#propose").click()
    expect(page.locator("#keep")).to_be_visible()
    project = saved(server)
    assert len(grades_in(project.recipes)) > 1
    assert sorted(project.briefs["My brief"]["vary"]["polymer"]) == grades_in(project.recipes)

    page.evaluate("sessionStorage.clear()")
    page.goto("/design")
    expect(page.locator("#keep")).to_be_visible()
    expect(page.locator("[name=model]")).to_have_value("1")


def test_a_name_in_another_letter_case_is_the_saved_batch_and_two_are_merged(page, server, recipes, measured):
    with_project(page, server, "/data", recipes, measured)
    page.get_by_label("Or paste cells").focus()
    paste(page, "Day\tris-05 (%)\tLot 5 (%)\n1\t8\t9\n3\t12\t\n7\t\t20")
    expect(page.locator("#clashes")).to_contain_text("ris-05 as RIS-05")
    page.locator("#keep").click()
    page.get_by_text("Rename, merge or delete a batch").click()
    page.get_by_label("Batch to change").select_option("Lot 5")
    page.get_by_label("Its new name").fill("ris-05")
    page.get_by_role("button", name="Rename the batch").click()
    expect(page.locator("#asking")).to_contain_text("differ in day 1")
    settled(page, "data-merge")
    page.get_by_text("Merge, with those of RIS-05").click()
    expect(page.locator("#toast")).to_contain_text("Renamed")
    project = saved(server)
    assert (len(project.batches), sorted(project.experiment.only(["RIS-05"]).release.release_pct)) == (6, [8, 12, 20])


def test_a_typed_value_asks_before_it_replaces_replicates(page, server):
    with_example(page, "/data")

    def add(values, answer=None):
        page.locator("#point [name=time_days]").fill("14")
        page.get_by_label("Released (%)").fill(values)
        page.get_by_text("Add the point").click()
        if answer:
            expect(page.locator("#asking")).to_contain_text("Day 14 of RIS-04 already has 40%, 41%, 42.5%")
            page.locator("#asking").get_by_role("button", name=answer).click()
        settled(page)
        return saved(server).release.query("formulation == 'RIS-04' and time_days == 14").release_pct.tolist()

    assert add("40 41 42,5") == add("43", "Cancel") == [40, 41, 42.5]
    assert add("43", "Add as replicates") == [40, 41, 42.5, 43]
    assert add("44", "Replace") == [44]


def test_discarded_cells_do_not_come_back(page):
    page.goto("/data")
    for name in ("Old", "New"):
        page.get_by_label("Or paste cells").focus()
        paste(page, f"Day\t{name} (%)\n1\t8\n7\t30\n")
        expect(page.locator("#preview td").first).to_have_text(name)
        expect(page.locator("#preview .lead")).to_contain_text("1 curve with 2 points")
        page.get_by_text("Discard").click()


@pytest.fixture
def thousand():
    rng, days = np.random.default_rng(0), np.array([1, 3, 7, 14, 21, 28, 42, 56])
    names, weights_kda = [f"S{number:04}" for number in range(1_000)], rng.uniform(10, 80, 1_000).round()
    recipes = pd.DataFrame({"formulation": names, "drug": "risperidone", "polymer_mw_kda": weights_kda})
    release_pct = 5 - 92 * np.expm1(-((days / (3 * weights_kda[:, None] ** 0.5)) ** 2))
    points = {"formulation": np.repeat(names, len(days)), "time_days": np.tile(days, 1_000)}
    return recipes, pd.DataFrame({**points, "release_pct": release_pct.ravel().round(1)})


def test_a_thousand_batches_are_all_within_reach_and_what_is_cut_says_so(page, server, thousand):
    with_project(page, server, "/data", *thousand)
    drawn_points = sum(day is not None for trace in traces(page, "#curves").values() for day in trace["x"])
    assert drawn_points == 8_000
    fold = page.locator("#curves .fold").first
    expect(fold).to_contain_text("the first 100 of 1,000 rows")
    settled(page, "data-thousand")
    fold.get_by_text("Show them all").click()
    expect(fold.locator("tbody tr")).to_have_count(1_000)

    page.get_by_role("button", name="Points").click()
    expect(page.locator("#rows")).to_have_text("Rows 1 to 100 of 8,000")
    # The block runs past the end of the page.
    cell(page, "Release (%) of S0012, day 14").focus()
    paste(page, "51\n52\n53")
    expect(page.locator("#toast")).to_contain_text("Saved 3 cells")
    release = saved(server).release
    assert (len(release), release.release_pct[99:102].tolist()) == (8_000, [51, 52, 53])
    page.get_by_text("Last", exact=True).click()
    expect(cell(page, "Day of S0999, day 56")).to_be_visible()

    page.goto("/predict")
    page.get_by_label("Start from").select_option("S0999")
    expect(page.locator("#prediction .headlines")).to_contain_text("own points")
    settled(page, "predict-thousand")


def test_a_double_click_does_a_thing_once(page, server):
    for example in ("risperidone", "risperidone", "laboratory"):
        page.request.post("/api/projects", data={"name": example, "example": example})
    page.goto("/train")
    page.get_by_text("Train and keep").dblclick(delay=60)
    expect(page.locator("#kept")).to_be_visible()
    settled(page)
    assert len(Store(server.projects).models()) == 1

    page.goto("/project")
    settled(page)
    page.get_by_text("Delete this project").dblclick(delay=150)
    settled(page)
    assert [is_deleted for *_, is_deleted in Store(server.projects).projects()] == [False, False, True]

    page.goto("/data")
    page.get_by_text("Rename, merge or delete a batch").click()
    page.get_by_label("Or delete").select_option(label="Only day 7")
    page.locator("#delete button").dblclick(delay=150)
    settled(page)
    page.keyboard.press("Enter")
    settled(page)
    assert len(saved(server, 2).release) == 34


def test_a_reload_asks_first_only_while_a_value_is_unsaved(page, server):
    with_example(page, "/data")
    page.locator("#tabs").get_by_text("Points").click()
    cell = page.locator("#sheet tbody tr").first.locator("input").nth(2)
    cell.click()
    cell.fill("3.3")
    page.evaluate("location.reload()")
    settled(page)
    assert len(page.context.times_held_back) == 1

    held = []
    page.route("**/changes", lambda route: held.append(route))
    cell.press("Enter")
    page.wait_for_timeout(200)
    page.evaluate("location.reload()")
    assert len(page.context.times_held_back) == 2
    held[0].continue_()
    settled(page)
    page.reload()
    expect(cell).to_have_value("3.3")
    assert len(page.context.times_held_back) == 2


@pytest.mark.parametrize("held_ms", [0, 400])
def test_a_link_does_not_leave_a_refused_cell_unsaid(page, held_ms):
    with_example(page, "/data")
    page.locator("#tabs").get_by_text("Recipes").click()
    page.get_by_label("Encapsulation (%) of RIS-01").fill("691")
    page.get_by_text("Next: predict").click(delay=held_ms)
    expect(page.locator("#toast")).to_contain_text("691")
    settled(page)
    assert page.url.endswith("/data")
    page.get_by_text("Next: predict").click()
    page.wait_for_url("**/predict")


def test_a_cell_that_got_no_answer_is_marked_and_can_be_sent_again(page, server):
    with_example(page, "/data")
    page.locator("#tabs").get_by_text("Recipes").click()
    cell = page.get_by_label("Encapsulation (%) of RIS-01")
    cell.fill("77")
    server.kill()
    cell.press("Enter")
    expect(cell).to_have_attribute("aria-invalid", "true")
    server.start()
    cell.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert saved(server).recipes.encapsulation_pct[0] == 77


def test_a_point_that_is_typed_and_not_added_outlives_a_reload(page):
    with_example(page, "/data")
    page.locator("#point [name=formulation]").select_option("RIS-02")
    page.locator("#point [name=time_days]").fill("56")
    page.locator("#point [name=release_pct]").fill("97 98")
    page.reload()
    expect(page.locator("#point [name=release_pct]")).to_have_value("97 98")
    expect(page.locator("#point [name=formulation]")).to_have_value("RIS-02")
    page.get_by_text("Add the point").click()
    expect(page.locator("#toast")).to_contain_text("Saved day 56 of RIS-02")
    expect(page.locator("#point [name=release_pct]")).to_have_value("")
    page.reload()
    settled(page)
    expect(page.locator("#point [name=release_pct]")).to_have_value("")
