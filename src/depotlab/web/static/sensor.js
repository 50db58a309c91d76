// The Sensor page's training. It belongs to no project, so what it holds is kept under none.
import { post, upload } from "./api.js";
import { $, $$, attempt, element, say } from "./dom.js";
import { choose, fill, restore, reveal, unfoldFilled, values } from "./forms.js";
import { jobRunner } from "./job.js";
import { deleteModel } from "./models.js";
import { loadPage, savePage } from "./project.js";
import { Panel } from "./view.js";
import { chosenSensor, openWatch, relistSensors, sensorName } from "./watch.js";

const ROLES = [["target", "To predict"], ["input", "Known in line"], ["", "Not used"]];
const report = new Panel($("#report"));
const source = $("#spectra");
const training = $("#train");
const group = training.elements.group;
/** As it is saved. `files` has each upload's key and name, and `roles` what the user said of each column. */
let held = { files: {}, roles: {} };

function hold(changes) {
  held = { ...held, ...changes };
  savePage(held);
}

const uploadKeys = () => Object.fromEntries(Object.entries(held.files).map(([field, { key }]) => [field, key]));
const given = () => ({ ...uploadKeys(), ...values(source) });
const withRole = (role) =>
  $$("#roles label:not([hidden]) select").filter((select) => select.value === role).map((select) => select.dataset.column);

/** The run's name is neither a result nor a process value. */
function hideRunsRole() {
  for (const select of $$("#roles select")) select.parentElement.hidden = select.dataset.column === group.value;
}

function listRuns({ all, likely_runs: likely }) {
  const others = all.filter((name) => !likely.includes(name));
  group.replaceChildren();
  fill(group, [["", likely.length > 1 ? "Choose one" : "Find it for me"], ...[...likely, ...others].map((name) => [name])]);
  group.required = likely.length > 1;
  if (likely.length === 1) group.value = likely[0];
  choose(group, held.group);
  const hints = ["None seems to. Without runs to hold out, the errors may flatter.", "Whole runs are held out, so that the errors hold for a new run."];
  $("#runs").textContent = hints[likely.length] ?? `It could be ${likely.join(" or ")}. Whole runs are held out, so that the errors hold for a new run.`;
  hideRunsRole();
}

function roleRow(name, { likely_targets, likely_inputs }) {
  const select = element("select", { onchange: () => hold({ roles: { ...held.roles, [name]: select.value } }) });
  fill(select, ROLES);
  select.dataset.column = name;
  if (!likely_targets.includes(name)) select.value = likely_inputs.includes(name) ? "input" : "";
  choose(select, held.roles[name]);
  return element("label", { className: "row" }, name, select);
}

async function listColumns() {
  training.hidden = true;
  if (!given().upload && !given().path) return;
  const columns = await post("sensor/columns", given());
  const isTarget = (name) => columns.likely_targets.includes(name);
  const targetsFirst = columns.numeric.toSorted((a, b) => isTarget(b) - isTarget(a));
  $("#count").textContent = `${columns.spectra} spectra. What is each column?`;
  $("#roles").replaceChildren(...targetsFirst.map((name) => roleRow(name, columns)));
  say($("#joined"), columns.notes.join(" "));
  listRuns(columns);
  training.hidden = false;
}

/** A browser forgets the files that were chosen in a form, and the workbench may still hold them. */
function nameFilesInUse() {
  const unseen = Object.entries(held.files).filter(([field]) => !source.elements[field].files.length);
  say($("#in-use"), unseen.length ? `Using ${unseen.map(([, { name }]) => name).join(" and ")}.` : "");
}

async function takeFiles(files) {
  hold({ files, source: values(source), shown_sensor: undefined });
  nameFilesInUse();
  showReport();
  await listColumns().catch((error) => report.fail(error.message));
}

/** Uploads go with a restart. What was said of their columns stays, for when they are chosen again. */
async function reopenFiles() {
  nameFilesInUse();
  try {
    await listColumns();
  } catch (error) {
    const names = Object.values(held.files).map(({ name }) => name);
    say($("#in-use"), names.length ? `To train again, choose ${names.join(" and ")} once more.` : error.message);
    held.files = {};
  }
}

/** The form may have moved on since, so a report says whose it is. */
function showReport() {
  const name = sensorName(held.shown_sensor);
  say($("#whose"), name ? `This is the report of ${name}.` : "");
  return name ? report.show(`models/${held.shown_sensor}/report`) : report.clear();
}

const jobs = jobRunner(report, async (sensor) => {
  hold({ shown_sensor: sensor });
  await relistSensors();
  await showReport();
});
source.onsubmit = attempt(() => {});
source.onchange = attempt(async ({ target }) => {
  const [file] = target.files ?? [];
  const chosen = file && { key: await upload(file), name: file.name };
  const files = { ...held.files, [target.name]: chosen };
  if (!chosen) delete files[target.name];
  // The spectra are a table or a folder, whichever was given last.
  if (target.name === "upload") source.elements.path.value = "";
  if (target.name === "path" && target.value) {
    source.elements.upload.value = "";
    delete files.upload;
  }
  await takeFiles(files);
});
$("#example").onclick = attempt(async () => {
  source.reset();
  const { upload: key } = await post("uploads/example-spectra");
  await takeFiles({ upload: { key, name: "a simulated extrusion" } });
});
training.onsubmit = attempt(() => {
  scrollTo(0, 0);
  say($("#whose"), "");
  return jobs.start("sensor/train", { ...given(), ...values(training), targets: withRole("target"), inputs: withRole("input") });
});
training.elements.splits.oninput = ({ target }) => hold({ splits: target.value });
group.onchange = () => {
  hold({ group: group.value });
  hideRunsRole();
};
$("#validation").onclick = attempt(async () => {
  hold({ shown_sensor: Number(chosenSensor()) });
  await showReport();
  $("#report").scrollIntoView();
});
$("#forget").onclick = attempt(() => deleteModel(chosenSensor(), () => relistSensors().then(showReport)));

attempt(async () => {
  held = { ...held, ...(await loadPage()) };
  restore(source, held.source);
  if (held.splits) training.elements.splits.value = held.splits;
  unfoldFilled(source);
  unfoldFilled(training);
  await openWatch(held.watch, (watch) => hold({ watch }));
  reveal();
  await Promise.all([showReport(), reopenFiles(), jobs.resume()]);
})();
