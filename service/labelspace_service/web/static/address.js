// The address holds what is being looked at, so that it can be shared, reloaded and gone back to.

const current = () => new URLSearchParams(location.hash.slice(1));

export const asked = (name) => current().get(name);
export const askedAll = (name) => current().getAll(name);

/** The present address with these changes. A list repeats its name, and null removes it. */
export function changed(changes) {
  const parameters = current();
  for (const [name, value] of Object.entries(changes)) {
    parameters.delete(name);
    for (const each of [value ?? []].flat()) parameters.append(name, each);
  }
  return `#${parameters}`;
}

/** Note a change that the view has made itself. `inPlace` adds no step to the history. */
export function remember(changes, { inPlace = false } = {}) {
  const next = changed(changes);
  if (next === location.hash) return;
  history[inPlace ? "replaceState" : "pushState"](null, "", next);
  dispatchEvent(new Event("remembered"));
}

/** Another space shares no axis or label with this one, so its address starts afresh. */
export const address = (space, view) => `#${new URLSearchParams({ space, view })}`;

/** Read the list of spaces again, and then show this address. */
export function reopen(next = location.hash) {
  if (next !== location.hash) history.pushState(null, "", next || location.pathname);
  dispatchEvent(new Event("storechanged"));
}
