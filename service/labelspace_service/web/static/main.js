// The frame around the views: the API key, the choice of a space, and the address bar.

import { address, asked, changed, remember } from "./address.js";
import { key, list } from "./api.js";
import { axesView } from "./axes.js";
import { createView } from "./create/view.js";
import { crosswalkView } from "./crosswalk/view.js";
import { dataView } from "./data/view.js";
import { decoderView } from "./decoder.js";
import { empty, field, fill, form, h, load, note, select } from "./dom.js";
import { manageView } from "./manage/view.js";
import { mapView } from "./map/view.js";
import { ratingsView } from "./ratings.js";
import { reviewView } from "./review/view.js";
import { Space } from "./space.js";
import { verdictView } from "./verdict.js";
import { watchStore } from "./watch.js";

const [picker, tabs, main] = ["picker", "views", "main"].map((id) => document.getElementById(id));
let spaces = null; // until they have been listed
let space = null;
let leaving = new AbortController();
let isBehind = false; // whether the last look found the space changed from elsewhere
const WITHOUT_FORMS = ["crosswalk", "verdict", "manage"]; // nothing is lost by drawing them anew

const reference = (summary) => `${summary.name}@${summary.version}`;

const viewsOf = (space) => [
  { id: "map", title: "Map", make: mapView },
  { id: "crosswalk", title: "Crosswalk", make: crosswalkView },
  space.decodes
    ? { id: "axes", title: space.manifest.gallery ? "Axes" : "Decoder", make: decoderView }
    : { id: "axes", title: "Axes", make: axesView },
  ...(space.calibrations.length ? [{ id: "ratings", title: "Ratings", make: ratingsView }] : []),
  { id: "data", title: "Data", make: dataView },
  { id: "verdict", title: "Verdict", make: verdictView },
  { id: "review", title: "Review", make: reviewView },
  { id: "manage", title: "Manage", make: manageView },
];

function askForKey(refused) {
  leaving.abort();
  key.forget();
  spaces = null;
  fill(picker);
  fill(tabs);
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const submit = () => {
    key.set(input.value.trim());
    start();
  };
  const page = empty(
    "This server needs its API key",
    refused && h("p", { class: "error", role: "alert" }, "The key was refused. Enter it again."),
    form(submit, h("div", { class: "row" }, field("API key", input), h("button", {}, "Open"))),
    note("It is the server's LABELSPACE_API_KEY. This tab keeps it until you close it."),
  );
  load(main, "Loading", () => page).then(() => input.focus());
}

function start() {
  leaving.abort();
  space = null;
  load(main, "Loading the spaces", async (isLatest) => {
    showSpaces(await list("spaces"));
    if (isLatest()) show();
  });
}

function showSpaces(listed) {
  const optionsOf = (all) =>
    all.map((each) => [reference(each), `${reference(each)} (${each.verdict})`]);
  const isSame = spaces && String(optionsOf(spaces)) === String(optionsOf(listed));
  spaces = listed;
  if (isSame) return;
  const go = (chosen) =>
    (location.hash = address(chosen, asked("view")?.replace("new", "map") ?? "map"));
  const choice = select(optionsOf(spaces), null, go);
  choice.value = tabs.children.length ? space?.reference : "";
  const another = h("a", { href: "#view=new" }, "New space");
  fill(picker, spaces.length > 0 && [field("Space", choice), another]);
}

/** It takes two looks, since at the first this tab may be about to hear of its own change. */
async function catchUp(listed) {
  if (!spaces) return;
  showSpaces(listed);
  const wasBehind = isBehind;
  isBehind = listed.some(
    (each) => reference(each) === space?.reference && each.revision > space.summary.revision,
  );
  if (!wasBehind || !isBehind || document.querySelector("dialog")) return;
  await space.refresh();
  if (WITHOUT_FORMS.includes(asked("view"))) show();
}

/** As on the command line, a bare name is its newest usable version. */
function resolve(name) {
  const named = spaces.filter((each) => !name || each.name === name);
  const usable = named.filter((each) => each.verdict !== "do-not-use");
  const newest = d3.greatest(usable.length ? usable : named, (each) => each.created_at);
  return newest ? reference(newest) : name;
}

function show() {
  if (!spaces) return;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  if (!spaces.length || asked("view") === "new") {
    fill(tabs);
    if (spaces.length) picker.querySelector("select").value = "";
    document.title = "New space | labelspace";
    return load(main, "Loading", () => createView(signal, !spaces.length));
  }
  const wanted = resolve(asked("space"));
  picker.querySelector("select").value = wanted;
  if (space?.reference !== wanted) fill(tabs);
  load(main, `Loading ${wanted}`, async () => {
    const opened = space?.reference === wanted ? space : await Space.open(wanted);
    if (signal.aborted) return;
    space = opened;
    remember({ space: wanted }, { inPlace: true }); // a bare name may mean another one tomorrow
    const views = viewsOf(space);
    const view = views.find((each) => each.id === asked("view")) ?? views[0];
    if (tabs.children.length !== views.length) {
      fill(
        tabs,
        views.map((each) => h("a", { "data-view": each.id }, each.title)),
      );
    }
    linkTabs();
    views.forEach((each, at) => (tabs.children[at].ariaCurrent = each === view ? "page" : null));
    document.title = `${wanted}: ${view.title} | labelspace`;
    return [view.id !== "verdict" && caution(space), await view.make(space, signal)];
  });
}

/** Each view's part of the address is kept while another is shown. */
function linkTabs() {
  for (const tab of tabs.children) {
    tab.href = changed({ space: space.reference, view: tab.dataset.view });
  }
}

function caution({ reference, manifest: { verdict } }) {
  if (verdict.grade === "good") return null;
  const reasons = h("a", { href: address(reference, "verdict") }, "See why.");
  return h(
    "p",
    { class: `caution ${verdict.grade}` },
    `The verdict is ${verdict.grade}. `,
    reasons,
  );
}

addEventListener("hashchange", show);
addEventListener("remembered", linkTabs);
addEventListener("storechanged", start);
addEventListener("keyneeded", ({ detail: wasGiven }) => askForKey(wasGiven));
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}

if (!document.body.hasAttribute("data-needs-key")) key.forget();
if (document.body.hasAttribute("data-needs-key") && !key.get()) askForKey(false);
else start();
watchStore(document.getElementById("fitting"), () => spaces, catchUp);
