// The reply's phonemes in a row that follows the sound.

export class Phonemes {
  #starts = [];
  #current = -1;

  constructor(row) {
    this.row = row;
  }

  clear() {
    this.row.replaceChildren();
    [this.#starts, this.#current] = [[], -1];
  }

  add(items) {
    for (const [symbol, startMs] of items) {
      this.#starts.push(startMs);
      this.row.append(Object.assign(document.createElement("span"), { textContent: symbol }));
    }
  }

  // `ms` of the reply have come out of the speaker.
  follow(ms) {
    const before = this.#current;
    while (this.#starts[this.#current + 1] <= ms) this.row.children[++this.#current].className = "sounded";
    if (this.#current === before) return;
    this.rest();
    const span = this.row.children[this.#current];
    span.classList.add("now");
    this.row.scrollLeft = span.offsetLeft - this.row.clientWidth * 0.7;
  }

  rest() {
    this.row.querySelector(".now")?.classList.remove("now");
  }
}
