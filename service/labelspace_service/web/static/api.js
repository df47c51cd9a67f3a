// Calls to the HTTP API. Paths are relative, so that the explorer works behind a proxy's prefix.

import { h } from "./dom.js";

const STORED_AS = "labelspace-key";

export const key = {
  get: () => sessionStorage.getItem(STORED_AS),
  set: (value) => sessionStorage.setItem(STORED_AS, value),
  forget: () => sessionStorage.removeItem(STORED_AS),
};

/** An error whose message is for the user, and no sign of a bug in the page. */
export const refusal = (message, status = 422) =>
  Object.assign(new Error(message), { expected: true, status });

const unreachable = () =>
  refusal("The server cannot be reached. Check that labelspace serve is running.", 0);

function authorization() {
  if (!key.get()) return {};
  // A header holds bytes, and the server compares them with the key's UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key.get()));
  return { Authorization: `Bearer ${bytes}` };
}

const address = (path, query) => `v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;

function problem(status, body, { Authorization }) {
  if (status === 401)
    dispatchEvent(new CustomEvent("keyneeded", { detail: Boolean(Authorization) }));
  return refusal(body?.detail ?? `The server answered ${status}. Try again shortly.`, status);
}

function requireContent({ size, name }) {
  if (!size) throw refusal(`${name} is empty. Check the file, or choose another.`);
}

/** `body` is a file, or anything else to send as JSON. `as` is "json" or "blob". */
export async function request(path, { method, query, body, as = "json" } = {}) {
  const options = { method, headers: authorization() };
  if (body !== undefined) {
    const isFile = body instanceof Blob;
    if (isFile) requireContent(body);
    Object.assign(options, { method: "POST", body: isFile ? body : JSON.stringify(body) });
    options.headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
  }
  const lost = () => Promise.reject(unreachable());
  const response = await fetch(address(path, query), options).catch(lost);
  if (!response.ok) {
    throw problem(response.status, await response.json().catch(() => null), options.headers);
  }
  return response.status === 204 ? null : response[as]().catch(lost);
}

export async function list(path) {
  const items = [];
  for (let offset = 0; offset !== null;) {
    const page = await request(path, { query: { offset, limit: 1000 } });
    items.push(...page.items);
    offset = page.next_offset;
  }
  return items;
}

export const isUnfinished = (job) => job.state === "queued" || job.state === "running";
const ordered = new Map(); // the last job for each request

/** Start a job, unless the very same is still under way, as after a double click. */
export function order(path, body, query) {
  const asked = JSON.stringify([path, body, query]);
  const before = Promise.resolve(ordered.get(asked)).then(
    (job) => job && request(`jobs/${job.id}`),
  );
  const job = before
    .catch(() => null)
    .then((job) => (job && isUnfinished(job) ? job : request(path, { body, query })));
  ordered.set(asked, job);
  return job;
}

/** By XMLHttpRequest, because fetch does not report an upload's progress. */
export function upload(file, query, onprogress) {
  return new Promise((resolve, reject) => {
    requireContent(file);
    const sending = new XMLHttpRequest();
    sending.open("POST", address("datasets", { filename: file.name, ...query }));
    const headers = { ...authorization(), "Content-Type": "application/octet-stream" };
    for (const header of Object.entries(headers)) sending.setRequestHeader(...header);
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onprogress(event.loaded / (event.total || 1));
    sending.onerror = () => reject(unreachable());
    sending.onload = () => {
      if (sending.status === 201) resolve(sending.response);
      else reject(problem(sending.status, sending.response, headers));
    };
    sending.send(file);
  });
}

/** A plain link streams to disk, but cannot carry a key. */
export async function download(path, filename, query) {
  const href = key.get()
    ? URL.createObjectURL(await request(path, { query, as: "blob" }))
    : address(path, query);
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
