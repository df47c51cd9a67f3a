// The frame around the views: the API key, the choice of a space, and the address bar.

import { key, list } from "./api.js";
import { axesView } from "./axes.js";
import { crosswalkView } from "./crosswalk.js";
import { dataView } from "./data/view.js";
import { decoderView } from "./decoder.js";
import { button, empty, field, fill, form, h, load, note, select } from "./dom.js";
import { mapView } from "./map/view.js";
import { Space } from "./space.js";
import { verdictView } from "./verdict.js";

const [picker, tabs, main] = ["picker", "views", "main"].map((id) => document.getElementById(id));
let spaces = [];
let space = null;
let leaving = new AbortController();

const reference = (summary) => `${summary.name}@${summary.version}`;
const address = (space, view) => `#${new URLSearchParams({ space, view })}`;
const asked = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

const viewsOf = (space) => [
  { id: "map", title: "Map", make: mapView },
  { id: "crosswalk", title: "Crosswalk", make: crosswalkView },
  space.decodes
    ? { id: "axes", title: "Decoder", make: decoderView }
    : { id: "axes", title: "Axes", make: axesView },
  { id: "data", title: "Data", make: dataView },
  { id: "verdict", title: "Verdict", make: verdictView },
];

function askForKey(refused) {
  leaving.abort();
  key.forget();
  spaces = [];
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
  load(main, "Loading the spaces", async (isLatest) => {
    spaces = await list("spaces");
    if (!spaces.length) return noSpaces();
    const options = spaces.map((each) => [reference(each), `${reference(each)} (${each.verdict})`]);
    const go = (chosen) => (location.hash = address(chosen, asked("view") ?? "map"));
    fill(picker, field("Space", select(options, null, go)));
    if (isLatest()) show();
  });
}

function noSpaces() {
  return empty(
    "There is no space yet",
    h("p", {}, "Make one in the folder where the server runs. For generated images:"),
    h("pre", {}, "labelspace demo"),
    h("p", {}, "For your own tables:"),
    h("pre", {}, "labelspace inspect a.csv b.csv -o mine.yaml\nlabelspace fit mine.yaml"),
    button("Look again", start),
  );
}

/** As on the command line, a bare name is its newest usable version. */
function resolve(name) {
  const named = spaces.filter((each) => !name || each.name === name);
  const usable = named.filter((each) => each.verdict !== "do-not-use");
  const newest = d3.greatest(usable.length ? usable : named, (each) => each.created_at);
  return newest ? reference(newest) : name;
}

function show() {
  if (!spaces.length) return;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const wanted = resolve(asked("space"));
  picker.querySelector("select").value = wanted;
  if (space?.reference !== wanted) fill(tabs);
  load(main, `Loading ${wanted}`, async () => {
    const opened = space?.reference === wanted ? space : await Space.open(wanted);
    if (signal.aborted) return;
    space = opened;
    const views = viewsOf(space);
    const view = views.find((each) => each.id === asked("view")) ?? views[0];
    if (!tabs.children.length) {
      fill(
        tabs,
        views.map((each) => h("a", { href: address(wanted, each.id) }, each.title)),
      );
    }
    views.forEach((each, at) => (tabs.children[at].ariaCurrent = each === view ? "page" : null));
    document.title = `${wanted}: ${view.title} | labelspace`;
    return [view.id !== "verdict" && caution(space), await view.make(space, signal)];
  });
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
addEventListener("keyrefused", () => askForKey(true));
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}

if (!document.body.hasAttribute("data-needs-key")) key.forget();
if (document.body.hasAttribute("data-needs-key") && !key.get()) askForKey(false);
else start();
