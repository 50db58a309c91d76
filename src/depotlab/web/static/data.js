import { download } from "./api.js";
import { $, $$, attempt, roundDay } from "./dom.js";
import { choose, fill, restore, values } from "./forms.js";
import { asOptions, change, isMeasured, loadPage, measuredBatches, projectPath, savePage, state, withProject } from "./project.js";
import { isReading, onReading, readAgain } from "./reading.js";
import { showSheet } from "./sheet.js";
import { Panel } from "./view.js";

const WHOLE_BATCH = "all";
const curves = new Panel($("#curves"), { open: 1 });
const point = $("#point").elements;
const batchToChange = $("#relabel select");
const tabs = $$("#tabs button");
const address = new URLSearchParams(location.search);
/** "curves", or the table that is being edited. */
let tab = "curves";

const daysOf = (name) => (isMeasured(name) ? state.project.days[name] : []);
const hasTable = (name) => !["accelerated", "plasma"].includes(name) || state.project?.[name].length > 0;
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
  $("#sheet").hidden = tab === "curves";
  const drawn = tab === "curves" ? "release" : tab;
  $("#curves").hidden = ["recipes", "release"].includes(tab);
  const shown = [];
  if (!$("#sheet").hidden) shown.push(showSheet(tab, isAnotherProject));
  if (drawn === "release" && !state.project?.batches.length) curves.clear();
  else if (!$("#curves").hidden) shown.push(curves.show(`${projectPath()}/curves?table=${drawn}`));
  return Promise.all(shown);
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
  const each = daysOf(batchToChange.value).map((day) => [day, `Only day ${roundDay(day)}`]);
  fill($("#delete select"), [["", "Choose what"], [WHOLE_BATCH, "The whole batch"], ...each]);
  $("#delete select").value = "";
}

function listBatches(isAnotherProject) {
  const batches = state.project?.batches ?? [];
  const lastDay = (name) => daysOf(name).at(-1);
  const hadNone = !point.formulation.options.length;
  fill(point.formulation, batches.map((name) => [name, `${name} (${isMeasured(name) ? `to day ${roundDay(lastDay(name))}` : "no points"})`]));
  // The youngest study is the likeliest to get today's point.
  if (isAnotherProject || hadNone) choose(point.formulation, measuredBatches().toSorted((a, b) => lastDay(a) - lastDay(b))[0]);
  fill(batchToChange, asOptions(batches));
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
  const formulation = batchToChange.value;
  const time_days = what === WHOLE_BATCH ? undefined : Number(what);
  return change({ delete: { formulation, time_days } }, `Deleted ${what === WHOLE_BATCH ? "" : `day ${roundDay(time_days)} of `}${formulation}.`);
});
$("#relabel").onsubmit = attempt(async ({ target }) => {
  if (await change({ rename: values(target) }, "Renamed.")) target.elements.to.value = "";
});
for (const item of tabs) item.onclick = attempt(() => openTab(item.value));
$("#export-accelerated").onclick = attempt(() => download(`${projectPath()}/curves?table=accelerated&as=xlsx`));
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
    tab = saved?.tab ?? "curves";
    $("#point").reset();
  }
  listBatches(isAnother);
  if (project?.batches.includes(saved?.point?.formulation)) restore($("#point"), saved.point);
  $("#export").href = `/api/${projectPath()}/workbook`;
  $("#export-accelerated").hidden = !hasTable("accelerated");
  readAgain();
  await showTab(isAnother);
});
