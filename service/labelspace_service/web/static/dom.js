// Building elements, and the loading, empty and error states. Strings only ever become text nodes.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const whole = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const decimal = (number) => number.toFixed(2).replace(/^-(0\.00)$/, "$1");
export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const percent = (share) => `${Math.round(100 * share)}%`;

export const note = (...text) => h("p", { class: "note" }, text);
export const button = (text, onclick, attributes) =>
  h("button", { type: "button", onclick, ...attributes }, text);
export const field = (text, control) => {
  control.setAttribute("aria-label", text); // or a select's name would run on into its options
  return h("label", { class: "field" }, h("span", {}, text), control);
};
export const empty = (title, ...text) => h("div", { class: "empty" }, h("h2", {}, title), text);
export const listOf = (items, attributes) =>
  items.length > 0 &&
  h(
    "ul",
    attributes,
    items.map((each) => h("li", {}, each)),
  );
export const warnings = (list) => listOf(list.map(prose), { class: "warnings" });

// What the page calls the things that the server's messages name for a terminal.
const CONTROLS = new Map([
  ["label", "the “Labels for” list"],
  ["labels", "the “Labels for” list"],
  ["sample", "the choice of sample"],
  ["prefix", "“Prefix for new columns”"],
  ["to", "“Translate to”"],
  ["columns", "“Column names”"],
  ["encoding", "“Encoding”"],
  ["sheet", "“Sheet”"],
  ["label_separator", "“Between a cell's labels”"],
  ["label_names", "“Names for codes”"],
  ["label_layout", "“Several label columns are”"],
  ["unlabelled", "“Means no label”"],
  ["keep_leaks", "“Keep rows that are also in a test split”"],
  ["force", "“Go ahead although it is do-not-use”"],
  ["labelspace space refit", "“Fit again” under Manage"],
]);

/** A message of the server's, with its code set as code, and its options as the page's controls. */
export function prose(message) {
  const once = message.replace(/--[a-z-]+, or (?=`)/g, ""); // a flag, and the same as an option
  return once.split(/(`[^`]+`|(?<= )--[a-z-]+|\blabel_names\b)/).map((part, at) => {
    if (at % 2 === 0) return part;
    const code = part.replaceAll("`", "");
    return CONTROLS.get(code.replace(/^--(\S+).*/, "$1").split(":")[0]) ?? h("code", {}, code);
  });
}

/** A box to tick with its text, and the box alone. */
export function checkbox(text, checked = false) {
  const box = h("input", { type: "checkbox", checked });
  return [h("label", { class: "check" }, box, h("bdi", {}, text)), box];
}

/** Each option is a value, or [value, text]. */
export function select(options, chosen, onchange) {
  const element = h("select", { onchange: () => onchange?.(element.value) });
  return setOptions(element, options, chosen);
}

export function setOptions(element, options, chosen = element.value) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return fill(element, pairs.map(option));
}

/** A field that narrows a long list. `onsearch` gets the text, as `holds` takes it. */
export function search(text, onsearch) {
  const input = h("input", { dir: "auto", autocomplete: "off" });
  input.addEventListener("input", () => onsearch(input.value.trim().toLowerCase()));
  return field(text, input);
}

export const holds = (name, sought) => name.toLowerCase().includes(sought);

export function table(headings, rows) {
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      // A narrow screen stacks a row's cells, each under its heading.
      cells.map((cell, at) => h(tag, { "data-heading": headings[at] }, cell)),
    );
  const body = rows.map((cells) => row("td", cells));
  return h(
    "div",
    { class: "scroll", tabindex: 0 },
    h("table", { class: "stacks" }, row("th", headings), body),
  );
}

export function form(onsubmit, ...children) {
  let busy = false; // not `disabled`, which would take the keyboard's focus away
  const submit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    await onsubmit();
    busy = false;
  };
  return h("form", { onsubmit: submit }, children);
}

export function fileButton(text, onfiles, attributes) {
  const input = h("input", { type: "file", class: "unseen", ...attributes });
  input.addEventListener("change", () => {
    if (input.files.length) onfiles([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
  return h("label", { class: "button" }, input, text);
}

/** A file input that also takes a file dropped anywhere on its label. */
export function dropZone(text, accept, onfile, { multiple = false } = {}) {
  const take = (files) => files.slice(0, multiple ? Infinity : 1).forEach((file) => onfile(file));
  const zone = Object.assign(fileButton(text, take, { accept, multiple }), { className: "drop" });
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    });
  }
  return zone;
}

export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
  return image;
}

export function failure(error, retry) {
  if (!error.expected) console.error(error);
  const again = retry && error.status !== 422 && button("Try again", retry);
  return h("div", { class: "error", role: "alert" }, h("p", {}, prose(error.message)), again);
}

/** Where the views are one column, a result lies below its controls, and often off the screen. */
export function reveal(element) {
  if (matchMedia("(max-width: 900px)").matches) element.scrollIntoView({ block: "nearest" });
}

const latest = new WeakMap();

/** Fill `element` with what `make` gives. Of overlapping calls, only the last is shown. */
export async function load(element, doing, make) {
  const call = Symbol();
  const isLatest = () => latest.get(element) === call;
  latest.set(element, call);
  fill(element, h("p", { class: "loading", role: "status" }, `${doing}…`));
  const content = await Promise.resolve(isLatest)
    .then(make)
    .catch((error) => failure(error, () => load(element, doing, make)));
  if (isLatest()) fill(element, content);
}
