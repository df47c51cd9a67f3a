// One row of a review: its sample, and the answers that have a key.

import { request } from "../api.js";
import { h, load, note } from "../dom.js";
import { written } from "../modalities.js";
import { alongAxis } from "../space.js";

const KEYS = 9;
const SEARCHED = 1000; // rows before its place

/** Their order never tells which the model prefers, as that would sway the measurement. */
export function candidates(space, to, { attribute, suggested, alternatives }) {
  const { labels } = space.taxonomy(to).layer(attribute);
  const ordered = labels.every((each) => each.band) ? alongAxis(labels) : labels;
  const every = ordered.map((each) => each.name);
  const isLikely = (name) => name === suggested || `; ${alternatives}; `.includes(`; ${name}; `);
  const keyed = every.length > KEYS ? every.filter(isLikely).slice(0, KEYS) : every;
  return { keyed, others: every.filter((name) => !keyed.includes(name)) };
}

export function sampleOf(space, question) {
  const { dataset, split, id, sample, original } = question;
  const shown = h("div", { class: "asked" });
  if (space.kind.file) load(shown, "Fetching the sample", () => fileOf(space, question));
  else shown.append(h("blockquote", { dir: "auto", tabindex: 0 }, written(space, sample)));
  const origin = [dataset, split, `id ${id}`].filter(Boolean).join(", ");
  return [shown, note(`${origin}. It has: `, h("strong", {}, h("bdi", {}, original)))];
}

async function fileOf(space, { dataset, split, id, row, sample }) {
  const { members } = space;
  const mapping =
    d3.least(
      members.filter((each) => each.name === dataset),
      (each) => each.revision,
    ) ?? members.find((each) => `${each.name}-${each.revision}` === dataset);
  if (!mapping?.dataset) return h("p", {}, sample);
  const rows = `mappings/${mapping.id}/rows`;
  // A mapping leaves out rows that could not be placed, so this one may come earlier there.
  for (const limit of [1, Math.min(row, SEARCHED)]) {
    const { items } = await request(rows, { query: { offset: row - limit, limit } });
    const found = items.findLast((each) => each.id === id && each.split === split);
    if (!found) continue;
    const blob = await request(`${rows}/${found.index}/${space.kind.file.route}`, { as: "blob" });
    return space.kind.show(blob, sample);
  }
  return h("p", {}, sample);
}
