// The samples. They go on a canvas, because SVG cannot hold a hundred thousand.

import { contains } from "./placement.js";

const TURNS = 20; // datasets are drawn in turns, so that the last does not cover the others

/**
 * The rows of one mapping that pass the filter, as {mapping, colour, index, xs, ys}.
 * Chosen labels of one attribute widen the filter, and those of another narrow it.
 */
export function cloudOf(space, mapping, points, { x, y, chosen }) {
  const column = (axis) => points.coordinates[axis.attribute]?.[axis.index] ?? [];
  // With one axis, rows are spread out by the golden ratio, which is even and the same each time.
  const [xs, ys] = [column(x), y ? column(y) : points.index.map((at) => (at * 0.618034) % 1)];
  const own = space.taxonomy(mapping.taxonomy)?.layers.flatMap((layer) => layer.labels) ?? [];
  const wanted = d3
    .groups(
      own.filter((label) => chosen.has(label.id)),
      (label) => label.layer.attribute,
    )
    .map(([name, labels]) => [points.labels[name] ?? [], new Set(labels.map((it) => it.name))]);
  const passes = (at) =>
    xs[at] != null && ys[at] != null && wanted.every(([has, names]) => names.has(has[at]));
  const kept = chosen.size && !wanted.length ? [] : d3.range(points.index.length).filter(passes);
  const take = (values) => kept.map((at) => values[at]);
  const colour = space.colour(mapping);
  return { mapping, colour, index: take(points.index), xs: take(xs), ys: take(ys) };
}

/** Blends squares into the pixels itself, which is several times quicker than `fillRect`. */
export function paint(canvas, clouds, scales, frame, size, zoom) {
  const ratio = Math.min(2, Math.ceil(devicePixelRatio));
  const [width, height] = size.map((length) => length * ratio);
  const area = (frame.right - frame.left) * (frame.bottom - frame.top);
  const room = (zoom ** 2 * area) / d3.sum(clouds, (cloud) => cloud.xs.length); // pixels a point
  const side = ratio * (room > 400 ? 5 : room > 40 ? 3 : 2);
  const opacity = Math.max(0.05, Math.min(0.6, Math.sqrt(room) / 22));
  const image = new ImageData(width, height);
  const pixels = image.data.fill(255);
  const [x, y] = [linear(scales.x), linear(scales.y)];
  for (let turn = 0; turn < TURNS; turn++) {
    for (const { colour, xs, ys } of clouds) {
      const { r, g, b } = d3.rgb(colour);
      for (let at = turn; at < xs.length; at += TURNS) {
        const left = x(xs[at]);
        const top = y(ys[at]);
        if (!contains(frame, left, top)) continue;
        const corner =
          Math.round(ratio * top - side / 2) * width + Math.round(ratio * left - side / 2);
        for (let row = 0; row < side; row++) {
          const start = 4 * (corner + row * width);
          for (let byte = start; byte < start + 4 * side; byte += 4) {
            pixels[byte] += opacity * (r - pixels[byte]);
            pixels[byte + 1] += opacity * (g - pixels[byte + 1]);
            pixels[byte + 2] += opacity * (b - pixels[byte + 2]);
          }
        }
      }
    }
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

export function countOutside(clouds, scales, frame) {
  const [x, y] = [linear(scales.x), linear(scales.y)];
  return d3.sum(clouds, ({ xs, ys }) =>
    d3.sum(xs, (_, at) => !contains(frame, x(xs[at]), y(ys[at]))),
  );
}

/** The point in view whose offset from `from`, in pixels, has the least `cost` below `most`. */
export function nearest(clouds, scales, frame, from, cost, most = Infinity) {
  const [x, y] = [linear(scales.x), linear(scales.y)];
  let best = null;
  for (const { mapping, index, xs, ys } of clouds) {
    for (let at = 0; at < xs.length; at++) {
      const [left, top] = [x(xs[at]), y(ys[at])];
      if (!contains(frame, left, top)) continue;
      const own = cost(left - from[0], top - from[1]);
      if (own < most) [most, best] = [own, { mapping, index: index[at], x: left, y: top }];
    }
  }
  return best;
}

/** The same map as a d3 scale's, without its checks on every call. */
function linear(scale) {
  const [offset, slope] = [scale(0), scale(1) - scale(0)];
  return (value) => offset + slope * value;
}
