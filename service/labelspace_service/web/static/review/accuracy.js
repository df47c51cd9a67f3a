// The accuracy that reviews have measured, and how its interval has tightened.

import { counted, h, note, percent } from "../dom.js";

const SHOWN = 8; // of the latest measurements

const right = (share, error) =>
  error === null
    ? `${percent(share)} right`
    : `off by ${+error.toPrecision(3)} on average, and ${percent(share)} inside their intervals`;

export const inFigures = ({ accuracy, error, low, high, rows }) => [
  h("strong", {}, right(accuracy, error)),
  ` (95% interval ${percent(low)} to ${percent(high)}), on ${counted(rows, "random row")}.`,
];

const before = (measured) => right(measured.before, measured.error_before);

export function accuracy(space, to) {
  const reviews = space.manifest.additions.filter((e) => e.kind === "review" && e.to === to);
  const measured = reviews.flatMap((each) => each.measured);
  if (!measured.length) {
    return note(
      "Nothing is measured yet. Some of the rows are picked at random, and your answers to ",
      "those measure how often a merge is right.",
    );
  }
  return d3
    .groups(measured, (each) => each.attribute)
    .map(([attribute, steps]) => [
      h("p", { class: "measured" }, `${attribute}: `, inFigures(steps.at(-1))),
      note(`Without your answers, those rows were ${before(steps.at(-1))}.`),
      h("ol", { class: "intervals", "aria-label": "So far" }, steps.slice(-SHOWN).map(interval)),
    ]);
}

function interval({ accuracy, low, high, rows }) {
  const track = h(
    "span",
    { class: "track", "aria-hidden": "true" },
    h("span", { style: `left: ${100 * low}%; right: ${100 * (1 - high)}%` }),
    h("i", { style: `left: ${100 * accuracy}%` }),
  );
  const text = (words) => h("span", { class: "note" }, words);
  return h("li", {}, text(counted(rows, "row")), track, text(`${percent(low)}–${percent(high)}`));
}
