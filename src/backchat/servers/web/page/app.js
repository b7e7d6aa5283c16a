// Joins the controls, the call and the displays.

import { Call, Microphone } from "./call.js";
import { Levels } from "./levels.js";
import { Phonemes } from "./phonemes.js";
import { drawLevels } from "./scope.js";
import { Timers } from "./timers.js";
import { Transcript } from "./transcript.js";

const BADGES = {
  off: "Not connected",
  asking: "Allow the microphone",
  connecting: "Connecting",
  stalled: "Not responding",
  listening: "Listening",
  muted: "Muted",
  standby: "Hold to talk",
  thinking: "Thinking",
  speaking: "Speaking",
};
const FRAMES_PER_DRAW = 6;
const START_OVER = "control.start_over";

const $ = (id) => document.getElementById(id);
const wantsPhonemes = "phonemes" in document.body.dataset;
const transcript = new Transcript($("turns"), { exchange: $("exchange"), action: $("action"), divider: $("divider") });
const timers = new Timers($("timers"), $("timer"));
const phonemes = new Phonemes($("phonemes"));
let levels = new Levels();
let call = null;
let phase = "off"; // then asking, connecting, and round between listening, thinking and speaking
let isStalled = false;
let isMuted = false;
let isHeld = false;
let wakePhrase = "";
let isAsleep = false;
let isStartingOver = false;
let clicksBeganCall = false; // of the latest run of clicks on the round button
let spaceIsTaken = false; // from its press to its release, so that it presses no button

const isPushToTalk = () => $("push-to-talk").checked;
const isReplying = () => phase === "thinking" || phase === "speaking";
const isConnected = () => phase === "listening" || isReplying();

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

function render() {
  const state = shownState();
  const badge = badgeText(state);
  call?.setMicrophone(microphone());
  document.body.dataset.state = state;
  document.body.dataset.microphone = call ? microphone() : "off";
  if ($("state").textContent !== badge) $("state").textContent = badge; // or a screen reader says it again
  $("talk").lastChild.textContent = talkLabel();
  $("stop").disabled = !isReplying();
  $("hang-up").disabled = !call;
  $("key-mute").hidden = isPushToTalk();
  $("key-hold").hidden = !isPushToTalk();
  $("phrase").textContent = wakePhrase;
  $("hint-phrase").hidden = !wakePhrase;
  $("hint-start").hidden = Boolean(wakePhrase);
  if (document.activeElement.disabled) $("talk").focus();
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
  ready({ wake }) {
    phase = "listening";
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
  start() {
    if (phase !== "thinking") transcript.beginAnnouncement();
    phase = "speaking";
    phonemes.clear();
  },
  txt: ({ s }) => transcript.said(s),
  phonemes: ({ items }) => phonemes.add(items),
  tool(event) {
    transcript.did(event);
    if (event.name === START_OVER && event.ok) isStartingOver = true;
  },
  timers: ({ items }) => timers.show(items),
  end({ cancelled, withdrawn, forgotten }) {
    phase = "listening";
    phonemes.rest();
    if (withdrawn) {
      transcript.withdraw();
      levels.withdrawTurn();
      showMedian();
    } else if (forgotten) {
      transcript.forgetExchange();
    } else if (cancelled) {
      transcript.interrupted();
    }
    if (cancelled) levels.abandonTurn();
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
    if (levels.now % FRAMES_PER_DRAW === 0 && !document.hidden) draw();
  },
  trouble(problem) {
    isStalled = Boolean(problem);
    showProblem(problem);
    render();
  },
  ended(problem) {
    call = null;
    phase = "off";
    isStalled = isMuted = isHeld = isStartingOver = false;
    wakePhrase = "";
    phonemes.rest();
    timers.show([]);
    transcript.forgetAll("Call ended.");
    showProblem(problem);
    render();
  },
};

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
$("stop").onclick = () => call.cancelReply();
$("hang-up").onclick = () => call.end();
$("mode").onchange = () => hold(false);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " ") {
    if (!event.repeat) spaceIsTaken = call !== null && isPushToTalk();
    if (spaceIsTaken) event.preventDefault();
    if (spaceIsTaken && !event.repeat) hold(true);
  }
  if (event.key === "Enter" && event.repeat) event.preventDefault(); // it would mute and unmute
  if (event.key.toLowerCase() === "m" && !event.repeat) toggleMute();
  if (event.key === "Escape" && isReplying()) call.cancelReply();
});
addEventListener("keyup", (event) => {
  if (event.key !== " " || !spaceIsTaken) return;
  event.preventDefault();
  spaceIsTaken = false;
  hold(false);
});
addEventListener("blur", () => hold(false)); // the key's release would go to another window
addEventListener("pagehide", () => call?.end());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) call?.resume();
});
new ResizeObserver(draw).observe($("levels"));

$("phonemes").hidden = !wantsPhonemes;
render();
