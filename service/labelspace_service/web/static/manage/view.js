// Keeping a store: a space's taxonomies, rules and versions, and the datasets.

import { address, changed, reopen } from "../address.js";
import { download, list, order, request, upload } from "../api.js";
import { inWords } from "../crosswalk/rules.js";
import { jobList } from "../data/jobs.js";
import { fileOptions } from "../data/uploading.js";
import { askDeletion, askToDelete, askToRename } from "../dialog.js";
import { button, counted, field, fileButton, h, listOf, load, note, select } from "../dom.js";
import { table, when, whole } from "../dom.js";
import { badge, placedBy, titled } from "../space.js";

export async function manageView(space, signal) {
  const [spaces, datasets] = await Promise.all([list("spaces"), list("datasets")]);
  const { name } = space.summary;
  const isOwn = (job) => job.space === name && ["fit", "comparison"].includes(job.kind);
  const jobs = jobList(isOwn, signal, ({ kind, result }) => {
    if (kind !== "fit" || signal.aborted) return;
    reopen(address(`${result.space}@${result.version}`, "verdict"));
  });
  const start = async (route, body) => {
    jobs.follow(await order(`${space.path}/${route}`, body));
    return note("The job has started. Follow it under Jobs.");
  };
  const versions = spaces.filter((each) => each.name === name);
  const sections = [
    section("Taxonomies", (act) => taxonomies(space, act, start)),
    section("Rules", (act) => rules(space, act)),
    section(`Versions of ${name}`, (act) => versionTable(space, versions, act, start)),
    section("Datasets in the store", (act) => datasetTable(space, datasets, act)),
  ];
  return h("div", { class: "data" }, h("div", { class: "column" }, sections), jobs.element);
}

/** `make` is given `act`, which runs a change. One that resolves to true reloads the view. */
function section(title, make) {
  const outcome = h("div", { "aria-live": "polite" });
  const act = (change) => (argument) =>
    load(outcome, "Working", async () => {
      const result = await change(argument);
      return result === true ? reopen() : result;
    }).then(() => outcome.scrollIntoView({ block: "nearest" }));
  return h("section", { "aria-label": title }, h("h2", {}, title), make(act), outcome);
}

const actions = (...buttons) => h("div", { class: "row actions" }, buttons);

function taxonomies(space, act, start) {
  const canRefit = space.mappings.some((each) => each.origin === "fit");
  const several = space.manifest.taxonomies.length > 1;
  const line = (taxonomy) => {
    const { name, origin, layers } = taxonomy;
    const [what, path] = [
      `the taxonomy ${name}`,
      `${space.path}/taxonomies/${encodeURIComponent(name)}`,
    ];
    const own =
      origin === "fit"
        ? canRefit &&
          several &&
          button(
            "Fit again without it",
            act(() => start("fits", { without: [name] })),
          )
        : [
            button(
              "Rename",
              act(() => askToRename(what, name, path)),
            ),
            button(
              "Delete",
              act(() => askToDelete(what, path)),
            ),
          ];
    const labels = d3.sum(layers, (layer) => layer.labels.length);
    return [badge(taxonomy), whole(labels), placedBy(taxonomy), actions(own)];
  };
  return table(["taxonomy", "labels", "placed by", ""], space.taxonomies.map(line));
}

function rules(space, act) {
  if (!space.rules.length) {
    return note(
      "None yet. Choose a cell of the ",
      h("a", { href: changed({ view: "crosswalk" }) }, "crosswalk"),
      " to correct it.",
    );
  }
  const line = ({ from, to, attribute, label, becomes }) => {
    const query = { from, to, attribute, label };
    const undo = () => request(`${space.path}/rules`, { method: "DELETE", query }).then(() => true);
    const { labels } = space.taxonomy(query.to).layer(query.attribute);
    return [
      query.label,
      query.from,
      query.to,
      inWords(becomes, labels),
      actions(button("Undo", act(undo))),
    ];
  };
  return table(["label", "of", "in", "is", ""], space.rules.map(line));
}

