// The exchanges on the page. What was heard, said or done only ever goes in as text.

const KEPT_ENTRIES = 200; // a tab may stay open for weeks
const MOST_DEED_CHARS = 120;

export class Transcript {
  #log;
  #templates;
  #current = null;
  #withdrawn = null; // the exchange whose second half is being said
  #nextRing = null; // the entries that the next announcement rings for
  #turnsIn = new WeakMap(); // how many of the assistant's turns an exchange stands for, if more than one

  constructor(log, templates) {
    this.#log = log;
    this.#templates = templates;
  }

  beginTurn() {
    this.#current = this.#withdrawn ?? this.#append("exchange");
    this.#withdrawn = this.#nextRing = null;
    this.#reveal(".heard").classList.remove("unfinished");
  }

  expectRing(ids) {
    this.#nextRing = ids.join();
  }

  // A reply to nobody. A ring that repeats takes the place of its last repeat.
  beginAnnouncement() {
    const [ring, last] = [this.#nextRing, this.#log.lastElementChild];
    const isRepeat = ring !== null && last?.dataset.ring === ring;
    this.#nextRing = null;
    this.#current = this.#append("exchange");
    if (ring !== null) this.#current.dataset.ring = ring;
    if (!isRepeat) return;
    const rings = this.#turnsOf(last) + 1;
    this.#turnsIn.set(this.#current, rings);
    this.#reveal(".rings").textContent = `rang ${rings} times`;
    last.remove();
  }

  heard(text) {
    this.#reveal(".heard").textContent = text;
  }

  said(text) {
    this.#reveal(".said").append(text);
    this.#hideSpokenDeeds();
  }

  gap(ms) {
    this.#reveal(".gap").textContent = `${ms} ms`;
  }

  did({ name, s: words, ok, unknown }) {
    const action = this.#clone("action");
    const failure = unknown ? "outcome unknown" : "failed";
    action.dataset.outcome = ok ? "done" : failure;
    action.querySelector(".deed").textContent = this.#deedText(name, words);
    action.querySelector(".outcome").textContent = action.dataset.outcome;
    this.#reveal(".actions").append(action);
    this.#hideSpokenDeeds();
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

  stopped() {
    const isRing = this.#current?.dataset.ring !== undefined;
    this.#reveal(".cut").textContent = isRing ? "stopped" : "stopped, and forgotten by the assistant";
  }

  // It was cut before it could act, so whatever it had said is not so.
  undone() {
    this.#reveal(".cut").textContent = "stopped in time: nothing was done";
    this.#current.classList.add("undone");
  }

  // What was said is an apology, which is no answer and so has no gap.
  failed() {
    this.#reveal(".gap").hidden = true;
    this.#reveal(".cut").textContent = "the assistant failed to answer";
    this.#current.classList.add("failed");
  }

  forgetExchange() {
    this.#current?.classList.add("forgotten");
  }

  // Marks all but the latest exchanges, which are as many as the assistant still has.
  forgetAllBut(turns) {
    let newer = 0;
    for (const exchange of [...this.#log.querySelectorAll("article:not(.forgotten)")].reverse()) {
      if (newer >= turns) exchange.classList.add("forgotten");
      newer += this.#turnsOf(exchange);
    }
  }

  // Draws a line under all that is on the page, unless one is there already.
  forgetAll(why) {
    this.#withdrawn?.querySelector(".heard").classList.remove("unfinished");
    this.#withdrawn = null;
    if (!this.#log.lastElementChild?.matches("article")) return;
    this.forgetAllBut(0);
    this.#append("divider").textContent = `${why} The assistant has forgotten the talk above.`.trim();
  }

  // An action that the reply has put into the same words needs only its outcome.
  #hideSpokenDeeds() {
    const said = this.#current.querySelector(".said").textContent;
    for (const deed of this.#current.querySelectorAll(".deed")) deed.hidden = said.includes(deed.textContent);
  }

  #turnsOf(exchange) {
    return this.#turnsIn.get(exchange) ?? 1;
  }

  // The result's own words, unless they are a program's data, as some tools give.
  #deedText(tool, words) {
    const isProse = words && !/^\s*[[{<]/.test(words);
    if (!isProse) return tool.replace(/[._]+/g, " ");
    return words.length > MOST_DEED_CHARS ? `${words.slice(0, MOST_DEED_CHARS)}…` : words.replace(/\.$/, "");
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
