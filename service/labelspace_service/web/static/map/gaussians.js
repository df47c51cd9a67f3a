// The labels' Gaussians in pixels: ellipses where both axes are one attribute's, and otherwise
// bell curves along the top and the right.

import { LINE, contains, fitted, place } from "./placement.js";

const BELL = 46; // the height of the tallest curve
const NAME_ROOM = 150;
export const FEW = 14; // more ellipses than this are drawn faintly, or they would hide each other
// With more labels in view than this, a few are named, close by, and the others are small symbols.
const DENSE = 300;
const DENSE_NAMES = 40;
const DENSE_REACH = 30; // pixels from a symbol to its name

export const isPlane = ({ x, y }) => x.attribute === y?.attribute;
const along = (scene, axis) => scene.labels.filter((it) => it.layer.attribute === axis?.attribute);
const rightRoom = (width) => Math.min(NAME_ROOM, width / 3.3);

/** The plotting area, which leaves room for the curves and their names. */
export function frameOf(scene, width, height) {
  const frame = { left: 52, right: width - 10, top: 10, bottom: height - 40 };
  if (isPlane(scene)) return frame;
  const widths = (axis, room) => along(scene, axis).map(({ name }) => fitted(name, room).width);
  if (along(scene, scene.y).length) {
    frame.right = width - bell(width) - 10 - d3.max(widths(scene.y, rightRoom(width)));
  }
  const lines = Math.ceil((1.3 * d3.sum(widths(scene.x, NAME_ROOM))) / (frame.right - frame.left));
  if (lines) frame.top = bell(width) + 12 + LINE * Math.min(lines + 1, 8);
  return frame;
}

const bell = (width) => Math.min(BELL, width / 13);

/** Each label in view, with its anchor and outline; and those whose names found a place. */
export function layOut(scene, frame, scales, width) {
  const ranks = new Map();
  for (const labels of d3.group(scene.labels, (it) => it.layer).values()) {
    d3.sort(labels, (it) => -it.count).forEach((label, rank) => ranks.set(label, rank));
  }
  // Where few can be named, the taxonomies take turns, or the largest would have every name.
  const first = (labels) =>
    d3.sort(
      labels,
      (it) => !scene.chosen.has(it.id),
      (it) => (labels.length > DENSE ? ranks.get(it) : -it.count),
    );
  const groups = [];
  if (isPlane(scene)) {
    const shapes = first(along(scene, scene.x)).map((label) => ellipse(label, scene, scales));
    // On a small screen, a name far from its symbol would read as another's.
    const farthest = width < 600 ? width / 8 : Infinity;
    groups.push([shapes.filter(({ x, y }) => contains(frame, x, y)), frame, NAME_ROOM, farthest]);
  } else {
    const height = bell(width);
    const top = (at, rise) => [at, frame.top - rise * height];
    const right = (at, rise) => [frame.right + rise * height, at];
    groups.push(
      [
        curves(first(along(scene, scene.x)), scene.x, scales.x, top),
        { left: 0, right: width, top: 0, bottom: frame.top - height - 6 },
        NAME_ROOM,
      ],
      [
        curves(first(along(scene, scene.y)), scene.y, scales.y, right),
        { ...frame, left: frame.right + height + 6, right: width, top: frame.top - LINE },
        rightRoom(width),
      ],
    );
  }
  const shapes = groups.flatMap(([own]) => own);
  const isDense = shapes.length > DENSE;
  const names = groups.flatMap(([own, bounds, room, farthest]) =>
    place(
      own
        .filter(({ label }, at) => !isDense || at < DENSE_NAMES || scene.chosen.has(label.id))
        .map((shape) => ({ ...shape, ...fitted(shape.label.name, room) })),
      bounds,
      isDense && isPlane(scene) ? DENSE_REACH : farthest,
    ),
  );
  return { shapes, names, isPlane: isPlane(scene), isDense };
}

/** The contour at one standard deviation, from the 2 by 2 covariance's Cholesky factor. */
function ellipse(label, { x: { index: i }, y: { index: j } }, scales) {
  const { mean, sd } = label;
  const r = label.layer.correlation?.[i][j] ?? 0;
  const corner = (step) => {
    const [u, v] = [Math.cos((step * Math.PI) / 30), Math.sin((step * Math.PI) / 30)];
    const w = r * u + Math.sqrt(1 - r * r) * v;
    return [scales.x(mean[i] + sd[i] * u), scales.y(mean[j] + sd[j] * w)];
  };
  const outline = () => d3.range(61).map(corner);
  return { label, x: scales.x(mean[i]), y: scales.y(mean[j]), outline };
}

