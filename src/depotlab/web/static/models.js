// The shipped models, and those kept in the file of projects.
import { get, post } from "./api.js";
import { toast } from "./dom.js";

export const modelName = (model) => `${model.name}, no. ${model.id}${["default", "sensor"].includes(model.kind) ? "" : ` (${model.kind})`}`;

/** Those that give curves in days, as a list's options. */
export async function modelOptions() {
  const own = (await get("models")).filter((model) => model.gives_curves).map((model) => [String(model.id), modelName(model)]);
  return [["default", "Small molecules in PLGA"], ["protein", "Proteins in PLGA"], ...own];
}

/** The model that the address names. It is taken once, so that a reload keeps a later choice. */
export function modelInAddress() {
  const model = new URLSearchParams(location.search).get("model") ?? undefined;
  if (model) history.replaceState(null, "", location.pathname);
  return model;
}

/** A saved choice of model, or else `usual`, with a word if the saved one has been deleted. */
export function availableModel(saved, options, usual) {
  if (options.some(([value]) => value === saved)) return saved;
  if (saved) toast(`Model no. ${saved} has been deleted, so depotlab’s own is chosen.`, { bad: true });
  return usual;
}

/** Delete a stored model, with a way back. `relist` shows the models that are left. */
export async function deleteModel(id, relist) {
  const set = (deleted) => post(`models/${id}/deleted/${deleted}`, undefined, "PUT").then(relist);
  await set(true);
  toast(`Deleted no. ${id}.`, { undo: () => set(false).then(() => toast(`No. ${id} is back.`)) });
}
