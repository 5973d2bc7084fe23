import { askForKey, caller, getJson, hasKey, identify, keys } from "./api.js";
import { closeTitle } from "./desks.js";
import { byId } from "./dom.js";
import { clearProblems, persistently, setProblem } from "./problems.js";
import { queueAddress, showQueue } from "./queue.js";
import { hasUnsaved } from "./saving.js";
import { showTitle } from "./title.js";
import { isUploading, sendFiles } from "./uploads.js";

let leaving = new AbortController();

// Each view gets a signal that ends its requests, timers and listeners when the user moves on.
async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  clearProblems();
  byId("view").replaceChildren();
  byId("back").href = queueAddress();
  const [path, query] = location.hash.split(/\?(.*)/);
  const [, kind, id] = path.match(/^#\/(jobs|titles)\/(\w+)$/) ?? [];
  await persistently(identify, signal);
  if (!id) closeTitle({ signal });
  if (kind === "jobs") {
    const job = await persistently(() => getJson(`v1/jobs/${id}`, { signal }), signal);
    location.replace(`#/titles/${job.title_id}`);
  } else {
    await (id ? showTitle(id, new URLSearchParams(query), signal) : showQueue(new URLSearchParams(query), signal));
  }
}

// What one person has begun in a view is not another's to undo or sign.
keys.addEventListener("change", () => {
  document.body.classList.toggle("reviewer", caller.reviews_only);
  Object.assign(byId("caller"), { textContent: `Key: ${caller.name}`, hidden: !hasKey() });
  route();
});
byId("caller").onclick = () => askForKey(false);

addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError" || event.reason.status) event.preventDefault();
  if (event.reason.name === "AbortError") return;
  setProblem(
    "view",
    event.reason.status ? event.reason.message : "This page has failed. Reload it; no verdict is lost.",
  );
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  sendFiles(event.dataTransfer.files);
});
addEventListener("beforeunload", (event) => (isUploading() || hasUnsaved()) && event.preventDefault());
addEventListener("hashchange", route);
addEventListener("reroute", route);
history.scrollRestoration = "manual";
route();
