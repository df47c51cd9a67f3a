// Uploading or choosing a dataset, and saying which of its columns are the sample and the labels.

import { list, refusal, request, upload } from "../api.js";
import { counted, dropZone, field, h, load, note, select, setOptions, warnings } from "../dom.js";
import { fileOptions, namesForCodes } from "./uploading.js";

const SHOWN_REJECTS = 3;
const ABOUT = "A table (CSV, Excel, JSON, Parquet and more), or a zip of images or sounds.";

/** `reading` gives the part of a request that names the dataset and says how to read it. */
export async function datasetPicker(space, onchoose) {
  const datasets = (await list("datasets")).filter((each) => !each.replaced_by);
  const [details, progress] = [h("div"), h("progress", { hidden: true, "aria-label": "Upload" })];
  const uploads = fileOptions((file, query) =>
    open(() => send(file, query), `Uploading and reading ${file.name}`),
  );
  const stored = select([], "", (id) => open(() => datasets.find((each) => each.id === id)));
  let reading = null;

  function listStored(chosen) {
    const options = datasets.map(({ id, name, rows }) => [id, `${name} (${counted(rows, "row")})`]);
    setOptions(stored, [["", datasets.length ? "Choose…" : "None yet"], ...options], chosen);
  }

  function open(find, doing = "Reading the dataset") {
    reading = null;
    load(details, doing, async (isLatest) => {
      const dataset = await find();
      if (!dataset) return;
      // Where the columns cannot be guessed, they can still be chosen.
      const found = await request(`datasets/${dataset.id}/inspection`).catch((error) => {
        if (error.status !== 422) throw error;
        return { warnings: [error.message] };
      });
      if (!isLatest()) return;
      const columns = columnPicker(space, dataset, found);
      reading = columns.reading;
      space.kept.dataset = dataset.id;
      listStored(dataset.id);
      onchoose(dataset);
      return [findings(found), columns.element];
    });
  }

  async function send(file, query) {
    Object.assign(progress, { hidden: false, value: 0 });
    try {
      datasets.unshift(await upload(file, query, (share) => (progress.value = share)));
      return datasets[0];
    } finally {
      progress.hidden = true;
    }
  }

  listStored("");
  if (space.kept.dataset) open(() => datasets.find((each) => each.id === space.kept.dataset));
  const element = h(
    "section",
    {},
    h("h2", {}, "Another dataset"),
    note(ABOUT),
    dropZone("Drop a dataset here, or choose a file", null, uploads.take),
    h("div", { class: "row" }, field("Or use a stored one", stored)),
    uploads.element,
    progress,
    details,
  );
  return {
    element,
    reading(options) {
      if (!reading) throw refusal("There is no dataset yet. Upload or choose one above.");
      return reading(options);
    },
  };
}

function findings({ rows, rejected, rejected_rows: rejects = [], warnings: remarks }) {
  const reasons = rejects.slice(0, SHOWN_REJECTS).map((row) => `Line ${row.line}: ${row.reason}`);
  const counts = rows !== undefined && `${counted(rows, "row")} read, ${rejected} rejected.`;
  return [counts && h("p", {}, counts), warnings([...reasons, ...remarks])];
}

function columnPicker(space, dataset, { sample = [], label_columns: guessed = {}, options = {} }) {
  const detected = sample.length > 1 ? `Detected: ${sample.length} columns` : "Detect it";
  const samples = select(
    [["", detected], ...dataset.columns],
    sample.length === 1 ? sample[0] : "",
  );
  const attributes = space.manifest.attributes.map((each) => each.name);
  const guesses = new Map(Object.entries(guessed));
  const pickers = attributes.map((name) => {
    const guess = guesses.get(name) ?? (attributes.length === 1 ? [...guesses.values()][0] : "");
    return select([["", "None"], ...dataset.columns], guess);
  });
  const separator = h("input", { value: options.label_separator, size: 6, placeholder: "none" });
  const [none, codes] = ["none", "1=joy, 2=fear"].map((placeholder) =>
    h("input", { placeholder, size: 10 }),
  );

  function reading({ withLabels }) {
    const body = { dataset: dataset.id, sample: samples.value || null };
    if (!withLabels) return body;
    const labels = attributes.map((name, at) => [name, pickers[at].value]).filter(([, it]) => it);
    if (!labels.length) throw refusal("No column holds the labels yet. Choose one above.");
    // "" says that no cell holds several labels, which is known only if a guess was cleared.
    const between = separator.value || (options.label_separator ? "" : null);
    return {
      ...body,
      labels: Object.fromEntries(labels),
      label_separator: between,
      unlabelled: none.value ? none.value.split(/\s*,\s*/) : null,
      label_names: namesForCodes(codes.value),
    };
  }

  const element = h(
    "div",
    { class: "row" },
    field("Sample column", samples),
    attributes.map((name, at) => field(`Labels for ${name}`, pickers[at])),
    field("Between a cell's labels", separator),
    field("Means no label", none),
    field("Names for codes", codes),
  );
  return { element, reading };
}
