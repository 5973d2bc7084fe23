import { byId, showProblem } from "./dom.js";
import { showHome } from "./home.js";
import { showJob } from "./job.js";

let leaving = new AbortController();

// Each view gets a signal that ends its requests, timers and listeners when the user moves on.
function route() {
  leaving.abort();
  leaving = new AbortController();
  showProblem("");
  byId("view").replaceChildren();
  const id = location.hash.match(/^#\/jobs\/(\w+)$/)?.[1];
  return id ? showJob(id, leaving.signal) : showHome(leaving.signal);
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name !== "AbortError") showProblem(event.reason.message);
});
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", route);
route();