function versionTable(space, versions, act, start) {
  const canRefit = space.mappings.some((each) => each.origin === "fit");
  const into = select([
    ["", "Each dataset into another's labels"],
    ...space.taxonomies.map(titled),
  ]);
  const line = ({ name, version, verdict, created_at }) => {
    const reference = `${name}@${version}`;
    const path = `spaces/${encodeURIComponent(reference)}`;
    const isShown = reference === space.reference;
    const save = async (query) => {
      await download(`${path}/export`, `${name}-${version}.zip`, query);
      return listOf(await request(`${path}/export/contents`, { query }), { class: "note" });
    };
    const remove = async () => {
      const done = await askToDelete(`the space ${reference}`, path);
      return done && isShown ? reopen(versions.length > 1 ? address(name, "manage") : "") : done;
    };
    return [
      isShown
        ? h("strong", {}, reference)
        : h("a", { href: address(reference, "manage") }, reference),
      verdict,
      when(created_at),
      actions(
        !isShown &&
          canRefit &&
          button(
            "Compare",
            act(() => start("comparisons", { before: reference, to: into.value || null })),
          ),
        button(
          "Export",
          act(() => save()),
        ),
        button(
          "Back up",
          act(() => save({ whole: true })),
        ),
        button("Delete", act(remove)),
      ),
    ];
  };
  return [
    table(["version", "verdict", "made", ""], versions.map(line)),
    canRefit && [
      versions.length > 1 && h("p", {}, field("Compare merges into", into)),
      note(
        "A new fit takes each dataset's newest rows, and carries over taxonomies, calibrations, rules and answers. This version stays as it is.",
      ),
      button(
        "Fit again",
        act(() => start("fits", {})),
      ),
    ],
  ];
}

function datasetTable(space, datasets, act) {
  const used = new Set(space.mappings.map((each) => each.dataset));
  let changing; // which dataset an upload is for, and how
  const uploads = fileOptions((file, query) =>
    act(() => upload(file, { ...query, ...changing }, () => {}).then(() => true))(),
  );
  const line = ({ id, name, rows, replaced_by: newer }) => {
    const [what, path] = [`the dataset ${name} of ${counted(rows, "row")}`, `datasets/${id}`];
    const change = (text, key) =>
      fileButton(text, ([file]) => {
        changing = { [key]: id };
        uploads.take(file);
      });
    const waits = datasets.some((old) => old.replaced_by === id && used.has(old.id));
    const family = datasets
      .filter((each) => (each.replaced_by ?? each.id) === (newer ?? id))
      .map((each) => each.id)
      .reverse();
    const state = [
      used.has(id) && "in this version",
      newer && "replaced",
      waits && "joins the next fit",
    ];
    return [
      [h("bdi", {}, name), family.length > 1 && ` (${family.indexOf(id) + 1} of ${family.length})`],
      whole(rows),
      state.filter(Boolean).join(", "),
      actions(
        !newer && [
          change("Add rows", "extends"),
          change("Replace", "replaces"),
          button(
            "Rename",
            act(() => askToRename(what, name, path)),
          ),
        ],
        button(
          "Export",
          act(() => download(`${path}/export`, `${name}.zip`)),
        ),
        !used.has(id) &&
          button(
            "Delete",
            act(() => askToDelete(what, path, { mappings: true })),
          ),
      ),
    ];
  };
  return [
    datasets.length > 0 && table(["dataset", "rows", "state", ""], datasets.map(line)),
    h("details", {}, h("summary", {}, "How an added file is written"), uploads.element),
    h("p", {}, button("Clear away what no version uses", act(clearUnused))),
  ];
}

async function clearUnused() {
  const found = await list("unused");
  if (!found.length) return note("Nothing is unused.");
  const named = found.map(
    ({ kind, name, bytes }) => `${kind} ${name} (${(bytes / 1e6).toFixed(1)} MB)`,
  );
  return askDeletion(counted(found.length, "unused item"), named, async () => {
    while (found.length) {
      await request(`unused/${encodeURIComponent(found[0].id)}`, { method: "DELETE" });
      found.shift();
    }
  });
}
