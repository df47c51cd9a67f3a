// Making a space: upload datasets, check how they were read, and fit.

import { address, reopen } from "../address.js";
import { list, order, refusal, request, upload } from "../api.js";
import { jobList } from "../data/jobs.js";
import { fileOptions } from "../data/uploading.js";
import {
  button,
  checkbox,
  counted,
  dropZone,
  field,
  fileButton,
  fill,
  form,
  h,
  load,
} from "../dom.js";
import { note, select, setOptions } from "../dom.js";
import { modalityNamed, pluralOf } from "../modalities.js";
import { card, firstDraft, readingOf } from "./card.js";
import { declaredIn } from "./declared.js";
import { tarOf } from "./tar.js";

const BACKBONES = [
  ["", "Whichever held-out rows prefer"],
  ["facebook/dinov2-small", "Photographs (uses facebook/dinov2-small)"],
  ["none", "Small drawings (learns from the pixels)"],
];

const arePixels = (modality) => modalityNamed(modality).pixels;
const drafts = []; // kept while another view is shown
let stated = null; // the attributes, once the user has typed them
let fitted = {}; // the last job that was ordered here, and the drafts as they were then
const drafted = () =>
  JSON.stringify([stated, drafts], (_, it) => (it instanceof Map ? [...it] : it));

export async function createView(signal, isFirst) {
  const stored = (await list("datasets")).filter((each) => !each.replaced_by);
  const [cards, adding, outcome] = [h("div", { class: "column" }), h("div"), h("div")];
  const uploads = fileOptions(send);
  const [splitLabel, split] = checkbox(
    "Split 80/10/10 where there is no split, and learn nothing from the test rows",
  );
  const [leaksLabel, leaks] = checkbox("Keep rows that are also in a test split");
  const name = h("input", { required: true, maxlength: 100 });
  const backbone = select(BACKBONES, "");
  const images = field("The images are", backbone);
  const labelled = h("input", {
    onchange: () => {
      stated = [...new Set(labelled.value.split(",").map((each) => each.trim()))].filter(Boolean);
      showCards();
    },
  });
  const attributes = () => (stated?.length ? stated : sharedAttributes());

  function showCards() {
    labelled.value = attributes().join(", ");
    const onread = () => (images.hidden = !drafts.some((each) => arePixels(each.modality)));
    const remove = (draft) => {
      drafts.splice(drafts.indexOf(draft), 1);
      showCards();
      picker.focus();
    };
    const shown = (draft) => card(draft, attributes(), { onread, onremove: () => remove(draft) });
    fill(cards, drafts.map(shown));
    onread();
  }

  async function add(dataset) {
    drafts.push(await firstDraft(dataset, freeName(dataset.name)));
    showCards();
  }

  function send(file, query) {
    const [status, bar] = [h("div"), h("progress", { value: 0, "aria-label": file.name })];
    const before = send.last;
    for (const failed of adding.querySelectorAll(".error")) failed.remove();
    adding.append(status, bar);
    // One at a time, so that the datasets keep the order in which they were given.
    send.last = load(status, `Uploading and reading ${file.name}`, async () => {
      await before;
      await add(await upload(file, query, (share) => (bar.value = share)));
    }).then(() => bar.remove());
  }

  const picker = select([], "", (id) => {
    picker.value = "";
    load(outcome, "Reading the dataset", () => add(stored.find((each) => each.id === id)));
  });
  const options = stored.map(({ id, name, rows }) => [id, `${name} (${counted(rows, "row")})`]);
  setOptions(picker, [["", stored.length ? "Choose…" : "None yet"], ...options], "");

  const isOwn = (job) => job.kind === "fit" && !job.finished_at;
  const jobs = jobList(isOwn, signal, ({ id, result }) => {
    const isDrafting = drafts.length > 0 && (id !== fitted.id || drafted() !== fitted.drafts);
    if (signal.aborted || isDrafting) return;
    [drafts.length, stated] = [0, null];
    reopen(address(`${result.space}@${result.version}`, "verdict"));
  });

  async function fit() {
    await send.last;
    await Promise.all(drafts.map((each) => each.inspected));
    const datasets = drafts.map((draft) => ({
      ...readingOf(draft, attributes()),
      name: draft.name,
      dataset: draft.dataset.id,
    }));
    const modality = sharedModality();
    const chosen = arePixels(modality) ? backbone.value : null;
    const labelsOf = (draft) => Object.keys(readingOf(draft, attributes()).labels);
    const taxonomies = declaredIn(drafts, labelsOf);
    const body = { name: name.value, modality, backbone: chosen || null, datasets, taxonomies };
    if (split.checked) body.split = [80, 10, 10];
    const job = await order("spaces", body, leaks.checked ? { keep_leaks: true } : undefined);
    fitted = { id: job.id, drafts: drafted() };
    jobs.follow(job);
    return note("The fit has started. Its verdict opens when it ends.");
  }

  showCards();
  const steps = [
    h(
      "section",
      {},
      h("h2", {}, isFirst ? "There is no space yet. Make one" : "A new space"),
      h("p", {}, "Add the datasets whose labels you want to merge, and check how each was read."),
      dropZone("Drop tables, CoNLL files or zips here, or choose them", null, uploads.take, {
        multiple: true,
      }),
      h(
        "div",
        { class: "row" },
        fileButton("Choose a folder", (files) => uploads.take(tarOf(files)), {
          webkitdirectory: true,
        }),
        field("Or use a stored one", picker),
      ),
      uploads.element,
      adding,
    ),
    cards,
    h(
      "section",
      {},
      h("h2", {}, "Fit"),
      note("Datasets that label the same thing share an attribute. Put commas between several."),
      h("div", { class: "row" }, field("Attributes", labelled), images),
      splitLabel,
      leaksLabel,
      form(
        () => load(outcome, "Checking", fit),
        h("div", { class: "row" }, field("Name of the space", name), h("button", {}, "Fit")),
      ),
      outcome,
    ),
    otherWays(),
  ];
  return h("div", { class: "data" }, h("div", { class: "column" }, steps), jobs.element);
}

