// A title's page: it loads the analysis in force, and keeps up with the service and other reviewers.

import { Analysis } from "./analysis.js";
import { getJson } from "./api.js";
import { keepOpen } from "./desks.js";
import { say, showView } from "./dom.js";
import { stateBadges } from "./facts.js";
import { History } from "./history.js";
import { Job } from "./job.js";
import { listenForKeys } from "./keys.js";
import { persistently, repeatedly } from "./problems.js";
import { saves, unsavedOf } from "./saving.js";
import { SignOff } from "./signoff.js";

const REFRESH_MS = 2000;

export async function showTitle(id, view, signal) {
  const get = (path) => persistently(() => getJson(path, { signal }), signal);
  const title = await get(`v1/titles/${id}`);
  const jobPath = title.analysis_job_id && `v1/jobs/${title.analysis_job_id}`;
  const loaded = jobPath && (await Promise.all([get(`${jobPath}/report`), get(`${jobPath}/previews`)]));
  const $ = showView("title", title.name);
  $("facts").textContent = title.reference;
  if (!loaded) document.querySelectorAll(".analysis").forEach((each) => each.remove());
  const analysis = loaded && new Analysis($, title, ...loaded, view, signal);
  const [signOff, job] = [SignOff, Job].map((Part) => new Part($, title, refresh, signal));
  const history = new History($, title, (event) => signOff.withdraw(event), signal);

  function show(now) {
    $("name").textContent = $("name").title = now.name;
    $("state").replaceChildren(...stateBadges(now));
    say($("advisory"), now.advisory?.text ?? "");
    job.show(now);
    signOff.show(now);
  }

  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    const now = await getJson(`v1/titles/${id}`, { signal });
    if (turn !== latest) return;
    if (now.analysis_job_id !== title.analysis_job_id) {
      const isTyping = document.activeElement.matches("input[type=text]"); // the rest would be taken for commands
      return isTyping || dispatchEvent(new Event("reroute"));
    }
    show(now);
    await analysis?.refresh(now); // first, so that nobody signs off verdicts that are not on show yet
    await Promise.all([signOff.foresee(), history.refresh(now)]);
  }

  show(title);
  listenForKeys(signal);
  keepOpen(id, (others) => say($("others"), others.length ? `Also open for ${others.join(", ")}` : ""), signal);
  const onSaved = ({ detail }) => {
    if (detail.titleId !== id) return;
    signOff.expect(detail.revision);
    setTimeout(() => unsavedOf(id).length || persistently(refresh, signal));
  };
  saves.addEventListener("saved", onSaved, { signal });
  await repeatedly(refresh, REFRESH_MS, signal);
}
