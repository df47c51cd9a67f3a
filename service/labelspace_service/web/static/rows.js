// A card that shows one row: its image or text, where it comes from, and its labels.

import { request } from "./api.js";
import { h, note } from "./dom.js";
import { written } from "./modalities.js";

export async function rowCard(space, mapping, index) {
  const rows = `mappings/${mapping.id}/rows`;
  // The store has no copy of a file that the command line relabelled.
  const file = mapping.dataset && space.kind.file;
  const [page, blob] = await Promise.all([
    request(rows, { query: { offset: index, limit: 1 } }),
    file && request(`${rows}/${index}/${file.route}`, { as: "blob" }),
  ]);
  const [row] = page.items;
  const labels = Object.entries(row.labels).filter(([, names]) => names?.length);
  return h(
    "div",
    { class: "sample" },
    blob ? space.kind.show(blob, row.sample) : quote(space, row.sample),
    labels.map(([name, all]) => h("p", {}, `${name}: `, h("strong", {}, all.join(", ")))),
    origin({ ...row, dataset: mapping.name }),
    row.outlier && note("An outlier: unlike the rows of the fit."),
  );
}

/** For the few rows that a space keeps in its manifest. */
export const exampleCard = (space, example) =>
  h("div", { class: "sample" }, quote(space, example.sample), origin(example));

const quote = (space, text) =>
  text && h("blockquote", { dir: "auto" }, written(space, text.slice(0, 600)));
const origin = ({ dataset, split, id }) =>
  note([dataset, split, `id ${id}`].filter(Boolean).join(", "));
