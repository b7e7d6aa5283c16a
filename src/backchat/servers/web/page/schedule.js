// The room's timers, alarms and reminders. The assistant reports them only when they change, so they count
// down here. They are kept in the browser too, so that they still show after a reload.

import { kept } from "./kept.js";

const TICK_MS = 250;
const DAY_MS = 86_400_000;
const KINDS = { timer: "Timer", alarm: "Alarm", reminder: "Reminder", errand: "Later" };

export class Schedule {
  #list;
  #template;
  #onRemove;
  #ticker;
  #items = [];
  #reportedAt = 0;

  // `onRemove(id)` is called when the user cancels one.
  constructor(list, template, onRemove) {
    this.#list = list;
    this.#template = template;
    this.#onRemove = onRemove;
    const { items = [], reportedAt } = kept.get("schedule") ?? {};
    this.#draw(items, reportedAt);
    this.disconnect();
  }

  get isEmpty() {
    return !this.#items.length;
  }

  get ringing() {
    return this.#items.filter((item) => item.ringing);
  }

  show(items) {
    const reportedAt = Date.now(); // unlike performance.now(), it runs while a phone sleeps
    kept.set("schedule", { items, reportedAt });
    this.#draw(items, reportedAt);
  }

  // Until the next report, nothing rings here and nothing can be cancelled.
  disconnect() {
    this.#draw(this.#items.map((item) => ({ ...item, ringing: false })), this.#reportedAt);
    for (const button of this.#list.querySelectorAll("button")) button.disabled = true;
  }

  #draw(items, reportedAt) {
    const focusedId = document.activeElement.closest("[data-id]")?.dataset.id;
    const rows = items.map((item) => this.#row(item));
    const tick = () => {
      const passedS = (Date.now() - reportedAt) / 1000;
      items.forEach((item, index) => {
        rows[index].querySelector(".due").textContent = dueText(item, passedS);
      });
    };
    [this.#items, this.#reportedAt] = [items, reportedAt];
    clearInterval(this.#ticker);
    if (items.length) this.#ticker = setInterval(tick, TICK_MS);
    tick();
    this.#list.replaceChildren(...rows);
    this.#list.hidden = !items.length;
    rows.find((row) => row.dataset.id === focusedId)?.querySelector("button").focus();
  }

  #row(item) {
    const row = this.#template.content.firstElementChild.cloneNode(true);
    const button = row.querySelector("button");
    row.dataset.id = item.id;
    row.classList.toggle("ringing", item.ringing);
    row.querySelector(".name").textContent = `${title(item)} ${item.repeats}`.trim();
    row.querySelector(".paused").hidden = !item.paused;
    button.ariaLabel = button.title = `Cancel: ${title(item)} ${item.when}`.trim();
    button.onclick = () => this.#onRemove(item.id);
    return row;
  }
}

// Such as "Pasta timer", "2nd 5 minute timer", "Alarm" or "Reminder: call mum".
export function title({ kind, name }) {
  if (!name) return KINDS[kind] ?? kind;
  if (kind === "reminder") return `Reminder: ${name}`;
  const words = kind === "errand" ? name : `${name} ${kind}`;
  return words[0].toUpperCase() + words.slice(1);
}

function dueText({ kind, paused, in_s: inS, due_at: dueAt }, passedS) {
  if (kind === "timer") return clockText(paused ? inS : inS - passedS);
  return momentText(new Date(dueAt * 1000));
}

// Such as 4:05 or 1:30:00.
function clockText(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(whole % 60)}` : `${minutes}:${padded(whole % 60)}`;
}

// Such as "7:30 AM tomorrow". It is worded here, because the assistant's "tomorrow" would be wrong by morning.
function momentText(moment) {
  const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);
  const daysAhead = Math.round((midnight(moment) - midnight(Date.now())) / DAY_MS);
  const time = moment.toLocaleTimeString([], { timeStyle: "short" });
  if (daysAhead === 0) return time;
  if (daysAhead === 1) return `${time} tomorrow`;
  const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return `${time}, ${moment.toLocaleDateString([], { weekday: "short", day: "numeric", month: "short", year })}`;
}
