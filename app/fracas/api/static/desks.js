// This tab's place among the reviewers: which title it has open, and which it goes on to.

import { getJson } from "./api.js";
import { randomId } from "./dom.js";
import { queueAddress, queueQuery } from "./queue.js";

const [DESK, PASSED, MAX_PASSED, RENEW_MS] = [`v1/desks/${randomId()}`, "fracas-passed", 5000, 10_000];
const open = (title_id, options) => getJson(DESK, { method: "PUT", json: { title_id }, ...options });
let hasOpen = false;

// A failure costs little here: a lease runs out by itself, and is renewed soon.
export function keepOpen(titleId, onOthers, signal) {
  const renew = () =>
    open(titleId, { signal }).then(
      ({ others }) => onOthers(others),
      () => {},
    );
  const timer = setInterval(renew, RENEW_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  hasOpen = true;
  renew();
}

export function closeTitle(options) {
  if (hasOpen) open(null, options).catch(() => {});
  hasOpen = false;
}

// To the next title in the queue that waits for a person. One that was left stays out until the queue is begun again.
export async function goOn(leftId, signal) {
  const passed = leftId ? [...JSON.parse(sessionStorage.getItem(PASSED) ?? "[]"), leftId].slice(-MAX_PASSED) : [];
  sessionStorage.setItem(PASSED, JSON.stringify(passed));
  const { title_id } = await getJson(`${DESK}/next?${queueQuery()}`, { method: "POST", json: { passed }, signal });
  location.hash = title_id ? `#/titles/${title_id}` : queueAddress();
  return title_id;
}

addEventListener("pagehide", () => closeTitle({ keepalive: true }));
