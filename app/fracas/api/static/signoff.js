// A title's decisions, signing it off, and what can be done about its latest job.

import { call } from "./api.js";
import { badge, byId, element, moment, say, showRows } from "./dom.js";
import { isActive, stateBadges } from "./facts.js";
import { action } from "./problems.js";
import { nextAddress, queueAddress } from "./queue.js";
import { unsavedOf } from "./saving.js";
import { sendFiles } from "./uploads.js";

export class SignOff {
  chosen = null; // by policy, from the sign-off until the reviewer changes them

  // `doubts()` lists what the reviewer should confirm first.
  constructor(title, doubts, refresh, signal) {
    const [path, job] = [`v1/titles/${title.id}`, () => `v1/jobs/${this.title.job_id}`];
    const post = (address, options) =>
      action(async () => (await call(address(), { method: "POST", ...options }), await refresh()));
    byId("sign").onclick = action(async () => {
      if (unsavedOf(title.id).length) throw new Error("Some verdicts are not saved yet. Sign off once they are.");
      if (doubts().length && !confirm(`${doubts().join(" ")} Sign off all the same?`)) return;
      // The video on show, unless the reviewer has been told that a later one has no analysis.
      const job_id = this.title.advisory ? title.analysis_job_id : this.title.job_id;
      await call(`${path}/review`, { method: "PUT", json: { decisions: this.decisions, job_id } });
      const next = await nextAddress(title.id, signal).catch(queueAddress);
      if (!signal.aborted) location.hash = next;
    });
    byId("unsign").onclick = post(() => `${path}/review`, { method: "DELETE" });
    byId("cancel").onclick = post(() => `${job()}/cancel`);
    byId("retry").onclick = post(() => `${job()}/retry`);
    byId("again").onchange = ({ target }) => {
      const { reference, model } = this.title;
      const replace = action(async (sent) => {
        if (!reference && !title.analysis_job_id) await call(path, { method: "DELETE" });
        if (!signal.aborted) location.hash = `#/titles/${sent.title_id}`;
      });
      sendFiles(target.files, { model: model.name, ...(reference && { reference }) }, replace);
    };
    byId("delete").onclick = action(async () => {
      if (!confirm("Delete this title with its reports, previews and verdicts?")) return;
      await call(path, { method: "DELETE" });
      location.hash = queueAddress();
    });
  }

  get decisions() {
    const lapsedBlocks = Object.entries(this.title.lapsed_review?.decisions ?? {}).filter(
      ([policy]) => this.title.decisions[policy]?.decision === "block",
    );
    const blocks = Object.fromEntries(lapsedBlocks.filter(([, decision]) => decision === "block"));
    const chosen = Object.entries({ ...blocks, ...this.title.review?.decisions, ...this.chosen });
    return Object.fromEntries(chosen.filter(([policy, decision]) => decision && policy in this.title.decisions));
  }

  decisionRow({ policy, decision, because, chosen }) {
    const options = [
      ["", "By policy"],
      ["allow", "Allow"],
      ["block", "Block"],
    ];
    const select = element(
      "select",
      { ariaLabel: `Decision for ${policy}` },
      ...options.map(([value, text]) => element("option", { value, selected: value === chosen }, text)),
    );
    select.onchange = () => ((this.chosen = { ...this.chosen, [policy]: select.value }), select.blur());
    return element(
      "li",
      {},
      badge(`${policy}: ${decision}`, decision),
      element("span", { className: "muted" }, because),
      select,
    );
  }

  show(title) {
    this.title = title;
    const { review, lapsed_review: lapsed, status } = title;
    const rows = Object.entries(title.decisions).map(([policy, each]) => ({
      policy,
      ...each,
      chosen: this.decisions[policy],
    }));
    showRows(byId("decisions"), rows, (row) => this.decisionRow(row));
    byId("state").replaceChildren(...stateBadges(title));
    say(byId("advisory"), title.advisory?.text ?? "");
    const signed = review ?? lapsed;
    say(
      byId("signed"),
      signed
        ? `Signed off by ${signed.by}, ${moment(signed.at)}.${lapsed ? ` That has lapsed. ${lapsed.because}.` : ""}`
        : "",
    );
    byId("unsign").hidden = !signed;

    const earlier = title.summary && !title.advisory ? " What is shown here is the video before it." : "";
    const stopped = `The latest job ${status === "failed" ? `failed. ${title.error?.detail}` : "was cancelled."}`;
    byId("job").hidden = status === "succeeded";
    byId("job-state").textContent = (isActive(title) ? "The latest job has not finished." : stopped) + earlier;
    Object.assign(byId("progress"), { value: title.progress, hidden: !isActive(title) });
    byId("cancel").hidden = !isActive(title);
    byId("retry").hidden = byId("again").parentElement.hidden = isActive(title);
  }
}
