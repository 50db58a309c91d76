// Bringing a file or pasted cells in: its questions, its preview, and saving it.
import { upload } from "./api.js";
import { choiceOf, onExplained, openColumns, showColumns } from "./columns.js";
import { $, attempt, button, element, labelled, numberInput, say, toast } from "./dom.js";
import { valueOf } from "./forms.js";
import { change, create, state } from "./project.js";
import { Panel } from "./view.js";

const WORDS = {
  ...{ s: "seconds", min: "minutes", h: "hours", d: "days", wk: "weeks", mo: "months" },
  ...{ first: "count from each batch’s first sample", all: "all of them", point: "1.5 is one and a half", comma: "1,5 is one and a half" },
  ...{ remaining: "the drug remaining", "per-sample": "each sample’s own", cumulative: "totals so far" },
  ...{ medium: "the release medium", plasma: "plasma levels" },
};
const wordsFor = (option, choice) => (option === "first_day" ? `the start is day ${choice}` : Object.hasOwn(WORDS, choice) ? WORDS[choice] : choice);
const preview = new Panel($("#preview"), { open: 4 });
/** The upload that is being looked at with the answers so far, and a name for a project made of it. */
let reading;
let source;
let listener;

export const isReading = () => Boolean(reading);

/** Call `action` when a reading begins or ends, and tell it whether one was saved. */
export const onReading = (action) => (listener = action);

export function stopReading(wasSaved = false) {
  reading = undefined;
  $("#paste").reset();
  preview.clear();
  listener(wasSaved);
}

export const readAgain = () => reading && read(reading);

/** Where a table can be read in two ways, ask, and read it again with the answer. */
function askAbout({ message, option, choices }) {
  if (!option) {
    openColumns(true);
    return false;
  }
  const settle = (answer, name = option) => read({ ...reading, [name]: answer });
  const explain = ({ header, meaning, words }) => button(words, () => settle({ ...reading.columns, [header]: meaning }));
  const choose = (choice) => button(wordsFor(option, choice), () => settle(choice));
  const buttons = option === "columns" ? choices.map(choiceOf).map(explain) : choices.map(choose);
  const [aside, unit] = message.match(/ \(--time-unit (\w+)\)/) ?? [""];
  if (unit) buttons.push(button(`${WORDS[unit]} elapsed`, () => settle(unit, "time_unit")));
  const typed = option === "start" ? element("input", { type: "datetime-local", required: true }) : numberInput({ required: true });
  const free = option === "start" || !choices.length ? [labelled(option === "start" ? "Or the study’s start" : "Your answer", typed), element("button", {}, "Go on")] : [];
  const form = Object.assign($("#question"), { hidden: false, onsubmit: attempt(() => settle(valueOf(typed))) });
  const words = [element("h2", {}, "One question"), element("p", {}, message.replace(aside, ""))];
  form.replaceChildren(...words, element("p", { className: "actions" }, ...buttons), ...free);
  $("#preview").hidden = true;
  $("button, input", form).focus();
  return true;
}

const hasAnswers = ({ upload: _, columns = {}, ...others }) => Object.keys(columns).length > 0 || Object.values(others).some(Boolean);
const withTable = (options) => ({ ...options, ...($("#into").value === "plasma" ? { concentrations: "plasma" } : { into: $("#into").value }) });

async function read(options) {
  reading = options;
  for (const id of ["question", "keep", "fresh", "clashes"]) $(`#${id}`).hidden = true;
  $("#preview").hidden = false;
  $("#again").hidden = !hasAnswers(options);
  listener(false);
  preview.clear();
  const columns = await showColumns(options);
  // Another file, or Discard, may have taken over meanwhile.
  if (reading !== options) return;
  reading = { ...options, columns };
  // Real batches must not learn from simulated ones, so an example takes no file.
  const project = state.project?.simulated ? null : state.project;
  const view = await preview.show("read", { ...withTable(reading), project: project?.id }, { onProblem: askAbout });
  if (!view) return;
  const { clashes } = view.extra;
  const isEmpty = project && !project.batches.length;
  say($("#clashes"), clashes.join(" "));
  Object.assign($("#keep"), { hidden: !project, className: "primary", textContent: `Add to ${project?.name}` });
  Object.assign($("#fresh"), { hidden: Boolean(isEmpty), className: project ? "" : "primary" });
  $(project ? "#keep" : "#fresh").focus({ preventScroll: true });
}

async function readFile(blob, name = blob?.name) {
  if (!blob) return;
  const key = await upload(blob, name);
  source = blob instanceof File ? name.replace(/\.\w+$/, "") : "My project";
  openColumns(false);
  await read({ upload: key });
}

async function keep(asNew) {
  const options = reading;
  reading = undefined;
  try {
    if (asNew) await create(source);
    await change({ read: withTable(options) }, `Saved in ${state.project.name}.`);
    stopReading(true);
  } catch (error) {
    await read(options);
    throw error;
  }
}

$("#file").onchange = attempt((event) => readFile(event.target.files[0]).finally(() => (event.target.value = "")));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    $("#drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length > 1) toast(`One file at a time: this is ${files[0].name}. Drop the next when it is saved.`);
    attempt(() => readFile(files[0]))();
  });
}
$("#paste").onsubmit = attempt((event) => readFile(new Blob([event.target.elements.cells.value]), "Pasted cells"));
// A paste is a whole table, and takes the place of whatever was in the box.
$("#paste").onpaste = ({ target }) => target.select();
$("#paste").oninput = ({ inputType }) => inputType === "insertFromPaste" && $("#paste").requestSubmit();
$("#into").onchange = attempt(readAgain);
$("#keep").onclick = attempt(() => reading && keep(false));
$("#fresh").onclick = attempt(() => reading && keep(true));
$("#again").onclick = () => read({ upload: reading.upload });
$("#discard").onclick = () => stopReading();
onExplained((answers) => read({ ...reading, ...answers }));
