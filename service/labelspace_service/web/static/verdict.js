// How far to trust a space: what a merge gives, the labels to distrust, and the findings behind it.

import { changed } from "./address.js";
import { counted, decimal, h, listOf, note, percent, prose, table, warnings } from "./dom.js";
import { whole } from "./dom.js";
import { nextSteps } from "./next.js";
import { inFigures } from "./review/accuracy.js";
import { badge, placedBy } from "./space.js";

const GRADES = {
  "do-not-use": { meaning: "Do not merge with this space yet.", finding: "Harmful" },
  weak: { meaning: "Check the harmful findings before you rely on a merge.", finding: "Harmful" },
  good: { meaning: "The fit found nothing that speaks against a merge.", finding: "Harmless" },
};
const LOW_F1 = 0.5;
const FEW_ROWS = 10;
const MAYBE_MISSING = 0.25;
const SHOWN_LABELS = 8;

export function verdictView(space) {
  const { manifest, summary, taxonomies } = space;
  const { grade } = manifest.verdict;
  // A union, or a taxonomy of names alone, has no rows for a merge to start from.
  const translations = space.translations.filter(
    ({ score }) => !["union", "names"].includes(space.taxonomy(score.from).origin),
  );
  return h(
    "div",
    { class: "column" },
    h(
      "section",
      { class: `verdict ${grade}` },
      h("h2", {}, `Verdict: ${grade}`),
      h("p", {}, GRADES[grade].meaning),
      outcomes(space, translations),
      distrusted(space, translations),
    ),
    nextSteps(space),
    h(
      "section",
      {},
      h("h2", {}, "Findings"),
      h("ul", { class: "findings" }, findings(space).map(finding)),
      warnings([
        ...manifest.findings.warnings,
        ...taxonomies.flatMap(({ name, warnings }) => warnings.map((each) => `${name}: ${each}`)),
        ...summary.not_carried_over.map((name) => `The version before had ${name}. This lacks it.`),
      ]),
    ),
    h(
      "section",
      {},
      h("h2", {}, "Taxonomies"),
      heldOut(space),
      note(
        `Revision ${summary.revision}, method ${manifest.method}, seed ${manifest.seed}. `,
        "The report lists likely wrong labels and leakage.",
      ),
    ),
  );
}

function outcomes(space, translations) {
  if (!translations.length) return note("No translation between two taxonomies has been scored.");
  const line = ({ score }) => [
    h("strong", {}, percent(score.expected_accuracy)),
    h(
      "span",
      {},
      [badge(space.taxonomy(score.from)), " → ", badge(space.taxonomy(score.to))],
      space.manifest.attributes.length > 1 && `, ${score.attribute}`,
      score.abstaining >= 0.005 && `. ${percent(score.abstaining)} get no label.`,
    ),
  ];
  const measurement = (to, found) => {
    const expected = translations
      .filter(({ score }) => score.to === to && score.attribute === found.attribute)
      .map(({ score }) => score.expected_accuracy);
    const isWorse = found.high < d3.min(expected);
    return h(
      "p",
      { class: isWorse ? "measured caution" : "measured" },
      `Measured into ${to}, ${found.attribute}: `,
      inFigures(found),
      isWorse && " That is less than expected. Go by the measurement.",
    );
  };
  const measured = [...space.reviews.values()].flatMap(({ to, measured }) =>
    measured.map((each) => measurement(to, each)),
  );
  return [
    h("h3", {}, "Rows expected right in a merge"),
    listOf(translations.map(line), { class: "expected" }),
    measured,
    note(
      space.reviews.size
        ? "These figures follow your review. The findings below are the fit's."
        : "These shares are the fit's own estimate. A review measures them.",
    ),
  ];
}

