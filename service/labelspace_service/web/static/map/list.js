// The rows that the label filter leaves, as a list.

import { button, counted, fill, h, load } from "../dom.js";
import { rowCard } from "../rows.js";

const AT_ONCE = 12;

export function rowList(space, clouds) {
  const rows = clouds.flatMap(({ mapping, index }) => index.map((at) => [mapping, at]));
  const [pages, more] = [h("div", { class: "scroll rows", tabindex: 0 }), h("p")];
  const summary = h("summary", {}, `List the ${counted(rows.length, "row")}`);
  const details = h("details", {}, summary, pages, more);

  function next() {
    const [page, some] = [h("div"), rows.splice(0, AT_ONCE)];
    pages.append(page);
    load(page, "Loading", async () => {
      const cards = await Promise.all(some.map((row) => rowCard(space, ...row)));
      return h("div", { class: `samples ${space.modality}` }, cards);
    });
    if (rows.length) return;
    pages.focus();
    fill(more);
  }

  fill(more, button("More rows", next));
  details.addEventListener("toggle", next, { once: true });
  return rows.length > 0 && h("section", {}, details);
}
