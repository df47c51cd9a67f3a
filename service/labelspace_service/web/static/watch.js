// What changes while the page is open: fits that are running, and others' changes to the store.

import { list, request } from "./api.js";
import { fill, h, percent } from "./dom.js";

const EVERY = 2500; // milliseconds

/** Shows the unfinished fits in `element`, and tells `onspaces` what spaces there are. */
export function watchStore(element, isOpen, onspaces) {
  const jobs = (state) => request("jobs", { query: { state } });
  const link = ({ space, state, progress }) =>
    h(
      "a",
      { href: "#view=new" },
      `Fitting ${space}: ${state === "queued" ? "waiting" : percent(progress)}`,
    );

  async function look() {
    const [queued, running] = [await jobs("queued"), await jobs("running")];
    const fits = [...running.items, ...queued.items].filter((job) => job.kind === "fit");
    const links = d3.groups(fits, (job) => job.id).map(([, [job]]) => link(job));
    if (links.map((each) => each.text).join("") !== element.textContent) fill(element, links);
    await onspaces(await list("spaces"));
  }

  async function again() {
    // A view says so itself when the server cannot be reached.
    if (isOpen() && !document.hidden)
      await look().catch((error) => error.expected || reportError(error));
    setTimeout(again, EVERY);
  }
  setTimeout(again, EVERY / 5);
}
