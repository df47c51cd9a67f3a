// Where to write names so that none overlaps another. Everything is in pixels.

export const FONT_SIZE = 12;
export const LINE = 15;

const GAPS = [5, 14, 26, 40, 58, 80, 105, 135, 170];
const DIRECTIONS = 16;
const MARKER = 5; // half the side that a label's symbol keeps clear
const CROSSING = 30; // a line through a name is as bad as a line this much longer
const MOST_NAMES = 150;

const pen = document.createElement("canvas").getContext("2d");

/** A name on one line, cut to fit. It is measured in bold, as it is when chosen. */
export function fitted(name, room) {
  pen.font = `600 ${FONT_SIZE}px system-ui, sans-serif`;
  const letters = [...name.replace(/\s+/g, " ")];
  for (let kept = Math.min(letters.length, 40); ; kept--) {
    const text = letters.slice(0, kept).join("") + (kept < letters.length ? "…" : "");
    const width = pen.measureText(text).width + 4;
    if (width <= room || kept <= 1) return { text, width };
  }
}

/**
 * Give each anchor, {x, y, text, width}, a box inside `bounds`, the first anchors first.
 * One that finds no free place is left out.
 */
export function place(anchors, bounds) {
  const markers = anchors.slice(0, MOST_NAMES).map(({ x, y }) => around(x, y, MARKER, MARKER));
  const placed = [];
  for (const anchor of anchors.slice(0, MOST_NAMES)) {
    let best = null;
    for (const candidate of candidates(anchor, bounds)) {
      if (best && candidate.cost >= best.cost) continue;
      const hits = (box) => overlap(box, candidate.box);
      if (markers.some(hits) || placed.some((other) => hits(other.box))) continue;
      for (const other of placed) {
        candidate.cost +=
          CROSSING * (crosses(candidate, other.box) + crosses(other, candidate.box));
      }
      if (!best || candidate.cost < best.cost) best = candidate;
    }
    if (best) placed.push({ ...anchor, ...best });
  }
  return placed;
}

export const contains = (box, x, y) =>
  x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

function* candidates({ x, y, width }, bounds) {
  const [across, down] = [width / 2, LINE / 2];
  for (const gap of GAPS) {
    for (let turn = 0; turn < DIRECTIONS; turn++) {
      const angle = (2 * Math.PI * turn) / DIRECTIONS;
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      // The box's near side, or its near corner, lies at the gap.
      const cx = x + (gap + 1) * cos + across * clamp(2 * cos, -1, 1);
      const cy = y + (gap + 1) * sin + down * clamp(2 * sin, -1, 1);
      const centre = [
        clamp(cx, bounds.left + across, bounds.right - across),
        clamp(cy, bounds.top + down, bounds.bottom - down),
      ];
      const box = around(...centre, across, down);
      const end = [clamp(x, box.left, box.right), clamp(y, box.top, box.bottom)];
      const length = Math.hypot(end[0] - x, end[1] - y);
      const cost = length + 0.2 * Math.hypot(centre[0] - x, centre[1] - y);
      yield { x, y, box, centre, end, length, cost };
    }
  }
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const around = (x, y, across, down) => ({
  left: x - across,
  right: x + across,
  top: y - down,
  bottom: y + down,
});

const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Whether the line from an anchor to its name passes through `box`. */
function crosses({ x, y, end, length }, box) {
  for (let along = 4; along < length; along += 5) {
    const share = along / length;
    if (contains(box, x + share * (end[0] - x), y + share * (end[1] - y))) return true;
  }
  return false;
}
