// Jobs: their progress, cancelling, and their files.

import { address } from "../address.js";
import { download, isUnfinished, request } from "../api.js";
import { button, counted, failure, fill, h, load, note, percent } from "../dom.js";
import { prose, warnings, when, whole } from "../dom.js";
import { comparisonSummary } from "../manage/comparison.js";

const POLL = 500; // milliseconds
const SEARCHED = 500; // of the server's newest jobs
const SHOWN = 10;
const ABSTAINED = {
  unsure: "had no label that was probable enough",
  outlier: "are unlike the rows of the fit",
  "no counterpart": "have a label with no counterpart",
  rule: "fall under one of your rules",
};

/** Lists the jobs that `isOwn`. `onsuccess` is awaited for each that succeeds while it is watched. */
export function jobList(isOwn, signal, onsuccess) {
  const [status, items] = [h("div"), h("ol")];

  function follow(first) {
    const item = h("li", { "aria-live": "polite" });
    const problem = h("div");
    const [bar, stage] = [h("progress", { "aria-label": "Progress" }), h("p", { class: "note" })];
    let state;

    function show(job) {
      bar.value = job.progress;
      stage.textContent =
        job.state === "queued"
          ? "Waiting for a worker."
          : `${job.stage ?? "Starting"}. In all ${percent(job.progress)}, after ${since(job)}.`;
      if (job.state !== state) {
        const cancel = () => request(`jobs/${job.id}/cancel`, { body: {} }).then(() => null);
        fill(
          item,
          h(
            "p",
            {},
            h("strong", {}, `${job.kind}: ${job.state}`),
            h("span", { class: "note" }, when(job.created_at)),
          ),
          note(h("bdi", {}, whatWasAsked(job))),
          isUnfinished(job)
            ? [
                bar,
                h("div", { "aria-live": "off" }, stage),
                button("Cancel", () => load(problem, "Cancelling", cancel)),
              ]
            : outcome(job, problem),
          problem,
        );
      }
      state = job.state;
      if (isUnfinished(job)) setTimeout(poll, POLL);
    }

    async function poll() {
      if (signal.aborted) return;
      try {
        const job = await request(`jobs/${first.id}`);
        if (job.state === "succeeded") await onsuccess(job);
        if (problem.querySelector("[data-lost]")) fill(problem);
        show(job);
      } catch (error) {
        fill(problem, h("div", { "data-lost": true }, failure(error)));
        if (error.status !== 404) setTimeout(poll, 6 * POLL); // the job outlives a restart
      }
    }

    show(first);
    item.dataset.job = first.id;
    items.prepend(item);
    fill(status);
    return item;
  }

  load(status, "Loading the jobs", async () => {
    const page = await request("jobs", { query: { limit: SEARCHED } });
    const own = page.items.filter(isOwn);
    const known = new Set([...items.children].map((item) => item.dataset.job));
    for (const job of own.slice(0, SHOWN)) if (!known.has(job.id)) items.append(follow(job));
    return !items.children.length && note("None yet. A job goes on if you close this page.");
  });
  const element = h("section", { class: "jobs" }, h("h2", {}, "Jobs"), status, items);
  const listed = (job) => [...items.children].find((item) => item.dataset.job === job.id);
  const show = (job) => (listed(job) ?? follow(job)).scrollIntoView({ block: "nearest" });
  return { element, follow: show };
}

function since({ created_at }) {
  const seconds = Math.max(0, Math.round((Date.now() - new Date(created_at)) / 1000));
  return seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
}

/** What tells a job from the others of its kind. */
function whatWasAsked({ kind, space, revision, request: asked }) {
  const writesRows = kind === "merge" || kind === "relabelling";
  const parts = [
    kind === "fit" && space,
    kind === "registration" && asked.name,
    asked.before && `with ${asked.before}`,
    asked.to ? `into ${asked.to}` : writesRows && "coordinates only",
    asked.taxonomy && `from ${asked.taxonomy}`,
    asked.samples ? "to train on" : writesRows && (asked.format ?? "csv"),
    asked.samples && !["csv", "parquet", undefined].includes(asked.format) && `as ${asked.format}`,
    asked.without?.length > 0 && `without ${[asked.without].flat().join(" and ")}`,
    asked.split?.join && `split ${asked.split.join("/")}`,
    asked.abstain_below != null && `at least ${percent(asked.abstain_below)} probable`,
    asked.keep_leaks && "with leaks",
    writesRows && `revision ${revision}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function outcome({ id, kind, state, error, result, downloads }, problem) {
  if (state !== "succeeded") return error && h("p", { class: "error" }, prose(error));
  const remarks = warnings(result.warnings ?? []);
  if (kind === "fit") {
    const made = `${result.space}@${result.version}`;
    return [note("Made ", h("a", { href: address(made, "verdict") }, made), "."), remarks];
  }
  if (kind === "registration") return [note(`Registered ${result.name}.`), remarks];
  const files = Object.entries(downloads).map(([route, name]) =>
    button(`Download ${name}`, () =>
      load(problem, "Fetching", () => download(`jobs/${id}/${route}`, name)),
    ),
  );
  if (kind === "comparison") return [comparisonSummary(result), files];
  const abstained = Object.entries(result.abstained ?? {});
  const reasons = abstained.map(([why, count]) => `${whole(count)} ${ABSTAINED[why] ?? why}`);
  return [
    note(
      `${counted(result.written, "row")} written, ${result.rejected} rejected.`,
      result.escaped > 0 &&
        ` ${counted(result.escaped, "cell")} got an apostrophe, for spreadsheets.`,
    ),
    abstained.length > 0 &&
      note(
        `${counted(
          d3.sum(abstained, ([, count]) => count),
          "row",
        )} got no label: ${reasons.join("; ")}.`,
      ),
    remarks,
    h("div", { class: "row" }, files),
  ];
}
