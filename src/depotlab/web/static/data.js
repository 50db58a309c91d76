import { $, $$, attempt, element, roundDay, say } from "./dom.js";
import { choose, fill, restore, values } from "./forms.js";
import { allBatches, asOptions, change, curves, loadPage, namesOf, projectPath, realTimeCurves, savePage, state, withProject } from "./project.js";
import { isReading, onReading, readAgain } from "./reading.js";
import { showSheet } from "./sheet.js";
import { Panel } from "./view.js";

const WHOLE_BATCH = "all";
const overview = new Panel($("#curves"), { open: 1 });
const point = $("#point").elements;
const batchToChange = $("#relabel select");
const tabs = $$("#tabs button");
const address = new URLSearchParams(location.search);
/** "curves", "columns", or the table that is being edited. */
let tab = "curves";

const hasTable = (name) => !["accelerated", "plasma", "columns"].includes(name) || state.project?.[name].length > 0;
const isFilled = () => ["batches", "accelerated", "plasma"].some((name) => state.project?.[name].length > 0);

/** One of three things fills the page: a file being read, the project, or the welcome. */
function arrange() {
  $("#page").hidden = false;
  $("#page").classList.toggle("welcome", !isReading() && !isFilled() && tab === "curves");
  $("#incoming").hidden = !isReading();
  $("#saved").hidden = $("#onward").hidden = isReading();
}

function showTab(isAnotherProject = false) {
  if (!hasTable(tab)) tab = "curves";
  for (const item of tabs) Object.assign(item, { hidden: !hasTable(item.value), ariaPressed: String(item.value === tab) });
  arrange();
  $("#sheet").hidden = ["curves", "columns"].includes(tab);
  $("#described").hidden = tab !== "columns";
  $("#curves").hidden = ["recipes", "release", "columns"].includes(tab);
  const shown = [];
  if (!$("#sheet").hidden) shown.push(showSheet(tab, isAnotherProject));
  if (tab === "curves" && !allBatches().length) overview.clear();
  else if (!$("#curves").hidden) shown.push(overview.show(`${projectPath()}/curves${tab === "curves" ? "" : `?table=${tab}`}`));
  return Promise.all(shown);
}

function columnRow({ key, label, header, unit, kind, role, roles }) {
  const list = element("select", { ariaLabel: `Role of ${label}`, disabled: roles.length < 2 });
  fill(list, asOptions(roles));
  list.value = role;
  list.onchange = attempt(() => change({ roles: { [key]: list.value } }, `Saved the role of ${label}: ${list.value}.`).finally(listColumns));
  return element("tr", {}, ...[header === key ? label : header, label, unit, kind, list].map((content) => element("td", {}, content)));
}

function listColumns() {
  const focused = document.activeElement.closest("#described tr")?.sectionRowIndex;
  $("#described tbody").replaceChildren(...(state.project?.columns ?? []).map(columnRow));
  $$("#described select")[focused]?.focus();
}

/** A point that is typed and not yet added is kept with the page. */
const keepPage = () => savePage({ tab, point: point.release_pct.value ? values($("#point")) : undefined });

function openTab(name) {
  tab = name;
  keepPage();
  return showTab();
}

/** Nothing is chosen at first, so that a second press deletes nothing more. */
function listDays() {
  const own = curves().filter(({ batch }) => batch === batchToChange.value);
  const parts = own.flatMap(({ name, batch, days }) => {
    const isNamed = name !== batch;
    const each = days.map((day) => [JSON.stringify([name, day]), `Only day ${roundDay(day)}${isNamed ? ` of ${name}` : ""}`]);
    return isNamed ? [[JSON.stringify([name]), `Only the curve ${name}`], ...each] : each;
  });
  fill($("#delete select"), [["", "Choose what"], [WHOLE_BATCH, "The whole batch"], ...parts]);
  $("#delete select").value = "";
}

/** Each curve can take a point, and so can each batch that has none in real time. */
function listBatches(isAnotherProject) {
  const sampled = new Set(realTimeCurves().map(({ batch }) => batch));
  const unsampled = allBatches().filter((name) => !sampled.has(name));
  const hadNone = !point.formulation.options.length;
  const options = curves().map(({ name, days }) => [name, `${name} (to day ${roundDay(days.at(-1))})`]);
  fill(point.formulation, [...options, ...unsampled.map((name) => [name, `${name} (no points)`])]);
  // The youngest study is the likeliest to get today's point.
  if (isAnotherProject || hadNone) choose(point.formulation, realTimeCurves().toSorted((a, b) => a.days.at(-1) - b.days.at(-1))[0]?.name);
  fill(batchToChange, asOptions(allBatches()));
  listDays();
}

$("#point").onsubmit = attempt(async ({ target }) => {
  const typed = values(target);
  if (!(await change({ point: { ...typed, existing: "ask" } }, `Saved day ${typed.time_days} of ${typed.formulation}.`))) return;
  point.release_pct.value = "";
  keepPage();
  point.formulation.focus();
});
$("#point").oninput = keepPage;
batchToChange.onchange = listDays;
$("#delete").onsubmit = attempt(({ target }) => {
  const { what } = values(target);
  const [formulation, time_days] = what === WHOLE_BATCH ? [batchToChange.value] : JSON.parse(what);
  return change({ delete: { formulation, time_days } }, `Deleted ${time_days === undefined ? "" : `day ${roundDay(time_days)} of `}${formulation}.`);
});
$("#relabel").onsubmit = attempt(async ({ target }) => {
  if (await change({ rename: values(target) }, "Renamed.")) target.elements.to.value = "";
});
for (const item of tabs) item.onclick = attempt(() => openTab(item.value));
$("#type").onclick = attempt(() => openTab("recipes"));
choose($("#into"), address.get("into") ?? undefined);
onReading((wasSaved) => {
  arrange();
  if (!wasSaved) return;
  $("#into").value = "release";
  // A page that sent the user here for its data.
  const sender = address.get("then");
  if (/^[a-z]+$/.test(sender ?? "")) location.assign(`/${sender}`);
});

withProject(async (project, isAnother) => {
  const saved = isAnother ? await loadPage() : undefined;
  if (isAnother) {
    tab = address.get("tab") === "columns" ? "columns" : (saved?.tab ?? "curves");
    $("#point").reset();
  }
  listBatches(isAnother);
  if ([...allBatches(), ...namesOf(curves())].includes(saved?.point?.formulation)) restore($("#point"), saved.point);
  $("#export").href = `/api/${projectPath()}/workbook`;
  listColumns();
  say($("#cautions"), project?.cautions.join(" ") ?? "");
  readAgain();
  await showTab(isAnother);
});
