// The running timers. The assistant reports them only when they change, so they count down here.

const TICK_MS = 250;

export class Timers {
  #row;
  #template;
  #ticker;

  constructor(row, template) {
    this.#row = row;
    this.#template = template;
  }

  show(items) {
    const reportedAt = Date.now(); // unlike performance.now(), it runs while a phone sleeps
    const chips = items.map(({ name, paused }) => {
      const chip = this.#template.content.firstElementChild.cloneNode(true);
      chip.querySelector(".name").textContent = name || "Timer";
      chip.querySelector(".paused").hidden = !paused;
      return chip;
    });
    const tick = () => {
      const passedS = (Date.now() - reportedAt) / 1000;
      items.forEach(({ left_s: leftS, paused }, index) => {
        chips[index].querySelector(".left").textContent = clockText(paused ? leftS : leftS - passedS);
      });
    };
    clearInterval(this.#ticker);
    if (items.length) this.#ticker = setInterval(tick, TICK_MS);
    tick();
    this.#row.replaceChildren(...chips);
    this.#row.hidden = !items.length;
  }
}

// Such as 4:05 or 1:30:00.
export function clockText(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(whole % 60)}` : `${minutes}:${padded(whole % 60)}`;
}
