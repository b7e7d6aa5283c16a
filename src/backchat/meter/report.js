// Draws the report's timeline. Names from the session are only ever drawn or set as text.
const data = JSON.parse(document.getElementById("data").textContent);
const { colours } = data;
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const hint = document.getElementById("hint");
const HINT = "Scroll to zoom, drag to move, or click a row below.";
const LANE = 120, MIDDLE = 44, TOP = 16;
const tops = { user: TOP, bot: TOP + LANE + MIDDLE };
const hidden = new Set(["metrics"]);
const whole = Math.max(data.duration_s, 1);
const outlines = Object.entries(data.outlines).map(([name, [step, encoded]]) => (
  { name, step, heights: Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0)) }
));
let start = 0, span = whole;

const xOf = (seconds) => (seconds - start) / span * canvas.clientWidth;
const visible = (from, to) => to >= start && from <= start + span;

function fill(colour, alpha, x, y, width, height) {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function band(colour, alpha, from, to, y, height) {
  if (visible(from, to)) fill(colour, alpha, xOf(from), y, Math.max(1, xOf(to) - xOf(from)), height);
}

function write(text, colour, x, y, align = "center") {
  Object.assign(pen, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  pen.fillText(text, x, y);
}

function drawLane({ name, step, heights }) {
  const top = tops[name], width = canvas.clientWidth;
  const tallest = heights.reduce((a, b) => Math.max(a, b), 60);
  fill(colours.page, 1, 0, top, width, LANE);
  for (const [from, to] of data.blocks[name]) band(colours[name], 0.13, from, to, top, LANE);
  for (let x = 0; x < width; x++) {
    const first = Math.floor((start + x / width * span) / step);
    const end = Math.max(first + 1, Math.floor((start + (x + 1) / width * span) / step));
    let height = 0;
    for (let i = first; i < end && i < heights.length; i++) height = Math.max(height, heights[i]);
    const half = Math.max(0.5, height / tallest * LANE * 0.36);
    fill(colours[name], 0.9, x, top + LANE / 2 - half, 1, 2 * half);
  }
  write(name.toUpperCase(), colours[name], 8, top + 10, "left");
}

function drawMiddle() {
  const y = TOP + LANE, labels = [];
  for (const { start_s, bot_end_s, stop_ms } of data.interruptions) {
    band(colours.interruption, 0.9, start_s, bot_end_s, y + 26, 12);
    labels.push([start_s, bot_end_s, stop_ms, colours.interruption]);
  }
  for (const [from, to, latency, counted] of data.turns) {
    if (latency === null) continue;
    const colour = counted ? colours.speech : colours.alert;
    band(colour, 1, from, to, y + 31, 2);
    for (const edge of [from, to]) band(colour, 1, edge, edge, y + 26, 12);
    labels.push([from, to, latency, colour]);
  }
  let free = 0;
  for (const [from, to, value, colour] of labels.filter(([a, b]) => visible(a, b)).sort((a, b) => a[0] - b[0])) {
    const text = `${Math.round(value).toLocaleString("en")} ms`, x = xOf((from + to) / 2);
    const half = pen.measureText(text).width / 2 + 4;
    if (x - half < free || x + half > canvas.clientWidth) continue;
    write(text, colour, x, y + 14);
    free = x + half;
  }
}

function drawAxis() {
  const step = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600].find((s) => span / s < canvas.clientWidth / 90) ?? 14400;
  for (let tick = Math.ceil(start / step + 0.2); tick * step < start + span * 0.98; tick++) {
    const seconds = Math.round(tick * step * 10) / 10;
    const rest = (seconds % 60).toFixed(step < 1 ? 1 : 0).padStart(step < 1 ? 4 : 2, "0");
    write(`${Math.floor(seconds / 60)}:${rest}`, colours.dim, xOf(seconds), tops.bot + LANE + 15);
  }
}

function draw() {
  const scale = devicePixelRatio, height = 2 * LANE + MIDDLE;
  Object.assign(canvas, { width: canvas.clientWidth * scale, height: canvas.clientHeight * scale });
  pen.scale(scale, scale);
  pen.font = "600 11px system-ui, sans-serif";
  outlines.forEach(drawLane);
  for (const { start_s, end_s } of data.discontinuities) band(colours.alert, 0.25, start_s, end_s, TOP, height);
  for (const [at, , category] of data.events) {
    if (hidden.has(category)) continue;
    band(data.event_colours[category], 1, at, at, 4, 10);
    if (span < 30) band(data.event_colours[category], 0.35, at, at, TOP, height);
  }
  drawMiddle();
  drawAxis();
  canvas.dataset.view = `${start.toFixed(2)} ${(start + span).toFixed(2)}`;
}

function show(from, seconds) {
  span = Math.min(whole, Math.max(0.5, seconds));
  start = Math.min(whole - span, Math.max(0, from));
  draw();
}

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const share = event.offsetX / canvas.clientWidth, seconds = Math.max(0.5, span * 1.002 ** event.deltaY);
  show(start + (span - seconds) * share, seconds);
}, { passive: false });

canvas.addEventListener("pointermove", (event) => {
  if (event.buttons) show(start - event.movementX / canvas.clientWidth * span, span);
  const near = data.events.filter(([at, , category]) => !hidden.has(category) && Math.abs(xOf(at) - event.offsetX) < 4);
  hint.textContent = near.slice(0, 3).map(([at, name]) => `${name} at ${at.toFixed(3)} s`).join(" · ") || HINT;
});

for (const row of document.querySelectorAll("[data-zoom]")) {
  const [from, to] = row.dataset.zoom.split(" ").map(Number);
  row.onclick = () => {
    show(from - 2, to - from + 4);
    canvas.scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  row.onkeydown = (event) => event.key === "Enter" && row.click();
}

const showAll = document.querySelector("button");
for (const category of new Set(data.events.map((event) => event[2]))) {
  const label = document.createElement("label");
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: !hidden.has(category) });
  box.onchange = () => { hidden[box.checked ? "delete" : "add"](category); draw(); };
  label.style.color = box.style.accentColor = data.event_colours[category];
  label.append(box, ` ${category}`);
  showAll.before(label);
}
showAll.onclick = () => show(0, whole);
hint.textContent = HINT;
addEventListener("resize", draw);
show(0, Math.min(whole, 60));
