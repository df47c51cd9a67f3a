// Which labels the heat map shows, where a taxonomy has too many to show them all.

import { holds } from "../dom.js";

const MOST_LABELS = 150; // a side with more is cut
const SHOWN = 20; // of a side that is cut, so that it fits a screen

export const isCut = (layer) => layer.labels.length > MOST_LABELS;

/**
 * The commonest rows, and the columns that they most likely go to. `sought` has each side's search
 * text. On a side that has none, the label of the `chosen` cell is always among them.
 */
export function excerpt(layers, entries, sought, chosen) {
  function first(side, weight) {
    const { labels } = layers[side];
    if (!isCut(layers[side])) return labels;
    const isWanted = (label) =>
      sought[side] ? label.name.toLowerCase() === sought[side] : label === chosen[side];
    const found = labels.filter(({ name }) => holds(name, sought[side]));
    return d3
      .sort(
        found,
        (label) => !isWanted(label),
        (label) => -weight(label),
      )
      .slice(0, SHOWN);
  }

  const pull = (row, { name }) =>
    (entries[row.name].best === name) + entries[row.name].probabilities[name];
  const strongest = (rows, columns) =>
    d3.max(rows, (row) => d3.max(columns, (column) => pull(row, column))) ?? 0;
  if (sought[1] && !sought[0]) {
    const columns = first(1, (column) => column.count);
    return [first(0, (row) => strongest([row], columns)), columns];
  }
  const rows = first(0, (row) => row.count);
  return [rows, first(1, (column) => strongest(rows, [column]))];
}
