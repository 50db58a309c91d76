import { get } from "./api.js";
import { $, attempt, button, element } from "./dom.js";
import { fill, restore, reveal, unfoldFilled, values } from "./forms.js";
import { jobRunner } from "./job.js";
import { deleteModel, modelName } from "./models.js";
import { asOptions, loadPage, measuredBatches, savePage, state, withProject } from "./project.js";
import { Panel } from "./view.js";

const outcome = new Panel($("#outcome"));
const form = $("#training");

async function listKept() {
  const models = (await get("models")).filter((model) => model.kind !== "sensor");
  const uses = ({ id, gives_curves }) => [
    ...(gives_curves ? [element("a", { href: `/predict?model=${id}` }, "Predict with it"), " · "] : []),
    button("Validation report", attempt(() => outcome.show(`models/${id}/report`)), "link"),
    " · ",
    element("a", { href: `/api/models/${id}/file` }, "Download"),
    " · ",
    button("Delete", attempt(() => deleteModel(id, listKept)), "link"),
  ];
  $("#models").replaceChildren(...models.map((model) => element("p", {}, element("b", {}, modelName(model)), ...uses(model))));
  $("#kept").hidden = !models.length;
}

function count() {
  const all = measuredBatches().length;
  const leftOut = values(form).leave_out.length;
  $("#count").textContent = `Measured batches: ${leftOut ? `${all - leftOut} of ` : ""}${all}`;
}

const start = jobRunner(outcome, listKept);
form.oninput = () => {
  count();
  savePage(values(form));
};
form.onsubmit = attempt(({ submitter }) => {
  if (!state.project) return outcome.fail("There is no project yet. Add your batches on the Data page.");
  return start("train", { project: state.project.id, evaluate: submitter.value === "evaluate", ...values(form) });
});
withProject(async (project) => {
  const saved = await loadPage();
  fill($("[name=leave_out]"), asOptions(measuredBatches()));
  fill($("[name=ignore]"), Object.entries(project?.labels ?? {}));
  restore(form, saved);
  unfoldFilled(form);
  reveal();
  count();
});
attempt(listKept)();