function curves(labels, axis, scale, toPixels) {
  const narrowest = d3.min(labels, (label) => label.sd[axis.index]);
  const [low, high] = scale.domain();
  const within = (value) => Math.max(low, Math.min(high, value));
  return labels.flatMap((label) => {
    const [mean, sd] = [label.mean[axis.index], label.sd[axis.index]];
    if (mean !== within(mean)) return [];
    const rise = (value) => (narrowest / sd) * Math.exp(-0.5 * ((value - mean) / sd) ** 2);
    const outline = () => {
      const values = d3.range(-3.5, 3.51, 0.125).map((z) => within(mean + z * sd));
      const curve = values.map((value) => toPixels(scale(value), rise(value)));
      const feet = [values[0], values.at(-1)].map((value) => toPixels(scale(value), 0));
      return [feet[0], ...curve, feet[1]];
    };
    const [x, y] = toPixels(scale(mean), rise(mean));
    return { label, x, y, outline };
  });
}

/** A channel whose values are pixels, or colours, already. */
export const unscaled = (value) => ({ value, scale: null });

/** Plot's marks for a layout. `isLit` says which labels stand out, if any do. */
export function marks({ shapes, names, isPlane, isDense }, isLit) {
  const anyLit = shapes.some(({ label }) => isLit(label));
  const faint = isPlane && shapes.length > FEW;
  const by = (lit, dimmed, plain) =>
    unscaled(({ label }) => (isLit(label) ? lit : anyLit ? dimmed : plain));
  const colour = unscaled(({ label }) => label.taxonomy.colour);
  const ink = unscaled(({ label }) => {
    const lab = d3.lab(label.taxonomy.colour);
    return lab.copy({ l: Math.min(lab.l, 40) }).formatHex(); // dark enough to read on white
  });
  const anchor = { x: unscaled("x"), y: unscaled("y") };
  const named = new Set(names.map(({ label }) => label));
  const isMajor = ({ label }) => !isDense || named.has(label) || isLit(label);
  const major = shapes.filter(isMajor);
  const corners = major.flatMap(({ label, outline }) =>
    outline().map(([x, y]) => ({ label, x, y })),
  );
  const symbol = { ...anchor, symbol: unscaled(({ label }) => label.taxonomy.symbol) };
  const name = {
    x: unscaled((each) => each.centre[0]),
    y: unscaled((each) => each.centre[1]),
    text: "text",
    fill: ink,
    fillOpacity: by(1, 0.75, 1),
    stroke: "white",
    strokeWidth: 4,
    className: "names",
  };
  return [
    Plot.dot(
      shapes.filter((shape) => !isMajor(shape)),
      // Hollow, or they would pass for samples.
      {
        ...symbol,
        r: 2.5,
        stroke: colour,
        strokeWidth: 1,
        strokeOpacity: anyLit ? 0.2 : 0.6,
        className: "minor",
      },
    ),
    Plot.line(corners, {
      ...anchor,
      z: ({ label }) => label.id,
      stroke: colour,
      strokeOpacity: by(1, 0.1, faint ? 0.12 : 0.9),
      strokeWidth: ({ label }) => (isLit(label) ? 2.5 : 1.25),
      fill: colour,
      fillOpacity: by(0.15, 0, faint ? 0 : 0.1),
      clip: isPlane,
      className: "outlines",
    }),
    Plot.link(
      names.filter((each) => each.length > 7),
      {
        x1: anchor.x,
        y1: anchor.y,
        x2: unscaled((each) => each.end[0]),
        y2: unscaled((each) => each.end[1]),
        stroke: ink,
        strokeOpacity: by(1, 0.7, 1),
        strokeWidth: 0.8,
      },
    ),
    Plot.dot(major, {
      ...symbol,
      r: 4.5,
      fill: colour,
      stroke: "white",
      strokeWidth: 1,
      className: "means",
    }),
    Plot.text(
      names.filter(({ label }) => !isLit(label)),
      { ...name, fontWeight: 500 },
    ),
    Plot.text(
      names.filter(({ label }) => isLit(label)),
      { ...name, fontWeight: 600 },
    ),
  ];
}
