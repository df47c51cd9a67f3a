// Bringing a dataset to a space: upload it, register its labels, relabel or merge, and download.

import { asked } from "../address.js";
import { order, request } from "../api.js";
import { field, form, h, load, note, select, setOptions, warnings } from "../dom.js";
import { titled } from "../space.js";
import { datasetPicker } from "./dataset.js";
import { jobList } from "./jobs.js";
import { labelChoices, mergeChoices } from "./merge.js";

const FORMATS = [
  ["csv", "CSV"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];
const ZIP = "samples"; // which a format of regions follows, after a colon
const UNION = ["@union", "The union of all datasets' labels"]; // no name has an @

export async function dataView(space, signal) {
  const name = h("input", { required: true, maxlength: 100 });
  const replace = h("input", { type: "checkbox" });
  const [own, relabelTo, mergeTo] = [select([]), select([]), select([])];
  const dataset = await datasetPicker(space, (chosen) => {
    name.value = chosen.name;
    own.value = space.mappings.findLast((each) => each.dataset === chosen.id)?.taxonomy ?? "";
  });

  function listTaxonomies() {
    const names = space.taxonomies.map(titled);
    setOptions(own, [["", "None: use samples alone"], ...names]);
    const targets = [["", "None: coordinates only"], ...names];
    setOptions(relabelTo, targets);
    setOptions(mergeTo, space.members.length > 1 ? [...targets, UNION] : targets);
  }

  async function refresh(registered) {
    await space.refresh();
    listTaxonomies();
    if (registered === name.value) own.value = registered;
  }

  const isOwn = (job) => `${job.space}@${job.version}` === space.reference && job.kind !== "fit";
  const jobs = jobList(isOwn, signal, (job) =>
    refresh(job.kind === "registration" && job.result.name),
  );

  async function register() {
    const body = {
      name: name.value,
      replace: replace.checked,
      ...dataset.reading({ withLabels: true }),
    };
    const reply = await request(`${space.path}/taxonomies`, { body });
    if (reply.state) return started(reply);
    await refresh(reply.name);
    const labels = d3.sum(reply.layers, (layer) => layer.labels.length);
    return [
      note(`Registered ${reply.name} with ${labels} labels. It is now on the map.`),
      warnings(reply.warnings),
    ];
  }

  async function started(job) {
    jobs.follow(job);
    return note("The job has started. Follow it under Jobs.");
  }

  const submit = (route, to, format, more) => {
    const [chosen, regions] = format.value.split(":");
    const kind = chosen === ZIP ? { samples: true, format: regions } : { format: chosen };
    const target = to.value === UNION[0] ? { union: true } : { to: to.value || null };
    const body = { ...more, ...target, ...kind };
    return order(`${space.path}/${route}`, body).then(started);
  };
  const zips = Object.entries(space.kind.formats ?? {}).map(([format, title]) => [
    `${ZIP}:${format}`,
    `A zip to train on, as ${title}`,
  ]);
  const plain = [...FORMATS, [ZIP, "A zip to train on, with the samples"]];
  const [relabelAs, mergeAs] = [select(FORMATS), select(zips.length ? [...zips, ...FORMATS] : plain)];
  const [moreOptions, mergeOptions] = mergeChoices(space);
  const [mergeLeast, mergeLabels] = labelChoices(space, "Least probability in the merge");
  const [relabelLeast, relabelLabels] = labelChoices(space, "Least probability of a label");
  const prefix = h("input", { maxlength: 100, size: 10, placeholder: "none" });
  const relabel = () =>
    submit("relabellings", relabelTo, relabelAs, {
      ...dataset.reading({ withLabels: Boolean(own.value) }),
      taxonomy: own.value || null,
      prefix: prefix.value,
      ...relabelLabels(),
    });

  listTaxonomies();
  mergeTo.value = (space.taxonomy(asked("to")) ?? space.taxonomies[0]).name; // as in the crosswalk
  if (space.kept.union) mergeTo.value = UNION[0];
  space.kept.union = false;
  const steps = [
    step(
      "Merge",
      "Write every dataset that was fitted or registered into one file. Your rules apply.",
      () => submit("merges", mergeTo, mergeAs, { ...mergeOptions(), ...mergeLabels() }),
      [
        field("Translate all to", mergeTo),
        field("Format of the merge", mergeAs),
        mergeLeast,
        moreOptions,
      ],
    ),
    dataset.element,
    step(
      "Register",
      "Place the dataset's own labels in the space. No coordinate moves.",
      register,
      [
        field("Name of the new taxonomy", name),
        h("label", { class: "check" }, replace, "Replace the one of that name"),
      ],
    ),
    step(
      "Relabel",
      "Add coordinates to each of the dataset's rows, and translated labels.",
      relabel,
      [
        field("Its own taxonomy", own),
        field("Translate to", relabelTo),
        field("Format", relabelAs),
        field("Prefix for new columns", prefix),
        relabelLeast,
      ],
    ),
  ];
  return h("div", { class: "data" }, h("div", { class: "column" }, steps), jobs.element);
}

function step(verb, explanation, act, fields) {
  const outcome = h("div", { "aria-live": "polite" });
  const row = h("div", { class: "row" }, fields, h("button", {}, verb));
  const controls = form(() => load(outcome, "Working", act), row);
  return h("section", {}, h("h2", {}, verb), note(explanation), controls, outcome);
}
