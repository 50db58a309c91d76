import { post, upload } from "./api.js";
import { $, $$, attempt, element } from "./dom.js";
import { fill, values } from "./forms.js";
import { jobRunner } from "./job.js";
import { Panel } from "./view.js";
import { chosenSensor, listSensors } from "./watch.js";

const ROLES = [["target", "To predict"], ["input", "Known in line"], ["", "Not used"]];
const report = new Panel($("#report"));
const source = $("#spectra");
const group = $("#train").elements.group;
let uploads = {};

const given = () => ({ ...uploads, ...values(source) });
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
  const hints = ["None seems to. Without runs to hold out, the errors may flatter.", "Whole runs are held out, so that the errors hold for a new run."];
  $("#runs").textContent = hints[likely.length] ?? `It could be ${likely.join(" or ")}. Whole runs are held out, so that the errors hold for a new run.`;
  hideRunsRole();
}

async function listColumns() {
  $("#train").hidden = true;
  report.clear();
  try {
    const columns = await post("sensor/columns", given());
    $("#count").textContent = `${columns.spectra} spectra. What is each column?`;
    $("#roles").replaceChildren(
      ...columns.numeric.toSorted((a, b) => columns.likely_targets.includes(b) - columns.likely_targets.includes(a)).map((name) => {
        const select = element("select");
        fill(select, ROLES);
        select.dataset.column = name;
        select.value = columns.likely_targets.includes(name) ? "target" : columns.likely_inputs.includes(name) ? "input" : "";
        return element("label", { className: "row" }, name, select);
      }),
    );
    Object.assign($("#joined"), { hidden: !columns.notes.length, textContent: columns.notes.join(" ") });
    listRuns(columns);
    $("#train").hidden = false;
  } catch (error) {
    report.fail(error.message);
  }
}

const start = jobRunner(report, listSensors);
source.onsubmit = attempt(() => {});
source.onchange = attempt(async ({ target }) => {
  if (target.files) uploads[target.name] = target.files.length ? await upload(target.files[0]) : undefined;
  if (target.name === "upload") source.elements.path.value = "";
  if (uploads.upload || given().path) await listColumns();
});
$("#example").onclick = attempt(async () => {
  source.reset();
  uploads = await post("uploads/example-spectra");
  await listColumns();
});
$("#train").onsubmit = attempt(({ target }) => {
  scrollTo(0, 0);
  return start("sensor/train", { ...given(), ...values(target), targets: withRole("target"), inputs: withRole("input") });
});
group.onchange = hideRunsRole;
$("#validation").onclick = attempt(async () => {
  await report.show(`models/${chosenSensor()}/report`);
  $("#report").scrollIntoView();
});
