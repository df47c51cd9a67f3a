// A crosswalk as a heat map, in which any cell can be looked into and corrected.

import { asked, remember } from "../address.js";
import { request } from "../api.js";
import { button, empty, field, fill, h, load, note, percent, reveal, select } from "../dom.js";
import { search, whole } from "../dom.js";
import { alongAxis, titled } from "../space.js";
import { cellPanel } from "./cell.js";
import { excerpt, isCut } from "./excerpt.js";
import { relationLines, relations } from "./relations.js";
import { allowed, inWords } from "./rules.js";

const KEPT = ["from", "to", "attribute", "row", "column"]; // in the address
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
  const state = Object.fromEntries(KEPT.map((name) => [name, asked(name)]));
  const [controls, grid, examples] = [h("div", { class: "row" }), h("div"), h("section")];
  const related = h("section");

  function show(change) {
    if (change) Object.assign(state, change, { row: null, column: null });
    const among = (options, name) => options.find((each) => each.name === name) ?? options[0];
    const source = among(sources, state.from);
    const target = among(partners(source), state.to);
    const attributes = shared(source, target);
    if (!attributes.includes(state.attribute)) state.attribute = attributes[0];
    Object.assign(state, { from: source.name, to: target.name });
    if (change) remember(state);
    const names = (taxonomies) => taxonomies.map(titled);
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
    fill(examples, note("Choose a cell to see the rows behind it, or to correct it."));
    fill(related);
    load(grid, "Working out the crosswalk", async (isLatest) => {
      const reply = await request(`${space.path}/crosswalk`, { query: { from, to } });
      if (!isLatest()) return;
      const entries = reply.attributes[attribute];
      const layers = [source.layer(attribute), target.layer(attribute)];
      const [sought, map, lines] = [["", ""], h("div"), h("div")];

      function open(row, column) {
        const onrule = () => {
          drawAll();
          examples.querySelector(".corrections button").focus();
        };
        fill(examples, cellPanel(space, row, column, entries[row.name], onrule));
      }

      function choose(row, column, { inPlace }) {
        if (state.row === row.name && state.column === column.name) return;
        remember(Object.assign(state, { row: row.name, column: column.name }), { inPlace });
        open(row, column);
      }

      const chosen = () =>
        [state.row, state.column].map((name, at) =>
          layers[at].labels.find((label) => label.name === name),
        );

      function drawExcerpt() {
        const shown = excerpt(layers, entries, sought, chosen());
        const counts = shown.map(
          (labels, at) => `${whole(labels.length)} of ${whole(layers[at].labels.length)}`,
        );
        fill(lines, relationLines(space, shown[0], layers[1], entries));
        if (shown.some((labels) => !labels.length)) {
          return fill(map, note("No label has that in its name."));
        }
        fill(
          map,
          heatMap(space, shown, entries, chosen(), choose, () => reveal(examples)),
          layers.some(isCut) &&
            note(`${counts[0]} rows and ${counts[1]} columns show. Find the others by name.`),
        );
      }

      function drawAll() {
        if (chosen().every(Boolean)) open(...chosen());
        drawExcerpt();
        fill(related, relations(space, layers, entries, lines));
      }

      const finder = (name, at) =>
        isCut(layers[at]) &&
        search(`Find in ${name}`, (text) => {
          sought[at] = text;
          drawExcerpt();
        });
      drawAll();
      const finders = h("div", { class: "row finders" }, [from, to].map(finder));
      return [layers.some(isCut) && finders, map];
    }).then(() => {
      const cell = grid.querySelector("[aria-selected=true]"); // as a shared address chose it
      cell?.scrollIntoView({ block: "center", inline: "center" });
    });
  }

  show();
  const legend = note(
    "Each row says, in per cent, which labels the other taxonomy would give to rows with that ",
    "label. The outlined cell is the closest in meaning, which need not be the largest. ",
    "Hatched cells are ruled out by you.",
  );
  const heat = h("section", {}, controls, legend, grid);
  return h("div", { class: "crosswalk" }, heat, examples, related);
}

const shared = (first, second) =>
  first.layers.map((layer) => layer.attribute).filter((name) => second.layer(name));

function heatMap(space, [sources, targets], entries, chosen, choose, onclick) {
  let byKey = false;
  const columns = alongAxis(targets);
  const closest = (label) => columns.findIndex((each) => each.name === entries[label.name].best);
  // Rows follow their closest column, so that agreement shows as a diagonal.
  const rows = d3.sort(alongAxis(sources), (label) => closest(label) >>> 0);

  function cell(row, column) {
    const entry = entries[row.name];
    const p = entry.probabilities[column.name];
    const rule = allowed(space, row, column.taxonomy);
    const isChosen = row === chosen[0] && column === chosen[1];
    const unruled = column.name === entry.best && "best";
    const attributes = {
      tabindex: isChosen ? 0 : -1,
      "aria-selected": isChosen && "true",
      class: rule ? (rule.includes(column.name) ? "allowed" : "forbidden") : unruled,
      onclick,
      style: `background-color: ${d3.interpolateBlues(p)}; color: ${p > 0.68 ? "#fff" : "#000"}`,
      title: `${row.name} to ${column.name}: ${percent(p)}`,
      onfocus: ({ target }) => {
        const before = grid.querySelector("[tabindex='0']");
        Object.assign(before, { tabIndex: -1, ariaSelected: null });
        Object.assign(target, { tabIndex: 0, ariaSelected: "true" });
        choose(row, column, { inPlace: byKey }); // Back need not retrace each arrow key
      },
    };
    return h("td", attributes, Math.round(100 * p) || null);
  }

  function move(event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const [down, right] = STEPS[event.key];
    const { cellIndex, parentElement } = event.target;
    byKey = true;
    grid.rows[parentElement.rowIndex + down]?.cells[cellIndex + right]?.focus();
    byKey = false;
  }

  function outcome(row) {
    const rule = allowed(space, row, columns[0].taxonomy);
    if (rule) return h("strong", {}, inWords(rule, columns[0].layer.labels));
    return entries[row.name].best ?? h("span", { class: "note" }, "no counterpart");
  }

  const heading = (label) => h("th", { scope: "col" }, h("span", {}, label.name));
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", title: row.name }, row.name),
      columns.map((column) => cell(row, column)),
      h("td", {}, outcome(row)),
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
  if (!grid.querySelector("[tabindex='0']")) grid.rows[1].cells[1].tabIndex = 0;
  return h("div", { class: "scroll" }, grid);
}
