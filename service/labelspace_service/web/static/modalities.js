// All that differs between kinds of sample in the page. No other module tests a modality's name.

import { refusal, request } from "./api.js";
import { h } from "./dom.js";

export function picture(blob, alt) {
  const src = URL.createObjectURL(blob);
  return h("img", { src, alt, class: "picture", onload: () => URL.revokeObjectURL(src) });
}

/** A user's own file as the server reads it, since browsers cannot show a TIFF, for one. */
export const preview = (space, file) =>
  request(`${space.path}/preview`, { body: file, as: "blob" });

/** Its address is a copy of the sound, so nothing is left to release once the player is gone. */
function player(blob, name) {
  const audio = h("audio", { controls: true, "aria-label": name });
  const reader = new FileReader();
  reader.onload = () => (audio.src = reader.result);
  reader.readAsDataURL(blob);
  return audio;
}

/** A span in its text. */
const marked = (text) => text.split(/⟦(.*)⟧/s).map((part, at) => (at % 2 ? h("mark", {}, part) : part));

function numbers(text) {
  const words = text.split(/[\s,;[\]]+/).filter(Boolean);
  const wrong = words.find((word) => !Number.isFinite(Number(word)));
  if (wrong) throw refusal(`${wrong} is not a number. Write numbers like 0.5, -1, 2e3.`);
  return words.map(Number);
}

// A modality of files has `file`: what to ask for, a row's route, and how to show one. Any other
// has `fields` to type into, and makes a request's `body` of what they hold. One of regions has the
// `formats` that it can be merged into.
const MODALITIES = {
  image: {
    file: { prompt: "Drop an image here, or choose one", accept: "image/*", route: "image" },
    show: picture,
    yours: "Your image",
    pixels: true,
  },
  audio: {
    plural: "sounds",
    file: { prompt: "Drop a sound here, or choose one", accept: "audio/*", route: "sound" },
    show: player,
    yours: "Your sound",
  },
  text: {
    fields: () => [{ label: "Your text" }],
    body: ([text]) => ({ texts: [text] }),
  },
  boxes: {
    plural: "boxes",
    file: { prompt: "Drop a picture of one object, or choose one", accept: "image/*", route: "image" },
    show: picture,
    yours: "Your picture",
    formats: { coco: "COCO", yolo: "YOLO", voc: "Pascal VOC" },
  },
  spans: {
    plural: "spans",
    fields: () => [{ label: "Your text", placeholder: "Put the span in [[double brackets]]" }],
    body: ([text]) => ({ texts: [text] }),
    written: marked,
    formats: { conll: "CoNLL", jsonl: "JSON Lines" },
    proposes: true,
  },
  vector: {
    fields: ({ vector_width: width, vector_columns: columns }) => [
      { label: `${width} numbers`, placeholder: columns.join(", ") },
    ],
    body: ([text]) => ({ vectors: [numbers(text)] }),
  },
  table: {
    plural: "mixed columns",
    fields: ({ vector_columns: names }) => names.map((label) => ({ label })),
    body: (cells, { vector_columns: names }) => ({
      rows: [Object.fromEntries(names.map((name, at) => [name, cells[at]]))],
    }),
  },
};

const typedAsText = (name) => ({
  fields: () => [{ label: `Your ${name}` }],
  body: (texts) => ({ [`${name}s`]: texts }),
});

export const modalityNamed = (name) => MODALITIES[name] ?? typedAsText(name);
export const pluralOf = (name) => modalityNamed(name).plural ?? `${name}s`;
/** A sample that is no file, as the page shows it. */
export const written = (space, text) => space.kind.written?.(text) ?? text;
