// Which rows and columns a merge writes.

import { h } from "../dom.js";

/** The controls, and a function that gives their part of the request. */
export function mergeChoices(space) {
  const labels = [];
  const box = (text) => {
    const input = h("input", { type: "checkbox" });
    labels.push(h("label", { class: "check" }, input, h("bdi", {}, text)));
    return input;
  };
  const columns = box("Keep the other columns");
  const bare = box("Leave out the coordinates");
  const leaks = box("Drop rows that leak into a test split");
  const split = box("Split 80/10/10 where there is no split");
  const top = h("input", { type: "number", min: 1, step: 1, placeholder: "all" });
  labels.push(h("label", {}, "Probabilities to keep for a row ", top));
  const left = space.members.map(({ name }) => [name, box(`Leave out ${name}`)]);
  const asked = () => ({
    keep_columns: columns.checked || null,
    coordinates: !bare.checked,
    drop_leaks: leaks.checked,
    split: split.checked ? [80, 10, 10] : null,
    top_probabilities: top.value ? top.valueAsNumber : null,
    without: left.filter(([, input]) => input.checked).map(([name]) => name),
  });
  return [h("details", {}, h("summary", {}, "Rows and columns"), labels), asked];
}