function otherWays() {
  const outcome = h("div");
  const send = ([file]) =>
    load(outcome, `Importing ${file.name}`, async () => {
      const { name, version } = await request("imports", { body: file });
      reopen(address(`${name}@${version}`, "map"));
    });
  return h(
    "section",
    {},
    h("h2", {}, "Or start from a space that exists"),
    note("To see generated images, run ", h("code", {}, "labelspace demo"), " beside the server."),
    h(
      "div",
      { class: "row" },
      fileButton("Import an exported space", send, { accept: ".zip" }),
      button("Look again", () => reopen("")),
    ),
    outcome,
  );
}

/** Files whose likely label columns differ in name each give their first, as one attribute. */
function sharedAttributes() {
  const guessed = drafts.map((draft) => Object.keys(draft.guesses)).filter((each) => each.length);
  const [first = ["label"]] = guessed;
  const common = first.filter((name) => guessed.every((each) => each.includes(name)));
  return guessed.every((each) => each.length === common.length) ? common : [common[0] ?? first[0]];
}

function sharedModality() {
  if (!drafts.length) throw refusal("There is no dataset yet. Add at least one above.");
  const unread = drafts.find((each) => !each.modality);
  if (unread) throw refusal(`${unread.name} cannot be read yet. See its message above.`);
  // Numbers with a gap in them are read as a table, which can take the others' too.
  const kinds = new Set(drafts.map((each) => each.modality));
  if (kinds.has("table")) kinds.delete("vector");
  if (kinds.size > 1) {
    const held = drafts.map((each) => `${each.name} holds ${pluralOf(each.modality)}`).join(", ");
    throw refusal(`${held}. A space takes one kind: check each dataset's sample.`);
  }
  return [...kinds][0];
}

function freeName(wanted) {
  const name = wanted.replace(/[/\\@]/g, "-").slice(0, 90);
  return drafts.some((each) => each.name === name) ? `${name}-${drafts.length + 1}` : name;
}
