// A title's decisions, what signing it off would make of them, and signing it off.

import { call, getJson } from "./api.js";
import { goOn } from "./desks.js";
import { badge, element, moment, say, showRows } from "./dom.js";
import { Draft } from "./draft.js";
import { action, persistently } from "./problems.js";
import { unsavedOf, waitsForOthers } from "./saving.js";

const CHOICES = { "": "No change", allow: "Allow", block: "Block", policy: "By policy" };
const REPLACED = "Another video has come since you opened this title.";
const GUARD_MS = 1500; // or a second click, meant for the title before, would sign this one

export class SignOff {
  foreseen = null; // the title as the service says it would be, or its refusal, with what was asked

  constructor($, title, refresh, signal) {
    Object.assign(this, { $, title, refresh, signal, path: `v1/titles/${title.id}` });
    this.draft = new Draft(title);
    this.guard = setTimeout(() => ((this.guard = null), this.showDecisions()), GUARD_MS);
    signal.addEventListener("abort", () => clearTimeout(this.guard));
    $("sign-note").oninput = ({ target }) => this.draft.change({ note: target.value });
    $("sign").onclick = action(async () => (await this.sign()) && (this.draft.discard(), goOn(title.id, signal)));
    $("skip").onclick = action(() => goOn(title.id, signal));
    $("unsign").onclick = action(() => this.withdraw(this.title.review ?? this.title.lapsed_review));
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

  // Of what holds the title back under a policy that would now allow it.
  async doubts(after) {
    const { path, signal } = this;
    const allowed = Object.keys(after.decisions).filter((name) => after.decisions[name].decision === "allow");
    if (!allowed.length) return [];
    const news = [
      this.draft.replaced && REPLACED,
      waitsForOthers(after.id) && "A colleague's verdicts on it wait in this browser, and are not saved.",
    ].filter(Boolean);
    const earlier = after.summary ? ", and the picture here is of the video before it" : "";
    if (!after.advisory) return [...news, `Fracas has not analysed the video that you would allow${earlier}.`];
    const [{ scenes }, { unapplied }] = await Promise.all(
      ["scenes?min_level=low", "verdicts"].map((each) => getJson(`${path}/${each}`, { signal })),
    );
    const open = scenes.filter((each) => each.decides.some((name) => allowed.includes(name))).length;
    return [
      ...news,
      unapplied.some((each) => each.verdict === "violent") && "Part of an earlier video was marked violent.",
      !after.summary.complete && "Part of this video was not analysed.",
      open && `Scenes that can change a decision and are not judged: ${open}.`,
    ].filter(Boolean);
  }

  async withdraw({ revision, by, decisions }) {
    const blocked = Object.keys(decisions).filter((policy) => decisions[policy] === "block");
    const warning = `That may end the block of ${blocked.join(", ")}, and allow the title. Withdraw ${by}'s sign-off?`;
    if (blocked.length && !confirm(warning)) return;
    const query = new URLSearchParams({ sign_off: revision, revision: this.title.revision });
    await call(`${this.path}/review?${query}`, { method: "DELETE", signal: this.signal }).finally(this.refresh);
  }

  // A verdict has been saved, so the result on show may be out of date.
  expect(revision) {
    this.title = { ...this.title, revision: revision ?? this.title.revision };
    this.showDecisions();
  }

  choose(policy, choice) {
    this.draft.change({ chosen: { ...this.draft.chosen, [policy]: choice } });
    this.showDecisions();
    persistently(() => this.foresee(), this.signal);
  }

  show(title) {
    const { $, draft } = this;
    draft.follow((this.title = title));
    if ($("sign-note").value !== draft.note) $("sign-note").value = draft.note;
    say($("replaced"), draft.replaced ? REPLACED : "");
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
      const [, before, after, select, because, uncut] = $("decisions").children[index].children;
      const then = foreseen?.title?.decisions[policy];
      before.replaceChildren(badge(now.decision));
      after.replaceChildren(then ? Object.assign(badge(then.decision), { title: then.because }) : foreseen ? "–" : "…");
      select.value = this.draft.chosen[policy] ?? "";
      const changes = then && then.uncut !== now.uncut;
      uncut.replaceChildren("uncut ", badge(now.uncut), ...(changes ? [" → ", badge(then.uncut)] : []));
      because.textContent = because.title = (then?.decision === "review" ? then : now).because;
    });
    say($("refusal"), foreseen?.refusal ?? "");
    $("sign").disabled = !foreseen || Boolean(this.guard);
  }

  row(policy) {
    const options = Object.entries(CHOICES).map(([value, text]) => element("option", { value }, text));
    const select = element("select", { ariaLabel: `Decision for ${policy}` }, ...options);
    select.onpointerdown = select.onkeydown = ({ type }) => void (select.clicked = type === "pointerdown");
    select.onchange = () => (this.choose(policy, select.value), select.clicked && select.blur());
    const cells = ["now", "after"].map((className) => element("span", { className }));
    const below = ["muted", "uncut"].map((className) => element("span", { className }));
    return element("li", {}, element("strong", {}, policy), ...cells, select, ...below);
  }
}
