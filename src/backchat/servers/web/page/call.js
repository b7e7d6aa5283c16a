// One call: the microphone and the speaker on one side, /api/live on the other.

const MOST_UNSENT_BYTES = 300_000; // three seconds; later than that, it is no longer a conversation
const [HUNG_UP, GOING_AWAY, BUSY] = [1000, 1001, 1013];

const MICROPHONE_PROBLEMS = {
  NotAllowedError: ["The microphone is blocked.", "Allow it in this site's settings, then press Start."],
  SecurityError: ["This page needs HTTPS.", "Browsers give the microphone only to HTTPS or localhost."],
  NotFoundError: ["There is no microphone.", "Connect one, then press Start."],
  NotReadableError: ["The microphone cannot be opened.", "Another program may be using it."],
};

export class Call {
  // `on` has event(message), block({pcm, open, reply, replyMs}) and ended(problem), where a problem is
  // [what happened, what to do]. Make it inside a click, or the browser keeps it silent.
  constructor({ phonemes }, on) {
    Object.assign(this, { phonemes, on, over: false, open: false, replies: 0 });
    this.start().catch((error) => {
      this.end(MICROPHONE_PROBLEMS[error.name] ?? ["Audio could not start.", error.message]);
    });
  }

  async start() {
    if (!isSecureContext) throw new DOMException("", "SecurityError");
    this.context = new AudioContext({ latencyHint: "interactive" });
    // The assistant cancels the echo itself, and two cancellers in series damage speech.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    [this.track] = (await navigator.mediaDevices.getUserMedia({ audio })).getAudioTracks();
    if (this.over) return this.track.stop();
    this.track.onended = () => this.end(["The microphone was disconnected.", "Press Start to carry on."]);
    await this.context.audioWorklet.addModule("worklet.js").catch(async () => this.end(await this.explain({})));
    if (!this.over) this.connect();
  }

  connect() {
    const url = new URL("api/live" + location.search, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    if (this.phonemes) url.searchParams.set("phonemes", "1");
    this.socket = Object.assign(new WebSocket(url), {
      binaryType: "arraybuffer",
      onmessage: ({ data }) => this.over || this.receive(data),
      onclose: async (close) => this.over || this.end(await this.explain(close)),
    });
  }

  receive(data) {
    if (typeof data !== "string") return this.node?.port.postMessage({ play: data }, [data]);
    const event = JSON.parse(data);
    if (event.t === "ready") this.flow(event);
    if (event.t === "start") this.node.port.postMessage({ reply: ++this.replies });
    if (event.t === "end" && event.cancelled) this.node.port.postMessage({ cut: true });
    this.on.event(event);
  }

  flow({ in_rate: inRate, out_rate: outRate }) {
    this.node = new AudioWorkletNode(this.context, "duplex", {
      channelCount: 1,
      channelCountMode: "explicit",
      outputChannelCount: [1],
      processorOptions: { inRate, outRate },
    });
    this.node.port.onmessage = ({ data }) => {
      if (this.socket.readyState !== WebSocket.OPEN) return;
      if (this.socket.bufferedAmount > MOST_UNSENT_BYTES) {
        return this.end(["The connection was lost.", "The network stopped taking audio. Press Start to retry."]);
      }
      this.socket.send(data.pcm);
      this.on.block(data);
    };
    this.setOpen(this.open);
    this.source = this.context.createMediaStreamSource(new MediaStream([this.track]));
    this.source.connect(this.node).connect(this.context.destination);
    this.wake();
  }

  async explain({ code, reason }) {
    const why = reason && `${reason[0].toUpperCase()}${reason.slice(1).replace(/\.?$/, ".")} `;
    if (code === BUSY) return ["The assistant is busy.", `${why}Try again in a moment.`];
    if (code === GOING_AWAY) return ["The assistant has shut down.", "Press Start when it is back."];
    if (code === HUNG_UP) return ["The assistant hung up.", `${why}Press Start to talk again.`];
    if (this.node) return ["The connection was lost.", `${why}Press Start to reconnect.`];
    // A browser hides why a handshake failed, but the page itself is refused for the same token.
    const page = why ? null : await fetch(location.href).catch(() => null);
    if (page?.status === 401) return ["This link has expired.", "Open the one that backchat web shows now."];
    return ["The assistant cannot be reached.", why || "Check that backchat web is still running."];
  }

  // While closed, silence is sent in the microphone's place.
  setOpen(open) {
    this.open = open;
    this.node?.port.postMessage({ open });
  }

  cancelReply() {
    this.socket.send(JSON.stringify({ t: "cancel" }));
    this.node.port.postMessage({ cut: true });
  }

  // A phone suspends the audio and drops the screen lock whenever the page is hidden.
  async wake() {
    if (!this.node) return;
    this.context.resume();
    this.screenLock = await navigator.wakeLock?.request("screen").catch(() => null);
    if (this.over) this.screenLock?.release();
  }

  get outputLatencyMs() {
    return (this.context.baseLatency + (this.context.outputLatency ?? 0)) * 1000;
  }

  get inputLatencyMs() {
    return (this.track.getSettings().latency ?? 0) * 1000;
  }

  end(problem) {
    if (this.over) return;
    this.over = true;
    this.socket?.close(HUNG_UP);
    this.track?.stop();
    this.context?.close();
    this.screenLock?.release();
    this.on.ended(problem);
  }
}
