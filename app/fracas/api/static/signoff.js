// A title's decisions, what signing it off would make of them, and signing it off.

import { call, caller, getJson } from "./api.js";
import { goOn } from "./desks.js";
import { badge, element, moment, say, showRows } from "./dom.js";
import { action, persistently } from "./problems.js";
import { unsavedOf } from "./saving.js";

const LEVELS = ["low", "medium", "high"];
const CHOICES = { "": "No change", allow: "Allow", block: "Block", policy: "By policy" };
const drafts = new Map(); // by reviewer and title, so that they outlast a re-score

export class SignOff {
  foreseen = null; // the title as the service says it would be, or its refusal, with what was asked

  constructor($, title, refresh, signal) {
    Object.assign(this, { $, title, refresh, signal, path: `v1/titles/${title.id}` });
    const key = `${caller.name} ${title.id}`;
    this.draft = drafts.get(key) ?? { videoId: title.video_id, chosen: {}, note: "" };
    drafts.set(key, this.draft);
    $("sign-note").value = this.draft.note;
    $("sign-note").oninput = ({ target }) => (this.draft.note = target.value);
    $("sign").onclick = action(async () => (await this.sign()) && (drafts.delete(key), goOn(title.id, signal)));
    $("skip").onclick = action(() => goOn(title.id, signal));
    $("unsign").onclick = action(() => this.withdraw((this.title.review ?? this.title.lapsed_review).revision));
  }

  get decisions() {
    const chosen = Object.entries(this.draft.chosen).filter(([name, choice]) => choice && name in this.title.decisions);
    return Object.fromEntries(chosen.map(([name, choice]) => [name, choice === "policy" ? null : choice]));
  }

  get question() {
    return JSON.stringify({ decisions: this.decisions, revision: this.title.revision });
  }

  async foresee() {
    const { question, signal } = this;
    if (question === this.foreseen?.question) return;
    const answer = await getJson(`${this.path}/review?dry_run=true`, {
      method: "PUT",
      json: JSON.parse(question),
      signal,
    }).then(
      (title) => ({ title }),
      (error) => (error.status && !error.passing ? { refusal: error.message } : Promise.reject(error)),
    );
    if (question !== this.question) return;
    this.foreseen = { question, ...answer };
    this.showDecisions();
  }

  // It signs only with the result that was on show, and only at the revision of which that was worked out.
  async sign() {
    if (unsavedOf(this.title.id).length) throw new Error("Some verdicts are not saved yet. Sign off once they are.");
    const { foreseen, signal } = this;
    if (foreseen.refusal) throw new Error(foreseen.refusal);
    const doubts = await this.doubts(foreseen.title);
    if (doubts.length && !confirm(`${doubts.join(" ")} Sign off all the same?`)) return false;
    const json = { ...JSON.parse(foreseen.question), note: this.draft.note.trim() || null };
    await call(`${this.path}/review`, { method: "PUT", json, signal }).catch(async (error) => {
      if (error.status === 409) await this.refresh();
      throw error;
    });
    return true;
  }

  // Of what the policies count that the title would be allowed under.
  async doubts(after) {
    const { path, signal } = this;
    const { policies } = await getJson("v1/policies", { signal });
    const allowed = policies.filter((each) => after.decisions[each.name]?.decision === "allow");
    const level = LEVELS.find((each) => allowed.some((policy) => policy.level === each));
    if (!level) return [];
    if (!after.advisory) return ["Fracas has not analysed this video."];
    const { scenes } = await getJson(`${path}/scenes?min_level=${level}`, { signal });
    const open = scenes.filter((each) => each.kind === "flagged" && !each.judged).length;
    const name = allowed.find((policy) => policy.level === level).name;
    return [
      !after.summary.complete && "Part of this video was not analysed.",
      open && `Scenes that are not judged at level ${level}, which ${name} counts: ${open}.`,
    ].filter(Boolean);
  }

  async withdraw(which) {
    const query = new URLSearchParams({ sign_off: which, revision: this.title.revision });
    await call(`${this.path}/review?${query}`, { method: "DELETE", signal: this.signal }).finally(this.refresh);
  }

  // A verdict has been saved, so the result on show may be out of date.
  expect(revision) {
    this.title = { ...this.title, revision: revision ?? this.title.revision };
    this.showDecisions();
  }

  choose(policy, choice) {
    this.draft.chosen[policy] = choice;
    this.showDecisions();
    persistently(() => this.foresee(), this.signal);
  }

  show(title) {
    const { $, draft } = this;
    this.title = title;
    if (draft.videoId !== title.video_id) {
      const blocks = Object.entries(draft.chosen).filter(([, choice]) => choice === "block");
      Object.assign(draft, { videoId: title.video_id, chosen: Object.fromEntries(blocks) });
    }
    const [signed, lapse] = [title.review ?? title.lapsed_review, title.lapsed_review?.because];
    const words = signed && [
      `Signed off by ${signed.by}, ${moment(signed.at)}.`,
      signed.note && `“${signed.note}”`,
      lapse && `That has lapsed. ${lapse}.`,
    ];
    say($("signed"), words?.filter(Boolean).join(" ") ?? "");
    $("unsign").hidden = !signed;
    this.showDecisions();
  }

  // Rows are made once for each policy, so that a choice by keyboard keeps the focus.
  showDecisions() {
    const { $, title } = this;
    const foreseen = this.foreseen?.question === this.question ? this.foreseen : null;
    showRows($("decisions"), Object.keys(title.decisions), (policy) => this.row(policy));
    Object.entries(title.decisions).forEach(([policy, now], index) => {
      const [, before, after, select, because] = $("decisions").children[index].children;
      const then = foreseen?.title?.decisions[policy];
      before.replaceChildren(badge(now.decision));
      after.replaceChildren(then ? Object.assign(badge(then.decision), { title: then.because }) : foreseen ? "–" : "…");
      select.value = this.draft.chosen[policy] ?? "";
      because.textContent = because.title = (then?.decision === "review" ? then : now).because;
    });
    say($("refusal"), foreseen?.refusal ?? "");
    $("sign").disabled = !foreseen;
  }

  row(policy) {
    const options = Object.entries(CHOICES).map(([value, text]) => element("option", { value }, text));
    const select = element("select", { ariaLabel: `Decision for ${policy}` }, ...options);
    select.onchange = () => this.choose(policy, select.value);
    const cells = ["now", "after"].map((className) => element("span", { className }));
    return element("li", {}, element("strong", {}, policy), ...cells, select, element("span", { className: "muted" }));
  }
}
