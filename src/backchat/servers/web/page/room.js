// This browser's room: the secret that opens it, and the form that names it.

import { kept } from "./kept.js";

const KEY_BYTES = 16;

// Null if the browser keeps nothing. The call then has no room, and the assistant says that an alarm ends with it.
export function roomKey() {
  if (!kept.get("key")) {
    const bytes = crypto.getRandomValues(new Uint8Array(KEY_BYTES));
    kept.set("key", [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join(""));
  }
  return kept.get("key");
}

export class RoomName {
  #button;
  #dialog;
  #input;
  #refusal;
  #name = "";

  // `onName(text)` asks the assistant, which answers with `show` or `refuse`.
  constructor(button, dialog, onName) {
    this.#button = button;
    this.#dialog = dialog;
    this.#input = dialog.querySelector("input");
    this.#refusal = dialog.querySelector("[role=alert]");
    button.onclick = () => {
      this.#input.value = this.#name;
      this.#refusal.textContent = "";
      dialog.showModal();
    };
    dialog.querySelector("[type=button]").onclick = () => dialog.close();
    dialog.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      onName(this.#input.value.trim());
    };
    this.show(kept.get("room"));
    this.disconnect();
  }

  get isEditing() {
    return this.#dialog.open;
  }

  // With no room, there is nothing to name.
  show(room) {
    kept.set("room", room ?? null);
    this.#name = room?.name ?? "";
    this.#button.textContent = this.#name || "Name this room";
    this.#button.hidden = !room;
    this.#button.disabled = false;
    this.#dialog.close();
    document.title = this.#name ? `${this.#name} · Backchat` : "Backchat";
  }

  refuse(why) {
    this.#refusal.textContent = why;
  }

  disconnect() {
    this.#button.disabled = true;
    this.#button.hidden = !this.#name;
    this.#dialog.close();
  }
}
