// Long work: its progress, its cancel button and its result. It goes on while other pages are used.
import { get, post } from "./api.js";
import { $, $$, attempt } from "./dom.js";

const KEY = `job of ${location.pathname}`;

/**
 * `onDone` is given the number of any model that the job stored, and the request that started it.
 * `resume` follows a job that this tab started before the page was left.
 */
export function jobRunner(panel, onDone) {
  const box = $("#job");
  const cancel = $("button", box);
  function setBusy(busy) {
    box.hidden = !busy;
    for (const starter of $$("[data-starts-job]")) starter.disabled = busy;
  }
  function forget() {
    setBusy(false);
    sessionStorage.removeItem(KEY);
  }
  async function track({ job, body }) {
    sessionStorage[KEY] = JSON.stringify({ job, body });
    cancel.onclick = attempt(() => post(`jobs/${job}`, undefined, "DELETE"));
    cancel.disabled = false;
    let status = await get(`jobs/${job}`);
    while (status.state === "running") {
      setBusy(true);
      $("span", box).textContent = status.message;
      if (status.total) Object.assign($("progress", box), { max: status.total, value: status.done });
      else $("progress", box).removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, 300));
      status = await get(`jobs/${job}`);
    }
    forget();
    if (status.state === "done") await onDone(status.model ?? undefined, body);
    else panel.fail(status.message, status.state === "failed" ? "error" : "notice");
  }
  async function start(path, body) {
    panel.clear();
    // Until the server has named the job, there is nothing to cancel.
    cancel.disabled = true;
    setBusy(true);
    try {
      await track({ job: (await post(path, body)).job, body });
    } catch (error) {
      setBusy(false);
      panel.fail(error.message);
    }
  }
  // After a restart of the workbench an old job is unknown, and there is nothing to show.
  async function resume() {
    try {
      if (sessionStorage[KEY]) await track(JSON.parse(sessionStorage[KEY]));
    } catch {
      forget();
    }
  }
  return { start, resume };
}
