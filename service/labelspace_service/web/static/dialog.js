// Questions that must be answered before anything else. Escape, like Cancel, changes nothing.

import { request } from "./api.js";
import { button, field, form, h, load, listOf } from "./dom.js";

const SHOWN = 20;

/** Resolves to whether `act` was done. An error in it is shown, and the dialog stays open. */
function ask(title, content, verb, act) {
  const [outcome, heading] = [h("div"), h("h2", { id: "asking" }, title)];
  const submit = () => load(outcome, "Working", () => act().then(() => dialog.close("done")));
  const cancel = button("Cancel", () => dialog.close(), { class: "plain" });
  const buttons = h("div", { class: "row" }, cancel, verb && h("button", {}, verb));
  const dialog = h(
    "dialog",
    { "aria-labelledby": "asking" },
    form(submit, heading, content, outcome, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    }),
  );
}

export function askDeletion(what, dependents, act) {
  const more = dependents.length - SHOWN;
  const content = [
    h("p", {}, "This cannot be undone.", dependents.length > 0 && " These go with it:"),
    listOf([...dependents.slice(0, SHOWN), ...(more > 0 ? [`and ${more} more`] : [])]),
  ];
  return ask(`Delete ${what}?`, content, "Delete", act);
}

/** For whatever has a route below it that lists its dependents. */
export async function askToDelete(what, path, query) {
  const { dependents } = await request(`${path}/dependents`);
  return askDeletion(what, dependents, () => request(path, { method: "DELETE", query }));
}

export function askToRename(what, name, path) {
  const input = h("input", { required: true, maxlength: 100, value: name });
  const act = () => request(`${path}/rename`, { body: { name: input.value } });
  return ask(`Rename ${what}`, field("New name", input), "Rename", act);
}
