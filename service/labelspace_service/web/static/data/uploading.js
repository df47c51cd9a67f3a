// How an uploaded file is written, where that cannot be told from the file.

import { button, field, fill, h } from "../dom.js";

/** `send` is given a file, and the query to upload it with. Call the result's `take` with a file. */
export function fileOptions(send) {
  const input = (placeholder) => h("input", { placeholder, size: 12 });
  const inputs = { columns: input("text,label"), encoding: input("utf-8"), sheet: input("") };
  const again = h("span");

  function take(file) {
    const stated = Object.entries(inputs).map(([key, { value }]) => [key, value.trim()]);
    const query = Object.fromEntries(stated.filter(([, value]) => value));
    if (query.columns) query.columns = query.columns.replace(/\s*,\s*/g, ",");
    fill(
      again,
      button(["Read ", h("bdi", {}, file.name), " again"], () => take(file)),
    );
    send(file, query);
  }

  const element = h(
    "div",
    { class: "row file-options" },
    field("Column names, if an upload has no header", inputs.columns),
    field("Encoding", inputs.encoding),
    field("Sheet", inputs.sheet),
    again,
  );
  return { element, take };
}

/** The text `1=joy, 2=fear` as names for codes. */
export function namesForCodes(text) {
  const pairs = text.split(",").map((pair) => pair.split(/=(.*)/s).map((each) => each.trim()));
  const named = pairs.filter(([code, name]) => code && name);
  return named.length ? Object.fromEntries(named) : null;
}
