// A client's side of one turn: node rtvi_client.mjs URL wait|go
import { EventEmitter } from "node:events";
import { attachMeter } from "../../adapters/rtvi_client_bridge.mjs";

const [url, mode] = process.argv.slice(2);
const client = new EventEmitter();
let detach;
await new Promise((onConnect) => {
  detach = attachMeter(client, { url, onConnect, retryMs: 20 });
  if (mode === "go") setTimeout(onConnect, 100);
});

const circular = {};
circular.self = circular;
client.emit("userStoppedSpeaking");
client.emit("userTranscript", { text: "private" });
client.emit("metrics", circular);
client.emit("metrics", { ttfb: 0.25 });
client.emit("botStartedSpeaking");
detach();
console.log(`listeners left: ${client.eventNames().length}`);
