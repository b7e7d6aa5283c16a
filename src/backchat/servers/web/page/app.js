// Joins the controls, the call and the displays.

import { Call, Microphone } from "./call.js";
import { kept } from "./kept.js";
import { Levels } from "./levels.js";
import { showLists } from "./lists.js";
import { Phonemes } from "./phonemes.js";
import { RECONNECTING } from "./problems.js";
import { RoomName } from "./room.js";
import { Schedule, title } from "./schedule.js";
import { drawLevels } from "./scope.js";
import { Transcript } from "./transcript.js";

const BADGES = {
  off: "Not connected",
  asking: "Allow the microphone",
  connecting: "Connecting",
  redialling: "Reconnecting",
  stalled: "Not responding",
  listening: "Listening",
  muted: "Muted",
  standby: "Hold to talk",
  thinking: "Thinking",
  speaking: "Speaking",
};
const FRAMES_PER_DRAW = 6;
const START_OVER = "control.start_over";
const HOLD_KEYS = [" ", "Enter"];
const LEVELS_FIT = "(min-height: 38rem)"; // any lower, and they would leave the conversation only a few lines

const $ = (id) => document.getElementById(id);
const wantsPhonemes = "phonemes" in document.body.dataset;
const transcript = new Transcript($("turns"), { exchange: $("exchange"), action: $("action"), divider: $("divider") });
const schedule = new Schedule($("schedule"), $("entry"), (id) => call.send("remove", { id }));
const roomName = new RoomName($("room"), $("naming"), (s) => call.send("name", { s }));
const phonemes = new Phonemes($("phonemes"));
let levels = new Levels();
let call = null;
let phase = "off"; // then asking, connecting, and round between listening, thinking and speaking; or redialling
let isStalled = false;
let isMuted = false;
let isHeld = false;
let wakePhrase = "";
let isAsleep = false;
let isStartingOver = false;
let replier = ""; // "brain", or a skill's name
let clicksBeganCall = false; // of the latest run of clicks on the round button
let holdingKey = null; // from its press to its release, so that it presses no button

const isPushToTalk = () => $("push-to-talk").checked;
const isReplying = () => phase === "thinking" || phase === "speaking";
const isConnected = () => phase === "listening" || isReplying();
const isRinging = () => schedule.ringing.length > 0;

function microphone() {
  if (isPushToTalk()) return isHeld ? Microphone.HELD : Microphone.CLOSED;
  return isMuted ? Microphone.CLOSED : Microphone.OPEN;
}

function shownState() {
  if (isStalled) return "stalled";
  if (phase !== "listening") return phase;
  if (microphone() === Microphone.CLOSED) return isPushToTalk() ? "standby" : "muted";
  return isAsleep ? "asleep" : "listening";
}

function badgeText(state) {
  if (state === "asleep") return `Say “${wakePhrase}”`;
  if (state === "standby" && isAsleep) return `Hold and say “${wakePhrase}”`;
  return BADGES[state];
}

function talkLabel() {
  if (!call) return "Start";
  if (isPushToTalk()) return "Hold to talk";
  return isMuted ? "Unmute" : "Mute";
}

// Only if it differs, or a screen reader says it again.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function render() {
  const state = shownState();
  call?.setMicrophone(microphone());
  document.body.dataset.state = state;
  document.body.dataset.microphone = call ? microphone() : "off";
  setText($("state"), badgeText(state));
  $("talk").lastChild.textContent = talkLabel();
  $("stop").disabled = !isReplying();
  $("ring").hidden = !isRinging();
  setText($("ring").querySelector("strong"), schedule.ringing.map(title).join(", "));
  $("unheard").hidden = Boolean(call) || schedule.isEmpty;
  $("scope").hidden = !$("show-levels").control.checked;
  $("hang-up").disabled = !call;
  $("key-mute").hidden = isPushToTalk();
  $("key-hold").hidden = !isPushToTalk();
  $("phrase").textContent = wakePhrase;
  $("hint-phrase").hidden = !wakePhrase;
  $("hint-start").hidden = Boolean(wakePhrase);
  if (document.activeElement.matches(":disabled, [hidden] *")) $("talk").focus();
}

function showProblem(problem) {
  const [what, advice, certificate] = $("problem").children;
  what.textContent = problem?.what ?? "";
  advice.textContent = problem?.advice ?? "";
  certificate.hidden = !problem?.offersCertificate;
  $("problem").hidden = !problem;
}

function showMedian() {
  $("median").textContent = levels.gaps.length ? `median gap ${levels.medianMs} ms` : "";
}

function draw() {
  drawLevels($("levels"), levels);
}

