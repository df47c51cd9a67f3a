// For a space that cannot draw pictures: the labels and typical rows along an axis.

import { asked, remember } from "./address.js";
import { decimal, field, fill, h, note, percent, select, table } from "./dom.js";
import { alongAxis, badge } from "./space.js";

const AT_EACH_END = 6;

export function axesView(space) {
  const body = h("div", { class: "column" });
  const show = (name) => {
    fill(
      body,
      describe(
        space,
        space.axes.find((axis) => axis.name === name),
      ),
    );
  };
  const names = space.axes.map((axis) => axis.name);
  const first = names.includes(asked("axis")) ? asked("axis") : names[0];
  const picker = select(names, first, (axis) => {
    remember({ axis });
    show(axis);
  });
  show(first);
  return h("div", { class: "column" }, field("Axis", picker), body);
}

function describe(space, { attribute, index, name }) {
  const { attributes, findings } = space.manifest;
  const share = attributes.find((each) => each.name === attribute).shares[index];
  const typical = findings.axis_examples.find(
    (at) => at.attribute === attribute && at.axis === index,
  );
  const labels = alongAxis(space.labels(attribute), index);
  const ends = Math.min(AT_EACH_END, Math.ceil(labels.length / 2));
  const end = (title, some) => {
    const rows = some.map((each) => [decimal(each.mean[index]), each.name, badge(each.taxonomy)]);
    return h("div", {}, h("h3", {}, title), table(["at", "label", "taxonomy"], rows));
  };
  const row = ({ coordinates, sample, dataset }) => [
    decimal(coordinates[index]),
    h("bdi", {}, sample),
    dataset,
  ];
  return [
    h(
      "section",
      {},
      h("h2", {}, `Labels at the ends of ${name}`),
      share !== undefined && note(`It has ${percent(share)} of the variance between labels.`),
      h(
        "div",
        { class: "halves" },
        end("Lowest", labels.slice(0, ends)),
        end("Highest", labels.reverse().slice(0, ends)),
      ),
    ),
    h(
      "section",
      {},
      h("h2", {}, `Typical samples along ${name}`),
      typical?.examples.length
        ? table(["at", "sample", "dataset"], typical.examples.map(row))
        : note(
            "They are kept for the leading axes only, and not in an export. Hover over the map.",
          ),
    ),
  ];
}
