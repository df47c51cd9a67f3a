// Trying a sample of one's own: where it lands, and its label in each taxonomy.

import { request } from "../api.js";
import { button, decimal, dropZone, field, fill, form, h, load, note, percent } from "../dom.js";
import { reveal, warnings } from "../dom.js";
import { preview } from "../modalities.js";
import { badge } from "../space.js";

const RUNNERS_UP = 2;
const SHOWN_AXES = 4;

/** `onland` gets the coordinates, or null when the sample could not be used. */
export function probe(space, state, onland) {
  const result = h("div", { class: "landed", "aria-live": "polite" });
  const { file, fields, body, show, yours } = space.kind;
  const { inputs } = space.manifest;

  function project(sample) {
    const isNew = sample !== state.sample;
    state.sample = sample;
    load(result, "Projecting", async (isLatest) => {
      const ask = async ({ name }) => {
        const options = { query: { taxonomy: name }, body: file ? sample : body(sample, inputs) };
        return (await request(`${space.path}/project`, options)).results[0];
      };
      const [first, ...others] = space.taxonomies;
      const answer = await ask(first).catch((error) => {
        if (isLatest()) onland(null);
        throw error;
      });
      const answers = [answer, ...(await Promise.all(others.map(ask)))];
      if (isLatest()) onland(answer.coordinates);
      const shown = file && show(await preview(space, sample), yours);
      return [shown, describe(space, answers), button("Clear the marker", clear)];
    }).then(() => isNew && reveal(result));
  }

  function clear() {
    state.sample = null;
    control.querySelector("input").focus();
    fill(result);
    onland(null);
  }

  if (state.sample) project(state.sample);
  const control = file
    ? dropZone(file.prompt, file.accept, project)
    : typed(fields(inputs), state.sample, project);
  return h("section", { class: "try" }, h("h2", {}, "Try a sample"), control, result);
}

function typed(fields, values, project) {
  const required = fields.length === 1;
  const inputs = fields.map(({ placeholder = "" }, at) =>
    h("input", { required, value: values?.[at], dir: "auto", placeholder }),
  );
  const labelled = fields.map(({ label }, at) => field(label, inputs[at]));
  const row = h("div", { class: "row" }, labelled, h("button", {}, "Project"));
  return form(() => project(inputs.map((input) => input.value)), row);
}

function describe(space, answers) {
  const [{ coordinates, outlier, ratings = {} }] = answers;
  const place = ({ name, attribute, index }) => `${name} ${decimal(coordinates[attribute][index])}`;
  const places = space.axes.filter(({ index }) => index < SHOWN_AXES).map(place);
  const others = space.axes.filter(({ index }) => index >= SHOWN_AXES).map(place);
  const rated = Object.values(ratings)
    .flatMap(Object.entries)
    .map(([name, value]) => `${name} ${decimal(value)}`);
  const entry = (taxonomy, at) => [
    h("dt", {}, badge(taxonomy)),
    Object.values(answers[at].probabilities).map(ranking),
  ];
  return [
    outlier && warnings(["An outlier: it is unlike the rows of the fit, so doubt its labels."]),
    h("dl", {}, space.taxonomies.map(entry)),
    note([...rated, ...places].join(", ")),
    others.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `${others.length} more of ${space.axes.length} coordinates`),
        note(others.join(", ")),
      ),
  ];
}

function ranking(probabilities) {
  const [[name, p], ...rest] = d3.sort(Object.entries(probabilities), ([, p]) => -p);
  const others = rest.slice(0, RUNNERS_UP).filter(([, p]) => p >= 0.05);
  return h(
    "dd",
    {},
    h("strong", { dir: "auto" }, name),
    ` ${percent(p)}`,
    h(
      "span",
      { class: "note" },
      others.map(([name, p]) => `, ${name} ${percent(p)}`),
    ),
  );
}
