// The result of comparing two versions.

import { counted, h, listOf, note, whole } from "../dom.js";

const OPEN_UP_TO = 8; // changed counterparts

export function comparisonSummary({ before, after, to, labels, counterparts, rows }) {
  const ofDataset = (each) =>
    `${each.dataset}: ${whole(each.changed)} of ${counted(each.compared, "row")} changed label in ` +
    `${each.to ?? to}${each.new ? `, and ${whole(each.new)} have a new label` : ""}.` +
    (each.added
      ? ` It has ${whole(Math.abs(each.added))} ${each.added > 0 ? "more" : "fewer"} rows than before.`
      : "");
  const ofTaxonomy = ({ taxonomy, added, removed }) => [
    ...(added.length ? [`${taxonomy} gained ${added.join(", ")}.`] : []),
    ...(removed.length ? [`${taxonomy} lost ${removed.join(", ")}.`] : []),
  ];
  const ofLabel = (each) =>
    `${each.label} of ${each.taxonomy} was closest to ${each.before ?? "nothing"} in ` +
    `${each.target}, and is now to ${each.after ?? "nothing"}.`;
  return [
    note(`From ${before} to ${after}:`),
    listOf([...rows.map(ofDataset), ...labels.flatMap(ofTaxonomy)]),
    counterparts.length
      ? h(
          "details",
          { open: counterparts.length <= OPEN_UP_TO },
          h("summary", {}, `${counted(counterparts.length, "counterpart")} changed`),
          listOf(counterparts.map(ofLabel)),
        )
      : note("No counterpart changed."),
  ];
}
