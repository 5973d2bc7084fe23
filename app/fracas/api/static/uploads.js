// Files on their way to the service. They go on, and stay on show, in every view.

import { getJson, upload } from "./api.js";
import { button, byId, element, randomId } from "./dom.js";

const underWay = new Set();
let turn = Promise.resolve(); // one at a time, so that the first is analysed while the others are sent

export const isUploading = () => underWay.size > 0;
const size = (bytes) => (bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

async function check(file, signal) {
  const caller = await getJson("v1/caller", { signal });
  if (caller.reviews_only) throw new Error("A reviewer's key cannot send videos.");
  if (file.size > caller.max_file_size)
    throw new Error(`It has ${size(file.size)}; the limit is ${size(caller.max_file_size)}.`);
  const opening = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => null);
  if (!opening?.byteLength) throw new Error("It is empty, a folder, or cannot be read.");
}

function send(file, options, onSent) {
  const [row, key] = [element("li"), randomId()];
  const show = (state, ...parts) => {
    row.className = state; // failures come first, and what was sent last
    row.replaceChildren(element("strong", {}, file.name), ...parts);
  };
  const dismiss = button("Dismiss", () => row.remove());

  async function attempt() {
    const stop = new AbortController();
    const bar = element("progress", { value: 0, ariaLabel: `Upload of ${file.name}` });
    show(
      "sending",
      bar,
      button("Cancel", () => stop.abort()),
    );
    underWay.add(stop);
    stop.signal.onabort = () => (underWay.delete(stop), row.remove());
    try {
      const checked = check(file, stop.signal);
      const query = { name: file.name, ...options };
      const sent = Promise.all([checked, turn]).then(() =>
        upload(file, query, key, (share) => (bar.value = share), stop.signal),
      );
      turn = Promise.allSettled([turn, sent]);
      const job = await sent;
      addEventListener("hashchange", () => row.remove(), { once: true });
      show(
        "sent",
        element("span", { className: "muted" }, "Sent"),
        element("a", { href: `#/titles/${job.title_id}` }, "Open"),
        dismiss,
      );
      onSent(job);
    } catch (error) {
      byId("uploads").scrollTop = 0;
      show(
        "failed",
        element("span", { className: "fault" }, `Not sent. ${error.message}`),
        ...(error.passing ? [button("Try again", attempt)] : []),
        dismiss,
      );
    } finally {
      underWay.delete(stop);
    }
  }
  byId("uploads").append(row);
  byId("upload-tray").open = true;
  attempt();
}

export function sendFiles(files, options = {}, onSent = () => {}) {
  const model = byId("model")?.value;
  for (const file of files) send(file, { ...(model && { model }), ...options }, onSent);
}

function showCount() {
  const words = { failed: "not sent", sending: "to go", sent: "sent" };
  const counts = Object.entries(words).map(([state, word]) => [
    byId("uploads").querySelectorAll(`.${state}`).length,
    word,
  ]);
  const parts = counts.filter(([count]) => count).map((each) => each.join(" "));
  Object.assign(byId("upload-count"), {
    textContent: `Uploads: ${parts.join(", ")}`,
    className: counts[0][0] ? "fault" : "",
  });
  byId("upload-tray").hidden = !parts.length;
}

new MutationObserver(showCount).observe(byId("uploads"), { childList: true, subtree: true });
byId("dismiss-all").onclick = () =>
  byId("uploads")
    .querySelectorAll(".failed, .sent")
    .forEach((row) => row.remove());
addEventListener("hashchange", () => (byId("upload-tray").open = false));
