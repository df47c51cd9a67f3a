// What the user knows of one dataset's labels: their order, their ranges and their definitions.

import { refusal } from "../api.js";
import { button, field, fill, h, note } from "../dom.js";

/** The entry of `draft.declared` for these labels. What was typed for a label is kept. */
function entryOf(draft, attribute, names) {
  const entry = draft.declared.get(attribute) ?? { labels: [], typed: new Map() };
  const [present, known] = [new Set(names), new Set(entry.labels)];
  const added = names.filter((name) => !known.has(name));
  entry.labels = [...entry.labels.filter((name) => present.has(name)), ...added];
  if (added.length) entry.isOrdered = false; // nobody has said where they belong
  for (const name of added) {
    if (!entry.typed.has(name)) entry.typed.set(name, { low: "", high: "", definition: "" });
  }
  draft.declared.set(attribute, entry);
  return entry;
}

export function declarations(draft, attribute, names) {
  const entry = entryOf(draft, attribute, names);
  const list = h("ol", { class: "declared" });
  const ordered = h("input", { type: "checkbox", checked: entry.isOrdered });
  ordered.addEventListener("change", () => {
    entry.isOrdered = ordered.checked;
    show();
  });

  function line(name, at) {
    const typed = entry.typed.get(name);
    const input = (text, key) => {
      const oninput = ({ target }) => (typed[key] = target.value);
      const control = h("input", { value: typed[key], oninput });
      const labelled = field(text, control);
      control.setAttribute("aria-label", `${text}: ${name}`);
      return labelled;
    };
    const mover = (text, sign, step) => {
      const move = () => {
        const to = Math.max(0, Math.min(at + step, entry.labels.length - 1));
        entry.labels.splice(to, 0, ...entry.labels.splice(at, 1));
        show();
        list.children[to].querySelectorAll("button")[step < 0 ? 0 : 1].focus();
      };
      return button(sign, move, { "aria-label": `Move ${name} ${text}` });
    };
    return h(
      "li",
      {},
      h(
        "div",
        {},
        entry.isOrdered && [mover("up", "↑", -1), mover("down", "↓", 1)],
        h("bdi", {}, name),
      ),
      input("From", "low"),
      input("Up to", "high"),
      input("Definition", "definition"),
    );
  }

  const show = () => fill(list, entry.labels.map(line));
  const ontoggle = ({ target }) => {
    entry.isOpen = target.open;
    if (target.open && !list.children.length) show();
  };
  return h(
    "details",
    { open: entry.isOpen, ontoggle },
    h("summary", {}, `Order, ranges and definitions of ${attribute}`),
    note(
      "All are optional. A range runs from its first number up to, but not including, its ",
      "second. Leave an open end empty. Ranges give the order too.",
    ),
    h("label", { class: "check" }, ordered, "They have an order, with the lowest at the top"),
    list,
  );
}

/** The project's `taxonomies` key. `attributesOf` gives those that a draft has labels for. */
export function declaredIn(drafts, attributesOf) {
  const byAttribute = (draft) =>
    attributesOf(draft)
      .filter((attribute) => draft.declared.has(attribute))
      .map((attribute) => [attribute, stated(draft.name, draft.declared.get(attribute))]);
  const labelled = drafts.filter((draft) => attributesOf(draft).length);
  return Object.fromEntries(
    labelled.map((draft) => [draft.name.trim(), Object.fromEntries(byAttribute(draft))]),
  );
}

function stated(taxonomy, { labels, typed, isOrdered }) {
  const [ranges, definitions] = [[], []];
  for (const name of labels) {
    const { low, high, definition } = typed.get(name);
    const ends = [low, high].map((text) => number(text.trim(), `${name} in ${taxonomy}`));
    if (ends.some((end) => end !== null)) ranges.push([name, ends]);
    if (definition.trim()) definitions.push([name, definition.trim()]);
  }
  return {
    order: isOrdered ? labels : [],
    ranges: Object.fromEntries(ranges),
    definitions: Object.fromEntries(definitions),
  };
}

function number(text, where) {
  if (!text) return null;
  if (Number.isFinite(Number(text))) return Number(text);
  throw refusal(`The range of ${where} has “${text}”, which is no number. Write it like 2.5.`);
}
