// How each label relates to the other taxonomy's, in words and as a picture of their union.

import { changed } from "../address.js";
import { download } from "../api.js";
import { button, counted, h, listOf, load, note, percent } from "../dom.js";
import { alongAxis, badge } from "../space.js";
import { allowed, inWords } from "./rules.js";

const WORDS = {
  same: "is the same as",
  broader: "holds",
  narrower: "lies within",
  overlaps: "overlaps",
};
const UNSURE = 0.8; // the confidence below which a relation is marked
const MOST_LINES = 300; // of the union

export function relationLines(space, rows, target, entries) {
  const name = (text) => h("strong", {}, h("bdi", {}, text));
  const line = (row) => {
    const { relations, evidence, missing } = entries[row.name];
    const rule = allowed(space, row, target.labels[0].taxonomy);
    const related = Object.entries(relations).map(([other, relation], at) => {
      const { confidence, rows } = evidence[other];
      const words = `${percent(confidence)} sure, ${counted(rows, "row")}`;
      const figures = h("span", { class: confidence < UNSURE ? "unsure" : "note" }, `(${words})`);
      return [at ? "; " : " ", `${WORDS[relation]} `, name(other), " ", figures];
    });
    return [
      name(row.name),
      related.length ? related : ` has no counterpart (${percent(missing)} sure)`,
      rule && `. Your rule: ${inWords(rule, target.labels)}`,
    ];
  };
  return listOf(alongAxis(rows).map(line), { class: "relations" });
}

/** `lines` is the element that holds the relations of the heat map's rows. */
export function relations(space, [source, target], entries, lines) {
  const [from, to] = [source, target].map((layer) => layer.labels[0].taxonomy);
  const outcome = h("div");
  const query = new URLSearchParams({ from: from.name, to: to.name });
  const save = () =>
    download(`${space.path}/crosswalk.sssom.tsv?${query}`, `${from.name}-${to.name}.sssom.tsv`);
  return [
    h("h3", {}, "Relations"),
    lines,
    button("Download as SSSOM", () => load(outcome, "Fetching", save)),
    outcome,
    from.origin !== "union" && to.origin !== "union" && union(space, [source, target], entries),
  ];
}

/** The pairs of labels that go together, with null beside a label that has no counterpart. */
function partsOf(space, layers, entries, order) {
  const sides = layers.map((layer) => alongAxis(layer.labels));
  const rules = sides.map((labels, at) => {
    const other = sides[1 - at][0].taxonomy;
    return new Map(labels.map((label) => [label, allowed(space, label, other)]));
  });
  function isJoined(pair) {
    const ruling = order.findLast((at) => rules[at].get(pair[at]));
    if (ruling === undefined) return Object.hasOwn(entries[pair[0].name].relations, pair[1].name);
    return rules[ruling].get(pair[ruling]).includes(pair[1 - ruling].name);
  }
  const pairs = sides[0].flatMap((a) => sides[1].map((b) => [a, b]).filter(isJoined));
  const used = new Set(pairs.flat());
  const [left, right] = sides.map((labels) => labels.filter((each) => !used.has(each)));
  // Labels that share their first counterpart stay together, so that it shows as one block.
  const grouped = d3
    .groups(pairs, ([a]) => a)
    .map(([, own]) => own)
    .sort((a, b) => a[0][1].mean[0] - b[0][1].mean[0]);
  return [...grouped.flat(), ...left.map((a) => [a, null]), ...right.map((b) => [null, b])];
}

/** As a merge names it: by a label that it is all of, else by its range, else by both labels. */
function nameOf(labels, uses) {
  const whole = labels.find((each) => uses.get(each) === 1);
  if (whole) return whole.name;
  if (labels.every((each) => each.range)) {
    const low = d3.max(labels, (each) => each.range.low);
    const high = d3.min(labels, (each) => each.range.high);
    if (low === undefined) return `under ${high}`;
    if (high === undefined) return `${low} or more`;
    if (low < high) return `${low} to ${high}`;
  }
  return [...new Set(labels.map((each) => each.name))].join(" & ");
}

function union(space, layers, entries) {
  const taxonomies = layers.map((layer) => layer.labels[0].taxonomy);
  const names = space.taxonomies.map((each) => each.name);
  const order = d3.sort([0, 1], (at) => names.indexOf(taxonomies[at].name));
  const every = partsOf(space, layers, entries, order);
  const uses = d3.rollup(
    every.flat(),
    (all) => all.length,
    (label) => label,
  );
  const parts = every.slice(0, MOST_LINES);
  const block = (kind, text, column, at, span = 1) =>
    h(
      "div",
      { class: kind, style: `grid-area: ${at + 2} / ${column} / span ${span}` },
      h("bdi", {}, text),
    );

  function side(which, at) {
    const label = parts[at][which];
    if (!label || parts[at - 1]?.[which] === label) return null;
    let span = 1;
    while (parts[at + span]?.[which] === label) span += 1;
    return block("side", label.name, 1 + 2 * which, at, span);
  }

  const line = (pair, at) => {
    const labels = order.map((which) => pair[which]).filter(Boolean);
    return [side(0, at), block("part", nameOf(labels, uses), 2, at), side(1, at)];
  };
  const headings = [badge(taxonomies[0]), h("span", {}, "union"), badge(taxonomies[1])];
  const onclick = () => (space.kept.union = true);
  return [
    h("h3", {}, "Their union"),
    note(
      `The finest scheme that these two support has ${counted(every.length, "label")}. `,
      every.length > parts.length && `The first ${MOST_LINES} show. `,
      space.members.length > 2 && "A merge's union also takes in the other datasets' labels.",
    ),
    h("div", { class: "union" }, headings, parts.map(line)),
    space.members.length > 1 &&
      h("a", { class: "button", href: changed({ view: "data" }), onclick }, "Merge into the union"),
  ];
}
