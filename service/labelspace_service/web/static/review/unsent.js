// Answers that the server does not have yet. The browser keeps them, but none of the samples.

const PREFIX = "labelspace-answers ";
const unsaved = new Map(); // what the browser refused to keep

addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((replies) => replies.length)) event.preventDefault();
});

export const rowKey = ({ dataset, row, attribute }) => JSON.stringify([dataset, row, attribute]);

/** What `action` gives, or undefined where the browser allows no storage. */
export function ifAllowed(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Anew each time, since another tab may have added some. */
const read = (name) => unsaved.get(name) ?? ifAllowed(() => JSON.parse(localStorage[name])) ?? [];

function keep(name, replies) {
  unsaved.set(name, replies);
  ifAllowed(() => {
    if (replies.length) localStorage.setItem(name, JSON.stringify(replies));
    else localStorage.removeItem(name);
    unsaved.delete(name);
  });
}

/**
 * The answers that were given in any version of a space, as they apply to the one that is shown.
 * Each is {to, reply, isEarlier}, and has no `to` if its taxonomy or its dataset is gone.
 */
export class Unsent {
  #space;

  constructor(space) {
    this.#space = space;
  }

  get all() {
    const names = new Set([
      ...(ifAllowed(() => Object.keys(localStorage)) ?? []),
      ...unsaved.keys(),
    ]);
    return [...names].filter((name) => name.startsWith(PREFIX)).flatMap((name) => this.#in(name));
  }

  into(to) {
    return this.all.filter((each) => each.to === to);
  }

  #in(name) {
    const { summary, members, reviewable } = this.#space;
    const [reference, created, to] = JSON.parse(name.slice(PREFIX.length));
    if (reference.split("@")[0] !== summary.name) return [];
    const stored = read(name);
    // A taxonomy that has been renamed is known by its labels.
    const alike = reviewable.filter((each) => signature(each) === stored.at(-1)?.labels);
    const target = reviewable.find((each) => each.name === to) ?? (alike.length === 1 && alike[0]);
    return stored.map((kept) => {
      const { source, labels, ...reply } = kept;
      const member =
        members.find((each) => each.name === reply.dataset) ??
        members.find((each) => each.dataset === source && each.origin === "registration");
      const isSameRows = source ? member?.dataset === source : created === summary.created_at;
      const canBeFound = member && (isSameRows || reference !== this.#space.reference);
      return {
        to: canBeFound && target ? target.name : undefined,
        reply: { ...reply, dataset: member?.name },
        isEarlier: !isSameRows, // the reply's key finds its sample in these rows
        name,
        kept: JSON.stringify(kept),
      };
    });
  }

  add(to, question, answer) {
    const { sample, original, suggested, probability, alternatives, ...row } = question;
    const { reference, summary, members, reviewable } = this.#space;
    this.remove(
      this.into(to).filter((each) => !each.isEarlier && rowKey(each.reply) === rowKey(row)),
    );
    const name = PREFIX + JSON.stringify([reference, summary.created_at, to]);
    const source = members.find((each) => each.name === row.dataset)?.dataset;
    const labels = signature(reviewable.find((each) => each.name === to));
    keep(name, [...read(name), { ...row, answer, source, labels }]);
  }

  /** An answer that has been changed in the meantime stays. */
  remove(answers) {
    for (const [name, own] of d3.group(answers, (each) => each.name)) {
      const gone = new Set(own.map((each) => each.kept));
      keep(
        name,
        read(name).filter((each) => !gone.has(JSON.stringify(each))),
      );
    }
  }
}

/** A number that stands for a taxonomy's labels, or for a rating. */
function signature({ name, layers }) {
  const names = layers.flatMap(({ labels }) => labels.map((each) => each.name)).join("\n") || name;
  return [...names].reduce((hash, letter) => (Math.imul(hash, 31) + letter.codePointAt(0)) | 0, 0);
}
