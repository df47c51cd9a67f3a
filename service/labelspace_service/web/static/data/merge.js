// The choices of a merge and of a relabelling. Each gives its controls, and their part of a request.

import { checkbox, field, h } from "../dom.js";

const number = (input) => (input.value ? input.valueAsNumber : null);

/** When a row gets no label, and whether an unusable space may give any. */
export function labelChoices({ manifest }, name) {
  const least = h("input", {
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    placeholder: "automatic",
  });
  const [forceLabel, force] = checkbox("Go ahead although it is do-not-use");
  return [
    [field(name, least), manifest.verdict.grade === "do-not-use" && forceLabel],
    () => ({ abstain_below: number(least), force: force.checked }),
  ];
}

export function mergeChoices(space) {
  const labels = [];
  const box = (text, checked) => {
    const [label, input] = checkbox(text, checked);
    labels.push(label);
    return input;
  };
  const columns = box("Keep the other columns", true);
  const bare = box("Leave out the coordinates");
  const leaks = box("Keep rows that are also in a test split");
  const split = !space.manifest.settings.split && box("Split 80/10/10 where there is no split");
  const propose = space.kind.proposes && box("Propose the spans that a dataset never annotated");
  const top = h("input", { type: "number", min: 1, step: 1, placeholder: "all" });
  labels.push(h("label", {}, "Probabilities to keep for a row ", top));
  const left = space.members.map(({ name }) => [name, box(`Leave out ${name}`)]);
  const asked = () => ({
    keep_columns: columns.checked,
    coordinates: !bare.checked,
    keep_leaks: leaks.checked,
    split: split.checked ? [80, 10, 10] : null,
    propose: propose?.checked,
    top_probabilities: number(top),
    without: left.filter(([, input]) => input.checked).map(([name]) => name),
  });
  return [h("details", {}, h("summary", {}, "Rows and columns"), labels), asked];
}
