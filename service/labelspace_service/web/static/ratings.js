// Labels on the rated axes.

import { request } from "./api.js";
import { decimal, h, note, table } from "./dom.js";
import { badge } from "./space.js";

const PLOTTED = 60;

export async function ratingsView(space) {
  const attributes = new Set(space.calibrations.map((each) => each.attribute));
  const sections = await Promise.all([...attributes].map((each) => section(space, each)));
  return h("div", { class: "column" }, sections);
}

async function section(space, attribute) {
  const labelsOf = async (taxonomy) => {
    const query = { from: taxonomy.name, to: taxonomy.name };
    const { attributes } = await request(`${space.path}/crosswalk`, { query });
    return Object.entries(attributes[attribute]).map(([name, { ratings }]) => ({
      taxonomy,
      name,
      ratings,
    }));
  };
  const own = space.taxonomies.filter((each) => each.layer(attribute) && each.origin !== "union");
  const found = (await Promise.all(own.map(labelsOf))).flat();
  const labels = found.filter((each) => Object.keys(each.ratings).length);
  const names = Object.keys(labels[0].ratings);
  const spread = ({ mean, low, high }) => `${decimal(mean)} (${decimal(low)} to ${decimal(high)})`;
  const row = ({ taxonomy, name, ratings }) => [
    badge(taxonomy),
    h("bdi", {}, name),
    ...names.map((each) => spread(ratings[each])),
  ];
  return h(
    "section",
    { "aria-label": attribute },
    h("h2", {}, attribute),
    plot(labels.slice(0, PLOTTED), names),
    note("Each label's mean rating, and the range that holds nine in ten of its rows."),
    table(["taxonomy", "label", ...names], labels.map(row)),
  );
}

/** With one rating, each label gets a line of its own. */
function plot(labels, [across, up]) {
  const x = (label) => label.ratings[across].mean;
  const y = up ? (label) => label.ratings[up].mean : (_, at) => at;
  return Plot.plot({
    width: 800,
    height: up ? 520 : 60 + 22 * labels.length,
    marginRight: 120,
    inset: 12,
    x: { label: across },
    y: up ? { label: up } : { axis: null },
    color: { type: "identity" },
    marks: [
      Plot.dot(labels, { x, y, fill: (label) => label.taxonomy.colour }),
      Plot.text(labels, { x, y, text: "name", dx: 7, textAnchor: "start" }),
    ],
  });
}
