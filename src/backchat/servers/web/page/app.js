// Joins the controls, the call and the displays.

import { Call } from "./call.js";
import { Levels } from "./levels.js";
import { Phonemes } from "./phonemes.js";
import { drawLevels } from "./scope.js";
import { Transcript } from "./transcript.js";

const STATES = {
  off: "Not connected",
  connecting: "Connecting",
  listening: "Listening",
  muted: "Muted",
  standby: "Hold to talk",
  thinking: "Thinking",
  speaking: "Speaking",
};
const FRAMES_PER_DRAW = 6;

const $ = (id) => document.getElementById(id);
const wantsPhonemes = "phonemes" in document.body.dataset;
const transcript = new Transcript($("turns"), $("turn"));
const phonemes = new Phonemes($("phonemes"));
let levels = new Levels();
let call = null;
let phase = "off";
let muted = false;
let held = false;

const pushToTalk = () => $("push-to-talk").checked;
const replying = () => phase === "thinking" || phase === "speaking";

function render() {
  const open = pushToTalk() ? held : !muted;
  const state = phase === "listening" && !open ? (pushToTalk() ? "standby" : "muted") : phase;
  call?.setOpen(open);
  Object.assign(document.body.dataset, { state, microphone: !call ? "off" : open ? "open" : "closed" });
  $("state").textContent = STATES[state];
  const action = !call ? "Start" : pushToTalk() ? "Hold to talk" : muted ? "Unmute" : "Mute";
  $("talk").lastChild.textContent = action;
  $("stop").disabled = !replying();
  $("hang-up").disabled = !call;
  $("key-mute").hidden = pushToTalk();
  $("key-hold").hidden = !pushToTalk();
  if (document.activeElement.disabled) $("talk").focus();
}

function showProblem(problem) {
  const [what, advice] = $("problem").children;
  [what.textContent, advice.textContent] = problem ?? ["", ""];
  $("problem").hidden = !problem;
}

const EVENTS = {
  ready: () => (phase = "listening"),
  eou() {
    phase = "thinking";
    levels.endTurn();
    transcript.begin();
  },
  heard: ({ s }) => transcript.heard(s),
  start() {
    phase = "speaking";
    phonemes.clear();
  },
  txt: ({ s }) => transcript.said(s),
  phonemes: ({ items }) => phonemes.add(items),
  end({ cancelled }) {
    phase = "listening";
    phonemes.rest();
    if (cancelled) transcript.interrupted();
  },
};

function onEvent(event) {
  const before = phase;
  if (Object.hasOwn(EVENTS, event.t)) EVENTS[event.t](event);
  if (phase !== before) render();
}

function onBlock(block) {
  const replyMs = phase === "speaking" && block.reply === call.replies ? block.replyMs : 0;
  const gapMs = levels.add(block, replyMs, call.inputLatencyMs + call.outputLatencyMs);
  if (gapMs !== null) {
    transcript.gap(gapMs);
    $("median").textContent = `median gap ${levels.medianMs} ms`;
  }
  if (replyMs > 0) phonemes.follow(replyMs - call.outputLatencyMs);
  if (levels.now % FRAMES_PER_DRAW === 0 && !document.hidden) draw();
}

function onEnded(problem) {
  [call, phase, muted, held] = [null, "off", false, false];
  phonemes.rest();
  showProblem(problem);
  render();
}

function start() {
  [levels, phase] = [new Levels(), "connecting"];
  $("median").textContent = "";
  showProblem(null);
  call = new Call({ phonemes: wantsPhonemes }, { event: onEvent, block: onBlock, ended: onEnded });
}

function hold(down) {
  held = down && call !== null && pushToTalk();
  render();
}

function toggleMute() {
  if (call && !pushToTalk()) muted = !muted;
  render();
}

function draw() {
  drawLevels($("levels"), levels);
}

$("talk").onclick = () => {
  if (call) return toggleMute();
  start();
  render();
};
$("talk").onpointerdown = (event) => {
  $("talk").setPointerCapture(event.pointerId);
  hold(event.button === 0);
};
$("talk").onlostpointercapture = () => hold(false);
$("talk").oncontextmenu = (event) => event.preventDefault(); // a long press on a phone
$("stop").onclick = () => call.cancelReply();
$("hang-up").onclick = () => call.end();
$("mode").onchange = () => hold(false);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && call && pushToTalk() && !event.target.matches("#stop, #hang-up")) {
    event.preventDefault();
    hold(true);
  }
  if (event.key.toLowerCase() === "m" && !event.repeat) toggleMute();
  if (event.key === "Escape" && replying()) call.cancelReply();
});
addEventListener("keyup", (event) => event.key === " " && hold(false));
addEventListener("blur", () => hold(false)); // the key's release would go to another window
addEventListener("pagehide", () => call?.end());
document.addEventListener("visibilitychange", () => document.hidden || call?.wake());
new ResizeObserver(draw).observe($("levels"));

$("phonemes").hidden = !wantsPhonemes;
render();
