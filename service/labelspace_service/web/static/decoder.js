// Sliders for every axis, and what the decoder draws there.

import { asked, remember } from "./address.js";
import { request } from "./api.js";
import {
  button,
  decimal,
  dropZone,
  failure,
  field,
  fill,
  h,
  note,
  select,
  showBlob,
  warnings,
} from "./dom.js";
import { picture, preview } from "./modalities.js";
import { alongAxis } from "./space.js";

const REACH = 2.5; // coordinates have unit variance, and the decoder has seen little beyond this

export function decoderView(space, signal) {
  const state = Object.assign((space.kept.decoder ??= { like: null }), fromAddress(space));
  const { gallery } = space.manifest;
  const image = h("img", {
    class: "decoded",
    alt: gallery ? "The nearest image" : "The decoded image",
  });
  const [problem, own] = [h("div"), h("div", { class: "own" })];
  const busy = h("div", { class: "drawing" });
  const sliders = [];
  let [drawing, stale] = [false, false];

  // One request at a time: a drag asks for the newest position only.
  async function draw() {
    for (const update of sliders) update();
    stale = true;
    if (drawing) return;
    drawing = true;
    image.ariaBusy = "true";
    fill(busy, h("p", { class: "loading", role: "status" }, "Drawing…"));
    try {
      while (stale) {
        stale = false;
        showBlob(image, await request(`${space.path}/decode`, { body: state, as: "blob" }));
      }
      fill(problem);
    } catch (error) {
      fill(problem, failure(error, draw));
    }
    drawing = false;
    image.ariaBusy = "false";
    fill(busy);
    const at = space.axes.map(
      ({ attribute, index }) => +state.coordinates[attribute][index].toFixed(3),
    );
    if (!signal.aborted) remember({ at: at.some(Boolean) ? at.join() : null }, { inPlace: true });
  }

  async function startFrom(file) {
    try {
      const { results } = await request(`${space.path}/project`, { body: file });
      Object.assign(state, { coordinates: results[0].coordinates, like: await base64(file) });
      showOwn({ file: await preview(space, file), outlier: results[0].outlier });
      draw();
    } catch (error) {
      fill(problem, failure(error));
    }
  }

  function showOwn(given) {
    space.kept.ownImage = given;
    const remark =
      "An outlier: it is unlike the images of the fit, so the decoder cannot draw it well.";
    fill(
      own,
      given && [
        picture(given.file, "Your image"),
        note("Your image"),
        given.outlier && warnings([remark]),
      ],
    );
  }

  function slider({ attribute, index, name }) {
    const range = { type: "range", min: -REACH, max: REACH, step: 0.05, "aria-label": name };
    const [input, value] = [h("input", range), h("span")];
    input.addEventListener("input", () => {
      state.coordinates[attribute][index] = input.valueAsNumber;
      draw();
    });
    sliders.push(() => {
      input.value = state.coordinates[attribute][index];
      value.textContent = decimal(state.coordinates[attribute][index]);
    });
    return h("label", { class: "slider" }, h("span", {}, name), input, value);
  }

  function controls({ name }) {
    const labels = alongAxis(space.labels(name));
    const options = labels.map((label) => [label.id, `${label.name} (${label.taxonomy.name})`]);
    const jump = select([["", "Choose…"], ...options], "", (id) => {
      if (id) state.coordinates[name] = [...labels.find((label) => label.id === id).mean];
      draw();
    });
    sliders.push(() => {
      const here = String(state.coordinates[name]);
      if (String(labels.find((label) => label.id === jump.value)?.mean) !== here) jump.value = "";
    });
    const its = space.axes.filter((axis) => axis.attribute === name).map(slider);
    return h("fieldset", {}, h("legend", {}, name), its, field(`Go to a label of ${name}`, jump));
  }

  const reset = () => {
    Object.assign(state, { coordinates: coordinatesOf(space, []), like: null });
    showOwn(null);
    draw();
  };
  const view = h(
    "div",
    { class: "column halves" },
    h(
      "section",
      {},
      h("div", { class: "beside" }, own, image),
      busy,
      problem,
      note(
        gallery
          ? `This space cannot draw, so this is the nearest of ${gallery} images of its fit.`
          : "A slider should change its own attribute and no other.",
      ),
    ),
    h(
      "section",
      {},
      space.manifest.attributes.map(controls),
      dropZone("Start from your own image: drop it here, or choose it", "image/*", startFrom),
      button("Reset", reset),
    ),
  );
  showOwn(space.kept.ownImage);
  draw();
  return view;
}

const fromAddress = (space) => ({
  coordinates: coordinatesOf(space, asked("at")?.split(",").map(Number) ?? []),
});

/** `numbers` has one for each axis. Any that it lacks is 0. */
function coordinatesOf({ axes }, numbers) {
  const all = axes.map((axis, at) => [
    axis.attribute,
    Number.isFinite(numbers[at]) ? numbers[at] : 0,
  ]);
  const numbersOf = (own) => own.map(([, number]) => number);
  return Object.fromEntries(d3.rollup(all, numbersOf, ([attribute]) => attribute));
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
