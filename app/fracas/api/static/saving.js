// Verdicts on their way to the service, in order. They wait in the browser's storage, so a reload loses none.

import { caller, getJson, keys } from "./api.js";
import { button, byId, element, pause, randomId, range, showRows } from "./dom.js";

const [PREFIX, RETRY_MS, ORPHAN_MS] = ["fracas-verdict-", 1000, 3000];
const WORDS = { violent: "violent", nonviolent: "harmless", null: "not judged" };
export const wordFor = ({ verdict, severity }) => severity ?? WORDS[verdict];
export const saves = new EventTarget(); // "saved" with the entry as its detail, and "change"

let waiting = [];
let sending = false;

// A verdict is sent only with the key of whoever gave it.
const isMine = (entry) => caller && (entry.by ?? caller.name) === caller.name;
export const hasUnsaved = () => waiting.some(isMine);
export const unsavedOf = (titleId) => waiting.filter((entry) => entry.titleId === titleId && isMine(entry));
export const waitsForOthers = (titleId) => waiting.some((entry) => entry.titleId === titleId && !isMine(entry));

const covers = (a, b) => a.titleId === b.titleId && a.body.start <= b.body.start && a.body.end >= b.body.end;

function update(entry, changes) {
  Object.assign(entry, changes);
  localStorage.setItem(PREFIX + entry.id, JSON.stringify(entry));
  changed();
}

function remove(entry) {
  waiting = waiting.filter((each) => each.id !== entry.id);
  localStorage.removeItem(PREFIX + entry.id);
  changed();
}

function failureRow({ id, name, body, by, restores, fault, refused, mine }) {
  const entry = waiting.find((each) => each.id === id);
  const unchecked = { ...body, revision: null, seen: null };
  const again = refused === 409 && !restores ? ["Save mine over it", unchecked] : ["Try again", body];
  const choices = [
    button(again[0], () => update(entry, { body: again[1], refused: null, fault: null })),
    button("Discard mine", () => remove(entry)),
  ];
  const what = `${restores ? "Undoing " : ""}${range(body)} as ${wordFor(body)} is not saved.`;
  const why = mine ? `${fault}${refused ? "" : " Trying again…"}` : `It waits for the key of ${by}.`;
  return element(
    "li",
    {},
    element("strong", {}, name),
    element("span", { className: "fault" }, `${what} ${why}`),
    ...(mine
      ? refused
        ? choices
        : []
      : [button("Discard", () => confirm(`Discard ${by}'s verdict?`) && remove(entry))]),
  );
}

function changed() {
  const failures = waiting.filter((entry) => entry.fault || (caller && !isMine(entry)));
  const rows = failures.map((entry) => ({ ...entry, mine: isMine(entry) }));
  showRows(byId("failures"), rows, failureRow);
  saves.dispatchEvent(new Event("change"));
  if (!sending) send();
}

// Resolves to the title. There is nothing to undo of a verdict that the service never got.
function request({ titleId, body, by, restores }) {
  const path = `v1/titles/${titleId}/verdicts`;
  if (!restores) return getJson(path, { method: "POST", json: body, as: by });
  const undoing = getJson(`${path}/${body.id}`, { method: "DELETE", as: by });
  return undoing.catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

async function send() {
  sending = true;
  for (let entry; (entry = waiting.find((each) => !each.refused && isMine(each)));) {
    try {
      // Another tab that shares the storage may have saved it already.
      const title = localStorage.getItem(PREFIX + entry.id) && (await request(entry));
      saves.dispatchEvent(new CustomEvent("saved", { detail: { ...entry, revision: title?.revision } }));
      remove(entry);
    } catch (error) {
      if (error.status === 409 && isUndone(entry)) remove(entry);
      else if (localStorage.getItem(PREFIX + entry.id) && !error.as)
        update(entry, { fault: error.message, refused: error.passing ? null : error.status });
      if (error.passing) await pause(RETRY_MS);
    }
  }
  sending = false;
}

const isUndone = (entry) =>
  waiting.some((later) => later !== entry && later.restores && later.body.id === entry.body.id);

// A later choice on the same range settles a verdict that was refused.
export const dropRefused = (titleId, body) =>
  unsavedOf(titleId)
    .filter((each) => each.refused && covers({ titleId, body }, each))
    .forEach(remove);

export function save({ id: titleId, name }, body, restores) {
  const order = Math.max(Date.now(), ...waiting.map((each) => each.order + 1));
  waiting.push({ id: randomId(), order, titleId, name, body, restores, by: caller.name });
  update(waiting.at(-1));
}

// `restores` is what the verdict covered, to be shown until the service has answered.
export function saveUndo(title, body, restores) {
  const refused = waiting.find((each) => each.refused && each.body.id === body.id);
  refused ? remove(refused) : save(title, body, restores);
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

keys.addEventListener("change", changed);
adopt(-Infinity);
setInterval(() => adopt(ORPHAN_MS), RETRY_MS);
