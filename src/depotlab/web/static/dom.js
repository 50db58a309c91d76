// Building the page, and speaking to the user. Text is only ever set as text.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (text, onclick, className = "") => element("button", { type: "button", onclick, className }, text);
export const labelled = (text, control) => element("label", {}, text, control);
export const numberInput = (properties) => element("input", { type: "number", step: "any", ...properties });
/** Show a text in a box, or hide the box if there is none. */
export const say = (box, text) => Object.assign(box, { hidden: !text, textContent: text });
export const sentence = (text) => (/^[a-z]+[ ,]/.test(text) ? text[0].toUpperCase() + text.slice(1) : text);
export const roundDay = (day) => Number(day.toPrecision(day < 100 ? 3 : 4));

let toastTimer;
export function toast(message, { bad = false, undo } = {}) {
  const box = Object.assign($("#toast"), { hidden: false, className: bad ? "bad" : "" });
  box.replaceChildren(sentence(message), ...(undo ? [button("Undo", attempt(undo))] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), bad || undo ? 12000 : 5000);
}

/** An event handler that says what went wrong. A button or a form that is still at work takes no second press. */
export function attempt(action) {
  let isAtWork = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const isPress = ["click", "submit"].includes(event?.type);
    if (isPress && isAtWork) return;
    isAtWork = isPress;
    try {
      await action(event);
    } catch (error) {
      toast(error.message, { bad: true });
    } finally {
      isAtWork = false;
    }
  };
}

// The second click of a double click lands on whatever the first one left there, such as the next row's Delete.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

/** Ask a question, with `answers` as [value, text]. It gives the chosen value, or nothing if the user cancels. */
export function ask(question, answers) {
  const dialog = $("#asking");
  return new Promise((resolve) => {
    const answer = ([value, text]) =>
      button(text, () => {
        resolve(value);
        dialog.close();
      });
    const buttons = [[undefined, "Cancel"], ...answers].map(answer);
    dialog.replaceChildren(element("p", {}, question), element("p", { className: "actions" }, ...buttons));
    dialog.onclose = () => resolve(undefined);
    dialog.showModal();
  });
}

/** Give `work` one value at a time. Of those that arrive meanwhile, only the last is kept. */
export function latestOnly(work) {
  let running;
  let waiting;
  async function drain() {
    try {
      while (waiting) {
        const { value } = waiting;
        waiting = undefined;
        await work(value);
      }
    } finally {
      running = undefined;
    }
  }
  return (value) => {
    waiting = { value };
    running ??= drain();
    return running;
  };
}
