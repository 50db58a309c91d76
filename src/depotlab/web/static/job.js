// Long work: its progress, its cancel button and its result. It goes on while other pages are used.
import { get, post } from "./api.js";
import { $, $$, attempt } from "./dom.js";

const KEY = `job of ${location.pathname}`;

export function jobRunner(panel, onDone) {
  const box = $("#job");
  function setBusy(busy) {
    box.hidden = !busy;
    for (const starter of $$("[data-starts-job]")) starter.disabled = busy;
  }
  async function track(job) {
    sessionStorage[KEY] = job;
    $("button", box).onclick = attempt(() => post(`jobs/${job}`, undefined, "DELETE"));
    while (sessionStorage[KEY] === job) {
      const status = await get(`jobs/${job}`);
      setBusy(status.state === "running");
      if (status.state === "done") return Promise.all([panel.show(`jobs/${job}/result`), onDone()]);
      if (box.hidden) return panel.fail(status.message, status.state === "failed" ? "error" : "notice");
      $("span", box).textContent = status.message;
      if (status.total) Object.assign($("progress", box), { max: status.total, value: status.done });
      else $("progress", box).removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
  // After a restart of the workbench an old job is unknown, and there is nothing to show.
  if (sessionStorage[KEY]) track(sessionStorage[KEY]).catch(() => (setBusy(false), sessionStorage.removeItem(KEY)));
  return (path, body) => {
    panel.clear();
    setBusy(true);
    return post(path, body).then(({ job }) => track(job)).catch((error) => (setBusy(false), panel.fail(error.message)));
  };
}
