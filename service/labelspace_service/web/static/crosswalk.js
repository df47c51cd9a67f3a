// A crosswalk as a heat map, and the rows behind any of its cells.

import { request } from "./api.js";
import { button, empty, field, fill, h, load, note, percent, select, whole } from "./dom.js";
import { exampleCard, rowCard } from "./rows.js";
import { alongAxis } from "./space.js";

const EXAMPLES = 6;
const SEARCHED_NUMBERS = 200_000; // rows times axes, in which to look for examples
const MOST_LABELS = 150; // on either side
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function crosswalkView(space) {
  const partners = (source) =>
    space.taxonomies.filter((each) => each !== source && shared(source, each).length);
  const sources = space.taxonomies.filter((each) => partners(each).length);
  if (!sources.length) {
    const remedy =
      "A crosswalk needs two taxonomies of one attribute. Register another under Data.";
    return empty("There is nothing to translate yet", h("p", {}, remedy));
  }
  const state = (space.kept.crosswalk ??= {});
  const [controls, grid, examples] = [h("div", { class: "row" }), h("div"), h("section")];

  function show(change = {}) {
    Object.assign(state, change);
    const among = (options, name) => options.find((each) => each.name === name) ?? options[0];
    const source = among(sources, state.from);
    const target = among(partners(source), state.to);
    const attributes = shared(source, target);
    if (!attributes.includes(state.attribute)) state.attribute = attributes[0];
    Object.assign(state, { from: source.name, to: target.name });
    const names = (taxonomies) => taxonomies.map((each) => each.name);
    const choice = (text, key, options) =>
      field(
        text,
        select(options, state[key], (value) => show({ [key]: value })),
      );
    const focused = () => controls.querySelectorAll("select, button");
    const focus = [...focused()].indexOf(document.activeElement);
    fill(
      controls,
      choice("From", "from", names(sources)),
      button("Swap", () => show({ from: state.to, to: state.from })),
      choice("To", "to", names(partners(source))),
      attributes.length > 1 && choice("Attribute", "attribute", attributes),
    );
    focused()[focus]?.focus();
    const { from, to, attribute } = state;
    load(examples, "Loading", () => note("Choose a cell to see rows behind it."));
    load(grid, "Working out the crosswalk", async (isLatest) => {
      const reply = await request(`${space.path}/crosswalk`, { query: { from, to } });
      const choose = (...cell) => load(examples, "Finding rows", () => behind(space, ...cell));
      const layers = [source.layer(attribute), target.layer(attribute)];
      return isLatest() && heatMap(...layers, reply.attributes[attribute], choose);
    });
  }

  show();
  const legend = note(
    "Each row says, in per cent, which labels the other taxonomy would give to rows with that ",
    "label. The outlined cell is the closest in meaning, which need not be the largest.",
  );
  return h("div", { class: "crosswalk" }, h("section", {}, controls, legend, grid), examples);
}

const shared = (first, second) =>
  first.layers.map((layer) => layer.attribute).filter((name) => second.layer(name));

function heatMap(source, target, entries, choose) {
  const commonest = ({ labels }) => d3.sort(labels, (each) => -each.count).slice(0, MOST_LABELS);
  const columns = alongAxis(commonest(target));
  const closest = (label) => columns.findIndex((each) => each.name === entries[label.name].best);
  // Rows follow their closest column, so that agreement shows as a diagonal.
  const rows = d3.sort(alongAxis(commonest(source)), (label) => closest(label) >>> 0);

  function cell(row, column) {
    const entry = entries[row.name];
    const p = entry.probabilities[column.name];
    const attributes = {
      tabindex: -1,
      class: column.name === entry.best && "best",
      style: `background: ${d3.interpolateBlues(p)}; color: ${p > 0.68 ? "#fff" : "#000"}`,
      title: `${row.name} to ${column.name}: ${percent(p)}`,
      onfocus: ({ target }) => {
        const before = grid.querySelector("[tabindex='0']");
        Object.assign(before, { tabIndex: -1, ariaSelected: null });
        Object.assign(target, { tabIndex: 0, ariaSelected: "true" });
        choose(row, column, entry);
      },
    };
    return h("td", attributes, Math.round(100 * p) || null);
  }

  function move(event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const [down, right] = STEPS[event.key];
    const { cellIndex, parentElement } = event.target;
    grid.rows[parentElement.rowIndex + down]?.cells[cellIndex + right]?.focus();
  }

  const heading = (label) => h("th", { scope: "col" }, h("span", {}, label.name));
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", title: row.name }, row.name),
      columns.map((column) => cell(row, column)),
      h("td", {}, entries[row.name].best ?? h("span", { class: "note" }, "no counterpart")),
    );
  const grid = h(
    "table",
    {
      class: "heat",
      role: "grid",
      "aria-label": "Crosswalk",
      onkeydown: move,
      style: `--rows: ${rows.length}`,
    },
    h("tr", {}, h("td"), columns.map(heading), h("th", { scope: "col" }, "closest")),
    rows.map(line),
  );
  grid.rows[1].cells[1].tabIndex = 0;
  const cut = rows.length < source.labels.length || columns.length < target.labels.length;
  return [
    h("div", { class: "scroll" }, grid),
    cut && note(`Only the ${MOST_LABELS} commonest labels show. labelspace crosswalk prints all.`),
  ];
}

async function behind(space, row, column, entry) {
  const found = await nearestRows(space, row, column);
  const cards = found.length
    ? await Promise.all(found.map(({ mapping, index }) => rowCard(space, mapping, index)))
    : entry.examples.map(exampleCard);
  const counts = `, about ${whole(entry.counts[column.name])} of ${whole(entry.count)} rows`;
  let caption = `These ${row.name} rows lie nearest to ${column.name}.`;
  if (!found.length)
    caption = cards.length ? `Typical ${row.name} rows.` : "It has no rows to show.";
  return [
    h("h2", {}, `${row.name} → ${column.name}`),
    note(percent(entry.probabilities[column.name]), entry.count > 0 && counts, `. ${caption}`),
    h("div", { class: `samples ${found.length ? space.modality : ""}` }, cards),
  ];
}

/** Rows that have the label `row`, nearest to the Gaussian `column` first. */
async function nearestRows(space, row, column) {
  const { attribute } = row.layer;
  const axes = column.mean.length;
  const own = space.mappings.filter(
    (each) => each.taxonomy === row.taxonomy.name && each.origin !== "relabelling",
  );
  const found = [];
  for (const mapping of own) {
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
