// The checkboxes beside the map: which taxonomies, labels and datasets it shows.

import { button, fill, h, holds, note, search, whole } from "../dom.js";
import { badge } from "../space.js";

const SEARCHED_FROM = 40; // labels

/** `state.shown` maps a taxonomy's name or a mapping's id to a choice; `state.chosen` has labels. */
export function filters(space, state, onchange) {
  const boxes = new Map();
  const clear = button("Clear labels", () => {
    state.chosen.clear();
    clear.previousElementSibling.querySelector("summary").focus(); // the button is about to go
    changed();
  });

  function changed() {
    for (const [id, box] of boxes) box.checked = state.chosen.has(id);
    clear.hidden = !state.chosen.size;
    onchange();
  }

  function toggle({ id }) {
    if (!state.chosen.delete(id)) state.chosen.add(id);
    changed();
  }

  function shown(thing, ...text) {
    const box = h("input", { type: "checkbox", checked: isShown(state, thing) });
    box.addEventListener("change", () => {
      state.shown.set(thing.id ?? thing.name, box.checked);
      changed();
    });
    return h("label", { class: "check" }, box, text);
  }

  function labelBox(label) {
    const checked = state.chosen.has(label.id);
    boxes.set(label.id, h("input", { type: "checkbox", checked, onchange: () => toggle(label) }));
    return h("label", { class: "check" }, boxes.get(label.id), h("bdi", {}, label.name));
  }

  function taxonomyBoxes(taxonomy) {
    const total = d3.sum(taxonomy.layers, (layer) => layer.labels.length);
    const named = { "aria-label": `Labels of ${taxonomy.name}` };
    const summary = h("summary", named, `${whole(total)} labels`);
    const list = h("div", { class: "labels" });
    const show = (sought) =>
      fill(
        list,
        taxonomy.layers.map(({ attribute, labels }) => [
          taxonomy.layers.length > 1 && note(attribute),
          labels.filter(({ name }) => holds(name, sought)).map(labelBox),
        ]),
      );
    const finder = total >= SEARCHED_FROM && search(`Find in ${taxonomy.name}`, show);
    const details = h("details", {}, summary, finder, list);
    details.addEventListener("toggle", () => show(""), { once: true });
    return h("div", { class: "taxonomy" }, shown(taxonomy, badge(taxonomy)), details);
  }

  const datasetBox = (mapping) =>
    shown(
      mapping,
      h("span", { class: "swatch", style: `background: ${space.colour(mapping)}` }),
      h("bdi", {}, mapping.name, mapping.origin === "relabelling" && " (relabelled)"),
      h("span", { class: "note" }, whole(mapping.rows)),
    );

  clear.hidden = !state.chosen.size;
  const element = h(
    "section",
    { class: "filters" },
    h("fieldset", {}, h("legend", {}, "Taxonomies"), space.taxonomies.map(taxonomyBoxes), clear),
    h(
      "fieldset",
      {},
      h("legend", {}, "Datasets"),
      space.mappings.length
        ? space.mappings.map(datasetBox)
        : note("The store has none for this space. Relabel one under Data to see its samples."),
    ),
  );
  return { element, toggle };
}

/** A relabelling starts hidden, as it often repeats rows that are there already. */
export function isShown(state, thing) {
  return state.shown.get(thing.id ?? thing.name) ?? (thing.origin !== "relabelling" || state.alone);
}
