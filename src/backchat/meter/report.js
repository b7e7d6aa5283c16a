// Draws the report's timeline and sorts its tables. Names from the session are only ever drawn or set as text.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { colours } = data;
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");

const HINT = matchMedia("(pointer: coarse)").matches
  ? "Pinch to zoom, drag to move, or tap a dot or a row."
  : "Ctrl+scroll or + and - to zoom; drag or the arrow keys to move; click a dot or a row.";
// From the top, in pixels: every turn of the recording, then the stretch in view.
const OVERVIEW = 84, EVENTS_TOP = OVERVIEW + 6, LANES_TOP = EVENTS_TOP + 14, LANE = 104, MIDDLE = 44;
const LANES_HEIGHT = 2 * LANE + MIDDLE;
const laneTops = { user: LANES_TOP, bot: LANES_TOP + LANE + MIDDLE };
const SHORTEST_VIEW_S = 0.5, OPENING_VIEW_S = 60, AROUND_ROW_S = 2;
const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400, 86400];

const wholeS = Math.max(data.duration_s, 1);
const view = { startS: 0, lengthS: wholeS };
const hiddenCategories = new Set(["metrics"]);
const turnRows = [...document.querySelectorAll("#turns [data-zoom]")];
const slowestMs = data.turns.reduce((most, turn) => Math.max(most, turn.latency_ms ?? 0), 1);
const outlines = Object.entries(data.outlines).map(([name, [stepS, encoded]]) => {
  const heights = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
  return { name, stepS, heights, tallest: heights.reduce((a, b) => Math.max(a, b), 60) };
});

const xOf = (seconds) => (seconds - view.startS) / view.lengthS * canvas.clientWidth;
const inView = (fromS, toS) => toS >= view.startS && fromS <= view.startS + view.lengthS;
const colourOf = (turn) => (turn.counted ? colours.speech : colours.alert);

function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const hours = Math.floor(rounded / 3600), minutes = Math.floor(rounded / 60) % 60;
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

// Drawing

