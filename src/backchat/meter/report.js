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
const OVERVIEW = 104, EVENTS_TOP = OVERVIEW + 6, LANES_TOP = EVENTS_TOP + 14, LANE = 104, MIDDLE = 44;
const LANES_HEIGHT = 2 * LANE + MIDDLE;
const laneTops = { user: LANES_TOP, bot: LANES_TOP + LANE + MIDDLE };
const SCALE_WIDTH = 46, DOT_REACH = 10;
const SHORTEST_VIEW_S = 0.5, OPENING_VIEW_S = 60, AROUND_ROW_S = 2;
const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400, 86400];

const wholeS = Math.max(data.duration_s, 1);
const view = { startS: 0, lengthS: wholeS };
const hiddenCategories = new Set(["metrics"]);
const turnRows = [...document.querySelectorAll("#turns [data-zoom]")];
const slowestMs = data.turns.reduce((most, turn) => Math.max(most, turn.latency_ms ?? 0), 1);
// The overview's scale ends at a round number of milliseconds.
const roundMs = 2 * 10 ** Math.floor(Math.log10(slowestMs / 2));
const scaleMs = Math.ceil(slowestMs / roundMs) * roundMs;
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

// A pool's calls lie end to end, and each has a clock of its own. A single call has no name.
const calls = data.calls.length ? data.calls : [{ name: "", start_s: 0 }];
const endOfCall = (index) => calls[index + 1]?.start_s ?? wholeS;

function place(seconds, decimals) {
  const call = calls.findLast(({ start_s }) => start_s <= seconds) ?? calls[0];
  return `${call.name} ${clock(seconds - call.start_s, decimals)}`.trim();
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

const overviewXOf = (seconds) => SCALE_WIDTH + seconds / wholeS * (canvas.clientWidth - SCALE_WIDTH);
const yOfShare = (share) => OVERVIEW - 8 - share * (OVERVIEW - 34);

// A turn with no latency lies above the scale if it was never answered, and otherwise along the bottom.
function dotOf(turn) {
  const share = turn.bot_start_s === null ? 1.3 : (turn.latency_ms ?? 0) / scaleMs;
  return { x: overviewXOf(turn.at_s), y: yOfShare(share) };
}

function drawOverview() {
  const width = canvas.clientWidth;
  fill(colours.page, 1, 0, 0, width, OVERVIEW);
  const viewX = overviewXOf(view.startS);
  fill(colours.text, 0.16, viewX, 0, Math.max(3, overviewXOf(view.startS + view.lengthS) - viewX), OVERVIEW);
  for (const share of [0, 0.5, 1]) {
    fill(colours.dim, 0.35, SCALE_WIDTH, yOfShare(share), width, 1);
    write(`${share * scaleMs / 1000} s`, colours.dim, SCALE_WIDTH - 4, yOfShare(share), "right");
  }
  for (const turn of data.turns) {
    const { x, y } = dotOf(turn);
    fill(colourOf(turn), 1, x - 2.5, y - 2, 5, 5);
  }
  write("THE LATENCY OF EVERY TURN", colours.dim, SCALE_WIDTH + 6, 10, "left");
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
  data.calls.forEach(({ name, start_s }, index) => {
    band(colours.text, 0.6, start_s, start_s, LANES_TOP, LANES_HEIGHT);
    const x = Math.max(0, xOf(start_s)) + 8, room = Math.min(canvas.clientWidth, xOf(endOfCall(index))) - x;
    if (pen.measureText(name).width < room) write(name, colours.text, x, LANES_TOP + LANE - 14, "left");
  });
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
  calls.forEach(({ start_s }, index) => {
    const untilS = Math.min(view.startS + view.lengthS, endOfCall(index) - (index + 1 < calls.length ? stepS / 2 : 0));
    for (let tick = Math.max(0, Math.ceil((view.startS - start_s) / stepS)); start_s + tick * stepS < untilS; tick++) {
      labels.push({ atS: start_s + tick * stepS, text: clock(tick * stepS, stepS < 1 ? 1 : 0), colour: colours.dim });
    }
  });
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
  const part = view.lengthS < wholeS ? `${place(view.startS, decimals)} to ${place(endS, decimals)}` : "all";
  const whole = data.calls.length ? "" : ` of ${clock(wholeS)}`;
  byId("view").textContent = `Showing ${part}${whole}`;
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
  if (!row.offsetParent) byId("filter").value = "";
  box.scrollTop = row.offsetTop - box.clientHeight / 2;
  showRow(row);
}

function nearestDot(x, y) {
  const distances = data.turns.map(dotOf).map((dot) => Math.hypot(dot.x - x, dot.y - y));
  const distance = distances.reduce((a, b) => Math.min(a, b), Infinity);
  return { index: distances.indexOf(distance), distance };
}

function describeWhatIsAt({ x, y }) {
  const { index, distance } = nearestDot(x, y);
  canvas.title = distance <= DOT_REACH ? data.turns[index].hover : "";
  byId("hint").textContent = (y <= OVERVIEW ? canvas.title : eventsNear(x)) || HINT;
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
  if (!before) return describeWhatIsAt(now);
  const other = [...fingers.values()].find((finger) => finger !== before);
  const apart = (finger) => Math.max(10, Math.hypot(finger.x - other.x, finger.y - other.y));
  fingers.set(event.pointerId, now);
  if (other) zoom(apart(now) / apart(before), other.x);
  else if (now.y > OVERVIEW) pan(before.x - now.x);
});
canvas.addEventListener("click", (event) => {
  if (event.offsetY <= OVERVIEW && data.turns.length) showTurn(nearestDot(event.offsetX, event.offsetY).index);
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

function eventsNear(x) {
  const near = data.events.filter(([atS, , category]) => !hiddenCategories.has(category) && Math.abs(xOf(atS) - x) < 4);
  return near.slice(0, 3).map(([atS, name]) => `${name} at ${place(atS, 3)}`).join(" · ");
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

// Many browsers hide a scroll bar until it is used.
function sayIfItScrolls(box) {
  const ways = [];
  if (box.scrollHeight > box.clientHeight + 1) ways.push("down for more rows");
  if (box.scrollWidth > box.clientWidth + 1) ways.push("sideways for more columns");
  Object.assign(box.nextElementSibling, { hidden: !ways.length, textContent: `The table scrolls ${ways.join(", and ")}.` });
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
for (const box of document.querySelectorAll(".scroll")) {
  const observer = new ResizeObserver(() => sayIfItScrolls(box));
  observer.observe(box);
  observer.observe(box.firstElementChild);
}

byId("hint").textContent = HINT;
show(0, OPENING_VIEW_S);
