// The page holds only what was moved. The workbench works out the recipe that follows from it.
import { get, post } from "./api.js";
import { $, $$, attempt, button, element, labelled, latestOnly, numberInput } from "./dom.js";
import { choose, fill, follow, reveal, setValue, valueOf } from "./forms.js";
import { availableModel, modelInAddress, modelOptions } from "./models.js";
import { asOptions, change, loadPage, measuredBatches, projectPath, savePage, state, withProject } from "./project.js";
import { Panel } from "./view.js";

const MAX_PINNED = 5;
const SLIDER_STEPS = 200;
const EXPLAIN_AFTER_MS = 350;
const form = $("#recipe");
const models = $("[name=model]");
const batches = $("#batches");
const prediction = new Panel($("#prediction"));
const explanation = new Panel($("#explanation"), { brief: true });
/** What is saved of the page. `edits` are [input, value], in the order in which they were made. */
let page;
/** The recipe on show, and the control that the user is working in, which is not written to. */
let recipe = {};
let editing;
let explainTimer;
let isSaving = false;

const freshPage = () => ({ trial: { edits: [] }, pinned: [], leave_out: [], when: 14 });
const trials = () => ({ project: state.project?.id, model: page.model, trial: page.trial, pinned: page.pinned });
const recipeControls = () => $$("[data-input]", form);

/** A number with a slider over the range that has been seen, on a log scale where that is wide. */
function slider({ name, label, low, high }, index) {
  const isWide = low > 0 && high / low > 8;
  const [there, back] = isWide ? [Math.log, Math.exp] : [Number, Number];
  const span = there(high) - there(low);
  const typed = numberInput({ id: `input-${index}`, placeholder: "?" });
  const moved = element("input", { type: "range", min: 0, max: SLIDER_STEPS, tabIndex: -1, ariaHidden: "true", typed });
  moved.oninput = () => (typed.value = Number(back(there(low) + (span * moved.value) / SLIDER_STEPS).toPrecision(high / low > 3 ? 2 : 3)));
  typed.oninput = () => (moved.value = (SLIDER_STEPS * (there(Number(typed.value)) - there(low))) / span);
  typed.dataset.input = name;
  return element("div", { className: "slider" }, element("label", { htmlFor: typed.id }, label), moved, typed);
}

function choice({ name, label, choices }) {
  const select = element("select");
  select.dataset.input = name;
  fill(select, [...asOptions(choices), ["", "Not known"]]);
  return labelled(label, select);
}

async function buildInputs() {
  const { inputs, polymers, takes_drug } = await get(`models/${page.model}/inputs?project=${state.project?.id ?? 0}`);
  const conditions = $$("#conditions input").map((input) => input.dataset.input);
  const own = inputs.filter(({ name }) => !conditions.includes(name));
  $("#inputs").replaceChildren(...own.map((item, index) => (item.choices ? choice(item) : slider(item, index))));
  for (const field of $$("[data-of-drug]")) field.hidden = !takes_drug;
  fill($("#grade select"), [["", "Your own figures"], ...asOptions(Object.values(polymers))]);
  $("#grade").hidden = !Object.keys(polymers).length;
}

const showRecipe = latestOnly(async () => {
  const asked = JSON.stringify(trials());
  const answer = await post("trial", trials());
  if (asked !== JSON.stringify(trials())) return;
  recipe = answer;
  for (const control of recipeControls().filter((item) => item !== editing)) {
    setValue(control, recipe[control.dataset.input]);
    control.oninput?.();
  }
  const { start, edits } = page.trial;
  $("#save").hidden = recipe.formulation === start;
  $("#revert").hidden = !edits.length;
  Object.assign($("#correct"), { hidden: !start || !edits.length, textContent: `Correct the recipe of ${start}` });
});

async function showPrediction() {
  clearTimeout(explainTimer);
  const body = structuredClone({ ...trials(), leave_out: page.leave_out });
  $("#explanation").ariaBusy = "true";
  const onProblem = () => explanation.fail("There is no prediction to explain.", "notice");
  const view = await prediction.show("predict", { ...body, until_days: page.until_days }, { onProblem });
  $("#pin").disabled = $("#prediction").classList.contains("stale");
  if (!view) return;
  // The axis then stays, so that a curve that moves is seen to move.
  if (document.activeElement !== $("#until")) $("#until").value = page.until_days = view.extra.until_days;
  // The explanation takes longer, so it waits until the inputs rest.
  explainTimer = setTimeout(() => explanation.show("explain", { ...body, times_days: [page.when ?? 14] }), EXPLAIN_AFTER_MS);
}