function distrusted(space, translations) {
  const found = d3.sort(
    [...space.taxonomies.flatMap(poorlyKnown), ...translations.flatMap(unmatched)],
    (each) => -each.label.count,
  );
  const item = ({ label, why }) => [
    h("strong", {}, h("bdi", {}, label.name)),
    " of ",
    badge(label.taxonomy),
    ": ",
    why,
  ];
  const [first, rest] = [found.slice(0, SHOWN_LABELS), found.slice(SHOWN_LABELS)];

  function unmatched({ score: { from, to, attribute }, labels }) {
    return space
      .taxonomy(from)
      .layer(attribute)
      .labels.filter(({ name }) => labels[name]?.missing >= MAYBE_MISSING)
      .map((label) => {
        const { missing, shares } = labels[label.name];
        const column = d3.greatest(Object.keys(shares), (name) => shares[name]);
        const href = changed({ view: "crosswalk", from, to, attribute, row: label.name, column });
        const text = `${percent(missing)} likely to have no counterpart in ${to}`;
        return { label, why: h("a", { href }, text) };
      });
  }

  return h(
    "div",
    { class: "distrusted" },
    h("h3", {}, "Labels to distrust"),
    listOf(first.map(item)) || note("None stands out."),
    rest.length > 0 &&
      h("details", {}, h("summary", {}, `${whole(rest.length)} more`), listOf(rest.map(item))),
  );
}

function poorlyKnown({ origin, layers }) {
  if (origin !== "fit" && origin !== "examples") return [];
  const why = ({ count, f1 }) =>
    count < FEW_ROWS
      ? `placed from only ${counted(count, "row")}`
      : f1 != null && f1 < LOW_F1 && `hard to tell from its samples (F1 ${decimal(f1)})`;
  const labels = layers.flatMap((layer) => layer.labels);
  return labels.map((label) => ({ label, why: why(label) })).filter((each) => each.why);
}

/** The doubts that stand today, and the fit's other reasons, from the worst to the best. */
function findings(space) {
  const doubts = new Map();
  for (const { score } of space.translations) {
    const pair = [score.from, score.to];
    if (pair.some((name) => space.taxonomy(name).origin === "union")) continue; // it repeats them
    for (const { grade, text } of score.doubts) {
      const where = `${d3.sort(pair).join(" and ")}, ${score.attribute}`;
      doubts.set(`${where}: ${text}`, grade);
    }
  }
  const { verdict, taxonomies } = space.manifest;
  const atTheFit = taxonomies.flatMap((each) => each.translations.flatMap((t) => t.score.doubts));
  const others = verdict.reasons
    .map((text, at) => [text, verdict.grades[at]])
    .filter(([text]) => !atTheFit.some((doubt) => text.endsWith(doubt.text)));
  return d3.sort([...doubts, ...others], ([, grade]) => Object.keys(GRADES).indexOf(grade));
}

/** A space of the first release has no grade for each reason. */
const finding = ([text, grade]) =>
  h("li", { class: grade }, grade && [h("strong", {}, GRADES[grade].finding), " "], prose(text));

/** A fitted taxonomy has its datasets' scores, which the findings quote. */
function heldOut({ taxonomies, manifest }) {
  const lines = taxonomies.flatMap((taxonomy) =>
    taxonomy.layers.flatMap(({ attribute, labels, scores }) => {
      const fitted = manifest.datasets
        .filter((dataset) => dataset.taxonomy === taxonomy.name)
        .flatMap(({ name, scores }) => scores.map((each) => ({ name, ...each })))
        .filter((each) => each.attribute === attribute);
      const scored = fitted.length ? fitted : [{ space: taxonomy.origin !== "fit" && scores }];
      return scored.map(({ name, space }) => [
        [badge(taxonomy), fitted.length > 1 && [" in ", h("bdi", {}, name)]],
        attribute,
        whole(labels.length),
        placedBy(taxonomy),
        ...(space
          ? [whole(space.rows), ...[space.accuracy, space.macro_f1].map(decimal)]
          : ["none", "", ""]),
      ]);
    }),
  );
  const headings = ["taxonomy", "attribute", "labels", "placed by"];
  return table([...headings, "held-out rows", "accuracy", "macro-F1"], lines);
}
