// One version of a space as the views see it: its axes, taxonomies, mappings and their points.

import { list, request } from "./api.js";
import { h } from "./dom.js";
import { modalityNamed } from "./modalities.js";

// Okabe and Ito's palette for colour-blind readers, less its yellow, which white would hide.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9"];
// One more than there are colours, so that 56 taxonomies all differ.
const SYMBOLS = [
  d3.symbolCircle,
  d3.symbolSquare,
  d3.symbolTriangle,
  d3.symbolDiamond,
  d3.symbolStar,
  d3.symbolCross,
  d3.symbolWye,
  d3.symbolDiamond2,
];
const UNLABELLED = "#8893a2";
const PLACED_BY = {
  fit: "the fit",
  gaussians: "Gaussians",
  names: "names alone",
  union: "joining the others",
};

export class Space {
  #points = new Map();
  /** What each view keeps while another is shown. */
  kept = {};

  static async open(reference) {
    const space = new Space();
    space.reference = reference;
    space.path = `spaces/${encodeURIComponent(reference)}`;
    await space.refresh();
    return space;
  }

  async refresh() {
    const asked = [request(this.path), list(`${this.path}/mappings`), this.refreshRules()];
    const [{ manifest, ...summary }, mappings] = await Promise.all(asked);
    const registered = manifest.additions.filter((each) => each.kind === "taxonomy");
    Object.assign(this, { manifest, summary, mappings, modality: summary.modality });
    this.kind = modalityNamed(this.modality);
    this.decodes = Boolean(manifest.gallery || (this.kind.pixels && !manifest.inputs.backbone));
    this.taxonomies = [...manifest.taxonomies, ...registered].map(styled);
    const reviews = manifest.additions.filter((each) => each.kind === "review");
    /** By the taxonomy of its answers, the latest review, which rests on all before it. */
    this.reviews = new Map(reviews.map((each) => [each.to, each]));
    const every = [...this.taxonomies, ...reviews].flatMap((each) => each.translations);
    const pair = ({ score }) => JSON.stringify([score.from, score.to, score.attribute]);
    /** A review's translation takes the place of the earlier one. */
    this.translations = [...new Map(every.map((each) => [pair(each), each])).values()];
    this.axes = manifest.attributes.flatMap(({ name, axes }) =>
      d3.range(axes).map((index) => ({ attribute: name, index, name: `${name}_${index}` })),
    );
  }

  async refreshRules() {
    this.rules = await list(`${this.path}/rules`);
  }

  /** The mappings of the datasets that a merge writes. */
  get members() {
    return this.mappings.filter((each) => each.origin !== "relabelling");
  }

  get calibrations() {
    const { ratings, additions } = this.manifest;
    return [...ratings, ...additions.filter((each) => each.kind === "calibration")];
  }

  /** The taxonomies that some dataset's rows can be translated into, and the ratings they lack. */
  get reviewable() {
    const sources = this.members.map((each) => this.taxonomy(each.taxonomy));
    const isRated = (target) => this.manifest.ratings.some((each) => target.layer(each.attribute));
    const shares = (a, b) =>
      a ? a !== b && a.layers.some((layer) => b.layer(layer.attribute)) : isRated(b);
    const ratings = this.calibrations
      .filter(({ attribute }) => sources.some((source) => source?.layer(attribute)))
      .flatMap(({ attribute, ratings }) => ratings.map(({ name }) => `${attribute}.${name}`));
    return [
      ...this.taxonomies.filter((target) => sources.some((source) => shares(source, target))),
      ...[...new Set(ratings)].map((name) => ({ name, layers: [] })),
    ];
  }

  taxonomy(name) {
    return this.taxonomies.find((each) => each.name === name);
  }

  /** Every taxonomy's labels for one attribute. */
  labels(attribute) {
    return this.taxonomies.flatMap((each) => each.layer(attribute)?.labels ?? []);
  }

  colour(mapping) {
    return this.taxonomy(mapping.taxonomy)?.colour ?? UNLABELLED;
  }

  /** A mapping never changes, so its points are fetched once. */
  async points(mapping, limit, axes) {
    const query = { limit: Math.max(1, Math.min(limit, mapping.rows)), axes };
    const id = `${mapping.id} ${query.limit} ${axes}`;
    if (!this.#points.has(id)) {
      this.#points.set(id, await request(`mappings/${mapping.id}/points`, { query }));
    }
    return this.#points.get(id);
  }
}

function styled(plain, at) {
  const taxonomy = {
    ...plain,
    colour: COLOURS[at % COLOURS.length],
    symbol: SYMBOLS[at % SYMBOLS.length],
    layer: (attribute) => plain.layers.find((each) => each.attribute === attribute),
  };
  for (const layer of taxonomy.layers) {
    for (const label of layer.labels) {
      const id = labelId(taxonomy.name, layer.attribute, label.name);
      Object.assign(label, { id, taxonomy, layer });
    }
  }
  return taxonomy;
}

const labelId = (...identity) => JSON.stringify(identity);

export const alongAxis = (labels, axis = 0) => d3.sort(labels, (label) => label.mean[axis]);

export const placedBy = ({ origin }) => PLACED_BY[origin] ?? origin;

/** A taxonomy's name in a list of choices. */
export const titled = ({ name, origin }) => [
  name,
  origin === "names" ? `${name} (unverified)` : name,
];

/** A taxonomy's symbol and name, as on the map. */
export function badge({ name, colour, symbol, origin }) {
  const svg = d3.create("svg").attr("viewBox", "-8 -8 16 16").attr("aria-hidden", true);
  svg.append("path").attr("d", d3.symbol(symbol, 70)()).attr("fill", colour);
  const unverified = origin === "names" && [" ", h("small", { class: "unsure" }, "unverified")];
  return h("span", { class: "badge" }, svg.node(), h("bdi", {}, name), unverified);
}
