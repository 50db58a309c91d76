// <tick-list>: a tick for each of some values. Its value lists the ticked ones, or with `unticked` the others.
import { button, element } from "./dom.js";

const SEARCH_FROM = 25;
const ALL_OR_NONE_FROM = 5;

export class TickList extends HTMLElement {
  #options = [];
  #listed = new Set();
  #rows = [];

  get value() {
    return this.#options.map(([value]) => value).filter((value) => this.#listed.has(value));
  }

  set value(listed) {
    this.#listed = new Set(listed);
    for (const { value, tick } of this.#rows) tick.checked = this.#listed.has(value) !== this.hasAttribute("unticked");
  }

  get options() {
    return this.#options;
  }

  /** As [value, text]. Values keep their types, and their ticks. */
  set options(options) {
    if (JSON.stringify(options) === JSON.stringify(this.#options)) return;
    this.#options = options;
    this.#rows = options.map(([value, text]) => {
      const tick = element("input", { type: "checkbox", oninput: () => this.#set(value, tick.checked) });
      return { value, tick, label: element("label", { className: "tick" }, tick, String(text ?? value)) };
    });
    const box = element("div", { className: "ticks" }, ...this.#rows.map(({ label }) => label));
    this.role = "group";
    this.replaceChildren(...(options.length < ALL_OR_NONE_FROM ? [] : [this.#tools()]), box);
    this.value = this.#listed;
  }

  #set(value, isTicked) {
    if (isTicked === this.hasAttribute("unticked")) this.#listed.delete(value);
    else this.#listed.add(value);
  }

  /** "All" and "None" act on what the search has left in sight. */
  #tools() {
    const setAll = (isTicked) => () => {
      for (const { value, label } of this.#rows) if (!label.hidden) this.#set(value, isTicked);
      this.value = this.#listed;
      this.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const search = element("input", { type: "search", placeholder: "Find", ariaLabel: `Find among: ${this.ariaLabel}` });
    search.oninput = (event) => {
      event.stopPropagation();
      const word = search.value.toLowerCase();
      for (const { label } of this.#rows) label.hidden = !label.textContent.toLowerCase().includes(word);
    };
    const tools = [button("All", setAll(true), "link"), button("None", setAll(false), "link")];
    return element("p", { className: "tick-tools" }, ...(this.#rows.length < SEARCH_FROM ? [] : [search]), ...tools);
  }
}

customElements.define("tick-list", TickList);
