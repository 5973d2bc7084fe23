import { getJson, upload } from "./api.js";
import { badge, byId, element, length, pause, showProblem, showView } from "./dom.js";
import { localFiles } from "./player.js";

const REFRESH_MS = 2000;
export const isActive = (job) => job.status === "queued" || job.status === "running";

function jobRow(job) {
  const { summary } = job;
  const outcome = summary
    ? [`${length(summary.flagged_seconds)} flagged`, summary.complete ? badge(summary.level) : badge("incomplete", "unknown")]
    : [badge(job.status === "running" ? `running ${Math.round(100 * job.progress)}%` : job.status)];
  const details = [job.reference, new Date(job.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })];
  const facts = element("span", { className: "muted" }, details.filter(Boolean).join(" · "));
  return element("li", {}, element("a", { href: `#/jobs/${job.id}` }, element("strong", {}, job.name), facts, ...outcome));
}

async function send(file, signal) {
  const [row, bar] = [byId("uploading"), byId("upload-progress")];
  if (!file || !row.hidden) return;
  showProblem("");
  byId("upload-name").textContent = `Uploading ${file.name}`;
  row.hidden = false;
  try {
    const job = await upload(file, byId("model").value, (share) => (bar.value = share));
    localFiles.set(job.id, file);
    if (!signal.aborted) location.hash = `#/jobs/${job.id}`;
  } finally {
    row.hidden = true;
  }
}

function acceptVideos(signal) {
  const drop = byId("drop");
  byId("upload").onchange = ({ target }) => send(target.files[0], signal).finally(() => (target.value = ""));
  drop.ondragover = () => drop.classList.add("over");
  drop.ondragleave = () => drop.classList.remove("over");
  const dropped = (event) => {
    drop.classList.remove("over");
    send(event.dataTransfer.files[0], signal);
  };
  addEventListener("drop", dropped, { signal });
}

export async function showHome(signal) {
  const { models } = await getJson("v1/models", { signal });
  showView("home");
  byId("model").append(...models.map((model) => element("option", { selected: model.default }, model.name)));
  acceptVideos(signal);

  let [filter, cursor, shown] = [{}, null, []];
  async function list(older) {
    const page = await getJson(`v1/jobs?${new URLSearchParams({ ...filter, ...(older && { cursor }) })}`, { signal });
    [shown, cursor] = [older ? [...shown, ...page.jobs] : page.jobs, page.next_cursor];
    byId("jobs").replaceChildren(...shown.map(jobRow));
    byId("no-jobs").hidden = shown.length > 0;
    byId("older").hidden = !cursor;
  }
  byId("older").onclick = () => list(true);
  byId("find").onsubmit = async (event) => {
    event.preventDefault();
    const query = byId("query").value.trim();
    filter = query ? { reference: query } : {};
    await list(false);
    if (!shown.length && /^[0-9a-f]{32}$/.test(query)) location.hash = `#/jobs/${query}`;
  };
  await list(false);
  while (!signal.aborted) {
    await pause(REFRESH_MS);
    const browsing = shown.length > 50 || byId("jobs")?.contains(document.activeElement);
    if (shown.some(isActive) && !browsing) await list(false);
  }
}
