// What lies behind one cell: what a merge makes of its label's rows, and some of those rows.

import { request } from "../api.js";
import { counted, h, load, note, percent, whole } from "../dom.js";
import { exampleCard, rowCard } from "../rows.js";
import { corrections } from "./rules.js";

const EXAMPLES = 6;
const SEARCHED_NUMBERS = 200_000; // rows times axes, in which to look for examples

export function cellPanel(space, row, column, entry, onrule) {
  const [counts, examples] = [h("div"), h("div")];
  if (ownMappings(space, row).length) load(counts, "Counting", () => merged(space, row, column));
  load(examples, "Finding rows", () => samples(space, row, column, entry));
  return [
    h("h2", {}, `${row.name} → ${column.name}`),
    note(`The model expects ${percent(entry.probabilities[column.name])} of such rows.`),
    counts,
    corrections(space, row, column, onrule),
    examples,
  ];
}

const ownMappings = (space, row) =>
  space.mappings.filter(
    (each) => each.taxonomy === row.taxonomy.name && each.origin !== "relabelling",
  );

async function merged(space, row, column) {
  const query = { from: row.taxonomy.name, to: column.taxonomy.name };
  const counts = (space.kept.counts ??= new Map());
  const id = JSON.stringify([query, space.summary.revision, space.rules]);
  if (!counts.has(id)) counts.set(id, request(`${space.path}/merge-counts`, { query }));
  const reply = await counts.get(id).catch((error) => {
    counts.delete(id);
    throw error;
  });
  const own = (object, key) => new Map(Object.entries(object)).get(key);
  const found = own(reply.attributes[row.layer.attribute], row.name);
  if (!found) return null;
  return h(
    "p",
    { class: "merged" },
    `A merge gives ${column.name} to ${whole(own(found.labels, column.name) ?? 0)} of `,
    reply.whole ? `its ${counted(found.rows, "row")}` : `${counted(found.rows, "sampled row")}`,
    found.abstained > 0 && `, and no label to ${whole(found.abstained)}`,
    ".",
  );
}

async function samples(space, row, column, entry) {
  const found = await nearestRows(space, row, column);
  const cards = found.length
    ? await Promise.all(found.map(({ mapping, index }) => rowCard(space, mapping, index)))
    : entry.examples.map((each) => exampleCard(space, each));
  let caption = `These ${row.name} rows lie nearest to ${column.name}.`;
  if (!found.length)
    caption = cards.length ? `Typical ${row.name} rows.` : "It has no rows to show.";
  return [
    note(caption),
    h("div", { class: `samples ${found.length ? space.modality : ""}` }, cards),
  ];
}

/** Rows that have the label `row`, nearest to the Gaussian `column` first. */
async function nearestRows(space, row, column) {
  const { attribute } = row.layer;
  const axes = column.mean.length;
  const found = [];
  for (const mapping of ownMappings(space, row)) {
    const points = await space.points(mapping, Math.ceil(SEARCHED_NUMBERS / axes), axes);
    const { [attribute]: coordinates } = points.coordinates;
    points.labels[attribute]?.forEach((name, at) => {
      if (name !== row.name) return;
      const squared = (mean, axis) => ((coordinates[axis][at] - mean) / column.sd[axis]) ** 2;
      found.push({ mapping, index: points.index[at], distance: d3.sum(column.mean, squared) });
    });
  }
  return d3.sort(found, (each) => each.distance).slice(0, EXAMPLES);
}