const EVENTS = {
  ready({ wake, room }) {
    phase = "listening";
    showProblem(null);
    roomName.show(room);
    wakePhrase = wake ?? "";
    isAsleep = Boolean(wake);
  },
  wake() {
    isAsleep = false;
  },
  sleep() {
    isAsleep = Boolean(wakePhrase);
  },
  eou() {
    phase = "thinking";
    isAsleep = false;
    levels.endTurn();
    transcript.beginTurn();
  },
  heard: ({ s }) => transcript.heard(s),
  start({ by }) {
    if (phase !== "thinking") transcript.beginAnnouncement();
    phase = "speaking";
    replier = by;
    phonemes.clear();
  },
  txt: ({ s }) => transcript.said(s),
  phonemes: ({ items }) => phonemes.add(items),
  tool(event) {
    transcript.did(event);
    if (event.name === START_OVER && event.ok) isStartingOver = true;
  },
  room: (room) => roomName.show(room),
  schedule: ({ items }) => schedule.show(items),
  ring: ({ ids }) => transcript.expectRing(ids),
  lists: ({ items }) => showLists($("lists"), $("list"), items),
  remembered({ turns }) {
    if (turns === 0 && !isReplying()) transcript.forgetAll("");
    else if (turns > 0) transcript.forgetAllBut(turns + Number(isReplying()));
  },
  refused({ verb, s }) {
    if (verb === "name") roomName.refuse(s);
    else showProblem({ what: s });
  },
  end({ cancelled, withdrawn, forgotten, failed, undone }) {
    phase = "listening";
    phonemes.rest();
    if (withdrawn) transcript.withdraw();
    else if (failed) transcript.failed();
    else if (undone && replier !== "brain") transcript.undone();
    else if (cancelled && forgotten) transcript.stopped();
    else if (cancelled) transcript.interrupted();
    if (forgotten) transcript.forgetExchange();
    if (withdrawn || failed) levels.withdrawTurn();
    if (cancelled || failed) levels.abandonTurn();
    showMedian();
    if (isStartingOver) transcript.forgetAll("Started over.");
    isStartingOver = false;
  },
};

const CALL_HANDLERS = {
  connecting() {
    phase = "connecting";
    render();
  },
  event(event) {
    if (!Object.hasOwn(EVENTS, event.t)) return;
    EVENTS[event.t](event);
    render();
  },
  block(block) {
    // A short reply can be over for the assistant before the speaker has begun it.
    const replyMs = phase !== "thinking" && block.reply === call.replies ? block.replyMs : 0;
    const gapMs = levels.add(block, replyMs, call.inputLatencyMs + call.outputLatencyMs);
    if (gapMs !== null) {
      transcript.gap(gapMs);
      showMedian();
    }
    if (phase === "speaking" && replyMs > 0) phonemes.follow(replyMs - call.outputLatencyMs);
    if (levels.now % FRAMES_PER_DRAW === 0 && !document.hidden && !$("scope").hidden) draw();
  },
  trouble(problem) {
    if (phase === "redialling") return;
    isStalled = Boolean(problem);
    showProblem(problem);
    render();
  },
  mustLast: () => !schedule.isEmpty, // or a page left open for its alarm would miss it after any blip
  redialling() {
    phase = "redialling";
    disconnect("Connection lost.", RECONNECTING);
  },
  ended(problem) {
    call = null;
    phase = "off";
    isMuted = isHeld = false;
    disconnect("Call ended.", problem);
  },
};

function disconnect(why, problem) {
  isStalled = isStartingOver = false;
  wakePhrase = "";
  phonemes.rest();
  schedule.disconnect();
  roomName.disconnect();
  showLists($("lists"), $("list"), []);
  transcript.forgetAll(why);
  showProblem(problem);
  render();
}

// A ring would come back after a mere cancel.
function stop() {
  if (isRinging()) call.send("dismiss");
  if (isReplying()) call.cancelReply();
}

function start() {
  levels = new Levels();
  phase = "asking";
  showMedian();
  showProblem(null);
  call = new Call({ phonemes: wantsPhonemes }, CALL_HANDLERS);
  render();
}

function hold(isDown) {
  isHeld = isDown && call !== null && isPushToTalk();
  render();
}

function letGo() {
  holdingKey = null;
  hold(false);
}

function toggleMute() {
  if (call && !isPushToTalk()) isMuted = !isMuted;
  render();
}

$("talk").onclick = ({ detail: clicks }) => {
  if (clicks > 1 && clicksBeganCall) return; // a double click on Start means Start
  clicksBeganCall = !call;
  if (!call) start();
  else if (isConnected()) toggleMute(); // some phones count each tap of a double one as the first
};
$("talk").onpointerdown = (event) => {
  $("talk").setPointerCapture(event.pointerId);
  hold(event.button === 0);
};
$("talk").onlostpointercapture = () => hold(false);
$("talk").oncontextmenu = (event) => event.preventDefault(); // a long press on a phone
$("stop").onclick = stop;
$("dismiss").onclick = () => call.send("dismiss");
$("hang-up").onclick = () => call.end();
$("mode").onchange = () => hold(false);
$("show-levels").onchange = ({ target }) => {
  kept.set("levels", target.checked);
  render();
};

// Space holds the turn from anywhere. Enter does so only on the round button, as it presses the others.
function holdsTurn({ key, target }) {
  return call !== null && isPushToTalk() && (key === " " || target === $("talk"));
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || roomName.isEditing) return;
  if (HOLD_KEYS.includes(event.key) && !event.repeat && holdsTurn(event)) {
    holdingKey = event.key;
    hold(true);
  }
  if (event.key === holdingKey) event.preventDefault();
  if (event.key === "Enter" && event.repeat) event.preventDefault(); // it would mute and unmute
  if (event.key.toLowerCase() === "m" && !event.repeat) toggleMute();
  if (event.key === "Escape") stop();
});
addEventListener("keyup", (event) => {
  if (event.key !== holdingKey) return;
  event.preventDefault();
  letGo();
});
addEventListener("blur", letGo); // the key's release would go to another window
addEventListener("pagehide", () => call?.end());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) call?.resume();
});
new ResizeObserver(draw).observe($("levels"));

$("phonemes").hidden = !wantsPhonemes;
$("show-levels").control.checked = kept.get("levels") ?? matchMedia(LEVELS_FIT).matches;
render();
