// A review: one row at a time, a key for each answer, and the accuracy that the answers measure.

import { asked, changed, remember } from "../address.js";
import { request } from "../api.js";
import { askDeletion } from "../dialog.js";
import { button, counted, empty, field, fill, form, h, load, note, select } from "../dom.js";
import { warnings } from "../dom.js";
import { titled } from "../space.js";
import { accuracy } from "./accuracy.js";
import { candidates, sampleOf } from "./question.js";
import { ifAllowed, rowKey, Unsent } from "./unsent.js";

const ROUND = 20; // rows

export function reviewView(space, signal) {
  const targets = space.reviewable.map((each) => each.name);
  if (!targets.length) {
    const remedy = "A review needs a stored dataset, and another taxonomy to translate it into.";
    return empty(
      "There is nothing to review yet",
      h("p", {}, `${remedy} Register one under Data.`),
    );
  }
  const unsent = new Unsent(space);
  const waiting = (name) => unsent.into(name).length;
  const to = [asked("to"), targets.find(waiting), targets[0]].find((e) => targets.includes(e));
  remember({ to }, { inPlace: true });
  const card = h("div", { class: "question", tabindex: -1 });
  const [pending, outcome] = [h("div"), h("div", { "aria-live": "polite" })];
  const measured = h("div", {}, accuracy(space, to));
  // The tab keeps its round, so that a reload comes back to the same rows.
  const roundName = `labelspace-round ${JSON.stringify([space.reference, space.summary.created_at, to])}`;
  const round = ifAllowed(() => JSON.parse(sessionStorage[roundName])) ?? {};
  const own = unsent.into(to).filter((each) => !each.isEarlier);
  const given = new Map(own.map(({ reply }) => [rowKey(reply), reply.answer]));
  const isMember = (row) => space.members.some(({ name }) => name === row.dataset);
  let { rows = [], none, scale, at = 0, seed = 0 } = round;
  let sending = null;
  const keepRound = () =>
    ifAllowed(() => sessionStorage.setItem(roundName, JSON.stringify({ rows, none, scale, at, seed })));

  async function nextRound() {
    await load(card, "Choosing rows", async () => {
      const query = { to, rows: ROUND, seed };
      ({ rows, none, scale } = await request(`${space.path}/review`, { query }));
      at = rows.findLastIndex((each) => given.has(rowKey(each))) + 1;
      keepRound();
      return content();
    });
    focus();
  }

  const focus = () =>
    (card.querySelector("form input, form button") ?? card).focus({ preventScroll: true });

  function move(step) {
    at += step;
    keepRound();
    fill(card, content());
    focus();
  }

  function answer(label) {
    unsent.add(to, rows[at], label);
    given.set(rowKey(rows[at]), label);
    showPending();
    move(1);
  }

  function content() {
    const back = at > 0 && keyed("Backspace", "Back", () => move(-1), { class: "plain" });
    if (at === rows.length) {
      const onward = h("button", {}, "Send, and review more");
      return [
        h("h2", {}, "That was the last row of this round"),
        form(finish, h("div", { class: "row" }, onward, back)),
      ];
    }
    const question = rows[at];
    const before = given.get(rowKey(question));
    const skip = keyed("S", "Skip", () => move(1));
    const heading = [
      h("h2", { "aria-live": "polite" }, `Row ${at + 1} of ${rows.length}`),
      sampleOf(space, question),
    ];
    if (scale) return [heading, number(to, scale, before, answer, skip, back)];
    const { keyed: labels, others } = candidates(space, to, question);
    const choice = (key, label, text = label) =>
      keyed(key, text, () => answer(label), { "aria-pressed": String(label === before) });
    return [
      heading,
      h("h3", {}, `Which ${question.attribute} does it have in ${to}?`),
      h(
        "div",
        { class: "row answers" },
        labels.map((label, place) => choice(String(place + 1), label)),
      ),
      others.length > 0 && another(others, before, answer),
      h(
        "div",
        { class: "row answers" },
        choice("N", none[question.attribute], "None fits"),
        skip,
        back,
      ),
    ];
  }

  /** Resolves to whether the server has them all. They are kept until it does. */
  async function send() {
    if (!waiting(to)) return true;
    let isSent = false;
    await load(outcome, `Sending ${counted(waiting(to), "answer")}`, async () => {
      const replies = [];
      try {
        for (const [, answers] of d3.group(unsent.into(to), (each) => each.isEarlier)) {
          const body = { to, rows: answers.map((each) => each.reply) };
          replies.push(await request(`${space.path}/review`, { body }));
          unsent.remove(answers);
        }
        isSent = true;
      } finally {
        showPending();
      }
      await space.refresh();
      fill(measured, accuracy(space, to));
      const stored = counted(
        d3.sum(replies, (each) => each.answers),
        "answer",
      );
      return [note(`Stored ${stored}.`), warnings(replies.flatMap((each) => each.warnings))];
    });
    return isSent;
  }

  const sendOnce = () => (sending ??= send().finally(() => (sending = null)));

  async function finish() {
    await sending;
    if (!(await sendOnce())) return outcome.scrollIntoView({ block: "nearest" });
    seed += 1; // or a round that was all skipped would come again
    await nextRound();
  }

  async function discard(answers) {
    const forget = async () => unsent.remove(answers);
    if (!(await askDeletion(counted(answers.length, "unsent answer"), [], forget))) return;
    for (const { reply } of answers) given.delete(rowKey(reply));
    showPending();
    fill(outcome);
    if (rows.length && answers[0].to) move(-at);
  }

  function showPending() {
    const [{ length }, stranded] = [unsent.into(to), unsent.into(undefined)];
    const now = () => sendOnce().then(focus);
    fill(
      pending,
      length > 0 && [
        note(`${counted(length, "answer")} not sent yet, and kept in this browser.`),
        h(
          "div",
          { class: "row" },
          button("Send now", now),
          button("Discard", () => discard(unsent.into(to))),
        ),
      ],
      stranded.length > 0 && [
        note(
          `${counted(stranded.length, "unsent answer")} cannot go to this version, which lacks `,
          "their dataset or their taxonomy.",
        ),
        button("Discard those", () => discard(stranded)),
      ],
      targets
        .filter((name) => name !== to && waiting(name))
        .map((name) => note(`${counted(waiting(name), "answer")} into ${name} not sent yet.`)),
    );
  }

  function onkey(event) {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest("input, select") || document.querySelector("dialog")) return;
    const control = [...card.querySelectorAll("[aria-keyshortcuts]")].find(
      (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
    );
    if (!control) return;
    event.preventDefault();
    control.click();
  }

  document.addEventListener("keydown", onkey, { signal });
  showPending();
  if (rows.length && rows.every(isMember)) load(card, "Loading", content).then(focus);
  else nextRound();
  const target = select(space.reviewable.map(titled), to, (name) => {
    location.hash = changed({ to: name });
  });
  return h(
    "div",
    { class: "data review" },
    h("section", {}, field("Answer in", target), card),
    h("section", {}, h("h2", {}, "Measured accuracy"), measured, pending, outcome),
  );
}

/** The second click of a double click would answer the next row, unseen. */
const keyed = (key, text, act, attributes) =>
  button(
    [h("kbd", { "aria-hidden": "true" }, key === "Backspace" ? "⌫" : key), h("bdi", {}, text)],
    (event) => event.detail < 2 && act(),
    { "aria-keyshortcuts": key, ...attributes },
  );

/** A rating. Enter gives it. */
function number(to, [low, high], value, answer, ...buttons) {
  const input = h("input", { type: "number", step: "any", required: true, value });
  const name = low === null ? to : `${to}, from ${+low.toPrecision(4)} to ${+high.toPrecision(4)}`;
  return form(
    () => answer(input.value),
    h("div", { class: "row answers" }, field(name, input), h("button", {}, "Answer"), buttons),
  );
}

/** With a button, since arrow keys change a closed list's choice at each step. */
function another(labels, before, answer) {
  const list = select([["", "Choose…"], ...labels], before ?? "");
  const give = button("Answer", () => (list.value ? answer(list.value) : list.focus()));
  return h("div", { class: "row answers" }, field("Another label", list), give);
}
