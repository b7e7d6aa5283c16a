// One call: the microphone and the speaker on one side, /api/live on the other.

import { CONGESTED, FROZEN, STALLED, UNPLUGGED, audioProblem, handshakeProblem, socketProblem } from "./problems.js";
import { roomKey } from "./room.js";

const NORMAL_CLOSURE = 1000;
// The relay says once a second that the assistant is alive. These count the seconds in which nothing came.
const STALLED_S = 3;
const FROZEN_S = 10; // a shorter gap in the network should not cost the conversation
const MOST_UNSENT_BYTES = FROZEN_S * 96_000; // as many seconds of audio
const REDIAL_MS = 2000;

// CLOSED sends silence in the microphone's place. HELD is OPEN, and keeps the turn open through any pause.
export const Microphone = { CLOSED: "closed", OPEN: "open", HELD: "held" };

export class Call {
  replies = 0;
  #isOver = false;
  #microphone = Microphone.CLOSED;
  #holdsTurn = false;
  #silentS = 0; // null between two sockets
  #isReady = false; // the assistant has greeted this socket
  #wantsPhonemes;
  #on;
  #context;
  #track;
  #source;
  #socket;
  #worklet;
  #watchdog;
  #screenLock;

  // `on` has connecting(), event(message), block({pcm, microphone, reply, replyMs}), trouble(problem) and
  // ended(problem). When the link is lost, the call goes on and redials if on.mustLast(), and tells on.redialling().
  // Make a call inside a click, or the browser keeps it silent.
  constructor({ phonemes }, on) {
    this.#on = on;
    this.#wantsPhonemes = phonemes;
    this.#start().catch((error) => this.end(audioProblem(error)));
  }

  setMicrophone(microphone) {
    this.#microphone = microphone;
    this.#worklet?.port.postMessage({ microphone });
  }

  send(verb, fields) {
    if (this.#isReady) this.#socket.send(JSON.stringify({ t: verb, ...fields }));
  }

  cancelReply() {
    this.send("cancel");
    this.#worklet.port.postMessage({ cut: true });
  }

  // A phone suspends the audio and drops the screen lock whenever the page is hidden.
  async resume() {
    if (!this.#worklet) return;
    this.#context.resume().catch(() => null); // Firefox rejects it if the call ends first
    this.#screenLock = await navigator.wakeLock?.request("screen").catch(() => null);
    if (this.#isOver) this.#screenLock?.release();
  }

  end(problem) {
    if (this.#isOver) return;
    this.#isOver = true;
    clearInterval(this.#watchdog);
    this.#dropSocket();
    this.#track?.stop();
    this.#context?.close();
    this.#screenLock?.release();
    this.#on.ended(problem);
  }

  get outputLatencyMs() {
    return (this.#context.baseLatency + (this.#context.outputLatency ?? 0)) * 1000;
  }

  get inputLatencyMs() {
    return (this.#track.getSettings().latency ?? 0) * 1000;
  }

  async #start() {
    if (!isSecureContext) throw new DOMException("", "SecurityError");
    this.#context = new AudioContext({ latencyHint: "interactive" });
    // The assistant cancels the echo itself, and two cancellers in series damage speech.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    [this.#track] = (await navigator.mediaDevices.getUserMedia({ audio })).getAudioTracks();
    if (this.#isOver) return this.#track.stop();
    this.#track.onended = () => this.end(UNPLUGGED);
    this.#on.connecting();
    this.#watchdog = setInterval(() => {
      this.#countSilence();
      this.#checkMicrophone();
    }, 1000);
    await this.#context.audioWorklet.addModule("worklet.js").catch(async () => this.end(await handshakeProblem()));
    this.#connect();
  }

  #connect() {
    if (this.#isOver) return;
    const url = new URL("api/live" + location.search, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("heartbeat", "1");
    url.searchParams.set("page", "1");
    if (roomKey()) url.searchParams.set("key", roomKey());
    if (this.#wantsPhonemes) url.searchParams.set("phonemes", "1");
    this.#silentS = 0;
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (!this.#isOver) this.#receive(data);
    };
    this.#socket.onclose = async (close) => {
      const wasReady = this.#isReady;
      this.#dropSocket();
      if (!this.#isOver) this.#lose(await socketProblem(close, wasReady));
    };
  }

  #dropSocket() {
    this.#isReady = this.#holdsTurn = false;
    this.#silentS = null;
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(NORMAL_CLOSURE);
  }

  // The microphone and the speaker stay open, since only a click could open them again.
  #lose(problem) {
    if (this.#isOver) return;
    if (problem.isFinal || !this.#worklet || !this.#on.mustLast()) return this.end(problem);
    this.#dropSocket();
    this.#worklet.port.postMessage({ cut: true });
    this.#on.redialling();
    setTimeout(() => this.#connect(), REDIAL_MS);
  }

  // It counts its own ticks and not the clock, so that a page that was itself held up blames nobody.
  #countSilence() {
    if (this.#silentS === null) return;
    this.#silentS++;
    if (this.#silentS === STALLED_S) this.#on.trouble(STALLED);
    if (this.#silentS === FROZEN_S) this.#lose(FROZEN);
  }

  // With PulseAudio, Chromium gives no event when the last microphone goes: it records the speaker instead.
  async #checkMicrophone() {
    const devices = await navigator.mediaDevices.enumerateDevices();
    if (!devices.some(({ kind }) => kind === "audioinput")) this.end(UNPLUGGED);
  }

  #receive(data) {
    if (this.#silentS >= STALLED_S) this.#on.trouble(null);
    this.#silentS = 0;
    if (typeof data !== "string") return this.#worklet?.port.postMessage({ play: data }, [data]);
    const event = JSON.parse(data);
    if (event.t === "ready") this.#isReady = true;
    if (event.t === "ready" && !this.#worklet) this.#startAudio(event);
    if (event.t === "start") this.#worklet.port.postMessage({ reply: ++this.replies });
    if (event.t === "end" && event.cancelled) this.#worklet.port.postMessage({ cut: true });
    this.#on.event(event);
  }

  #startAudio({ in_rate: inRate, out_rate: outRate }) {
    this.#worklet = new AudioWorkletNode(this.#context, "duplex", {
      channelCount: 1,
      channelCountMode: "explicit",
      outputChannelCount: [1],
      processorOptions: { inRate, outRate },
    });
    this.#worklet.port.onmessage = ({ data }) => this.#sendBlock(data);
    this.setMicrophone(this.#microphone);
    this.#source = this.#context.createMediaStreamSource(new MediaStream([this.#track]));
    this.#source.connect(this.#worklet).connect(this.#context.destination);
    this.resume();
  }

  // The verbs travel in step with the audio, so that a release never overtakes the last word.
  #sendBlock(block) {
    if (!this.#isReady) return;
    if (this.#socket.bufferedAmount > MOST_UNSENT_BYTES) return this.#lose(CONGESTED);
    const isHeld = block.microphone === Microphone.HELD;
    if (isHeld && !this.#holdsTurn) this.send("hold");
    this.#socket.send(block.pcm);
    if (!isHeld && this.#holdsTurn) this.send("release");
    this.#holdsTurn = isHeld;
    this.#on.block(block);
  }
}
