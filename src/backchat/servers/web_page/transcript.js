// The turns on the page. What was heard or said only ever goes in as text.

const KEPT_TURNS = 200; // a tab may stay open for weeks
const NEAR_END_PX = 80;

export class Transcript {
  constructor(log, template) {
    Object.assign(this, { log, template });
  }

  begin() {
    this.#change(() => {
      this.log.hidden = false;
      this.log.append(this.template.content.cloneNode(true));
      if (this.log.children.length > KEPT_TURNS) this.log.firstElementChild.remove();
    });
  }

  heard(text) {
    this.#show(".heard", (part) => (part.textContent = text));
  }

  said(text) {
    this.#show(".said", (part) => part.append(text));
  }

  gap(ms) {
    this.#show(".gap", (part) => (part.textContent = `${ms} ms`));
  }

  interrupted() {
    this.#show(".cut", () => {});
  }

  #show(selector, write) {
    if (!this.log.children.length) this.begin();
    this.#change(() => {
      const part = this.log.lastElementChild.querySelector(selector);
      part.hidden = false;
      write(part);
    });
  }

  // Follows the conversation, unless the reader has scrolled back.
  #change(change) {
    const { log } = this;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
    change();
    if (following) log.scrollTop = log.scrollHeight;
  }
}
