// How far to trust a space: its verdict, the scores behind it, and its warnings.

import { decimal, h, note, percent, table, warnings, whole } from "./dom.js";
import { badge } from "./space.js";

export function verdictView({ manifest, summary, taxonomies, reference }) {
  const { grade, reasons } = manifest.verdict;
  const layers = taxonomies.flatMap((taxonomy) =>
    taxonomy.layers.map(({ attribute, labels, scores }) => [
      badge(taxonomy),
      attribute,
      whole(labels.length),
      taxonomy.origin,
      ...(scores
        ? [whole(scores.rows), ...[scores.accuracy, scores.macro_f1].map(decimal)]
        : ["none", "", ""]),
    ]),
  );
  const translations = taxonomies.flatMap((taxonomy) =>
    taxonomy.translations.map(({ score }) => [
      score.from,
      score.to,
      score.attribute,
      percent(score.expected_accuracy),
      percent(score.abstaining),
    ]),
  );
  const headings = ["taxonomy", "attribute", "labels", "placed by"];
  return h(
    "div",
    { class: "column" },
    h(
      "section",
      { class: `verdict ${grade}` },
      h("h2", {}, `Verdict: ${grade}`),
      h(
        "ul",
        {},
        reasons.map((reason) => h("li", {}, reason)),
      ),
    ),
    translations.length > 0 &&
      h(
        "section",
        {},
        h("h2", {}, "What a merge gives"),
        table(["from", "to", "attribute", "expected right", "abstaining"], translations),
      ),
    h(
      "section",
      {},
      h("h2", {}, "Taxonomies"),
      table([...headings, "held-out rows", "accuracy", "macro-F1"], layers),
      warnings([
        ...manifest.findings.warnings,
        ...taxonomies.flatMap(({ name, warnings }) => warnings.map((each) => `${name}: ${each}`)),
        ...summary.not_carried_over.map((name) => `The version before had ${name}. This lacks it.`),
      ]),
      note(
        `Revision ${summary.revision}, method ${manifest.method}, seed ${manifest.seed}. `,
        "For likely wrong labels and leakage, run ",
        h("code", {}, `labelspace report ${reference}`),
        ".",
      ),
    ),
  );
}
