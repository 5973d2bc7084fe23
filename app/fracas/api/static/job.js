// A title's latest job, and what can be done about it.

import { call } from "./api.js";
import { isActive } from "./facts.js";
import { action } from "./problems.js";
import { queueAddress } from "./queue.js";
import { sendFiles } from "./uploads.js";

export class Job {
  constructor($, title, refresh, signal) {
    const path = `v1/titles/${title.id}`;
    this.$ = $;
    for (const id of ["cancel", "retry"])
      $(id).onclick = action(async () => {
        await call(`v1/jobs/${this.title.job_id}/${id}`, { method: "POST", signal });
        await refresh();
      });
    $("again").onchange = ({ target }) => {
      const { reference, model, analysis_job_id, review, lapsed_review } = this.title;
      const replace = action(async (sent) => {
        if (!(reference || analysis_job_id || review || lapsed_review)) await call(path, { method: "DELETE" });
        if (!signal.aborted) location.hash = `#/titles/${sent.title_id}`;
      });
      sendFiles(target.files, { model: model.name, ...(reference && { reference }) }, replace);
    };
    $("delete").onclick = action(async () => {
      if (!confirm("Delete this title with its reports, previews, verdicts and history?")) return;
      await call(path, { method: "DELETE", signal });
      location.hash = queueAddress();
    });
  }

  show(title) {
    const [{ $ }, active] = [this, isActive(title)];
    this.title = title;
    const ending = title.status === "failed" ? `failed. ${title.error?.detail}` : "was cancelled.";
    const what = `${title.rescoring ? "A re-score" : "The latest job"} ${active ? "has not finished." : ending}`;
    const shown = title.advisory ? "The analysis before it stands." : "What is shown here is the video before it.";
    $("job").hidden = title.status === "succeeded";
    $("job-state").textContent = title.summary ? `${what} ${shown}` : what;
    Object.assign($("progress"), { value: title.progress, hidden: !active });
    $("cancel").hidden = !active;
    $("retry").hidden = !title.can_retry;
    $("again").parentElement.hidden = active || title.rescoring;
  }
}
