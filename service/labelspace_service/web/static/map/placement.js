// Where to write names so that none overlaps another. Everything is in pixels.

export const FONT_SIZE = 12;
export const LINE = 15;

const GAPS = [5, 14, 26, 40, 58, 80, 105, 135, 170];
const DIRECTIONS = 16;
const MARKER = 5; // half the side that a label's symbol keeps clear
const CROSSING = 45; // a line through a name is as bad as a line this much longer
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
 * One that finds no free place within `farthest` is left out.
 */
export function place(anchors, bounds, farthest = Infinity) {
  const named = anchors.slice(0, MOST_NAMES);
  const markers = named.map(({ x, y }) => around(x, y, MARKER, MARKER));
  const free = named.map((anchor) =>
    d3
      .sort(candidates(anchor, bounds), (each) => each.cost)
      .filter(
        ({ box, length }) => length <= farthest && !markers.some((marker) => overlap(marker, box)),
      ),
  );
  const chosen = named.map(() => null);
  // In the second round each name knows where the later ones went.
  for (let round = 0; round < 2; round++) {
    free.forEach((own, at) => {
      const others = chosen.filter((other, index) => other && index !== at);
      chosen[at] = cheapest(
        own,
        others,
        markers.filter((_, index) => index !== at),
      );
    });
  }
  return named.flatMap((anchor, at) => (chosen[at] ? { ...anchor, ...chosen[at] } : []));
}

function cheapest(sorted, others, markers) {
  let [best, least] = [null, Infinity];
  for (const candidate of sorted) {
    if (candidate.cost >= least) break;
    if (others.some(({ box }) => overlap(box, candidate.box))) continue;
    const crossings =
      d3.sum(others, (other) => crosses(candidate, other.box) + crosses(other, candidate.box)) +
      d3.sum(markers, (marker) => crosses(candidate, marker)) / 2;
    const cost = candidate.cost + CROSSING * crossings;
    if (cost < least) [best, least] = [candidate, cost];
  }
  return best;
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
  if (Math.min(x, end[0]) > box.right || Math.max(x, end[0]) < box.left) return false;
  for (let along = 4; along < length; along += 5) {
    const share = along / length;
    if (contains(box, x + share * (end[0] - x), y + share * (end[1] - y))) return true;
  }
  return false;
}
