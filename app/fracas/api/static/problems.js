// Each problem stays on show for as long as its cause, and no longer.

import { byId, pause, say } from "./dom.js";

const RETRY_MS = 1000;
const problems = new Map();

export function setProblem(cause, message) {
  message ? problems.set(cause, message) : problems.delete(cause);
  say(byId("problem"), [...new Set(problems.values())].join(" "));
}

export const clearProblems = () => [...problems.keys()].forEach((cause) => setProblem(cause, ""));

// For what the user has asked for: its failure is shown until the next such action.
export const action = (work) => async (event) => {
  if (event?.detail > 1) return; // the second half of a double click
  setProblem("action", "");
  try {
    await work(event);
  } catch (error) {
    if (error.name !== "AbortError") setProblem("action", error.message);
  }
};

export async function persistently(work, signal) {
  try {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!error.passing || signal.aborted) throw error;
        setProblem(work, `${error.message} Trying again…`);
        await pause(RETRY_MS);
      }
    }
  } finally {
    setProblem(work, "");
    signal.throwIfAborted();
  }
}

export async function repeatedly(work, milliseconds, signal) {
  for (;;) {
    await persistently(work, signal);
    do await pause(milliseconds);
    while (document.hidden && !signal.aborted);
    signal.throwIfAborted();
  }
}
