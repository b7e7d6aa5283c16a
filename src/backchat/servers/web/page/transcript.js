// The exchanges on the page. What was heard, said or done only ever goes in as text.

import { clockText } from "./timers.js";

const KEPT_ENTRIES = 200; // a tab may stay open for weeks
const MOST_ARGUMENT_CHARS = 120;

export class Transcript {
  #log;
  #templates;
  #current = null;
  #withdrawn = null; // the exchange whose second half is being said

  constructor(log, templates) {
    this.#log = log;
    this.#templates = templates;
  }

  beginTurn() {
    this.#current = this.#withdrawn ?? this.#append("exchange");
    this.#withdrawn = null;
    this.#reveal(".heard").classList.remove("unfinished");
  }

  // A reply to nobody, such as a timer's ring.
  beginAnnouncement() {
    this.#current = this.#append("exchange");
  }

  heard(text) {
    this.#reveal(".heard").textContent = text;
  }

  said(text) {
    this.#reveal(".said").append(text);
  }

  gap(ms) {
    this.#reveal(".gap").textContent = `${ms} ms`;
  }

  did({ name, args, ok, unknown }) {
    const action = this.#clone("action");
    const failure = unknown ? "outcome unknown" : "failed";
    action.dataset.outcome = ok ? "done" : failure;
    action.querySelector(".tool").textContent = name.replace(/[._]+/g, " ");
    action.querySelector(".arguments").textContent = argumentsText(args ?? {});
    action.querySelector(".outcome").textContent = action.dataset.outcome;
    this.#reveal(".actions").append(action);
  }

  interrupted() {
    this.#reveal(".cut").textContent = "interrupted";
  }

  // The user carried on. The reply never counted, and the next turn holds both halves.
  withdraw() {
    this.#reveal(".said").replaceChildren();
    this.#reveal(".gap").hidden = true;
    this.#reveal(".heard").classList.add("unfinished");
    this.#withdrawn = this.#current;
  }

  forgetExchange() {
    this.#reveal(".cut").textContent = "stopped, and forgotten by the assistant";
    this.#current.classList.add("forgotten");
  }

  // Draws a line under all that is on the page, unless one is there already.
  forgetAll(why) {
    this.#withdrawn?.querySelector(".heard").classList.remove("unfinished");
    this.#withdrawn = null;
    if (!this.#log.lastElementChild?.matches("article")) return;
    for (const exchange of this.#log.querySelectorAll("article")) exchange.classList.add("forgotten");
    this.#append("divider").textContent = `${why} The assistant has forgotten everything above.`;
  }

  #clone(template) {
    return this.#templates[template].content.firstElementChild.cloneNode(true);
  }

  #append(template) {
    if (this.#log.children.length >= KEPT_ENTRIES) this.#log.firstElementChild.remove();
    return this.#log.appendChild(this.#clone(template));
  }

  #reveal(selector) {
    this.#current ??= this.#append("exchange");
    const element = this.#current.querySelector(selector);
    element.hidden = false;
    return element;
  }
}

function argumentsText(args) {
  const given = Object.entries(args).filter(([, value]) => value !== null && value !== "");
  const text = given.map(([key, value]) => argumentText(key, value)).join(", ");
  return text.length > MOST_ARGUMENT_CHARS ? `${text.slice(0, MOST_ARGUMENT_CHARS)}…` : text;
}

function argumentText(key, value) {
  if (key === "seconds" && value > 0) return clockText(value);
  if (key === "name" && typeof value === "string") return value;
  return `${key.replaceAll("_", " ")}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
}
