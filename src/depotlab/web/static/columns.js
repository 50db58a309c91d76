// Saying what a file's columns are. A meaning is text such as "particle_size_um (nm)", as the library takes it.

import { post } from "./api.js";
import { $, $$, attempt, element, labelled } from "./dom.js";
import { fill, setValue } from "./forms.js";

const card = $("#explain");
let labels = {};
let asked;

function split(meaning = "") {
  const [, key, unit = ""] = meaning.match(/^(.*?)(?: \((.*)\))?$/);
  return { key, unit };
}

/** A choice such as "Size=particle_size_um (nm)": its header, its meaning, and words for a button. */
export function choiceOf(choice) {
  const at = choice.lastIndexOf("=");
  const meaning = choice.slice(at + 1);
  const { key, unit } = split(meaning);
  const label = labels[key] ?? key;
  return { header: choice.slice(0, at), meaning, words: unit ? `${label} (${unit})` : label };
}

function line(header, meaning) {
  const { key, unit } = split(meaning);
  const list = element("select");
  fill(list, [["", "As depotlab reads it"], ...Object.entries(labels)]);
  setValue(list, key);
  const typed = element("input", { value: unit, placeholder: "As in the header", maxLength: 30, ariaLabel: `Unit of ${header}` });
  const row = element("div", { className: "pair" }, labelled(header, list), labelled("Unit", typed));
  row.dataset.header = header;
  return row;
}

/** Asked once for a file, however many answers follow. One that cannot be opened has none, and the reading says why. */
function headersOf(upload, encoding) {
  if (asked?.upload !== upload || asked.encoding !== encoding) {
    const none = { headers: [], remembered: {}, meanings: labels };
    asked = { upload, encoding, answer: post("headers", { upload, encoding }).catch(() => none) };
  }
  return asked.answer;
}

/** Show an upload's headers, and give the meanings to read it with: those given, or else the remembered ones. */
export async function showColumns({ upload, encoding, columns }) {
  const found = await headersOf(upload, encoding);
  labels = found.meanings;
  const meanings = columns ?? found.remembered;
  const headers = new Set([...found.headers, ...Object.keys(meanings)]);
  const said = (header) => (Object.hasOwn(meanings, header) ? meanings[header] : "");
  $("#meanings").replaceChildren(...[...headers].map((header) => line(header, said(header))));
  $("[name=encoding]", card).value = encoding ?? "";
  const remembered = Object.keys(found.remembered).filter((header) => said(header) === found.remembered[header]);
  const words = remembered.map((header) => `${header}: ${choiceOf(`=${said(header)}`).words}`);
  Object.assign($("#remembered"), { hidden: !words.length, textContent: `Read as you said before. ${words.join("; ")}.` });
  return meanings;
}

export const openColumns = (open) => (card.open = open);

/** Call `action` with the reader's options whenever the user has said what the columns are. */
export function onExplained(action) {
  $("form", card).onsubmit = attempt(({ target }) => {
    const columns = [];
    for (const row of $$("#meanings > div")) {
      const { header } = row.dataset;
      const key = $("select", row).value;
      const unit = $("input", row).value.trim();
      if (unit && !key) throw new Error(`Choose what “${header}” is, as well as its unit.`);
      if (key) columns.push([header, unit ? `${key} (${unit})` : key]);
    }
    return action({ columns: Object.fromEntries(columns), encoding: target.elements.encoding.value || undefined });
  });
}
