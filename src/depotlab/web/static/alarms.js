// On every page: a watch's alarms, and whatever keeps it from watching. It asks for ever, so it outlives a restart.
import { get, post } from "./api.js";
import { $, attempt, button, element } from "./dom.js";

const [banner, badge, title] = [$("#alarm"), $("#on-watch"), document.title];
const listeners = [];
let [last, timer, newest, drawn] = [undefined, undefined, 0, ""];

export const folderName = (path) => path.split(/[\\/]/).at(-1) || path;
export const settingsOf = ({ model, path, log, process, axis_unit, limits }) => ({ model, path, log, process, axis_unit, limits });

/** Call `listener` with the watch's state every second. `silent` is set while the workbench does not answer. */
export function withWatch(listener) {
  listeners.push(listener);
  return refresh();
}

/** Send a change, and show the state that follows. */
export const changeWatch = (path, body, method) => post(path, body, method).then(refresh);

function strip(className, heading, text, ...actions) {
  return element("div", { className }, element("p", {}, element("b", {}, heading), " ", text), ...actions);
}

function alarmStrip({ watch, through, path, text, latest_at }) {
  const acknowledge = attempt(() => changeWatch("sensor/acknowledge", { watch, through }));
  const readings = element("a", { href: `/sensor?watch=${watch}` }, "See the readings");
  const latest = `The latest was at ${latest_at.replace("T", " ")}.`;
  return strip("standing", `Alarm on ${folderName(path)}.`, `${text} ${latest}`, readings, button("Acknowledge", acknowledge));
}

function troubleStrip({ silent, running, failed, problem, watches: [watch] }) {
  if (silent && running) {
    return strip("trouble", "Nothing is being watched.", "The workbench does not answer. Once it runs again, the watch and this page catch up by themselves.");
  }
  if (silent || !problem) return undefined;
  if (!failed) return strip("trouble", `The watch of ${folderName(watch.path)} is held up.`, problem);
  const again = button("Try again", attempt(() => changeWatch("sensor/watch", settingsOf(watch), "PUT")));
  const dismiss = button("Leave it stopped", attempt(() => changeWatch("sensor/watch", undefined, "DELETE")));
  return strip("trouble", `The watch of ${folderName(watch.path)} has stopped.`, problem, again, dismiss);
}

function draw(status) {
  const { silent, running, failed, problem, alarms, watches } = status;
  // Drawing the same again would take the focus, and have a screen reader repeat it.
  const content = JSON.stringify([silent, running, failed, problem, alarms.map(({ through, ...shown }) => shown), watches[0]]);
  if (content === drawn) return;
  drawn = content;
  const trouble = troubleStrip(status);
  banner.replaceChildren(...alarms.map(alarmStrip), ...(trouble ? [trouble] : []));
  banner.hidden = !banner.children.length;
  badge.hidden = !running || Boolean(trouble);
  badge.textContent = running ? `Watching ${folderName(watches[0].path)}` : "";
  const count = alarms.reduce((sum, alarm) => sum + alarm.count, 0);
  document.title = count ? `Alarm (${count}) · ${title}` : trouble ? `Watch held up · ${title}` : title;
}

/** Ask now, and again in a second. */
export async function refresh() {
  clearTimeout(timer);
  const number = ++newest;
  const status = await get("sensor/watch").catch(() => last && { ...last, silent: true });
  if (number !== newest) return;
  timer = setTimeout(refresh, 1000);
  if (!(last = status)) return;
  draw(status);
  await Promise.all(listeners.map((listener) => listener(status)));
}

// Browsers slow the timers of a tab that is out of sight.
document.addEventListener("visibilitychange", refresh);
refresh();
