// Answers that the server does not have yet. The browser keeps them, but none of the samples.

const unsaved = new Map(); // what the browser refused to keep

addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((replies) => replies.length)) event.preventDefault();
});

export const rowKey = ({ dataset, row, attribute }) => JSON.stringify([dataset, row, attribute]);

export class Unsent {
  #name;

  constructor({ reference, summary }, to) {
    // A deleted version's name can come again, with other rows.
    this.#name = `labelspace-answers ${JSON.stringify([reference, summary.created_at, to])}`;
  }

  /** Read anew each time, since another tab may have added some. */
  get replies() {
    try {
      return unsaved.get(this.#name) ?? JSON.parse(localStorage.getItem(this.#name)) ?? [];
    } catch {
      return [];
    }
  }

  #keep(replies) {
    try {
      if (replies.length) localStorage.setItem(this.#name, JSON.stringify(replies));
      else localStorage.removeItem(this.#name);
      unsaved.delete(this.#name);
    } catch {
      unsaved.set(this.#name, replies);
    }
  }

  add({ dataset, id, split, row, picked, attribute }, answer) {
    const reply = { dataset, id, split, row, picked, attribute, answer };
    this.#keep([...this.replies.filter((each) => rowKey(each) !== rowKey(reply)), reply]);
  }

  /** An answer that has been changed in the meantime stays. */
  remove(replies) {
    const gone = new Set(replies.map((each) => JSON.stringify(each)));
    this.#keep(this.replies.filter((each) => !gone.has(JSON.stringify(each))));
  }
}
