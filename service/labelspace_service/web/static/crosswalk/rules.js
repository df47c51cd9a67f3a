// Correcting a pair of labels. Each correction is a rule that the space keeps, and can be undone.

import { request } from "../api.js";
import { button, h, load, note } from "../dom.js";

const named = (row, target) => ({
  from: row.taxonomy.name,
  to: target.name,
  attribute: row.layer.attribute,
  label: row.name,
});

/** The labels of `target` that a rule leaves open to `row`, or undefined where there is none. */
export function allowed(space, row, target) {
  const wanted = Object.entries(named(row, target));
  return space.rules.find((rule) => wanted.every(([key, value]) => rule[key] === value))?.becomes;
}

/** A long list is told by what it leaves out. */
export function inWords(becomes, labels) {
  const others = labels.map((each) => each.name).filter((name) => !becomes.includes(name));
  if (!becomes.length) return "given no label";
  if (becomes.length === 1) return `always ${becomes[0]}`;
  return others.length && others.length < becomes.length
    ? `never ${others.join(" or ")}`
    : becomes.join(" or ");
}

export function corrections(space, row, column, onchange) {
  const outcome = h("div");
  const { labels } = column.layer;
  const rule = allowed(space, row, column.taxonomy);
  const open = rule ?? labels.map((each) => each.name);
  const rest = open.filter((name) => name !== column.name);
  const label = named(row, column.taxonomy);
  const control = (text, options) =>
    button(text, () =>
      load(outcome, "Storing", async () => {
        await request(`${space.path}/rules`, options);
        space.summary.revision += 1;
        await space.refreshRules();
        onchange();
      }),
    );
  const set = (text, becomes) => control(text, { body: { ...label, becomes } });
  const isOpen = open.includes(column.name);
  return h(
    "div",
    { class: "corrections" },
    rule
      ? h("p", { role: "status" }, `Your rule: ${row.name} is ${inWords(rule, labels)}.`)
      : note("The model decides, row by row. A rule overrides it in every later merge."),
    h(
      "div",
      { class: "row" },
      !(rule && isOpen && !rest.length) && set(`Always ${column.name}`, [column.name]),
      isOpen && rest.length > 0 && set(`Never ${column.name}`, rest),
      !isOpen && set(`Also ${column.name}`, [...open, column.name]),
      open.length > 0 && control("No label", { body: { ...label, abstain: true } }),
      rule && control("Undo the rule", { method: "DELETE", query: label }),
    ),
    outcome,
  );
}
