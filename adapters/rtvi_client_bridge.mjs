// Sends a Pipecat web client's events to `backchat meter`:
//
//   import { attachMeter } from "./rtvi_client_bridge.mjs";
//   const detach = attachMeter(client, { url: "ws://127.0.0.1:8123" });
//
// While no meter is running it drops the events and keeps trying. It never throws into the client.

const EVENTS = [
  "userStartedSpeaking", "userStoppedSpeaking", "userTranscript",
  "botLlmStarted", "botLlmStopped", "botTtsStarted", "botTtsStopped",
  "botStartedSpeaking", "botStoppedSpeaking", "metrics",
];
const MOST_BUFFERED_BYTES = 65536;

export function attachMeter(client, { url = "ws://127.0.0.1:8123", retryMs = 2000, onConnect } = {}) {
  let socket, retry;

  function connect() {
    try {
      socket = new WebSocket(url);
    } catch (error) {
      console.warn(`The meter's bridge is off: ${error.message}`);
      return;
    }
    socket.onopen = () => onConnect?.();
    // Node reports a refused connection with an error alone, and browsers with an error and a close.
    socket.onerror = socket.onclose = () => {
      clearTimeout(retry);
      retry = setTimeout(connect, retryMs);
      retry.unref?.(); // under Node, waiting for a meter must not keep the program alive
    };
  }

  function send(name, meta) {
    // The meter stamps events on arrival, so one kept for later would only mislead.
    if (socket?.readyState !== 1 || socket.bufferedAmount > MOST_BUFFERED_BYTES) return;
    try {
      socket.send(JSON.stringify({ v: 1, type: "event", name, source: "rtvi-client", meta }));
    } catch {
      // Metrics that are not JSON are not worth disturbing the call for.
    }
  }

  const listeners = EVENTS.map((event) => {
    const name = event.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const listener = (data) => send(name, event === "metrics" ? data : {}); // what was said stays private
    client.on(event, listener);
    return [event, listener];
  });
  connect();

  return function detach() {
    for (const [event, listener] of listeners) client.off(event, listener);
    clearTimeout(retry);
    if (!socket) return;
    socket.onerror = socket.onclose = () => {};
    socket.close();
  };
}
