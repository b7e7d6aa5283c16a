// The recent levels of both channels, and the gaps measured in them. Time is a count of the audio's own
// frames, so neither the network nor a busy page can bend it.

import { Microphone } from "./call.js";

const FRAME_MS = 10;
const KEPT_FRAMES = 1200;
const AUDIBLE_DB = -50;
const ECHO_FRAMES = 25; // the microphone is raw, so for this long after playback it may be hearing the speaker
const SPEECH_FRAMES = 3; // a click is shorter
const RECENT_FRAMES = 400; // longer than any end-of-turn wait

function levelDb(pcm, channel) {
  let sum = 0;
  for (let index = channel; index < pcm.length; index += 2) sum += pcm[index] ** 2;
  return 10 * Math.log10(sum / (pcm.length / 2) / 32768 ** 2 + 1e-10);
}

export class Levels {
  frames = []; // {at, you, reply, usable}, in dBFS
  gaps = []; // {from, to, ms}
  now = 0;
  #soundedAt = -Infinity;
  #turnStart = 0;
  #speechEnd = null;
  #heldUntil = -Infinity;
  #gapsBeforeTurn = 0;

  // A block is two frames, at whose end `replyMs` of the reply had been played. Returns the gap in
  // milliseconds if the reply's first sound is in this block.
  add({ pcm, microphone }, replyMs, latencyMs) {
    let gap = null;
    for (const half of [pcm.subarray(0, pcm.length / 2), pcm.subarray(pcm.length / 2)]) {
      const [you, reply] = [levelDb(half, 0), levelDb(half, 1)];
      // The block in which the reply begins may hold the tail of a backchannel, which does not count.
      const replying = replyMs > (this.#soundedAt === this.now - 1 ? 3 * FRAME_MS : 0);
      if (reply > AUDIBLE_DB) this.#soundedAt = this.now;
      if (reply > AUDIBLE_DB && replying && this.#speechEnd !== null) {
        gap = Math.round((this.now - this.#speechEnd) * FRAME_MS + latencyMs);
        this.gaps.push({ from: this.#speechEnd, to: this.now, ms: gap });
        [this.#speechEnd, this.#turnStart] = [null, this.now];
      }
      const usable = microphone !== Microphone.CLOSED && this.now - this.#soundedAt > ECHO_FRAMES;
      this.frames.push({ at: this.now, you, reply, usable });
      if (microphone === Microphone.HELD) this.#heldUntil = this.now + 1;
      this.now++;
    }
    this.frames.splice(0, this.frames.length - KEPT_FRAMES);
    return gap;
  }

  // The assistant has closed the turn: look back for where the speech really ended.
  endTurn() {
    const usable = this.frames.filter((frame) => frame.usable);
    const recent = usable.filter(({ at }) => at >= Math.max(this.#turnStart, this.now - RECENT_FRAMES));
    const floor = usable.map(({ you }) => you).sort((a, b) => a - b)[Math.floor(usable.length / 10)];
    const peak = Math.max(...recent.map(({ you }) => you));
    // Above the room's noise, and within 30 dB of the voice, below which a word's tail is only reverberation.
    const threshold = Math.max(floor + 9, peak - 30);
    let run = 0;
    this.#speechEnd = null;
    for (const { at, you } of recent) {
      run = you > threshold ? run + 1 : 0;
      if (run >= SPEECH_FRAMES) this.#speechEnd = at + 1;
    }
    // While the key was down the assistant was told to wait, so that is no part of its gap.
    if (this.#heldUntil > this.#turnStart) this.#speechEnd = Math.max(this.#speechEnd ?? 0, this.#heldUntil);
    this.#gapsBeforeTurn = this.gaps.length;
  }

  // The reply was taken back, so its gap does not count.
  withdrawTurn() {
    this.gaps.length = this.#gapsBeforeTurn;
  }

  // The reply was cut. If it has not sounded yet, the next sound is not an answer to this turn.
  abandonTurn() {
    this.#speechEnd = null;
  }

  get medianMs() {
    const sorted = this.gaps.map(({ ms }) => ms).sort((a, b) => a - b);
    return Math.round((sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2);
  }
}