function fill(colour, alpha, x, y, width, height) {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function band(colour, alpha, fromS, toS, y, height) {
  if (inView(fromS, toS)) fill(colour, alpha, xOf(fromS), y, Math.max(1, xOf(toS) - xOf(fromS)), height);
}

function write(text, colour, x, y, align = "center") {
  Object.assign(pen, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  pen.fillText(text, x, y);
}

// A turn with no latency lies along the top if it was never answered, and otherwise along the bottom.
function dotOf(turn) {
  const share = turn.bot_start_s === null ? 1 : (turn.latency_ms ?? 0) / slowestMs;
  return { x: turn.at_s / wholeS * canvas.clientWidth, y: OVERVIEW - 5 - share * (OVERVIEW - 26) };
}

function drawOverview() {
  const width = canvas.clientWidth;
  fill(colours.page, 1, 0, 0, width, OVERVIEW);
  fill(colours.text, 0.16, view.startS / wholeS * width, 0, Math.max(3, view.lengthS / wholeS * width), OVERVIEW);
  for (const turn of data.turns) {
    const { x, y } = dotOf(turn);
    fill(colourOf(turn), 1, x - 2, y - 2, 4, 4);
  }
  write("EVERY TURN: HIGHER IS SLOWER", colours.dim, 8, 10, "left");
}

function drawLane({ name, stepS, heights, tallest }) {
  const top = laneTops[name], width = canvas.clientWidth;
  fill(colours.page, 1, 0, top, width, LANE);
  for (const [fromS, toS] of data.blocks[name]) band(colours[name], 0.16, fromS, toS, top, LANE);
  for (const [fromS, toS] of data.ignored[name]) band(colours.dim, 1, fromS, toS, top + LANE - 4, 4);
  const stepAt = (x) => Math.floor((view.startS + x / width * view.lengthS) / stepS);
  for (let x = 0; x < width; x++) {
    const column = heights.subarray(stepAt(x), Math.max(stepAt(x) + 1, stepAt(x + 1)));
    const height = column.reduce((a, b) => Math.max(a, b), 0);
    const half = Math.max(0.5, height / tallest * LANE * 0.36);
    fill(colours[name], 0.9, x, top + LANE / 2 - half, 1, 2 * half);
  }
  write(name.toUpperCase(), colours[name], 8, top + 10, "left");
}

// Writes each label that does not run into the one before it.
function drawLabels(labels, y) {
  let freeX = 0;
  for (const { atS, text, colour } of labels.sort((a, b) => a.atS - b.atS)) {
    const x = xOf(atS), half = pen.measureText(text).width / 2 + 4;
    if (x - half < freeX || x + half > canvas.clientWidth) continue;
    write(text, colour, x, y);
    freeX = x + half;
  }
}

function drawGaps() {
  const top = LANES_TOP + LANE, labels = [];
  for (const [fromS, toS, text] of data.interruptions.filter(([fromS, toS]) => inView(fromS, toS))) {
    band(colours.interruption, 0.9, fromS, toS, top + 26, 12);
    labels.push({ atS: (fromS + toS) / 2, text, colour: colours.interruption });
  }
  for (const turn of data.turns) {
    const edges = [turn.at_s, turn.bot_start_s ?? turn.at_s];
    const fromS = Math.min(...edges), toS = Math.max(...edges), colour = colourOf(turn);
    if (!inView(fromS, toS)) continue;
    band(colour, 1, fromS, toS, top + 31, 2);
    for (const edgeS of edges) band(colour, 1, edgeS, edgeS, top + 26, 12);
    labels.push({ atS: (fromS + toS) / 2, text: turn.label, colour });
  }
  drawLabels(labels, top + 14);
}

function drawMarks() {
  for (const { start_s, end_s } of data.discontinuities) {
    band(colours.alert, 0.25, start_s, end_s, LANES_TOP, LANES_HEIGHT);
  }
  for (const startS of data.call_starts_s) band(colours.text, 0.6, startS, startS, LANES_TOP, LANES_HEIGHT);
  for (const [atS, , category] of data.events) {
    if (hiddenCategories.has(category)) continue;
    band(data.event_colours[category], 1, atS, atS, EVENTS_TOP, 10);
    if (view.lengthS < 30) band(data.event_colours[category], 0.35, atS, atS, LANES_TOP, LANES_HEIGHT);
  }
}

function drawAxis() {
  const mostTicks = canvas.clientWidth / 80;
  const stepS = TICK_STEPS_S.find((step) => view.lengthS / step < mostTicks) ?? view.lengthS;
  const labels = [];
  for (let tick = Math.ceil(view.startS / stepS); tick * stepS < view.startS + view.lengthS; tick++) {
    labels.push({ atS: tick * stepS, text: clock(tick * stepS, stepS < 1 ? 1 : 0), colour: colours.dim });
  }
  drawLabels(labels, LANES_TOP + LANES_HEIGHT + 13);
}

function draw() {
  const scale = devicePixelRatio, height = LANES_TOP + LANES_HEIGHT + 24;
  Object.assign(canvas, { width: canvas.clientWidth * scale, height: height * scale });
  pen.scale(scale, scale);
  pen.font = "600 11px system-ui, sans-serif";
  fill(colours.card, 1, 0, 0, canvas.clientWidth, height); // or its colours would print on white
  drawOverview();
  outlines.forEach(drawLane);
  drawMarks();
  drawGaps();
  drawAxis();
}

// Moving and zooming

function show(startS, lengthS) {
  view.lengthS = Math.min(wholeS, Math.max(SHORTEST_VIEW_S, lengthS));
  view.startS = Math.min(wholeS - view.lengthS, Math.max(0, startS));
  const endS = view.startS + view.lengthS, decimals = view.lengthS < 5 ? 1 : 0;
  const part = view.lengthS < wholeS ? `${clock(view.startS, decimals)} to ${clock(endS, decimals)}` : "all";
  byId("view").textContent = `Showing ${part} of ${clock(wholeS)}`;
  canvas.dataset.view = `${view.startS.toFixed(2)} ${endS.toFixed(2)}`;
  draw();
}

function zoom(factor, aroundX = canvas.clientWidth / 2) {
  const lengthS = Math.min(wholeS, Math.max(SHORTEST_VIEW_S, view.lengthS / factor));
  show(view.startS + (view.lengthS - lengthS) * aroundX / canvas.clientWidth, lengthS);
}

function pan(pixels) {
  show(view.startS + pixels / canvas.clientWidth * view.lengthS, view.lengthS);
}

function showRow(row) {
  const [fromS, toS] = row.dataset.zoom.split(" ").map(Number);
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  show(fromS - AROUND_ROW_S, toS - fromS + 2 * AROUND_ROW_S);
  canvas.scrollIntoView({ behavior: "smooth", block: "nearest" });
}

function showTurn(index) {
  const row = turnRows[index], box = row.closest(".scroll");
  if (!row.offsetParent) filterTurns("");
  box.scrollTop = row.offsetTop - box.clientHeight / 2;
  showRow(row);
}

function showNearestDot(x, y) {
  const distances = data.turns.map(dotOf).map((dot) => Math.hypot(dot.x - x, dot.y - y));
  if (distances.length) showTurn(distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
}

// A plain wheel scrolls the page. A trackpad's pinch arrives as Ctrl+wheel.
canvas.addEventListener("wheel", (event) => {
  const zooms = event.ctrlKey || event.metaKey;
  if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  if (zooms) zoom(1.01 ** -Math.max(-40, Math.min(40, event.deltaY)), event.offsetX);
  else pan(event.deltaX);
}, { passive: false });

const fingers = new Map(); // where each pointer that is down was last seen
canvas.addEventListener("pointerdown", (event) => {
  fingers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  canvas.setPointerCapture(event.pointerId);
});
for (const ending of ["pointerup", "pointercancel"]) {
  canvas.addEventListener(ending, (event) => fingers.delete(event.pointerId));
}
canvas.addEventListener("pointermove", (event) => {
  const before = fingers.get(event.pointerId), now = { x: event.offsetX, y: event.offsetY };
  if (!before) return nameEventsNear(now.x);
  const other = [...fingers.values()].find((finger) => finger !== before);
  const apart = (finger) => Math.max(10, Math.hypot(finger.x - other.x, finger.y - other.y));
  fingers.set(event.pointerId, now);
  if (other) zoom(apart(now) / apart(before), other.x);
  else if (now.y > OVERVIEW) pan(before.x - now.x);
});
canvas.addEventListener("click", (event) => {
  if (event.offsetY <= OVERVIEW) showNearestDot(event.offsetX, event.offsetY);
});

// Any other key, and any shortcut of the browser's, is left alone.
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}

onKeys(canvas, {
  "+": () => zoom(2),
  "=": () => zoom(2),
  "-": () => zoom(0.5),
  ArrowLeft: () => pan(-canvas.clientWidth / 4),
  ArrowRight: () => pan(canvas.clientWidth / 4),
});
byId("zoom-in").addEventListener("click", () => zoom(2));
byId("zoom-out").addEventListener("click", () => zoom(0.5));
byId("show-all").addEventListener("click", () => show(0, wholeS));
byId("slowest")?.addEventListener("click", (event) => showTurn(Number(event.target.dataset.index)));
addEventListener("resize", draw);

// The agent's own events

function nameEventsNear(x) {
  const near = data.events.filter(([atS, , category]) => !hiddenCategories.has(category) && Math.abs(xOf(atS) - x) < 4);
  byId("hint").textContent = near.slice(0, 3).map(([atS, name]) => `${name} at ${atS.toFixed(3)} s`).join(" · ") || HINT;
}

if (data.events.length) byId("categories").append("The agent's own events:");
for (const category of new Set(data.events.map((event) => event[2]))) {
  const label = document.createElement("label");
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: !hiddenCategories.has(category) });
  box.addEventListener("change", () => {
    if (box.checked) hiddenCategories.delete(category);
    else hiddenCategories.add(category);
    draw();
  });
  label.style.color = box.style.accentColor = data.event_colours[category];
  label.append(box, ` ${category}`);
  byId("categories").append(label);
}

// The tables

function filterTurns(kind) {
  byId("turns").dataset.filter = byId("filter").value = kind;
}

// The largest comes first. A cell with no figure stays last either way.
function sortBy(heading) {
  const table = heading.closest("table"), body = table.tBodies[0];
  const descending = heading.getAttribute("aria-sort") !== "descending";
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const rank = (row) => {
    const { value } = row.cells[heading.cellIndex].dataset;
    if (value === undefined) return Number.MAX_VALUE;
    return descending ? -Number(value) : Number(value);
  };
  for (const row of [...body.rows].sort((a, b) => rank(a) - rank(b))) body.append(row);
  table.parentElement.scrollTop = 0;
}

for (const row of document.querySelectorAll("[data-zoom]")) {
  row.addEventListener("click", () => showRow(row));
  onKeys(row, { Enter: () => showRow(row) });
}
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
byId("filter").addEventListener("change", (event) => filterTurns(event.target.value));

byId("hint").textContent = HINT;
show(0, OPENING_VIEW_S);
