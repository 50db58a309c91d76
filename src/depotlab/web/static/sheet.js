// One of the project's tables, to edit in place. A cell is saved when it is left, and a new row when that is left.
import { get } from "./api.js";
import { $, $$, attempt, button, element, latestOnly } from "./dom.js";
import { change, projectPath, undo } from "./project.js";

const PAGE_ROWS = 100;
const NEW_ROW = "new";
const box = $("#sheet");
const body = $("tbody", box);
const search = $("[type=search]", box);
/** The page that is shown, and the columns that were added to it and hold nothing yet. */
let table;
let sheet;
let start = 0;
let addedColumns = [];

const columns = () => [...sheet.columns, ...addedColumns];
const inputsOf = (row) => $$("input", row);
const isTyped = (input) => input.value !== input.defaultValue;
const fetchPage = (from) => get(`${projectPath()}/tables/${table}?search=${encodeURIComponent(search.value)}&start=${from}`);

function newRow(key) {
  const cells = columns().map((_, column) => element("td", {}, element("input", { column, autocomplete: "off", spellcheck: false })));
  const row = element("tr", { key }, ...cells);
  const remove = attempt(() => change({ delete_rows: { table, rows: [key] } }, "Deleted the row."));
  row.append(element("td", {}, key === NEW_ROW ? "" : button("×", remove, "remove")));
  return row;
}

/** Rows are kept where they can be, so that what is being typed in one outlives the saving of another. */
function draw() {
  const focused = body.contains(document.activeElement) ? document.activeElement : undefined;
  const focusedAt = focused && { key: focused.closest("tr").key, place: focused.closest("tr").sectionRowIndex, column: focused.column };
  const labels = [...sheet.labels, ...addedColumns];
  const layout = JSON.stringify([table, columns()]);
  const kept = new Map(body.layout === layout ? [...body.rows].map((row) => [row.key, row]) : []);
  body.layout = layout;
  const headers = labels.map((label) => element("th", { scope: "col" }, label));
  $("thead tr", box).replaceChildren(...headers, element("td"));

  const isLastPage = sheet.start + PAGE_ROWS >= sheet.found;
  const contents = [...sheet.rows, ...(isLastPage ? [{ row: NEW_ROW, cells: [] }] : [])];
  const rows = contents.map(({ row: key, cells }) => {
    const row = kept.get(key) ?? newRow(key);
    const name = key === NEW_ROW ? "a new row" : table === "recipes" ? cells[0] : `${cells[0]}, day ${cells[1]}`;
    inputsOf(row).forEach((input, column) => {
      const isBeingTyped = isTyped(input) && (input === focused || key === NEW_ROW);
      input.defaultValue = cells[column] ?? "";
      if (!isBeingTyped && input.value !== input.defaultValue) input.value = input.defaultValue;
      input.ariaLabel = `${labels[column]} of ${name}`;
      input.placeholder = key === NEW_ROW && column === 0 ? "New row" : "";
    });
    if (key !== NEW_ROW) $("button", row).ariaLabel = `Delete the row of ${name}`;
    return row;
  });
  for (const row of [...body.rows]) if (!rows.includes(row)) row.remove();
  rows.forEach((row, place) => body.rows[place] === row || body.insertBefore(row, body.rows[place] ?? null));
  if (focused && document.activeElement !== focused) {
    const row = rows.find(({ key }) => key === focusedAt.key) ?? rows[Math.min(focusedAt.place, rows.length - 1)];
    inputsOf(row)[focusedAt.column ?? 0]?.focus();
  }
  describe(isLastPage);
}

function describe(isLastPage) {
  const count = (number) => number.toLocaleString("en");
  const shown = sheet.found > PAGE_ROWS ? `Rows ${count(sheet.start + 1)} to ${count(sheet.start + sheet.rows.length)} of ` : "Rows: ";
  $("#rows").textContent = `${shown}${count(sheet.found)}${sheet.found < sheet.total ? `, found among ${count(sheet.total)}` : ""}`;
  for (const pager of $$("[data-repeats]", box)) pager.hidden = sheet.found <= PAGE_ROWS;
  $("#earlier-rows").disabled = sheet.start === 0;
  $("#later-rows").disabled = $("#last-rows").disabled = isLastPage;
  $("#column").hidden = table !== "recipes";
}

const refresh = latestOnly(async () => {
  box.ariaBusy = "true";
  const asked = table;
  const page = await fetchPage(start).finally(() => (box.ariaBusy = "false"));
  if (asked !== table) return;
  sheet = page;
  start = sheet.start;
  addedColumns = addedColumns.filter((name) => !sheet.columns.includes(name));
  draw();
});

/** Show a table as it is saved. `isAnother` starts from its first row. */
export function showSheet(name, isAnother) {
  if (isAnother || name !== table) {
    start = 0;
    search.value = "";
    addedColumns = [];
    body.replaceChildren();
  }
  table = name;
  return refresh();
}

