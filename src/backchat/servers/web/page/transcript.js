// The turns on the page. What was heard or said only ever goes in as text.

const KEPT_TURNS = 200; // a tab may stay open for weeks

export class Transcript {
  constructor(log, template) {
    Object.assign(this, { log, template });
  }

  begin() {
    this.log.append(this.template.content.firstElementChild.cloneNode(true));
    if (this.log.children.length > KEPT_TURNS) this.log.firstElementChild.remove();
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

  interrupted() {
    this.#reveal(".cut");
  }

  #reveal(selector) {
    if (!this.log.children.length) this.begin();
    return Object.assign(this.log.lastElementChild.querySelector(selector), { hidden: false });
  }
}
