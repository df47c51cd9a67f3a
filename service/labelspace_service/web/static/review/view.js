// A review: one row at a time, a key for each answer, and the accuracy that the answers measure.

import { asked, changed, remember } from "../address.js";
import { request } from "../api.js";
import { askDeletion } from "../dialog.js";
import { button, counted, empty, field, fill, form, h, load, note, select } from "../dom.js";
import { warnings } from "../dom.js";
import { titled } from "../space.js";
import { accuracy } from "./accuracy.js";
import { candidates, sampleOf } from "./question.js";
import { rowKey, Unsent } from "./unsent.js";

const ROUND = 20; // rows
const NO_LABEL = "(none)";

export function reviewView(space, signal) {
  const targets = space.reviewable.map((each) => each.name);
  if (!targets.length) {
    const remedy = "A review needs a stored dataset, and another taxonomy to translate it into.";
    return empty("There is nothing to review yet", h("p", {}, `${remedy} Register one under Data.`));
  }
  const waiting = (name) => new Unsent(space, name).replies.length;
  const to = [asked("to"), targets.find(waiting), targets[0]].find((e) => targets.includes(e));
  remember({ to }, { inPlace: true });
  const unsent = new Unsent(space, to);
  const card = h("div", { class: "question", tabindex: -1 });
  const [pending, outcome] = [h("div"), h("div", { "aria-live": "polite" })];
  const measured = h("div", {}, accuracy(space, to));
  const given = new Map(unsent.replies.map((each) => [rowKey(each), each.answer]));
  let [rows, at, seed, sending] = [[], 0, 0, null];

  async function nextRound() {
    await load(card, "Choosing rows", async () => {
      ({ rows } = await request(`${space.path}/review`, { query: { to, rows: ROUND, seed } }));
      at = rows.findLastIndex((each) => given.has(rowKey(each))) + 1;
      return content();
    });
    focus();
  }

  const focus = () => (card.querySelector("form button") ?? card).focus({ preventScroll: true });

  function move(step) {
    at += step;
    fill(card, content());
    focus();
  }

  function answer(label) {
    unsent.add(rows[at], label);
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
    const { keyed: labels, others } = candidates(space, to, question);
    const before = given.get(rowKey(question));
    const choice = (key, label, text = label) =>
      keyed(key, text, () => answer(label), { "aria-pressed": String(label === before) });
    return [
      h("h2", { "aria-live": "polite" }, `Row ${at + 1} of ${rows.length}`),
      sampleOf(space, question),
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
        choice("N", NO_LABEL, "None fits"),
        keyed("S", "Skip", () => move(1)),
        back,
      ),
    ];
  }

  /** Resolves to whether the server has them all. They are kept until it does. */
  async function send() {
    const replies = unsent.replies;
    if (!replies.length) return true;
    let isSent = false;
    await load(outcome, `Sending ${counted(replies.length, "answer")}`, async () => {
      const rows = unsent.replies;
      const reply = await request(`${space.path}/review`, { body: { to, rows } });
      unsent.remove(rows);
      isSent = true;
      showPending();
      await space.refresh();
      fill(measured, accuracy(space, to));
      return [note(`Stored ${counted(reply.answers, "answer")}.`), warnings(reply.warnings)];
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

  async function discard() {
    const { replies } = unsent;
    const forget = async () => unsent.remove(replies);
    if (!(await askDeletion(counted(replies.length, "unsent answer"), [], forget))) return;
    for (const each of replies) given.delete(rowKey(each));
    showPending();
    fill(outcome);
    if (rows.length) move(-at);
  }

  function showPending() {
    const { length } = unsent.replies;
    const now = () => sendOnce().then(focus);
    fill(
      pending,
      length > 0 && [
        note(`${counted(length, "answer")} not sent yet, and kept in this browser.`),
        h("div", { class: "row" }, button("Send now", now), button("Discard", discard)),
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
  nextRound();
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

/** With a button, since arrow keys change a closed list's choice at each step. */
function another(labels, before, answer) {
  const list = select([["", "Choose…"], ...labels], before ?? "");
  const give = button("Answer", () => (list.value ? answer(list.value) : list.focus()));
  return h("div", { class: "row answers" }, field("Another label", list), give);
}
