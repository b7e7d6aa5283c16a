// The audio thread. One callback plays the reply and records it beside the microphone, so the two channels
// that go to the echo canceller share a clock.

import { Resampler } from "./resampler.js";

const BLOCK_S = 0.02;
const RAMP_S = 0.005; // a mute or a cut without a click

const pcm16 = (sample) => Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));

class Player {
  constructor(rate) {
    Object.assign(this, { rate, queue: [], read: 0, queued: 0, played: 0, replyStart: 0, ready: [] });
    this.resampler = new Resampler(rate, sampleRate, (sample) => this.ready.push(sample));
  }

  add(samples) {
    if (samples.length) this.queue.push(samples);
    this.queued += samples.length;
  }

  cut() {
    const fade = new Int16Array(Math.min(this.queued - this.played, RAMP_S * this.rate));
    fade.forEach((_, index) => (fade[index] = this.take() * (1 - index / fade.length)));
    Object.assign(this, { queue: [], read: 0, queued: this.played });
    this.add(fade);
  }

  take() {
    const [samples] = this.queue;
    if (!samples) return 0;
    const sample = samples[this.read++];
    this.played++;
    if (this.read === samples.length) {
      this.queue.shift();
      this.read = 0;
    }
    return sample;
  }

  next() {
    while (!this.ready.length) this.resampler.push(this.take() / 32768);
    return this.ready.shift();
  }
}

class Duplex extends AudioWorkletProcessor {
  constructor({ processorOptions: { inRate, outRate } }) {
    super();
    Object.assign(this, { microphoneState: "closed", gain: 0, reply: 0, player: new Player(outRate) });
    Object.assign(this, { blockSize: Math.round(BLOCK_S * inRate), heard: [], played: [] });
    this.microphone = new Resampler(sampleRate, inRate, (sample) => this.heard.push(pcm16(sample)));
    this.reference = new Resampler(sampleRate, inRate, (sample) => this.played.push(pcm16(sample)));
    this.port.onmessage = ({ data }) => this.obey(data);
  }

  obey({ play, reply, cut, microphone }) {
    if (play) this.player.add(new Int16Array(play, 0, play.byteLength >> 1));
    if (reply) [this.reply, this.player.replyStart] = [reply, this.player.queued];
    if (cut) this.player.cut();
    if (microphone) this.microphoneState = microphone;
  }

  process([[input]], [[output]]) {
    const step = (this.microphoneState === "closed" ? -1 : 1) / (RAMP_S * sampleRate);
    for (let index = 0; index < output.length; index++) {
      this.gain = Math.max(0, Math.min(1, this.gain + step));
      this.microphone.push(input ? input[index] * this.gain : 0);
      this.reference.push((output[index] = this.player.next()));
    }
    if (this.heard.length >= this.blockSize) this.send();
    return true;
  }

  send() {
    const { player, blockSize, microphoneState: microphone, reply } = this;
    const [heard, played] = [this.heard.splice(0, blockSize), this.played.splice(0, blockSize)];
    const pcm = Int16Array.from({ length: 2 * blockSize }, (_, i) => (i % 2 ? played : heard)[i >> 1]);
    const replyMs = ((player.played - player.replyStart) / player.rate) * 1000;
    this.port.postMessage({ pcm, microphone, reply, replyMs }, [pcm.buffer]);
  }
}

registerProcessor("duplex", Duplex);