function showPinned() {
  const chip = (trial) => {
    const remove = attempt(() => {
      page.pinned = page.pinned.filter((other) => other !== trial);
      showPinned();
      return update();
    });
    return Object.assign(button(`${trial.name} ×`, remove, "chip"), { ariaLabel: `Remove ${trial.name}` });
  };
  $("#pinned").replaceChildren(...page.pinned.map(chip));
}

/** `control` is the one that was just edited, if one was. */
function update(control) {
  editing = control;
  savePage(page);
  // A number seldom moves another field, so its curve need not share the workbench with that question.
  return control?.type === "number" ? showPrediction().then(showRecipe) : Promise.all([showPrediction(), showRecipe()]);
}

function startFrom(batch) {
  page.trial = { start: batch || undefined, edits: [] };
  page.until_days = undefined;
  form.elements.start.value = batch ?? "";
  return update();
}

function edited(control) {
  const name = control.dataset.input;
  const value = valueOf(control) ?? null;
  if (name === "formulation") page.trial.name = value;
  else page.trial.edits = [...page.trial.edits.filter(([other]) => other !== name), [name, value]];
  return update(control);
}

follow([form], attempt(({ target }) => (target.name === "start" ? startFrom(target.value) : edited(target.typed ?? target))));
follow(
  [$("#evidence"), $("#when"), $("#until")],
  attempt(async () => {
    const isAnotherModel = models.value !== page.model;
    Object.assign(page, { model: models.value, leave_out: batches.value, when: valueOf($("#when")), until_days: valueOf($("#until")) });
    if (isAnotherModel) await buildInputs();
    await update();
  }),
);
$("#pin").onclick = attempt(async () => {
  // An edit that is made while the name is asked for is not part of what is kept.
  const asked = structuredClone(trials());
  const { formulation } = await post("trial", asked);
  const others = page.pinned.filter(({ name }) => name !== formulation);
  page.pinned = [...others, { ...asked.trial, name: formulation }].slice(-MAX_PINNED);
  page.trial = { ...page.trial, name: undefined };
  showPinned();
  await update();
});
$("#revert").onclick = attempt(() => startFrom(page.trial.start));
$("#save").onclick = attempt(async () => {
  await showRecipe();
  const { formulation } = recipe;
  await saveThenStartFrom(formulation, { save_trial: trials() }, `Saved the recipe of ${formulation}.`);
});
$("#correct").onclick = attempt(() => {
  const { start } = page.trial;
  return saveThenStartFrom(start, { correct_from_trial: trials() }, `Corrected the recipe of ${start}.`);
});

/** Meanwhile, the saved change is not shown under the edits that it has taken in. */
async function saveThenStartFrom(batch, what, message) {
  isSaving = true;
  try {
    await change(structuredClone(what), message);
    page.trial = { start: batch, edits: [] };
  } finally {
    isSaving = false;
    await showProject();
  }
}

async function showProject() {
  const known = state.project?.batches ?? [];
  const isThere = ({ start }) => !start || known.includes(start);
  // A batch may have been deleted or renamed, or its saving undone.
  if (!isThere(page.trial)) page.trial = { edits: [] };
  page.pinned = page.pinned.filter(isThere);
  fill(form.elements.start, [["", "A new recipe"], ...asOptions(known)]);
  form.elements.start.value = page.trial.start ?? "";
  fill(batches, asOptions(measuredBatches()));
  batches.value = page.leave_out;
  $("#no-batches").hidden = measuredBatches().length > 0;
  choose(models, page.model);
  setValue($("#when"), page.when);
  showPinned();
  await buildInputs();
  reveal();
  await update();
}

withProject(async (_, isAnother) => {
  if (isAnother) {
    const [saved, options, usual] = await Promise.all([loadPage(), modelOptions(), get(`${projectPath()}/usual-model`)]);
    page = { ...freshPage(), ...saved };
    page.model = availableModel(modelInAddress() ?? page.model, options, usual);
    fill(models, options);
  }
  if (!isSaving) await showProject();
});
