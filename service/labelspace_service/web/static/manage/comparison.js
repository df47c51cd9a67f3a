// The result of comparing two versions, in a few lines.

import { counted, listOf, note, whole } from "../dom.js";

const SHOWN = 8;

export function comparisonSummary({ before, after, to, labels, counterparts, rows }) {
  const changes = [
    ...rows.map(
      ({ dataset, changed, compared, new: added }) =>
        `${dataset}: ${whole(changed)} of ${counted(compared, "row")} changed label in ${to}` +
        (added ? `, and ${whole(added)} have a new label.` : "."),
    ),
    ...labels.flatMap(({ taxonomy, added, removed }) => [
      ...(added.length ? [`${taxonomy} gained ${added.slice(0, SHOWN).join(", ")}.`] : []),
      ...(removed.length ? [`${taxonomy} lost ${removed.slice(0, SHOWN).join(", ")}.`] : []),
    ]),
    ...counterparts
      .slice(0, SHOWN)
      .map(
        (each) =>
          `${each.label} of ${each.taxonomy} was closest to ${each.before ?? "nothing"} in ` +
          `${each.target}, and is now to ${each.after ?? "nothing"}.`,
      ),
  ];
  const count = counterparts.length;
  return [
    note(`From ${before} to ${after}, ${counted(count, "counterpart")} changed.`),
    listOf(changes),
  ];
}
