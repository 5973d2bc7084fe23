// Verdicts on their way to the service, in order. They wait in the browser's storage, so a reload loses none.

import { call } from "./api.js";
import { button, byId, element, pause, randomId, range, showRows } from "./dom.js";

const [PREFIX, RETRY_MS, ORPHAN_MS] = ["fracas-verdict-", 1000, 3000];
export const WORDS = { violent: "violent", nonviolent: "harmless", null: "not judged" };
export const saves = new EventTarget(); // "saved" with the verdict as its detail, and "change"

let waiting = [];
let sending = false;

export const hasUnsaved = () => waiting.length > 0;
export const unsavedOf = (titleId) => waiting.filter((entry) => entry.titleId === titleId);

const covers = (a, b) => a.titleId === b.titleId && a.body.start <= b.body.start && a.body.end >= b.body.end;

function update(entry, changes) {
  Object.assign(entry, changes);
  localStorage.setItem(PREFIX + entry.id, JSON.stringify(entry));
  changed();
}

function remove(entry) {
  waiting = waiting.filter((each) => each !== entry);
  localStorage.removeItem(PREFIX + entry.id);
  changed();
}

function failureRow({ id, name, body, fault, refused }) {
  const entry = waiting.find((each) => each.id === id);
  const again = refused === 409 && body.seen ? ["Save mine over it", { ...body, seen: null }] : ["Try again", body];
  const choices = [
    button(again[0], () => update(entry, { body: again[1], refused: null, fault: null })),
    button("Discard mine", () => remove(entry)),
  ];
  const text = `${range(body)} as ${WORDS[body.verdict]} is not saved. ${fault}${refused ? "" : " Trying again…"}`;
  return element(
    "li",
    {},
    element("strong", {}, name),
    element("span", { className: "fault" }, text),
    ...(refused ? choices : []),
  );
}

function changed() {
  showRows(
    byId("failures"),
    waiting.filter((entry) => entry.fault),
    failureRow,
  );
  saves.dispatchEvent(new Event("change"));
  if (!sending) send();
}

async function send() {
  sending = true;
  for (let entry; (entry = waiting.find((each) => !each.refused));) {
    try {
      // Another tab that shares the storage may have saved it already.
      if (localStorage.getItem(PREFIX + entry.id))
        await call(`v1/titles/${entry.titleId}/verdicts`, { method: "POST", json: entry.body });
      saves.dispatchEvent(new CustomEvent("saved", { detail: entry }));
      remove(entry);
    } catch (error) {
      const overtaken = entry.undoes || waiting.some((later) => later.order > entry.order && covers(later, entry));
      if (error.status === 409 && overtaken) remove(entry);
      else if (localStorage.getItem(PREFIX + entry.id))
        update(entry, { fault: error.message, refused: error.passing ? null : error.status });
      if (error.passing) await pause(RETRY_MS);
    }
  }
  sending = false;
}

// A later choice on the same range settles a verdict that was refused.
export const dropRefused = (titleId, body) =>
  waiting.filter((each) => each.refused && covers({ titleId, body }, each)).forEach(remove);

export function save(titleId, name, body, undoes) {
  waiting.push({
    id: randomId(),
    order: Math.max(Date.now(), ...waiting.map((each) => each.order + 1)),
    titleId,
    name,
    body,
    undoes,
  });
  update(waiting.at(-1));
}

// Takes up what an earlier visit, or another tab, has left unsaved.
function adopt(leastAge) {
  const stored = Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => JSON.parse(localStorage.getItem(key)));
  const found = stored.filter(
    (entry) => Date.now() - entry.order >= leastAge && !waiting.some((each) => each.id === entry.id),
  );
  const kept = waiting.filter((entry) => stored.some((each) => each.id === entry.id));
  if (!found.length && kept.length === waiting.length) return;
  waiting = [...kept, ...found].sort((a, b) => a.order - b.order);
  changed();
}

adopt(-Infinity);
setInterval(() => adopt(ORPHAN_MS), RETRY_MS);
