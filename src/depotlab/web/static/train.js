import { get } from "./api.js";
import { $, attempt, button, element, toast } from "./dom.js";
import { fill, restore, reveal, unfoldFilled, values } from "./forms.js";
import { jobRunner } from "./job.js";
import { deleteModel, modelName } from "./models.js";
import { asOptions, loadPage, measuredBatches, savePage, state, withProject } from "./project.js";
import { Panel } from "./view.js";

const outcome = new Panel($("#outcome"));
const form = $("#training");
let models = [];
/** The number of the model whose report is on show. Without one, it is the evaluation of what the form holds. */
let shownModel;

const choices = () => ({ project: state.project?.id, ...values(form) });

function showResult() {
  if (models.some(({ id }) => id === shownModel)) return outcome.show(`models/${shownModel}/report`);
  return state.project ? outcome.show("evaluation", choices()) : outcome.clear();
}

function chooseResult(model) {
  shownModel = model;
  savePage({ ...values(form), shown_model: shownModel });
  return showResult();
}

async function listKept() {
  models = (await get("models")).filter((model) => model.kind !== "sensor");
  const uses = ({ id, gives_curves }) => [
    ...(gives_curves ? [element("a", { href: `/predict?model=${id}` }, "Predict with it"), " · "] : []),
    button("Validation report", attempt(() => chooseResult(id)), "link"),
    " · ",
    element("a", { href: `/api/models/${id}/file` }, "Download"),
    " · ",
    button("Delete", attempt(() => deleteModel(id, () => listKept().then(showResult))), "link"),
  ];
  $("#models").replaceChildren(...models.map((model) => element("p", {}, element("b", {}, modelName(model)), ...uses(model))));
  $("#kept").hidden = !models.length;
}

function count() {
  const all = measuredBatches().length;
  const leftOut = values(form).leave_out.length;
  $("#count").textContent = `Measured batches: ${leftOut ? `${all - leftOut} of ` : ""}${all}`;
}

const jobs = jobRunner(outcome, async (model, { evaluate, ...asked }) => {
  await listKept();
  if (JSON.stringify(asked) === JSON.stringify(choices())) return chooseResult(model);
  return toast(evaluate ? "The evaluation is finished. It shows with the batches and choices that it began with." : `Model no. ${model} is trained and kept.`);
});
form.oninput = () => {
  count();
  chooseResult(undefined);
};
form.onsubmit = attempt(({ submitter }) => {
  if (!state.project) return outcome.fail("There is no project yet. Add your batches on the Data page.");
  return jobs.start("train", { evaluate: submitter.value === "evaluate", ...choices() });
});
withProject(async (project) => {
  const [saved] = await Promise.all([loadPage(), listKept()]);
  fill($("[name=leave_out]"), asOptions(measuredBatches()));
  const isRecord = (name) => project.columns.some(({ key, role }) => key === name && role === "record");
  fill($("[name=ignore]"), Object.entries(project?.labels ?? {}).filter(([name]) => !isRecord(name)));
  restore(form, saved);
  unfoldFilled(form);
  reveal();
  count();
  shownModel = saved?.shown_model;
  await showResult();
}).then(jobs.resume);
