// Trying a sample of one's own: where it lands, and its label in each taxonomy.

import { refusal, request } from "../api.js";
import { button, decimal, dropZone, field, fill, form, h, load, note, percent } from "../dom.js";
import { reveal, warnings } from "../dom.js";
import { picture } from "../rows.js";
import { badge } from "../space.js";

const RUNNERS_UP = 2;
const SHOWN_AXES = 4;

/** `onland` gets the coordinates, or null when the sample could not be used. */
export function probe(space, state, onland) {
  const result = h("div", { class: "landed", "aria-live": "polite" });

  function project(sample) {
    const isNew = sample !== state.sample;
    state.sample = sample;
    load(result, "Projecting", async (isLatest) => {
      const ask = async ({ name }) => {
        const options = { query: { taxonomy: name }, body: asBody(space, sample) };
        return (await request(`${space.path}/project`, options)).results[0];
      };
      const [first, ...others] = space.taxonomies;
      const answer = await ask(first).catch((error) => {
        if (isLatest()) onland(null);
        throw error;
      });
      const answers = [answer, ...(await Promise.all(others.map(ask)))];
      if (isLatest()) onland(answer.coordinates);
      const image = sample instanceof Blob && picture(sample, "Your image");
      return [image, describe(space, answers), button("Clear the marker", clear)];
    }).then(() => isNew && reveal(result));
  }

  function clear() {
    state.sample = null;
    control.querySelector("input").focus();
    fill(result);
    onland(null);
  }

  if (state.sample) project(state.sample);
  const control =
    space.modality === "image"
      ? dropZone("Drop an image here, or choose one", "image/*", project)
      : typed(space, state.sample, project);
  return h("section", { class: "try" }, h("h2", {}, "Try a sample"), control, result);
}

function typed(space, value, project) {
  const { vector_width: width, vector_columns: columns } = space.manifest.inputs;
  const input = h("input", { required: true, value, dir: "auto", placeholder: columns.join(", ") });
  const text = space.modality === "text" ? "Your text" : `${width} numbers`;
  const row = h("div", { class: "row" }, field(text, input), h("button", {}, "Project"));
  return form(() => project(input.value), row);
}

function asBody(space, sample) {
  if (space.modality === "image") return sample;
  if (space.modality === "text") return { texts: [sample] };
  const words = sample.split(/[\s,;[\]]+/).filter(Boolean);
  const wrong = words.find((word) => !Number.isFinite(Number(word)));
  if (wrong) throw refusal(`${wrong} is not a number. Write numbers like 0.5, -1, 2e3.`);
  return { vectors: [words.map(Number)] };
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
