// What can be done once a verdict has been read.

import { changed } from "./address.js";
import { download } from "./api.js";
import { button, h, load } from "./dom.js";

export function nextSteps({ path, summary, taxonomies, members, reviewable }) {
  const outcome = h("div");
  const link = (view, text) => h("a", { href: changed({ view }), class: "button" }, text);
  const report = () => download(`${path}/report`, `${summary.name}-${summary.version}.html`);
  return h(
    "section",
    {},
    h("h2", {}, "Next"),
    h(
      "div",
      { class: "row" },
      reviewable.length > 0 && link("review", "Review rows"),
      taxonomies.length > 1 && link("crosswalk", "Check and correct the crosswalk"),
      members.length > 0 && link("data", "Go to the merge"),
      button("Download the report", () => load(outcome, "Writing the report", report)),
    ),
    outcome,
  );
}
