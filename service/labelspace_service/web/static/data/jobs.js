// Jobs: their progress, cancelling, and their files.

import { download, request } from "../api.js";
import { button, counted, failure, fill, h, load, note, percent } from "../dom.js";
import { prose, warnings, when } from "../dom.js";
import { comparisonSummary } from "../manage/comparison.js";

const POLL = 500; // milliseconds
const SEARCHED = 500; // of the server's newest jobs
const SHOWN = 10;

const isUnfinished = (job) => job.state === "queued" || job.state === "running";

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
          : `${job.stage ?? "Starting"}: ${percent(job.progress)}`;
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
  return { element, follow: (job) => follow(job).scrollIntoView({ block: "nearest" }) };
}

function outcome({ id, kind, state, error, result }, problem) {
  if (state !== "succeeded") return error && h("p", { class: "error" }, prose(error));
  const remarks = warnings(result.warnings ?? []);
  if (kind === "fit") return [note(`Made ${result.space}@${result.version}.`), remarks];
  if (kind === "registration") return [note(`Registered ${result.name}.`), remarks];
  const file = (route, name) =>
    button(`Download ${name}`, () =>
      load(problem, "Fetching", () => download(`jobs/${id}/${route}`, name)),
    );
  if (kind === "comparison") return [comparisonSummary(result), file("result", result.output)];
  return [
    note(
      `${counted(result.written, "row")} written, ${result.rejected} rejected.`,
      result.escaped > 0 &&
        ` ${counted(result.escaped, "cell")} got an apostrophe, for spreadsheets.`,
    ),
    remarks,
    h(
      "div",
      { class: "row" },
      file("result", result.output),
      result.rejected_file && file("rejected", result.rejected_file),
    ),
  ];
}
