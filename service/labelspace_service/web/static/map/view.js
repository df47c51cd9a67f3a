// The map: every taxonomy's Gaussians on the same two axes, over the samples.

import { asked, askedAll, remember } from "../address.js";
import { counted, field, fill, h, load, note, select, whole } from "../dom.js";
import { Chart } from "./chart.js";
import { cloudOf } from "./cloud.js";
import { filters, isShown } from "./filters.js";
import { FEW, isPlane } from "./gaussians.js";
import { rowList } from "./list.js";
import { probe } from "./probe.js";

const MOST_POINTS = 100_000;
const AXES_AT_ONCE = 3; // fetched together, so that the usual changes of axis need no request

export function mapView(space, signal) {
  const state = Object.assign((space.kept.map ??= {}), fromAddress(space));
  state.alone = space.mappings.every((mapping) => mapping.origin === "relabelling");
  const [status, crowding, listed] = [h("div", { class: "status" }), h("span"), h("div")];
  const axis = (name) => space.axes.find((each) => each.name === name);
  let landed = null;

  const chart = new Chart(space, {
    signal,
    zoom: asked("zoom")?.split(",").map(Number),
    onzoom: (zoom) => remember({ zoom: zoom?.join() }, { inPlace: true }),
    onchoose: (label) => boxes.toggle(label),
    ondrawn: (scene, unnamed, outside) => {
      fill(
        crowding,
        unnamed > 0 && ` No room to name ${counted(unnamed, "label")}: zoom in.`,
        scene.chosen.size > 0 &&
          outside > 0 &&
          ` Outside the frame: ${counted(outside, "row")}. Reset shows all.`,
      );
      chart.element.ariaBusy = String(!scene.isWhole);
    },
  });

  function change() {
    const ticked = (wanted) =>
      [...state.shown.keys()].filter((id) => state.shown.get(id) === wanted);
    const { x, y, chosen } = state;
    remember({ x, y, label: [...chosen], show: ticked(true), hide: ticked(false) });
    update();
  }

  function update() {
    const labels = space.taxonomies
      .filter((taxonomy) => isShown(state, taxonomy))
      .flatMap((taxonomy) => taxonomy.layers.flatMap((layer) => layer.labels));
    const scene = {
      x: axis(state.x),
      y: axis(state.y),
      labels,
      chosen: state.chosen,
      probe: landed,
    };
    chart.element.ariaBusy = "true";
    load(status, "Loading the samples", async (isLatest) => {
      const mappings = space.mappings.filter((mapping) => isShown(state, mapping));
      const total = d3.sum(mappings, (mapping) => mapping.rows);
      const fetched = await fetchPoints(space, mappings, scene).catch((error) => {
        if (isLatest())
          chart.show({ ...scene, clouds: [], domains: domains(space, scene, [], []) });
        throw error;
      });
      if (!isLatest()) return;
      const clouds = mappings.map((mapping, at) => cloudOf(space, mapping, fetched[at], scene));
      chart.show({
        ...scene,
        clouds,
        domains: domains(space, scene, fetched, clouds),
        isWhole: true,
      });
      fill(listed, state.chosen.size > 0 && rowList(space, clouds));
      const drawn = d3.sum(clouds, (cloud) => cloud.xs.length);
      return note(`${whole(drawn)} of ${counted(total, "sample")}. `, legend(scene), crowding);
    });
  }

  const names = space.axes.map((each) => each.name);
  const pickers = {};
  for (const [own, other] of ["xy", "yx"]) {
    pickers[own] = select(names, state[own], (name) => {
      if (name === state[other]) pickers[other].value = state[other] = state[own];
      state[own] = name;
      change();
    });
  }
  const boxes = filters(space, state, change);
  const trial = probe(space, state, (coordinates) => {
    landed = coordinates;
    update();
  });
  update();
  const toolbar = h(
    "div",
    { class: "row toolbar" },
    state.y && [field("Horizontal", pickers.x), field("Vertical", pickers.y)],
    h("div", { class: "row zoom" }, chart.buttons),
  );
  const plot = h("section", { class: "plot" }, toolbar, chart.element, status);
  return h(
    "div",
    { class: "map" },
    plot,
    h("div", { class: "side" }, trial, boxes.element, listed),
  );
}

/** An address may be older than the space's last change, so what it names is checked. */
function fromAddress(space) {
  const [x, y] = ["x", "y"].map((key) => space.axes.find((axis) => axis.name === asked(key))?.name);
  const known = space.manifest.attributes.flatMap(({ name }) => space.labels(name));
  const chosen = d3.intersection(
    askedAll("label"),
    known.map((label) => label.id),
  );
  const ticked = (key) => askedAll(key).map((id) => [id, key === "show"]);
  const shown = new Map([...ticked("show"), ...ticked("hide")]);
  return { ...(x && y && x !== y ? { x, y } : firstAxes(space)), chosen: new Set(chosen), shown };
}

/** One attribute's plane if there is one; otherwise the first two attributes, or a single axis. */
function firstAxes({ axes }) {
  const at = Math.max(
    1,
    axes.findIndex((axis) => axis.index === 1),
  );
  return { x: axes[at - 1].name, y: axes[at]?.name };
}

/** Small datasets are drawn whole, and the large ones share what is left. */
function fetchPoints(space, mappings, { x, y }) {
  const limits = new Map();
  let left = MOST_POINTS;
  d3.sort(mappings, (mapping) => mapping.rows).forEach((mapping, at) => {
    limits.set(mapping, Math.min(mapping.rows, Math.floor(left / (mappings.length - at))));
    left -= limits.get(mapping);
  });
  const axes = AXES_AT_ONCE * Math.ceil((1 + Math.max(x.index, y?.index ?? 0)) / AXES_AT_ONCE);
  return Promise.all(mappings.map((mapping) => space.points(mapping, limits.get(mapping), axes)));
}

/**
 * Room for every label and, unless their names need it, for all but the farthest samples.
 * The rows of chosen labels all get room.
 */
function domains(space, scene, fetched, clouds) {
  const isCrowded = isPlane(scene) && space.labels(scene.x.attribute).length > FEW;
  const reach = isCrowded ? 0.2 : 1;
  const domain = (axis, key) => {
    if (!axis) return [-0.05, 1.05];
    const { attribute, index } = axis;
    const ends = space
      .labels(attribute)
      .flatMap(({ mean, sd }) => [-reach, reach].map((z) => mean[index] + z * sd[index]));
    for (const points of isCrowded ? [] : fetched) {
      const values = points.coordinates[attribute]?.[index] ?? [];
      ends.push(d3.quantile(values, 0.001), d3.quantile(values, 0.999));
    }
    if (scene.chosen.size) ends.push(...clouds.flatMap((cloud) => d3.extent(cloud[key])));
    const [low, high] = d3.extent([...ends, scene.probe?.[attribute][index]]);
    return [low - 0.06 * (high - low), high + 0.06 * (high - low)];
  };
  return { x: domain(scene.x, "xs"), y: domain(scene.y, "ys") };
}

function legend({ x, y }) {
  if (!y) return "Each curve is a label. Samples are spread vertically only to be seen.";
  return x.attribute === y.attribute
    ? "Each symbol is a label's mean, and its ellipse one standard deviation."
    : "Each curve is a label's Gaussian along that axis.";
}
