// Draws the levels as they scroll by, with each gap marked between the two voices.

const FRAMES_PER_BAR = 6;
const BAR_PITCH_PX = 5;
const RANGE_DB = 55;

export function drawLevels(canvas, { frames, gaps, now }) {
  const [width, height, scale] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const newest = Math.floor(now / FRAMES_PER_BAR) * FRAMES_PER_BAR;
  const x = (at) => width - ((newest - at) / FRAMES_PER_BAR) * BAR_PITCH_PX;
  const middle = height / 2;
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, width, height);

  const paths = { line: new Path2D(), you: new Path2D(), reply: new Path2D() };
  const oldest = now - frames.length;
  for (let at = newest - FRAMES_PER_BAR; x(at) >= 0; at -= FRAMES_PER_BAR) {
    const bar = at < oldest ? [] : frames.slice(at - oldest, at - oldest + FRAMES_PER_BAR);
    paths.line.rect(x(at), middle - 1, 3, 2);
    for (const [lane, direction] of [["you", -1], ["reply", 1]]) {
      const length = (1 + Math.max(...bar.map((frame) => frame[lane])) / RANGE_DB) * (middle - 3);
      if (length > 1) paths[lane].roundRect(x(at), middle + 2 * direction, 3, length * direction, 1.5);
    }
  }
  for (const [name, path] of Object.entries(paths)) {
    pen.fillStyle = colour(name);
    pen.fill(path);
  }

  Object.assign(pen, { fillStyle: colour("gap"), font: `600 12px ${style.fontFamily}`, textAlign: "left" });
  for (const { from, to, ms } of gaps.filter((gap) => x(gap.to) > -width)) {
    pen.fillRect(x(from), middle - 1, x(to) - x(from), 2);
    pen.fillText(`${ms} ms`, x(from) + 5, middle - 8);
  }
}
