import { call, getJson } from "./api.js";
import { byId, pause, showProblem, showView } from "./dom.js";
import { isActive } from "./home.js";
import { showReview } from "./review.js";

const POLL_MS = 500;

function describe(job) {
  if (job.status === "queued") return "Waiting for a worker…";
  if (job.status === "running") return `Analysing… ${Math.round(100 * job.progress)}%`;
  return `This video was not analysed. ${job.error?.detail ?? "The job was cancelled."}`;
}

export async function showJob(id, signal) {
  const path = `v1/jobs/${id}`;
  let job = await getJson(path, { signal });
  if (job.status !== "succeeded") showView("waiting", job.name);
  while (job.status !== "succeeded") {
    byId("name").textContent = job.name;
    byId("state").textContent = describe(job);
    byId("progress").value = job.progress;
    byId("progress").hidden = byId("cancel").hidden = !isActive(job);
    byId("cancel").onclick = () => call(`${path}/cancel`, { method: "POST" });
    if (!isActive(job)) return;
    await pause(POLL_MS);
    try {
      job = await getJson(path, { signal });
      showProblem("");
    } catch (error) {
      if (signal.aborted || error.status === 404) throw error;
      showProblem(error.message); // the job outlives a restart of the service, so keep asking
    }
  }
  await showReview(job, signal);
}
