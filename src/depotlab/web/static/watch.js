// The Sensor page's watch: its form, its state and its readings.
import { changeWatch, folderName, refresh, settingsOf, withWatch } from "./alarms.js";
import { get } from "./api.js";
import { $, $$, attempt, element, numberInput } from "./dom.js";
import { choose, fill, valueOf, values } from "./forms.js";
import { modelName } from "./models.js";
import { Panel } from "./view.js";

const form = $("#watch");
const live = new Panel($("#live"), { open: 0 });
let [sensors, shown, shownRevision, isLoading] = [[], undefined, undefined, false];
// Without a choice, the page follows the watch that was started last.
let chosen = Number(new URLSearchParams(location.search).get("watch"));
/** What the form holds while that is not yet a watch, and who is told of it. */
let draft;
let onDraft;

export const chosenSensor = () => form.elements.model.value;
const sensorNumbered = (id) => sensors.find((sensor) => sensor.id === Number(id));
export const sensorName = (id) => sensorNumbered(id) && modelName(sensorNumbered(id));

function typedLimits() {
  const ends = (row) => $$("input", row).map((input) => valueOf(input) ?? null);
  return Object.fromEntries($$("#limits .row").map((row) => [row.targetName, ends(row)]));
}

function listLimits(limits = typedLimits()) {
  $("#file").href = `/api/models/${chosenSensor()}/file`;
  const end = (name, word, at) => numberInput({ ariaLabel: `${name}, ${word}`, value: limits[name]?.[at] ?? "" });
  const row = (name) => element("div", { className: "row", targetName: name }, element("span", {}, name), end(name, "below", 0), end(name, "above", 1));
  $("#limits").replaceChildren(...(sensorNumbered(chosenSensor())?.targets ?? []).map(row));
}

/** The newest sensor is chosen. */
async function listSensors() {
  sensors = (await get("models")).filter((model) => model.kind === "sensor");
  form.elements.model.replaceChildren();
  fill(form.elements.model, sensors.map((sensor) => [sensor.id, modelName(sensor)]));
  form.hidden = !sensors.length;
  listLimits();
}

function fillForm({ model, path = "", process, log = "", limits }) {
  choose(form.elements.model, model);
  form.elements.path.value = path;
  form.elements.process.value = process ?? "";
  form.elements.log.value = log;
  listLimits(limits);
}

function describe(watch, status) {
  const isLatest = watch === status.watches[0];
  const isRunning = isLatest && status.running;
  const state = status.silent ? "No answer from the workbench" : !isRunning ? "Stopped" : status.problem ? "Held up" : "Watching";
  $("#state").textContent = state;
  $("#state").className = state === "Watching" ? "good" : "";
  $("#stop").hidden = status.silent || !isRunning;
  $("#resume").hidden = status.silent || isRunning;
  const sensor = sensorNumbered(watch.model);
  const lines = {
    "Spectra from": watch.path,
    Sensor: sensor ? modelName(sensor) : `No. ${watch.model}, deleted`,
    Limits: watch.limits_text,
    "Process readings": watch.process,
    Log: watch.log,
  };
  const items = Object.entries(lines).flatMap(([term, text]) => (text ? [element("dt", {}, term), element("dd", {}, text)] : []));
  const list = element("dl", { id: "settings" }, ...items);
  // Text that is replaced loses its selection, and a path is there to be copied.
  if (!list.isEqualNode($("#settings"))) $("#settings").replaceWith(list);
  const held = Object.entries(status.waiting).map(([file, why]) => `${file}: ${why}`);
  const more = held.length > 3 ? `; and ${held.length - 3} more` : "";
  const waiting = held.length ? [`Waiting with ${held.slice(0, 3).join("; ")}${more}.`] : [];
  const news = isLatest ? [...waiting, ...status.notes].join(" ") : "";
  if ($("#waiting").textContent !== news) $("#waiting").textContent = news;
}

function listWatches(watches) {
  const options = watches.map((watch) => [watch.id, `${folderName(watch.path)}, with sensor no. ${watch.model} (${folderName(watch.log)})`]);
  if ($("#shown").listed !== String(options)) fill($("#shown"), options);
  Object.assign($("#shown"), { listed: String(options), value: shown.id });
  $("#earlier").hidden = watches.length < 2;
}

async function show(status) {
  const watch = status.watches.find(({ id }) => id === chosen) ?? status.watches[0];
  $("#watching").hidden = !watch;
  if (!watch) return;
  if (watch.id !== shown?.id) {
    live.clear();
    // A watch finds its own log again, and another folder must not inherit it.
    if (!draft && sensorNumbered(watch.model)) fillForm({ ...watch, log: "" });
    shownRevision = undefined;
  }
  shown = watch;
  describe(watch, status);
  listWatches(status.watches);
  const standing = status.alarms.some((alarm) => alarm.watch === watch.id);
  const revision = `${watch === status.watches[0] && status.revision} ${standing}`;
  if (status.silent || isLoading || revision === shownRevision) return;
  isLoading = true;
  // A request that failed leaves the revision open, so the next state asks again.
  if (await live.show("sensor/readings", { watch: watch.id })) shownRevision = revision;
  isLoading = false;
}

const typedSettings = () => ({ ...values(form), limits: typedLimits() });

function setDraft(settings) {
  draft = settings;
  onDraft(draft);
}

async function start(settings) {
  chosen = undefined;
  await changeWatch("sensor/watch", settings, "PUT");
  setDraft(undefined);
  fillForm({ ...settings, log: "" });
  scrollTo(0, 0);
}

/** After one is trained or deleted. The newest is chosen, and stays so. */
export async function relistSensors() {
  await listSensors();
  setDraft(typedSettings());
}

/** Show the sensors and the watch. `saved` is the draft that `keep` was last given. */
export async function openWatch(saved, keep) {
  onDraft = keep;
  draft = saved;
  await listSensors();
  if (draft) fillForm(draft);
  withWatch(show);
}

form.elements.model.onchange = () => listLimits();
form.oninput = () => setDraft(typedSettings());
form.onsubmit = attempt(() => start(typedSettings()));
$("#resume").onclick = attempt(() => start(settingsOf(shown)));
$("#stop").onclick = attempt(() => changeWatch("sensor/watch", undefined, "DELETE"));
$("#shown").onchange = ({ target }) => {
  chosen = Number(target.value);
  setDraft(undefined);
  return refresh();
};
