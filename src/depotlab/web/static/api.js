// Talking to the workbench.
import { element } from "./dom.js";

async function send(path, method, body, more = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  // After Back, a browser would answer from its cache, however old.
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body, cache: "no-store", ...more };
  const reply = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The workbench does not answer. Start it again, and this page will go on.");
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  const message = problem.message ?? "Something went wrong. The window that runs the workbench says what.";
  throw Object.assign(new Error(message), { ...problem, message, status: reply.status });
}

export const get = async (path) => (await send(path, "GET")).json();
export const post = async (path, body, method = "POST") => (await send(path, method, body)).json();

/** It arrives even if the page is left meanwhile. Browsers allow that for small bodies only. */
export const putSurely = (path, body) => send(path, "PUT", body, { keepalive: JSON.stringify(body).length < 15000 });

export async function upload(blob, name = blob.name) {
  const limit = Number(document.body.dataset.maxUploadBytes);
  if (blob.size > limit) throw new Error(`${name} is larger than ${limit / 1e6} MB, the limit here. The command line takes more.`);
  return (await post(`uploads?name=${encodeURIComponent(name)}`, blob)).upload;
}

export async function download(path, body, method = "POST") {
  const reply = await send(path, method, body);
  const [, name] = reply.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await reply.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