/** Each of `rows` has its `cells` by column, and its `row` unless it is new. It gives whether they were saved. */
async function save(rows) {
  const count = rows.reduce((sum, { cells }) => sum + Object.keys(cells).length, 0);
  const used = addedColumns.filter((name) => rows.some(({ cells }) => cells[name]));
  const saved = await change({ cells: { table, rows } }, count === 1 ? "Saved." : `Saved ${count} cells.`);
  // The reader may know such a column under another name.
  if (saved && used.length) {
    addedColumns = addedColumns.filter((name) => !used.includes(name));
    await refresh();
  }
  return Boolean(saved);
}

async function saveCell(input) {
  const typed = input.value;
  const edit = { row: input.closest("tr").key, cells: { [columns()[input.column]]: typed } };
  input.defaultValue = typed;
  let isSaved = false;
  try {
    isSaved = await save([edit]);
  } finally {
    // What was refused must not stay on show as if it were saved.
    if (!isSaved) await refresh();
  }
}

async function saveNewRow(row) {
  const typed = inputsOf(row).filter(isTyped);
  if (!typed.length || row.isSaving) return;
  row.isSaving = true;
  try {
    const cells = Object.fromEntries(typed.map((input) => [columns()[input.column], input.value]));
    if (!(await save([{ cells }]))) return;
    for (const input of typed) input.value = "";
    if (row.contains(document.activeElement)) inputsOf(row)[0].focus();
  } finally {
    row.isSaving = false;
  }
}

/** Cells as a spreadsheet copies them: with tabs between them, and in quotes if they hold a tab or a line break. */
function copiedCells(text) {
  const lines = [[]];
  for (const [, quoted, bare, end] of text.replace(/\r/g, "").replace(/\n?$/, "\n").matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))([\t\n])/g)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === "\n") lines.push([]);
  }
  return lines.slice(0, -1);
}

async function paste(input, lines) {
  const names = columns().slice(input.column);
  if (lines.some((line) => line.slice(names.length).some(Boolean))) {
    throw new Error(`Those cells need more columns than the ${names.length} from here on. To bring a table with its headers, use “Add data”.`);
  }
  const keys = sheet.rows.slice(input.closest("tr").sectionRowIndex).map(({ row }) => row);
  // A long block runs on into the next pages, and only past the last row does it add rows.
  for (let from = start + PAGE_ROWS; keys.length < lines.length && from < sheet.found; from += PAGE_ROWS) {
    keys.push(...(await fetchPage(from)).rows.map(({ row }) => row));
  }
  const cellsOf = (line) => Object.fromEntries(line.slice(0, names.length).map((text, at) => [names[at], text]));
  await save(lines.map((line, at) => ({ row: keys[at], cells: cellsOf(line) })));
}

body.onchange = attempt(({ target }) => target.closest("tr").key !== NEW_ROW && isTyped(target) && saveCell(target));
body.addEventListener(
  "focusout",
  attempt(({ target, relatedTarget }) => {
    const row = target.closest("tr");
    // The focus also leaves with the window, as when a value is looked up elsewhere.
    return row.key === NEW_ROW && row.isConnected && !row.contains(relatedTarget) && document.hasFocus() && saveNewRow(row);
  }),
);
body.onpaste = attempt((event) => {
  const lines = copiedCells(event.clipboardData.getData("text/plain"));
  if (lines.flat().length < 2) return undefined;
  event.preventDefault();
  return paste(event.target, lines);
});
body.onkeydown = attempt((event) => {
  const { target: input, key } = event;
  if (input.tagName !== "INPUT" || event.isComposing) return undefined;
  const row = input.closest("tr");
  if (key === "Escape") input.value = input.defaultValue;
  if (key === "z" && (event.ctrlKey || event.metaKey) && !isTyped(input)) {
    event.preventDefault();
    return undo();
  }
  if (key === "Enter" && row.key === NEW_ROW) return saveNewRow(row);
  const neighbour = { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling, Enter: row.nextSibling }[key];
  if (neighbour) {
    event.preventDefault();
    inputsOf(neighbour)[input.column].focus();
    inputsOf(neighbour)[input.column].select();
  }
  return undefined;
});

function turnTo(first) {
  start = Math.max(first, 0);
  return refresh();
}

search.oninput = attempt(() => turnTo(0));
$("#earlier-rows").onclick = attempt(() => turnTo(start - PAGE_ROWS));
$("#later-rows").onclick = attempt(() => turnTo(start + PAGE_ROWS));
$("#last-rows").onclick = attempt(() => turnTo(sheet.found));
$("#column").onsubmit = attempt(({ target }) => {
  const name = target.elements.header.value.trim();
  if ([...columns(), ...sheet.labels].includes(name)) throw new Error(`There is a column “${name}” already.`);
  addedColumns.push(name);
  target.reset();
  draw();
  inputsOf(body.rows[0]).at(-1).focus();
});
