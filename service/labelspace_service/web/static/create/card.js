// One dataset of a new space: how it was read, and the controls that correct that.

import { refusal, request } from "../api.js";
import { button, counted, field, fill, h, load, note, select, table, whole } from "../dom.js";
import { warnings } from "../dom.js";
import { namesForCodes } from "../data/uploading.js";
import { pluralOf } from "../modalities.js";
import { declarations } from "./declared.js";

const SHOWN_LABELS = 60;
const SHOWN_REJECTS = 10;
const SHOWN_COLUMNS = 6;
const LAYOUTS = [
  ["", "As detected"],
  ["votes", "Annotators' votes"],
  ["counts", "Counts of each label"],
];

/** `draft` is {dataset, name, reading, modality, guesses, declared}, and is changed in place. */
export async function firstDraft(dataset, name) {
  // Where the columns cannot be guessed, they can still be chosen.
  const found = await request(`datasets/${dataset.id}/inspection`).catch((error) => {
    if (error.status !== 422) throw error;
    return { options: {}, sample: [] };
  });
  const { labels = {}, ratings, ...reading } = found.options;
  if (ratings) [reading.rated] = Object.values(ratings);
  const [columns, declared] = [new Map(), new Map()];
  return { dataset, name, guesses: labels, sample: found.sample, reading, columns, declared };
}

/** Reader options for the fit. */
export function readingOf(draft, attributes) {
  const labels = attributes.map((name) => [name, columnOf(draft, name, attributes)]);
  const stated = labels.filter(([, column]) => column);
  const taken = new Set(stated.flatMap(([, column]) => column));
  const { rated, ...reading } = draft.reading;
  for (const column of Object.values(rated ?? {})) taken.add(column);
  const sample = draft.sample.filter((column) => !taken.has(column));
  if (rated) reading.ratings = { [attributes[0]]: rated };
  return { ...reading, sample, labels: Object.fromEntries(stated) };
}

function columnOf({ columns, guesses }, name, attributes) {
  if (columns.has(name)) return columns.get(name);
  if (Object.hasOwn(guesses, name)) return guesses[name];
  return attributes.length === 1 ? Object.values(guesses)[0] : null;
}

export function card(draft, attributes, { onread, onremove }) {
  const [findings, chosen] = [h("div", { "aria-live": "polite" }), h("summary")];
  const { dataset, reading } = draft;

  function inspect() {
    const body = readingOf(draft, attributes);
    const more =
      body.sample.length > SHOWN_COLUMNS ? ` and more, ${body.sample.length} in all` : "";
    fill(chosen, `Sample: ${body.sample.slice(0, SHOWN_COLUMNS).join(", ") || "none"}${more}`);
    draft.modality = null;
    draft.inspected = load(findings, "Reading", async (isLatest) => {
      if (!body.sample.length) throw refusal("No column is the sample yet. Tick one under Sample.");
      if (!Object.keys(body.labels).length && !body.ratings) {
        throw refusal("No column holds labels. Choose one, or name some ratings.");
      }
      const found = await request(`datasets/${dataset.id}/inspection`, { body });
      if (!isLatest()) return;
      onread((draft.modality = found.modality));
      const known = ([attribute, counts]) => declarations(draft, attribute, Object.keys(counts));
      return [describe(found), Object.entries(found.labels).map(known)];
    });
  }

  function labelPicker(name) {
    const guess = columnOf(draft, name, attributes);
    const several = Array.isArray(guess) ? [[guess, `${guess.length} columns, as detected`]] : [];
    const options = [[null, "None"], ...several, ...dataset.columns.map((each) => [each, each])];
    const picker = select(
      options.map(([, text], at) => [String(at), text]),
      String(options.findIndex(([value]) => value === guess)),
      (at) => {
        draft.columns.set(name, options[at][0]);
        delete reading.label_layout;
        inspect();
      },
    );
    return field(`Labels for ${name}`, picker);
  }

  function sampleBox(column) {
    const onchange = ({ target }) => {
      const wanted = (each) => (each === column ? target.checked : draft.sample.includes(each));
      draft.sample = dataset.columns.filter(wanted);
      inspect();
    };
    const box = h("input", { type: "checkbox", checked: draft.sample.includes(column), onchange });
    return h("label", { class: "check" }, box, h("bdi", {}, column));
  }

  function option(text, key, parse, placeholder = "none") {
    const onchange = ({ target }) => {
      reading[key] = parse(target.value);
      inspect();
    };
    const given = reading[key] ?? [];
    const pairs = () => Object.entries(given).map((pair) => pair.join("="));
    const value = (given.constructor === Object ? pairs() : [given].flat()).join(", ");
    return field(text, h("input", { value, size: 10, placeholder, onchange }));
  }

  const layout = field(
    "Several label columns are",
    select(LAYOUTS, reading.label_layout ?? "", (chosen) => {
      reading.label_layout = chosen || null;
      inspect();
    }),
  );
  const oninput = ({ target }) => (draft.name = target.value);
  inspect();
  return h(
    "section",
    { "aria-label": dataset.name },
    h("div", { class: "row spread" }, h("h2", {}, dataset.name), button("Remove", onremove)),
    h(
      "div",
      { class: "row" },
      field("Name of its taxonomy", h("input", { value: draft.name, maxlength: 100, oninput })),
      attributes.map(labelPicker),
      option("Between a cell's labels", "label_separator", String),
      option("Means no label", "unlabelled", (text) => (text ? text.split(/\s*,\s*/) : null)),
      option("Names for codes", "label_names", namesForCodes, "1=joy, 2=fear"),
      option(`Ratings of ${attributes[0]}`, "rated", namesForCodes, "name=column"),
      attributes.some((name) => Array.isArray(columnOf(draft, name, attributes))) && layout,
    ),
    h("details", {}, chosen, h("div", { class: "labels" }, dataset.columns.map(sampleBox))),
    findings,
  );
}

function describe({ rows, rejected, rejected_rows: rejects, modality, labels, ...found }) {
  const chips = ([attribute, counts]) => {
    const every = Object.entries(counts);
    const chip = ([name, count]) =>
      h("li", {}, h("bdi", {}, name), " ", h("small", {}, whole(count)));
    const none = found.unlabelled[attribute];
    return [
      note(
        `${attribute}: ${counted(every.length, "label")}`,
        none > 0 && `, ${whole(none)} rows with none`,
      ),
      h("ul", { class: "chips" }, every.slice(0, SHOWN_LABELS).map(chip)),
    ];
  };
  const reasons = rejects.slice(0, SHOWN_REJECTS).map((row) => [row.file, row.line, row.reason]);
  return [
    h(
      "p",
      {},
      `${counted(rows, "row")} of ${pluralOf(modality)} read, ${whole(rejected)} rejected.`,
    ),
    Object.entries(labels).map(chips),
    rejected > 0 && table(["rejected in", "line", "because"], reasons),
    warnings(found.warnings),
  ];
}
