// A form's controls as a value, and back. A name such as tube.wall_um stands for a nested object.
import { $$ } from "./dom.js";
import { TickList } from "./ticks.js";

const controlsOf = (root) => $$("[name]:not([type=file])", root);
const nameOf = (control) => control.getAttribute("name");

/** Replace a list's options, given as [value, text], and keep its choice if that is still there. */
export function fill(list, options) {
  if (list instanceof TickList) {
    list.options = options;
    return;
  }
  const wanted = options.map(([value, text]) => [String(value), text ?? String(value)]);
  // A list that is rebuilt while it is open loses its place.
  if (JSON.stringify(wanted) === JSON.stringify([...list.options].map((option) => [option.value, option.textContent]))) return;
  const chosen = list.options.length ? list.value : undefined;
  list.replaceChildren(...wanted.map(([value, text]) => new Option(text, value)));
  choose(list, chosen);
}

/** Set a list to a value, if it has that one. */
export function choose(list, value) {
  if (value === undefined) return;
  if (list instanceof TickList || [...list.options].some((option) => option.value === String(value))) list.value = value;
}

export function valueOf(control) {
  if (control instanceof TickList) return control.value;
  if (control.type === "checkbox") return control.checked;
  if (control.value.trim() === "") return undefined;
  return control.type === "number" ? Number(control.value) : control.value;
}

/** Show a value in a control. A list that lacks it gains it, so that a laboratory's own spelling is never lost. */
export function setValue(control, value) {
  if (control instanceof TickList) {
    control.value = value ?? [];
  } else if (control.type === "checkbox") {
    control.checked = Boolean(value);
  } else {
    const text = String(typeof value === "number" ? Number(value.toPrecision(10)) : (value ?? ""));
    if (control.options && text && ![...control.options].some((option) => option.value === text)) control.add(new Option(text));
    control.value = text;
  }
}

/** The filled-in controls by name. */
export function values(root) {
  const found = {};
  for (const control of controlsOf(root)) {
    if (valueOf(control) === undefined) continue;
    const path = nameOf(control).split(".");
    const outer = path.slice(0, -1).reduce((object, key) => (object[key] ??= {}), found);
    outer[path.at(-1)] = valueOf(control);
  }
  return found;
}

export const valueAt = (object, name) => name.split(".").reduce((outer, key) => outer?.[key], object);

/** The reverse of `values`. With none given, the form is as the page first had it. */
export function restore(form, given) {
  form.reset();
  for (const list of $$("tick-list", form)) list.value = [];
  if (!given) return;
  for (const control of controlsOf(form)) {
    const value = valueAt(given, nameOf(control));
    if (control.tagName === "SELECT") choose(control, value ?? "");
    else setValue(control, value);
  }
}

/** Nothing that moves a result stays out of sight. */
export function unfoldFilled(form) {
  const isChanged = (control) => {
    if (control instanceof TickList) return control.value.length > 0;
    if (control.type === "checkbox") return control.checked !== control.defaultChecked;
    return control.tagName === "INPUT" && control.value !== control.defaultValue;
  };
  for (const fold of $$("details", form)) fold.open ||= controlsOf(fold).some(isChanged);
}

/** Forms stay out of sight until they hold the saved state, or that would be written over what is typed meanwhile. */
export function reveal() {
  for (const part of $$(".unready")) part.classList.remove("unready");
}

/** Run `action` whenever one of the forms changes. */
export function follow(forms, action) {
  for (const form of forms) {
    form.addEventListener("input", action);
    form.addEventListener("submit", (event) => event.preventDefault());
  }
}

/** The label of the first field that is needed and empty, if there is one. */
export function firstLacking(...forms) {
  const empty = forms.flatMap((form) => $$("input:invalid", form))[0];
  return empty && (empty.labels[0]?.textContent ?? empty.ariaLabel);
}
